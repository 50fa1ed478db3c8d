"""Read a large, regular text file in blocks of lines, which the scanner splits into cells."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedReader, StringIO
from itertools import chain, islice

import numpy as np
import polars as pl

from ngcs._compute.memory import require_memory
from ngcs._compute.progress import stage
from ngcs._compute.threads import own_threads, parallel_map, thread_count
from ngcs.io.cells import Cells, as_numbers
from ngcs.io.dialect import COMMENT_MARKS, WHITESPACE, may_be_untidy, tidy
from ngcs.io.header import Layout
from ngcs.io.scanner import Block, scan
from ngcs.io.source import Source

_BLOCK_BYTES = 2**18  # so that a block and its numbers stay in the processor's cache


def read_blocks(
    source: Source, layout: Layout, separator: str, is_network: bool, n_lines: int
) -> Cells | None:
    """The cells of a file of about so many lines; nothing if it must be read line by line."""

    def scan_block(text: bytes) -> Block | None:
        if may_be_untidy(text):
            text = "".join(tidy(StringIO(text.decode(), None), is_network)).encode()
        return scan(text, separator, "," if layout.decimal_comma else ".", layout.is_text)

    n_at_once = 1 if (n_threads := thread_count()) == 1 else 4 * n_threads
    with source.open("rb") as stream, own_threads():
        pieces = _pieces(stream, layout.first_line)
        batches = iter(lambda: parallel_map(scan_block, islice(pieces, n_at_once)), [])
        if not (whole := _joined(chain.from_iterable(batches), layout, n_lines)):
            return None
    others = pl.Series([*whole.others, ""]).str.split("\0").explode()
    others = others.head(len(whole.positions)).str.strip_chars()
    rows, columns = np.divmod(whole.positions, layout.width)
    # Whether #ai is an id or a comment is left to the rules for single lines.
    leading = others if separator == WHITESPACE else others.filter(columns == 0)
    if any(leading.str.starts_with(mark).any() for mark in COMMENT_MARKS):
        return None

    is_late = ~layout.is_text[columns]
    late = as_numbers(others.filter(is_late), layout.decimal_comma)
    if late.has_nulls():  # words that the sample did not show
        has_words = np.isin(np.arange(layout.width), columns[is_late][late.is_null().to_numpy()])
        layout = replace(layout, is_text=layout.is_text | has_words)
        return read_blocks(source, layout, separator, is_network, len(whole.numbers))
    whole.numbers[rows[is_late], np.cumsum(~layout.is_text)[columns[is_late]] - 1] = late.to_numpy()

    texts, order = {}, np.argsort(columns.astype(np.min_scalar_type(layout.width)), kind="stable")
    by_column = np.split(order, np.cumsum(np.bincount(columns, minlength=layout.width)))
    for j, integers in zip(np.flatnonzero(layout.is_text).tolist(), whole.integers.T, strict=True):
        texts[j] = _text_column(integers, rows[by_column[j]], others.gather(by_column[j]))
    return Cells(whole.numbers, texts, whole.blank.tolist())


def _pieces(stream: BufferedReader, first_line: int) -> Iterator[bytes]:
    """The file from that line on, in pieces that end with a line, and outside quotes."""
    text = next(islice(stream, first_line - 1, None)).removeprefix(codecs.BOM_UTF8)
    while text := b"".join([text, stream.read(_BLOCK_BYTES), stream.readline()]):
        is_open = b'"' in text and np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"')) % 2
        # A lone quote, as in 5", would otherwise hold the rest of the file in one piece.
        if not is_open or len(text) > 16 * _BLOCK_BYTES or not stream.peek(1):
            yield text
            text = b""


def _joined(blocks: Iterator[Block | None], layout: Layout, n_lines: int) -> Block | None:
    """One block, whose numbers are put in place as they come, so that they exist only once."""
    width = int(np.sum(~layout.is_text))
    numbers = np.empty((n_lines + n_lines // 4, width))  # room that stays unused costs nothing
    n_rows, parts = 0, []
    with stage("rows", n_lines) as advance:
        for block in blocks:
            if block is None:
                return None
            if (end := n_rows + len(block.numbers)) > len(numbers):
                require_memory(16 * end * width, "it")
                numbers, filled = np.empty((2 * end, width)), numbers[:n_rows]
                numbers[:n_rows] = filled
            numbers[n_rows:end] = block.numbers
            positions = block.positions + n_rows * layout.width
            parts.append((block.integers, block.others, positions, block.blank + n_rows))
            advance(end - n_rows)
            n_rows = end
    integers, others, *places = zip(*parts, strict=True)
    return Block(numbers[:n_rows], np.vstack(integers), [*chain(*others)], *map(np.hstack, places))


def _text_column(integers: np.ndarray, rows: np.ndarray, words: pl.Series) -> pl.Series:
    """Integers alone stay so; with ``words`` in some ``rows``, or with gaps, all are text."""
    if len(rows) == len(integers):
        return words
    cells = pl.Series(integers, nan_to_null=True).cast(pl.Int64)
    return cells.cast(pl.String).scatter(rows, words) if cells.has_nulls() else cells
