"""The cells of a text file or sheet, once its layout is known, as a frame."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from ngcs.inputs.column import WORDS_AS_NUMBERS, Column
from ngcs.inputs.frame import Frame
from ngcs.io import dialect
from ngcs.io.dialect import Row
from ngcs.io.header import Layout
from ngcs.io.source import Source


class Cells(NamedTuple):
    numbers: np.ndarray  # the columns that are not among the texts
    texts: dict[int, pl.Series]  # by position; integers if those give the spelling back
    blank: list[int]  # before which rows there were rows of empty cells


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
    numbers = as_numbers(cells, layout.decimal_comma)
    is_text = layout.is_text | numbers.is_null().to_numpy().reshape(-1, width).any(axis=0)
    texts = {j: cells.gather_every(width, j) for j in np.flatnonzero(is_text).tolist()}
    return Cells(numbers.to_numpy().reshape(-1, width).compress(~is_text, axis=1), texts, blank)


def as_numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Plain numbers, and NaN for gaps. Null marks a cell that is left to ``parse_numbers``."""
    plain = cells.str.replace_many([",", "."], [".", ","]) if decimal_comma else cells
    numbers = plain.cast(pl.Float64, strict=False)
    failed = numbers.is_null().arg_true()
    if failed.is_empty():
        return numbers
    words = cells.gather(failed).str.to_lowercase()
    return numbers.scatter(failed, words.replace_strict(WORDS_AS_NUMBERS, default=None))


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
    return Frame(
        names[start:stop],
        columns[start:stop],
        source.name,
        numbers,
        has_header=bool(layout.header),
        is_file=True,
        blank=[0] * layout.n_blank + blank,
    )
