"""The study's tables as frames whose parameters are text, cut to the grid that is shown."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from ngcs.io.writing import as_text
from ngcs.study.files import STATISTICS
from ngcs.study.present.summary import parameters

Grid = dict[str, list[str]]


def read(path: str | Path, grid: Grid) -> pl.DataFrame:
    """Read a table. Text stays as the config spelt it, be it `007` or `+1 hop`."""
    frame = pl.read_csv(path, infer_schema=False, glob=False)
    unguarded = [
        pl.col(key).replace({as_text(v): v for v in values if as_text(v) not in values})
        for key, values in grid.items()
        if key in frame.columns
    ]
    # A table from an earlier run may lack a parameter.
    absent = [pl.lit(None, pl.String).alias(key) for key in grid if key not in frame.columns]
    numbers = pl.col(name for name in STATISTICS if name in frame.columns).cast(pl.Float64)
    return frame.with_columns(*unguarded, numbers).select(*absent, pl.all())


def within(frame: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """The rows on the grid. One that lacks a parameter holds at every value of it."""
    tests = [pl.col(key).is_in(values).fill_null(True) for key, values in grid.items()]
    return frame.filter(True, *tests)


def varied(frame: pl.DataFrame, grid: Grid) -> Grid:
    """The parameters that some row takes, with a histogram's bins after those of the grid."""
    taken = {
        key: frame[key].drop_nulls().unique(maintain_order=True).to_list()
        for key in dict.fromkeys([*grid, *parameters(frame)])
    }
    return {key: grid.get(key, values) for key, values in taken.items() if values}


def spread(frame: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """Repeat each row that lacks a parameter at every value of it."""
    for key, values in grid.items():
        if frame[key].has_nulls():
            lacking = frame.filter(pl.col(key).is_null())
            repeated = [lacking.with_columns(pl.lit(value).alias(key)) for value in values]
            frame = pl.concat([frame.drop_nulls(key), *repeated])
    return frame


def both_ways(gaps: pl.DataFrame) -> pl.DataFrame:
    """Paired differences with each pair in either order."""
    turned = gaps.with_columns(method="versus", versus="method", mean=0 - pl.col("mean"))
    return pl.concat([gaps, turned])


def among(column: str, names: Iterable[str]) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(list(names), dtype=pl.String).implode())
