"""Read delimited text as a frame: block by block if it is regular, or else line by line."""

import gzip
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ngcs._compute.memory import require_memory
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame
from ngcs.io import dialect
from ngcs.io.blocks import read_blocks
from ngcs.io.cells import as_frame, collect_rows
from ngcs.io.dialect import COMMENT_MARKS, Row
from ngcs.io.header import Hints, find_layout
from ngcs.io.source import Source

SAMPLE_LINES, SAMPLE_CHARACTERS = 400, 200_000


def read_text(source: Source, hints: Hints) -> Frame:
    def rows_of(lines: Iterable[str], strict: bool) -> Iterator[Row]:
        lines = dialect.tidy(lines, hints.is_network)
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
            if is_plain and (
                cells := read_blocks(source, layout, separator, hints.is_network, n_lines)
            ):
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
