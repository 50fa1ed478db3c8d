"""Read delimited text as a frame: block by block if it is regular, or else line by line."""

import codecs
import gzip
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from io import BufferedReader
from itertools import chain, islice

import numpy as np
import polars as pl

from ngcs._compute.memory import require_memory
from ngcs._compute.progress import stage
from ngcs._compute.threads import own_threads, parallel_map, thread_count
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame
from ngcs.io import dialect
from ngcs.io.cells import Cells, as_frame, as_numbers, collect_rows
from ngcs.io.dialect import COMMENT_MARKS, WHITESPACE, Row
from ngcs.io.header import Hints, Layout, find_layout
from ngcs.io.scanner import scan
from ngcs.io.source import Source

SAMPLE_LINES, SAMPLE_CHARACTERS = 400, 200_000
_BLOCK_BYTES = 2**18  # so that a block and its numbers stay in the processor's cache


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
    """The cells of a regular file of about so many lines; nothing if it must go line by line."""
    if not (scanned := _scan_file(source, layout, separator, n_lines)):
        return None
    numbers, integers, others, positions, blank = scanned
    rows, columns = np.divmod(positions, layout.width)
    # NetworkX's attributes and comments are left to the rules for single lines.
    marks = {"{": slice(None), "#": slice(None) if separator == WHITESPACE else columns == 0}
    marks |= dict.fromkeys(("%", "```", "sep="), columns == 0)
    if any(others.str.starts_with(mark).to_numpy()[where].any() for mark, where in marks.items()):
        return None

    is_text = layout.is_text[columns]
    late = as_numbers(others.filter(~is_text), layout.decimal_comma)
    if late.has_nulls():  # words that the sample did not show
        has_words = np.isin(np.arange(layout.width), columns[~is_text][late.is_null().to_numpy()])
        layout = replace(layout, is_text=layout.is_text | has_words)
        return _read_quickly(source, layout, separator, len(numbers))
    numbers[rows[~is_text], np.cumsum(~layout.is_text)[columns[~is_text]] - 1] = late.to_numpy()

    texts, order = {}, np.argsort(columns.astype(np.min_scalar_type(layout.width)), kind="stable")
    by_column = np.split(order, np.cumsum(np.bincount(columns, minlength=layout.width)))
    for j, values in zip(np.flatnonzero(layout.is_text).tolist(), integers.T, strict=True):
        texts[j] = others.gather(own := by_column[j])
        if len(own) < len(values):
            whole = pl.Series(values, nan_to_null=True).cast(pl.Int64)
            is_whole = not len(own) and not whole.has_nulls()
            texts[j] = whole if is_whole else whole.cast(pl.String).scatter(rows[own], texts[j])
    return Cells(numbers, texts, blank)


def _scan_file(
    source: Source, layout: Layout, separator: str, n_lines: int
) -> tuple[np.ndarray, np.ndarray, pl.Series, np.ndarray, list[int]] | None:
    """All blocks together, with the columns of numbers apart from the integers among the text."""
    is_text, mark = layout.is_text, "," if layout.decimal_comma else "."
    scan_block = partial(scan, separator=separator, decimal_mark=mark, is_text=is_text)
    # Room that is never written to costs nothing.
    numbers = np.empty((n_lines + n_lines // 4, np.count_nonzero(~is_text)))
    integers, others, positions, blank = [], [], [], []
    n_rows, n_at_once = 0, 1 if (n_threads := thread_count()) == 1 else 4 * n_threads
    with source.open("rb") as stream, own_threads(), stage("rows", n_lines) as advance:
        texts = _blocks(stream, layout.first_line)
        batches = iter(lambda: parallel_map(scan_block, islice(texts, n_at_once)), [])
        for block in chain.from_iterable(batches):
            if block is None:
                return None
            if (end := n_rows + len(block.numbers)) > len(numbers):
                require_memory(16 * end * numbers.shape[1], "it")
                numbers, filled = np.empty((2 * end, numbers.shape[1])), numbers[:n_rows]
                numbers[:n_rows] = filled
            numbers[n_rows:end] = block.numbers
            integers.append(block.integers)
            others.append(block.others)
            positions.append(block.positions + n_rows * layout.width)
            blank += (block.blank + n_rows).tolist()
            advance(end - n_rows)
            n_rows = end
    parts = pl.Series([text[:-1].decode() for text in others if text], dtype=pl.String)
    cells = parts.str.split("\0").explode() if len(parts) else parts
    return (
        numbers[:n_rows],
        np.vstack(integers),
        cells.str.strip_chars(),
        np.hstack(positions),
        blank,
    )


def _blocks(stream: BufferedReader, first_line: int) -> Iterator[bytes]:
    """The file from that line on, in pieces that end with a line, and outside quotes."""
    block = next(islice(stream, first_line - 1, None)).removeprefix(codecs.BOM_UTF8)
    while block := b"".join([block, stream.read(_BLOCK_BYTES), stream.readline()]):
        is_open = b'"' in block and block.count(b'"') % 2
        # A lone quote, as in 5", would otherwise hold the rest of the file in one piece.
        if not is_open or len(block) > 16 * _BLOCK_BYTES or not stream.peek(1):
            yield block
            block = b""
