"""Find a file's header and its first row of data, among titles and comments."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ngcs.inputs.column import MISSING_NUMBERS, parse_numbers
from ngcs.inputs.edges import WIDEST_EDGE_LIST, named_endpoints
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.ids import LIKELY, id_rank
from ngcs.io.dialect import Row, fit_width, is_comment, wrong_width


@dataclass(frozen=True)
class Hints:
    """What the caller knows about a file beforehand."""

    has_header: bool | None = None
    is_network: bool = False
    picked: tuple[str, ...] = ()  # names of columns that the user asked for
    texts: Collection[str] = ()  # and, in lower case, of those to keep as they are spelled
    marked_ids: bool = True  # whether an id may begin with a comment mark, as hashtags do


@dataclass(frozen=True)
class Layout:
    first_line: int  # of the data
    width: int
    header: list[str] | None
    decimal_comma: bool
    is_text: np.ndarray  # columns to read as text, since they may hold ids
    n_blank: int  # rows of empty cells between the header and the data


class _Sample:
    """The first rows of a file, seen against the kinds of cell in the later half of them."""

    def __init__(self, rows: list[Row], hints: Hints) -> None:
        self.is_network = hints.is_network
        self.known_names = {name.casefold() for name in (*hints.picked, *hints.texts)}
        unmarked = [row for row in rows if not is_comment(row.cells)]
        rows = unmarked if len(unmarked) > 1 else rows
        self.rows = rows
        later = [row.cells for row in rows[len(rows) // 2 :]]
        self.width = Counter(map(len, reversed(later))).most_common(1)[0][0]
        self.body = [cells for cells in later if len(cells) == self.width]
        self.decimal_comma = _has_decimal_commas([cell for row in rows for cell in row.cells])
        self.numbers, words = self.parse(self.body)
        self.is_numeric = (~np.isnan(self.numbers)).sum(axis=0) > words.sum(axis=0)
        self.has_words = words.sum(axis=0) > 0
        self.n_used = sum(map(any, zip(*self.body, strict=True)))

    def parse(self, rows: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        numbers, words = parse_numbers(chain.from_iterable(rows), self.decimal_comma)
        return numbers.reshape(len(rows), -1), words.reshape(len(rows), -1)

    def has_word(self, cells: list[str]) -> bool:
        return bool(self.parse([cells])[1].any())

    def is_title(self, cells: list[str]) -> bool:
        if len(cells) != self.width:
            return True
        n_filled = sum(map(bool, cells))
        is_mostly_empty = bool(cells[0]) and 2 * n_filled <= self.n_used
        return is_mostly_empty and self.parse([cells])[1].sum() == n_filled

    def is_plainly_header(self, cells: list[str]) -> bool:
        """Words above most of the numbers, or the names of an edge's ends."""
        if self.is_title(cells):
            return False
        numbers, words = (kind[0, self.is_numeric] for kind in self.parse([cells]))
        return words.sum() > np.isfinite(numbers).sum() or named_endpoints(cells) is not None

    def is_header(self, cells: list[str]) -> bool:
        """The same, or numbers that label the columns: 0, 1, 2, years or wavelengths."""
        if (
            self.is_plainly_header(cells)
            or id_rank(cells[0]) >= LIKELY
            or cells[0].casefold() == "index"
        ):
            return True
        if _is_numbering(cells) and self.rules_out(cells):
            return True
        if not (self.is_network or self.is_numeric.any()) and self.heads_categories(cells):
            return True
        numbers, words = (kind[0, self.is_numeric] for kind in self.parse([cells]))
        if self.is_numeric[0] and len(cells) > 2 and words[0] and _is_numbering(cells[1:]):
            return True  # a named index of numbers, beside pandas' default names
        if not cells[0] and all(row[0] for row in self.body):
            # An empty corner above row labels, unless this is a missing value among decimals.
            return not _has_decimals(self.numbers[:, 0])
        labels, body = numbers[~words], self.numbers[:, self.is_numeric][:, ~words]
        if len(labels) < 2 or not np.all(labels[1:] > labels[:-1]):
            return False
        # The fewer the rising numbers, the more else must set them apart from a row of data.
        is_unlike_body = not np.all(body[:, 1:] > body[:, :-1], axis=1).any()
        if _has_decimals(labels):
            return is_unlike_body and len(labels) > 9
        are_years = labels[0] >= 1900 and labels[-1] < 2100 and len(labels) < self.width
        is_count = np.array_equal(labels, np.arange(len(labels)))
        return bool(
            (is_unlike_body and (words.any() or are_years or len(labels) > 4))
            or (is_unlike_body and is_count and len(labels) > 2 and not self.is_network)
            or (_has_decimals(body).all() and (is_count or are_years or len(labels) > 2))
        )

    def heads_categories(self, cells: list[str]) -> bool:
        """Above nothing but text: a name that was asked for, or words that no category repeats."""
        if any(cell.casefold() in self.known_names for cell in cells):
            return True
        columns = zip(
            *(row.cells for row in self.rows if len(row.cells) == self.width), strict=True
        )
        counts = [
            column.count(cell)
            for cell, column in zip(cells, columns, strict=False)
            if any(column) and 2 * len(set(column)) <= len(column)
        ]
        return bool(counts) and max(counts) <= 1

    def rules_out(self, cells: list[str]) -> bool:
        """Whether these whole numbers can hardly be one more row of the body."""
        if len(self.body) < 10:
            return False
        is_spelled_otherwise = any(
            not any(
                cell.lstrip("-").isdigit() or cell.lower() in MISSING_NUMBERS for cell in column
            )
            for column in zip(*self.body, strict=True)
        )
        is_unseen = self.width > 2 and not self.is_network and cells not in self.body
        return is_spelled_otherwise or is_unseen

    def heads_row_names(self, cells: list[str]) -> bool:
        """R leaves the column of row names out of the header."""
        labels, numbers = [row[0] for row in self.body], self.numbers[:, 0]
        is_rising = np.all(numbers[1:] > numbers[:-1]) and not _has_decimals(numbers)
        is_labelled = len(set(labels)) == len(labels) and (self.has_words[0] or is_rising)
        return len(cells) == self.width - 1 and bool(is_labelled) and self.has_word(cells)


def _is_numbering(cells: list[str]) -> bool:
    """0, 1, 2 and so on: the names that pandas gives to columns that have none."""
    return all(cell == str(j) for j, cell in enumerate(cells))


def _has_decimals(numbers: np.ndarray) -> np.ndarray:
    return np.any(numbers > np.floor(numbers), axis=0)


def _has_decimal_commas(cells: list[str]) -> bool:
    """Whether some number's comma cannot be a thousands separator, as in 0,5 but not 1,234."""
    commas = [c for c in cells if "," in c and re.fullmatch(r"[-−]?\d+,\d+([eE][-+]?\d+)?", c)]
    if all(re.fullmatch(r"[-−]?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        return False
    return len(commas) > sum(bool(re.fullmatch(r"[-−]?\d+\.\d+", cell)) for cell in cells)


def find_layout(rows: list[Row], comments: list[Row], source: str, hints: Hints) -> Layout:
    """Find the header and the first row of data among a file's first rows."""
    blank = [row for row in rows if not any(row.cells)]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise InputError(f"{source}: the file is empty, or holds only comments.")
    sample, has_header = _Sample(rows, hints), hints.has_header
    width = sample.width
    rows = [Row(line, fit_width(cells, width)) for line, cells in rows]
    start = _skip_titles(rows, sample, source)
    first = rows[start].cells
    header = None
    if len(first) < width:
        header = ["", *first]
    elif sample.is_header(first) if has_header is None else has_header:
        header = [first[0].removeprefix("#"), *first[1:]]
    if header is not None:
        start += 1
    elif has_header is not False:
        # NumPy and many network collections write the header as the last comment.
        above = [cells for line, cells in comments if line == rows[start].line - 1]
        if above and len(above[0]) == width and sample.is_header(above[0]):
            is_prose = hints.is_network and width <= 3 and named_endpoints(above[0]) is None
            header = None if is_prose else above[0]
    if start == len(rows) or (len(rows) == 1 and not (hints.is_network or sample.is_numeric.any())):
        raise InputError(f"{source}: there is a header, but no rows of data.")

    are_whole = ~_has_decimals(sample.numbers) & np.isfinite(sample.numbers).any(axis=0)
    ranked = np.sort(sample.numbers, axis=0)
    n_distinct = 1 + np.count_nonzero(ranked[1:] != ranked[:-1], axis=0)
    is_text = sample.has_words | (are_whole & (n_distinct >= 0.9 * len(sample.body)))
    is_text |= [
        bool({"true", "false"} & {*map(str.lower, c)}) for c in zip(*sample.body, strict=True)
    ]
    is_text[0] |= not _has_decimals(sample.numbers[:, 0])
    is_text |= hints.is_network and width <= WIDEST_EDGE_LIST
    for j, name in enumerate(header or [f"column_{j + 1}" for j in range(width)]):
        is_text[j] |= id_rank(name) > 0 or name.casefold() in hints.texts
    last, line = rows[start - bool(header and start)].line, rows[start].line
    n_blank = sum(last < row.line < line and len(row.cells) >= width for row in blank)
    return Layout(line, width, header, sample.decimal_comma, is_text, n_blank)


def _skip_titles(rows: list[Row], sample: _Sample, source: str) -> int:
    """The position of the header, or of the first row of data if there is none."""
    start = next((k for k, row in enumerate(rows) if not sample.is_title(row.cells)), 0)
    while start + 1 < len(rows) and sample.is_plainly_header(rows[start + 1].cells):
        upper, lower = rows[start : start + 2]
        if lower.line == upper.line + 1 and named_endpoints(lower.cells) is None:
            raise InputError(
                f"{source}: line {lower.line} ({examples(lower.cells)}) has text where the rows "
                "below have numbers. Is it a second header or a row of units? Keep one header."
            )
        start += 1
    if start == 0 or sample.is_header(rows[start].cells):
        return start
    # Without a header below it, a line is dropped only if it cannot be a damaged row of data.
    above = rows[start - 1]
    is_set_apart = above.line < rows[start].line - 1
    if not is_set_apart and sample.heads_row_names(above.cells):
        return start - 1
    is_prose = sum(map(bool, above.cells)) == 1 or (
        sample.is_numeric[0] and sample.has_word(above.cells[:1])
    )
    if sample.has_word(above.cells) and (is_set_apart or is_prose):
        return start
    raise wrong_width(above, sample.width, source)
