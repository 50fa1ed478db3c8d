"""Work out how a table is laid out: separator, titles, header, ids, endpoints, coordinates."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import FORMATTED_NUMBER, MISSING_WORDS, Frame, parse_numbers
from ngcs.inputs.labels import (
    LIKELY,
    ROW_NAMES,
    SURE,
    UNNAMED,
    holds_most,
    id_priority,
    id_rank,
    is_counter,
    is_id_column,
    is_numbered_label,
    is_whole,
)
from ngcs.inputs.table import Table, as_ids

WHITESPACE = " "
COMMENT_MARKS = ("#", "%", "```")
_COMMENT = re.compile(r"[#%]($|[\s#%])|```|sep=.$")  # the last is a hint for Excel
_ATTRIBUTES = re.compile(r"""["]?\{(['"].*)?\}"?(?=[\s,;|]|$)""")
ENDPOINTS = [("source", "target"), ("from", "to"), ("src", "dst"), ("origin", "destination")]
ENDPOINTS += [("sender", "receiver"), ("nodea", "nodeb"), ("ego", "alter")]
ENDPOINTS += [(f"{stem}1", f"{stem}2") for stem in ("node", "id", "gene", "protein", "vertex")]
WIDEST_EDGE_LIST = 50
WEIGHTS = ("weight", "weights", "edgeweight", "w", "value", "freq", "strength")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Hints:
    """What the caller knows about a file beforehand."""

    has_header: bool | None = None
    id_column: str | None = None
    is_network: bool = False
    picked: tuple[str, ...] = ()  # names of columns that the user asked for
    marked_ids: bool = True  # whether an id may begin with a comment mark, as hashtags do


@dataclass(frozen=True)
class Layout:
    first_line: int  # of the data
    width: int
    header: list[str] | None
    decimal_comma: bool
    is_text: np.ndarray  # columns to read as text, since they may hold ids


def is_prose_comment(line: str) -> bool:
    """A comment beyond doubt, unlike ``#tag``, which may be an id."""
    return bool(_COMMENT.match(line))


def is_comment(cells: list[str]) -> bool:
    """A row that starts with a comment mark, other than that of a spreadsheet's error."""
    return cells[0].startswith(COMMENT_MARKS) and not re.fullmatch(r"#N/A|#[A-Z/0]+[!?]", cells[0])


def find_separator(lines: list[str]) -> str:
    """The delimiter that splits most lines alike, or else runs of whitespace."""
    lines = [line for line in lines if line.strip() and not is_prose_comment(line.lstrip())]
    lines = [line for line in lines if not line.startswith(COMMENT_MARKS)] or lines
    agreement = {}
    for separator in "\t;,|":
        # NetworkX's edge attributes and quoted cells may hold separators of their own.
        counts = [re.sub(r'"[^"]*"|\{.*\}', "", line).count(separator) for line in lines]
        if 2 * np.count_nonzero(counts) >= len(lines) > 0:
            agreement[separator] = Counter(filter(None, counts)).most_common(1)[0][1]
    best = max(agreement, key=agreement.__getitem__, default=WHITESPACE)
    is_mixed = best == "\t" and all(re.fullmatch(r"[-+.\deE\s]+", line) for line in lines)
    return WHITESPACE if is_mixed and any(re.search(r"\d +[-\d]", line) for line in lines) else best


def split_line(line: str, separator: str) -> list[str]:
    if separator != WHITESPACE:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    if not any(mark in line for mark in '"#'):
        return line.split()
    tokens = re.findall(r'"[^"]*"|(?<=\s)#\s.*|\S+', line)
    return [token.strip('"') for token in tokens if not re.match(r"#\s", token)]


def attributes_as_weight(line: str) -> str:
    """Replace the dictionary that networkx.write_edgelist appends by the weight in it."""
    if not (attributes := _ATTRIBUTES.search(line)):
        return line
    weight = re.search(r"""(?i)['"]weight['"]+:\s*(?:np\.\w+\()?([^,})]+)""", attributes[0])
    return line[: attributes.start()] + (weight[1] if weight else "1") + line[attributes.end() :]


def fit_width(cells: list[str], width: int) -> list[str]:
    """Drop empty cells beyond the table's last column."""
    return cells if len(cells) <= width or any(cells[width:]) else cells[:width]


def wrong_width(row: Row, width: int, source: str) -> InputError:
    return InputError(
        f"{source}: line {row.line} has {counted(len(row.cells), 'field')} "
        f"({examples(row.cells)}), but the table has {counted(width, 'column')}."
    )


class _Sample:
    """The first rows of a file, seen against the kinds of cell in the later half of them."""

    def __init__(self, rows: list[Row], hints: Hints) -> None:
        self.is_network = hints.is_network
        self.known_names = {name.casefold() for name in (*hints.picked, hints.id_column) if name}
        unmarked = [row for row in rows if not is_comment(row.cells)]
        rows = unmarked if len(unmarked) > 1 else rows
        self.rows = rows
        later = [row.cells for row in rows[len(rows) // 2 :]]
        self.width = Counter(map(len, reversed(later))).most_common(1)[0][0]
        self.body = [cells for cells in later if len(cells) == self.width]
        self.decimal_comma = _has_decimal_commas(
            pl.Series([cell for row in rows for cell in row.cells], dtype=pl.String)
        )
        self.numbers, words = self.parse(self.body)
        self.is_numeric = (~np.isnan(self.numbers)).sum(axis=0) > words.sum(axis=0)
        self.has_words = words.sum(axis=0) > 0
        self.n_used = sum(map(any, zip(*self.body, strict=True)))

    def parse(self, rows: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        cells = pl.Series([cell for cells in rows for cell in cells], dtype=pl.String)
        numbers, words = parse_numbers(cells, self.decimal_comma)
        return numbers.to_numpy().reshape(len(rows), -1), words.to_numpy().reshape(len(rows), -1)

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
        if self.is_plainly_header(cells) or id_rank(cells[0]) >= LIKELY:
            return True
        if is_numbering(cells) and self.rules_out(cells):
            return True
        if not (self.is_network or self.is_numeric.any()) and self.heads_categories(cells):
            return True
        numbers, words = (kind[0, self.is_numeric] for kind in self.parse([cells]))
        if self.is_numeric[0] and len(cells) > 2 and words[0] and is_numbering(cells[1:]):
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
            not any(cell.lstrip("-").isdigit() or cell.lower() in MISSING_WORDS for cell in column)
            for column in zip(*self.body, strict=True)
        )
        is_unseen = self.width > 2 and not self.is_network and cells not in self.body
        return is_spelled_otherwise or is_unseen

    def heads_row_names(self, cells: list[str]) -> bool:
        """R leaves the column of row names out of the header."""
        labels = [row[0] for row in self.body]
        is_rising = np.all(np.diff(self.numbers[:, 0]) > 0) and not _has_decimals(
            self.numbers[:, 0]
        )
        is_labelled = len(set(labels)) == len(labels) and (self.has_words[0] or is_rising)
        return len(cells) == self.width - 1 and bool(is_labelled) and self.has_word(cells)


def is_numbering(cells: list[str]) -> bool:
    """0, 1, 2 and so on: the names that pandas gives to columns that have none."""
    return all(cell == str(j) for j, cell in enumerate(cells))


def may_start_with_header(frame: Frame) -> bool:
    """Whether a first row that was read as data could as well be pandas' column names."""
    return not frame.has_header and is_numbering(
        [str(column[0]).removesuffix(".0") for column in frame.columns]
    )


def _has_decimals(numbers: np.ndarray) -> np.ndarray:
    return np.any(numbers > np.floor(numbers), axis=0)


def _has_decimal_commas(cells: pl.Series) -> bool:
    """Whether some number's comma cannot be a thousands separator, as in 0,5 but not 1,234."""
    with_comma = cells.filter(cells.str.contains(r"^[-−]?\d+,\d+([eE][-+]?\d+)?$"))
    n_with_point = cells.str.contains(r"^[-−]?\d+\.\d+$").sum() if len(with_comma) else 0
    could_be_thousands = with_comma.str.contains(r"^[-−]?[1-9]\d{0,2},\d{3}$")
    return len(with_comma) > n_with_point and not could_be_thousands.all()


def find_layout(rows: list[Row], comments: list[Row], source: str, hints: Hints) -> Layout:
    """Find the header and the first row of data among a file's first non-empty rows."""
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
    n_distinct = 1 + np.count_nonzero(np.diff(np.sort(sample.numbers, axis=0), axis=0), axis=0)
    is_text = sample.has_words | (are_whole & (n_distinct >= 0.9 * len(sample.body)))
    is_text[0] = True
    is_text |= hints.is_network and width <= WIDEST_EDGE_LIST
    for j, name in enumerate(header or [f"column_{j + 1}" for j in range(width)]):
        is_text[j] |= id_rank(name) > 0 or name.casefold() == (hints.id_column or "").casefold()
    return Layout(rows[start].line, width, header, sample.decimal_comma, is_text)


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


def id_candidates(frame: Frame) -> list[int]:
    """Columns that could be ids, likeliest first: so named, or mostly distinct labels."""
    ranks = [id_rank(name) for name in frame.names]
    candidates = []
    for j, column in enumerate(frame.columns):
        if ranks[j] == UNNAMED or is_id_column(column, j):
            candidates.append(j)
        elif (j == 0 or not column.dtype.is_float()) and not column.dtype.is_nested():
            head = column.head(2000)
            distinct = head.n_unique() / max(len(head), 1)
            if (distinct > 0.5 and _is_wordy(head, frame)) or (
                distinct >= 0.9 and (j == 0 or is_whole(head))
            ):
                candidates.append(j)
    return sorted(candidates, key=lambda j: -id_priority(frame.columns[j].name))


def _is_wordy(column: pl.Series, frame: Frame) -> bool:
    cells = column.head(2000).cast(pl.String)
    is_word = parse_numbers(cells, frame.decimal_comma)[1]
    return 2 * (is_word & ~cells.str.contains(f"^({FORMATTED_NUMBER})$")).sum() > len(cells)


def find_id_column(frame: Frame, node_ids: pl.Series | None = None) -> int | None:
    """The column that matches the network's nodes, or else the one that looks like ids."""
    candidates, columns = id_candidates(frame), frame.columns
    ranks = {j: id_rank(columns[j].name) for j in candidates}
    is_wordy = {j: _is_wordy(columns[j], frame) for j in candidates}
    matches = [j for j in candidates if node_ids is not None and holds_most(columns[j], node_ids)]
    for j in matches:
        if ranks[j] == SURE or is_wordy[j]:
            return j
    if matches and (any(ranks[j] == LIKELY for j in matches) or SURE not in ranks.values()):
        return _choose_numbered_ids(frame, matches)
    for j in candidates:
        if ranks[j] in (SURE, UNNAMED) or (is_wordy[j] and (j == 0 or node_ids is None)):
            return j
        if ranks[j] == LIKELY and (is_wordy[j] or is_whole(columns[j])):
            return j
        if j == 0 and is_counter(columns[j]):
            return j
    return None


def _choose_numbered_ids(frame: Frame, matches: list[int]) -> int:
    """Ranks and row numbers run over the same numbers as ids do, so only a name can settle it."""
    names = frame.names
    first, *others = [j for j in matches if id_priority(names[j]) == LIKELY] or matches
    ids = as_ids(frame.columns[first])
    if rivals := [names[j] for j in others if not as_ids(frame.columns[j]).equals(ids)]:
        raise InputError(
            f"{frame.source}: columns {examples([names[first], *rivals])} each hold the same "
            f"numbers as the network's nodes. Say which is the ids, as in --id-column "
            f"'{rivals[0]}', or use --id-column none."
        )
    if first and id_rank(names[first]) < LIKELY:
        raise InputError(
            f"{frame.source}: column {names[first]!r} holds the same numbers as the network's "
            f"nodes. If it is the ids, use --id-column '{names[first]}'. "
            "If not, use --id-column none."
        )
    return first


def row_name_columns(frame: Frame) -> list[int]:
    """Unnamed columns of row labels, which are no covariates even when the ids are elsewhere."""
    return [j for j, name in enumerate(frame.names) if name.casefold() in ROW_NAMES]


def spare_id_columns(frame: Frame) -> list[int]:
    """Columns that repeat the ids, as Gephi's labels do, or that number the rows once more."""
    ids = frame.ids

    def repeats_ids(column: pl.Series) -> bool:
        if ids is None or str(column[-1]).removesuffix(".0") != ids[-1]:
            return False  # one cell clears most columns
        return as_ids(column).equals(ids)

    return [j for j, c in enumerate(frame.columns) if is_numbered_label(c) or repeats_ids(c)]


def refuse_totals_row(table: Table, node_ids: pl.Series | None) -> None:
    """A last row of totals would pass for one more node, and swamp the others."""
    last_id = "" if table.ids is None else table.ids[-1]
    if node_ids is not None and last_id in node_ids:
        return
    last, others = table.values[-1, :50], table.values[:-1, :50]
    with np.errstate(all="ignore"):
        sums = map(np.nansum, others.T)
        is_sum = all(np.isclose(*pair, rtol=1e-4) for pair in zip(last, sums, strict=True))
    is_sum = is_sum and np.count_nonzero(others, axis=0).max() > 9
    if is_sum or re.fullmatch(r"(grand )?totals?:?|sum|mean|average", last_id.casefold()):
        raise InputError(f"{table.source}: the last row looks like a row of totals. Remove it.")


def _simplified(names: list[str]) -> list[str]:
    """'From Node Id' becomes 'from', and 'node_1' 'node1'."""
    names = [re.sub(r"[\W_]", "", name.casefold()) for name in names]
    return [re.sub(r"(?<=.)(node)?(id)?$", "", name, count=1) for name in names]


def named_endpoints(names: list[str]) -> list[int] | None:
    """Positions of the columns that a header names as an edge's two ends."""
    simple = _simplified(names[:200])
    pairs = (pair for pair in ENDPOINTS if set(pair) <= set(simple))
    return next(([simple.index(name) for name in pair] for pair in pairs), None)


def find_edge_columns(frame: Frame, row_ids: pl.Series) -> list[int]:
    """Positions of the source, the target and, if there is one, the weight.

    Ends with no known name are the first two columns that hold the table's ids.
    """
    simple = _simplified(frame.names)
    weights = sorted(
        (j for j, name in enumerate(simple) if name in WEIGHTS),
        key=lambda j: WEIGHTS.index(simple[j]),
    )
    ends = named_endpoints(frame.names)
    if ends is None:
        free = [j for j, name in enumerate(simple) if name and j not in weights]
        heads = {j: as_ids(frame.columns[j].head(2000)) for j in free[:WIDEST_EDGE_LIST]}
        known = [j for j, head in heads.items() if head.is_in(row_ids.implode()).any()]
        ends = next((pair[:2] for pair in (known, free) if len(pair) > 1), None)
        if len(known) > 2 and _numbers_edges(frame.columns[known[0]], row_ids):
            ends = known[1:3]
    if ends is None:
        raise InputError(
            f"{frame.source}: an edge list needs two columns of node ids, "
            f"but this has only {examples(frame.names)}."
        )
    after = ends[1] + 1
    # A column with a made-up name, such as R's V3, says no more than one without a header.
    is_next_unnamed = after < len(simple) and re.fullmatch(r"(column|v|x)?\d+", simple[after])
    if is_next_unnamed and not weights and not _is_wordy(frame.columns[after], frame):
        weights = [after]
    return ends + weights[:1]


def _numbers_edges(column: pl.Series, row_ids: pl.Series) -> bool:
    """The edges' own numbers overlap the nodes', but are named so or run far beyond them."""
    is_too_long = len(column) > 2 * row_ids.n_unique()
    return id_rank(column.name) == SURE or (is_too_long and is_counter(column, in_order=True))


def starts_with_header(frame: Frame, row_ids: pl.Series) -> bool:
    """Whether a first edge is really a header: its ends are in no other edge and in no row."""
    ends = frame.columns[:2]
    if frame.has_header or len(ends) < 2 or len(row_ids) == 0:
        return False
    first = [str(column[0]) for column in ends]
    is_seen = any(column.slice(1).cast(pl.String).is_in(first).any() for column in ends)
    is_named = _is_wordy(pl.Series(first), frame) or first == ["0", "1"]
    return is_named and not is_seen and not any(cell in row_ids for cell in first)


def is_adjacency_table(frame: Frame) -> bool:
    """A square of numbers, with or without labels, too wide or too symmetric to be edges."""
    n_rows, n_columns = len(frame.columns[0]), len(frame.columns)
    if n_columns == n_rows + 1 and frame.has_header:
        labels = set(as_ids(frame.columns[0]))
        if labels == set(as_ids(frame.names[1:])):
            return True
    if n_columns - n_rows not in (0, 1) or named_endpoints(frame.names):
        return False
    if n_rows > 3:
        return not _is_wordy(frame.columns[1], frame)
    cells = [column.to_list() for column in frame.columns]
    return n_rows == 3 and cells == [list(row) for row in zip(*cells, strict=True)]


def named_coordinates(names: list[str]) -> list[int]:
    """Positions of the columns x, y and perhaps z; empty unless x and y are both there."""
    folded = [name.casefold() for name in names]
    axes = [folded.index(axis) for axis in "xyz" if axis in folded]
    return axes if {"x", "y"} <= set(folded) else []


def is_coordinate_table(frame: Frame) -> bool:
    """Columns x and y beside a column of ids, and none named as an edge's ends."""
    axes = named_coordinates(frame.names)
    if not axes or named_endpoints(frame.names):
        return False
    return any(j not in axes and frame.names[j] for j in id_candidates(frame))


def find_coordinate_columns(frame: Frame) -> list[int]:
    """x, y and z if so named; else all columns, if there are two or they are numbered alike."""
    names = frame.names
    if axes := named_coordinates(names):
        return axes
    if len(names) <= 2 or len({name.rstrip("0123456789") for name in names}) == 1:
        return list(range(len(names)))
    raise InputError(
        f"{frame.source}: which of {examples(names, 8)} are the coordinates? "
        f"Name them, as in {frame.source}:{names[0]},{names[1]}"
    )
