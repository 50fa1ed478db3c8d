"""Every replicate's value of every metric, in one compressed table."""

import gzip
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from ngcs.io.writing import as_text, atomic
from ngcs.study.present.summary import replicates
from ngcs.study.run import shards

_LAST = ["method", "metric", "replicate", "value"]


def write_replicates(paths: Iterable[str], table: str) -> None:
    blocks = defaultdict(list)
    for path in paths:
        blocks[Path(path).parents[1].name].append(path)
    frames = [pl.DataFrame(schema=["experiment", *_LAST])]
    for experiment in sorted(blocks):
        frame = replicates(map(shards.read, blocks[experiment]))
        frame = frame.with_columns(experiment=pl.lit(experiment))
        frames.append(frame.with_columns(*map(_as_cells, frame.drop("value"))))
    joined = pl.concat(frames, how="diagonal_relaxed")
    grid = sorted({*joined.columns} - {"experiment", *_LAST})
    text = joined.select("experiment", *grid, *_LAST).write_csv()
    with atomic(table) as draft:
        draft.write_bytes(gzip.compress(text.encode(), compresslevel=3, mtime=0))


def _as_cells(column: pl.Series) -> pl.Series:
    """As text, since a parameter may be a number in one experiment and a word in another."""
    if column.dtype != pl.String:
        return column.cast(pl.String).str.strip_suffix(".0")
    return column.replace({text: as_text(text) for text in column.drop_nulls().unique()})
