"""Read delimited text as a frame: at once if it is regular, or else line by line."""

import gzip
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import polars as pl

from ngcs._compute.memory import require_memory
from ngcs.inputs.column import MISSING_NUMBERS, Column
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame
from ngcs.io import dialect
from ngcs.io.dialect import COMMENT_MARKS, WHITESPACE, Row
from ngcs.io.header import Hints, Layout, find_layout
from ngcs.io.source import Source

SAMPLE_LINES, SAMPLE_CHARACTERS = 400, 200_000
Cells = tuple[list[pl.Series], list[int]]  # the columns, and where rows of empty cells stood


def read_text(source: Source, hints: Hints) -> Frame:
    def rows_of(lines: Iterable[str], strict: bool) -> Iterator[Row]:
        lines = map(dialect.attributes_as_weight, lines) if hints.is_network else lines
        rows = dialect.split_lines(lines, separator, source.name, strict)
        return (row for row in rows if hints.marked_ids or not dialect.is_comment(row.cells))

    with source.open() as stream:
        head, is_whole = _first_lines(stream, hints)
        if any("\0" in line for line in head):
            raise InputError(f"{source.name}: holds NUL bytes, so it is not plain UTF-8 text.")
        separator = dialect.find_separator(head)
        comments = [
            Row(k + 1, dialect.split_line(line.lstrip("#% "), separator))
            for k, line in enumerate(head)
            if line.startswith(COMMENT_MARKS)
        ]
        layout = find_layout(list(rows_of(head, strict=False)), comments, source.name, hints)
        if not is_whole:
            text, n_characters = "".join(head).encode(), source.path.stat().st_size
            if source.is_gzipped:
                n_characters *= len(text) // len(gzip.compress(text, 1)) + 1
            n_cells = n_characters / len(text) * len(head) * layout.width
            require_memory(16 * n_cells + n_characters * source.is_gzipped, "it")
            # polars would count lines otherwise if some end in a bare carriage return.
            is_plain = "\r" not in tuple(np.atleast_1d(stream.newlines or ""))
            if is_plain and (found := _read_quickly(source, layout, separator, head)):
                return as_frame(*found, layout, source)
            require_memory(100 * n_cells + 2 * n_characters, "its irregular text")
        rows = rows_of(chain(head, stream), strict=True)
        return as_frame(*collect_rows(rows, layout, source), layout, source)


def _first_lines(stream: Iterable[str], hints: Hints) -> tuple[list[str], bool]:
    """Enough lines to tell the layout, and whether they are the whole file."""
    lines: list[str] = []
    n_lines = n_characters = 0
    for line in stream:
        lines.append(line)
        is_marked = line.startswith(COMMENT_MARKS) and not hints.marked_ids
        n_lines += bool(line.strip(",;| \t\n")) and not (
            is_marked or dialect.is_prose_comment(line)
        )
        n_characters += len(line)
        if n_lines >= SAMPLE_LINES or (n_lines >= 12 and n_characters >= SAMPLE_CHARACTERS):
            return lines, False
    return lines, True


def _read_quickly(source: Source, layout: Layout, separator: str, head: list[str]) -> Cells | None:
    """Let polars parse a regular file; return nothing if it needs reading line by line."""
    # polars takes 1.234 for a decimal even among decimal commas, so those are parsed later.
    is_text = list(layout.is_text | layout.decimal_comma)
    if separator == WHITESPACE and head[layout.first_line - 1].endswith(" \n"):
        is_text.append(True)
    schema = {str(j): pl.String if text else pl.Float64 for j, text in enumerate(is_text)}
    # polars takes a file that starts with x^ for a zlib stream; a line in front prevents that.
    is_padded = head[0].startswith("x^") and not source.is_gzipped
    try:
        frame = pl.read_csv(
            b"\n" + source.path.read_bytes() if is_padded else source.path.resolve(),
            has_header=False,
            separator=separator,
            skip_lines=layout.first_line - 1 + is_padded,
            schema=schema,
            null_values={name: "NA" for name, dtype in schema.items() if dtype == pl.Float64},
            glob=False,
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    blank: list[int] = []
    if frame.to_series(0).has_nulls():
        # To polars, an empty line, a row of empty cells and a row of NA all look the same.
        is_null = frame.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy().copy()
        with source.open() as stream:
            lines = islice(stream, layout.first_line - 1, None) if is_null.any() else ()
            empty = [line for line in lines if not line.strip(separator + ' "NA\n')]
        if len(empty) != len(rows := np.flatnonzero(is_null)):
            return None
        is_null[rows] = ["NA" not in line for line in empty]
        n_before = np.cumsum(~is_null)
        is_wide = [line != "\n" and line.count(separator) >= layout.width - 1 for line in empty]
        blank = n_before[rows[is_null[rows] & np.array(is_wide, dtype=bool)]].tolist()
        frame = frame.filter(pl.Series(~is_null))
    columns = [c.str.strip_chars() if c.dtype == pl.String else c for c in frame.get_columns()]
    columns, beyond = columns[: layout.width], columns[layout.width :]
    is_irregular = (
        frame.is_empty()
        or any(column.count() for column in beyond)
        # Between spaces, a null means that cells have shifted.
        or (separator == WHITESPACE and any(column.has_nulls() for column in columns))
        or (columns[-1].has_nulls() and _has_short_line(source, layout, separator))
        or (is_text[0] and columns[0].str.contains(r"^([#%`]|$)").any())
        or any(c.str.contains(r'^["{]|\r').any() for c in columns if c.dtype == pl.String)
    )
    return None if is_irregular else (columns, blank)


def _has_short_line(source: Source, layout: Layout, separator: str) -> bool:
    """polars pads such a line with nulls, so that it passes for one whose last cell is missing."""
    with source.open() as stream:
        lines = islice(stream, layout.first_line - 1, None)
        bare = ("".join(line.split('"')[::2]) for line in lines if line.strip())
        return any(line.count(separator) < layout.width - 1 for line in bare)


def collect_rows(rows: Iterable[Row], layout: Layout, source: Source) -> Cells:
    """Gather rows into columns of text, refusing any row of another width."""
    width, blank = layout.width, []

    def filled_rows() -> Iterator[list[str]]:
        n_rows = 0
        for row in (row for row in rows if row.line >= layout.first_line):
            cells = dialect.fit_width(row.cells, width)
            if not any(cells):
                blank.extend([n_rows] * (len(cells) == width))
            elif len(cells) == width:
                n_rows += 1
                yield cells
            elif not dialect.is_comment(cells):
                raise dialect.wrong_width(row, width, source.name)

    stream = chain.from_iterable(filled_rows())
    blocks = iter(lambda: list(islice(stream, 1_000_000)), [])
    cells = pl.concat([pl.Series(block, dtype=pl.String) for block in blocks], rechunk=True)
    numbers = _as_numbers(cells, layout.decimal_comma)
    is_text = layout.is_text | numbers.is_null().to_numpy().reshape(-1, width).any(axis=0)
    by_column = numbers.to_numpy().reshape(-1, width).T
    return [
        cells.gather_every(width, j) if is_text[j] else pl.Series(by_column[j])
        for j in range(width)
    ], blank


def _as_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Plain numbers, and NaN for gaps. Null marks a cell that is left to ``parse_numbers``."""
    plain = cells.str.replace_many([",", "."], [".", ","]) if decimal_comma else cells
    numbers = plain.cast(pl.Float64, strict=False)
    failed = numbers.is_null().arg_true()
    is_gap = cells.gather(failed).fill_null("").str.to_lowercase().is_in(MISSING_NUMBERS)
    return numbers.scatter(failed.filter(is_gap), np.nan) if is_gap.any() else numbers


def _as_column(cells: pl.Series, decimal_comma: bool = False) -> Column:
    """Text is kept only where numbers would not give it back."""
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        is_exact = cells.dtype.is_integer() and not cells.has_nulls()
        return Column((cells if is_exact else cells.cast(pl.Float64)).to_numpy())
    is_category = cells.dtype in (pl.Categorical, pl.Enum)
    cells = pl.Series(map(str, cells)) if cells.dtype.is_nested() else cells.cast(pl.String)
    whole = cells.cast(pl.Int64, strict=False)
    if not is_category and not whole.has_nulls() and whole.cast(pl.String).equals(cells):
        return Column(whole.to_numpy())
    words = cells.drop_nulls().unique(maintain_order=True)
    words = words.filter(words != "")
    codes = cells.cast(pl.Enum(words), strict=False).to_physical().cast(pl.Int64).fill_null(-1)
    return Column(codes.to_numpy(), words.to_list(), is_category, decimal_comma)


def _is_empty(cells: pl.Series) -> bool:
    return bool((cells == "" if cells.dtype == pl.String else cells.is_nan()).all())


def frame_of(cells: list[pl.Series], source: Source, decimal_comma: bool = False) -> Frame:
    """The columns of floats go into one matrix at once, which is then never copied."""
    floats = {j: series for j, series in enumerate(cells) if series.dtype == pl.Float64}
    place = {j: k for k, j in enumerate(floats)}
    columns = [
        place[j] if j in place else _as_column(c, decimal_comma) for j, c in enumerate(cells)
    ]
    block = pl.DataFrame({str(j): series for j, series in floats.items()})
    matrix = block.to_numpy() if floats else None
    return Frame([series.name for series in cells], columns, source.name, matrix, is_file=True)


def as_frame(cells: list[pl.Series], blank: list[int], layout: Layout, source: Source) -> Frame:
    """Name the columns, and drop unnamed empty ones that stray separators left at either end."""
    header, columns = list(layout.header or [""] * layout.width), []
    for j, (series, name) in enumerate(zip(cells, header, strict=True)):
        is_late = series.dtype == pl.String and layout.decimal_comma and not layout.is_text[j]
        if is_late and not (numbers := _as_numbers(series, decimal_comma=True)).has_nulls():
            series = numbers
        # An unnamed first column keeps its empty name, which marks it as row labels.
        made_up = "" if layout.header and not j else f"column_{j + 1}"
        columns.append(series.alias(unicodedata.normalize("NFC", name) or made_up))
    for end in (-1, 0):
        while columns and not header[end] and _is_empty(columns[end]):
            del header[end], columns[end]
    frame = frame_of(columns, source, layout.decimal_comma)
    return replace(frame, has_header=bool(layout.header), blank=[0] * layout.n_blank + blank)
