"""Read delimited text as a frame: block by block if it is regular, or else line by line."""

import gzip
import re
import unicodedata
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice

import numpy as np
import polars as pl

from ngcs._compute.memory import require_memory
from ngcs._compute.progress import stage
from ngcs.inputs.column import MISSING_NUMBERS, Column
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame
from ngcs.io import dialect
from ngcs.io.dialect import COMMENT_MARKS, WHITESPACE, Row
from ngcs.io.header import Hints, Layout, find_layout
from ngcs.io.source import Source

SAMPLE_LINES, SAMPLE_CHARACTERS = 400, 200_000
BLOCK_BYTES = 2**21  # for every 256 columns, since polars sets each column up anew in each block
# The numbers, the other columns by position, and where rows of empty cells stood.
Cells = tuple[np.ndarray, dict[int, pl.Series], list[int]]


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
            n_lines = n_characters * len(head) // len(text)
            require_memory(16 * n_lines * layout.width, "it")
            # As bytes, lines would be counted otherwise if some end in a bare carriage return.
            is_plain = "\r" not in tuple(np.atleast_1d(stream.newlines or ""))
            if is_plain and (cells := _read_quickly(source, layout, separator, n_lines)):
                return as_frame(cells, layout, source)
            require_memory(100 * n_lines * layout.width + 2 * n_characters, "its irregular text")
        rows = rows_of(chain(head, stream), strict=True)
        return as_frame(collect_rows(rows, layout, source), layout, source)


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


def _read_quickly(source: Source, layout: Layout, separator: str, n_lines: int) -> Cells | None:
    """Let polars parse about so many lines; return nothing if they need reading one by one."""
    # Each block goes straight to its place, so the table exists once. Unused room costs nothing.
    numbers = np.empty((n_lines + n_lines // 4, np.sum(~layout.is_text)))
    n_rows, parts, blank, size = 0, [], [], BLOCK_BYTES * (1 + layout.width // 256)
    # Without a header, polars would guess a block's width and compression from its first line.
    header = separator.join(map(str, range(layout.width))).encode() + b"\n"
    with source.open("rb") as stream, stage("rows", n_lines) as advance:
        text = header + next(islice(stream, layout.first_line - 1, None)).removeprefix(BOM_UTF8)
        while (text := b"".join([text, stream.read(size), stream.readline()])) != header:
            if b'"' in text and text.count(b'"') % 2 and len(text) < 16 * size and stream.peek(1):
                continue  # a quoted cell goes on in the next line
            as_text = layout.decimal_comma and b"." in text  # polars would take 1.234 for 1,234
            if not (block := _parse_block(text, layout, separator, as_text)):
                return None
            if (end := n_rows + len(block[0])) > len(numbers):
                require_memory(16 * end * layout.width, "it")
                numbers = np.pad(numbers[:n_rows], [(0, 2 * end - n_rows), (0, 0)], "empty")
            numbers[n_rows:end] = block[0]
            parts.append(block[1])
            blank += [n_rows + row for row in block[2]]
            advance(end - n_rows)
            n_rows, text = end, header
    texts = {j: pl.concat(part[j] for part in parts).str.strip_chars() for j in parts[0]}
    # Comments, attributes, stray quotes and, between spaces, other gaps are left to single lines.
    odd = r'^["{]|\r' + r'|[^\S ]|^#?$|^[^"]*"$' * (separator == WHITESPACE)
    is_odd = (c.str.contains(odd + r"|^([#%`]|$)" * (j == 0)).any() for j, c in texts.items())
    return None if any(is_odd) else (numbers[:n_rows], texts, blank)


def _parse_block(text: bytes, layout: Layout, separator: str, as_text: bool) -> Cells | None:
    """With ``as_text``, the numbers are converted afterwards, which allows any mark of a gap."""
    mark, blank, is_spaced = separator.encode(), [], separator == WHITESPACE
    if is_spaced and text.endswith((b" \n", b" \r\n")):
        text = b"\n".join(map(bytes.rstrip, text.splitlines()))
    kinds = {str(j): pl.String if t else pl.Float64 for j, t in enumerate(layout.is_text | as_text)}
    gaps = {j: "NA" for j in kinds if kinds[j] is pl.Float64} if b"N" in text else None
    read = partial(pl.read_csv, separator=separator, schema=kinds, null_values=gaps)
    try:
        frame = read(text, decimal_comma=layout.decimal_comma and not as_text)
    except pl.exceptions.PolarsError:
        return None if as_text else _parse_block(text, layout, separator, as_text=True)
    if as_text or frame[:, 0].has_nulls() or frame[:, -1].has_nulls():
        # To polars, an empty line, a short one, empty cells and NA all look the same.
        lines, empty = text.splitlines()[1:], rb"\s*" if is_spaced else rb'([\s%b]|"\s*")*' % mark
        is_kept = np.array([not re.fullmatch(empty, line) for line in lines])
        widths = np.array([b"".join(s.split(b'"')[::2]).count(mark) + bool(s) for s in lines])
        if len(lines) != frame.height or any(is_kept & (widths < layout.width)):
            return None
        is_blank = ~is_kept & (widths >= layout.width) & (not is_spaced)
        frame, blank = frame.filter(is_kept), np.cumsum(is_kept)[is_blank].tolist()
    texts = {j: frame[:, j] for j in np.flatnonzero(layout.is_text).tolist()}
    rest = frame.drop(map(str, texts)) if texts else frame
    if as_text and rest.width:
        rest = _as_numbers(pl.concat(rest).str.strip_chars(), layout.decimal_comma).to_frame()
    # Between spaces, a null means that cells have shifted; after conversion, it marks a word.
    if any(c.has_nulls() for c in chain(frame if is_spaced else (), rest if as_text else ())):
        return None
    numbers = rest.to_numpy() if rest.width else np.empty(0)
    return numbers.reshape(frame.height, layout.width - len(texts), order="F"), texts, blank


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
    texts = {j: cells.gather_every(width, j) for j in np.flatnonzero(is_text).tolist()}
    return numbers.to_numpy().reshape(-1, width).compress(~is_text, axis=1), texts, blank


def _as_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Plain numbers, and NaN for gaps. Null marks a cell that is left to ``parse_numbers``."""
    plain = cells.str.replace_many([",", "."], [".", ","]) if decimal_comma else cells
    numbers = plain.cast(pl.Float64, strict=False)
    failed = numbers.is_null().arg_true()
    is_gap = cells.gather(failed).fill_null("").str.to_lowercase().is_in(MISSING_NUMBERS)
    return numbers.scatter(failed.filter(is_gap), np.nan) if is_gap.any() else numbers


def as_column(cells: pl.Series, decimal_comma: bool = False) -> Column:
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


def as_frame(cells: Cells, layout: Layout, source: Source) -> Frame:
    """Name the columns, and drop unnamed empty ones that stray separators left at either end."""
    numbers, texts, blank = cells
    header, places = layout.header or [""] * layout.width, count()
    columns = [
        as_column(texts[j], layout.decimal_comma) if j in texts else next(places)
        for j in range(layout.width)
    ]
    names = [unicodedata.normalize("NFC", n) or f"column_{j + 1}" for j, n in enumerate(header)]
    if layout.header and not header[0]:
        names[0] = ""  # which marks the column as row labels

    def is_stray(j: int) -> bool:
        column = columns[j]
        return not header[j] and bool(
            np.isnan(numbers[:, column]).all() if isinstance(column, int) else column.words == []
        )

    start = next((j for j in range(layout.width) if not is_stray(j)), 0)
    stop = next((j + 1 for j in reversed(range(layout.width)) if not is_stray(j)), 0)
    frame = Frame(names[start:stop], columns[start:stop], source.name, numbers, is_file=True)
    return replace(frame, has_header=bool(layout.header), blank=[0] * layout.n_blank + blank)
