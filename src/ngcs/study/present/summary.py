"""From shards to means and paired differences, with Monte Carlo standard errors.

Each series is reduced on its own and in the order of its replicates, so a table depends neither on
the blocks nor on the number of threads.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from ngcs.study.files import sort_key


def read_shards(paths: Iterable[str]) -> Iterator[dict]:
    return (json.loads(Path(path).read_bytes()) for path in paths)


def replicates(shards: Iterable[dict], grid: Iterable[str] = ()) -> pl.DataFrame:
    """The swept parameters, then `method`, `metric`, `replicate` and `value`.

    A parameter is null where a method or metric does not take it. The metric `failed` stays only
    where a method did fail.
    """
    joined: dict[str, dict[Any, float]] = defaultdict(dict)
    for shard in shards:
        for key, values in shard["series"].items():
            joined[key].update(values)
    series = [
        (scenario | variant | {"method": method, "metric": metric}, values)
        for key, values in joined.items()
        for scenario, metric, method, variant in [json.loads(key)]
        if metric != "failed" or any(values.values())
    ]
    found = {name for row, _ in series for name in row} - {"method", "metric"}
    keys = [*sorted(found.union(grid)), "method", "metric"]
    series.sort(key=lambda one: [sort_key(one[0].get(key)) for key in keys])
    rows = [
        (index, replicate, value)
        for index, (_, values) in enumerate(series)
        for replicate, value in sorted((int(r), v) for r, v in values.items())
    ]
    schema = {"series": pl.UInt32, "replicate": pl.Int64, "value": pl.Float64}
    long = pl.DataFrame(rows, schema=schema, orient="row")
    labels = pl.DataFrame([_column(key, [row.get(key) for row, _ in series]) for key in keys])
    return labels[long["series"]].hstack(long.drop("series"))


def parameters(frame: pl.DataFrame) -> list[str]:
    """The grid's columns in any of the study's tables."""
    return frame.columns[: frame.columns.index("method")]


def means(frame: pl.DataFrame) -> pl.DataFrame:
    """The mean of `value` over replicates, its spread and its standard error, to six digits."""
    keys = [name for name in frame.columns if name not in ("replicate", "value")]
    values = pl.col("value").list
    mean, sd = _cleaned(values.mean(), values.max()), _cleaned(values.std(), values.max())
    return (
        frame.group_by(keys, maintain_order=True)
        .agg("value")
        .with_columns(mean=mean, sd=sd, mcse=sd / values.len().sqrt(), n_reps=values.len())
        .with_columns(pl.col("mean", "sd", "mcse").round_sig_figs(6))
        .drop("value")
    )


def differences(frame: pl.DataFrame) -> pl.DataFrame:
    """`method` minus `versus` for each pair of methods, over the replicates both completed."""
    grid = parameters(frame)
    keys = [*grid, "method", "metric"]
    frame = frame.filter(pl.col("metric") != "failed").with_columns(series=pl.struct(keys).rle_id())
    # A method that does not take a parameter is paired with each value of it.
    optional = [name for name in grid if frame[name].has_nulls()]
    series = frame.select(*keys, "series").unique("series", maintain_order=True)
    pairs = (
        series.join(
            series, on=[key for key in keys if key not in (*optional, "method")], suffix="."
        )
        .filter(
            pl.col("method") < pl.col("method."),
            *((pl.col(name) == pl.col(f"{name}.")).fill_null(True) for name in optional),
        )
        .with_columns(*(pl.coalesce(name, f"{name}.") for name in optional), versus="method.")
    )
    values = frame.select("series", "replicate", "value")
    order = [*grid, "method", "versus", "metric"]
    gaps = (
        pairs.select(*order, "series", "series.")
        .sort(order)
        .join(values, on="series", maintain_order="left_right")
        .join(
            values.rename({"series": "series.", "value": "value."}),
            on=["series.", "replicate"],
            maintain_order="left",
        )
    )
    gap = _cleaned(pl.col("value") - pl.col("value."), pl.col("value"))
    return means(gaps.select(*order, value=gap))


def as_labels(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its parameters as text, as they are in a written table."""
    numeric = [name for name in parameters(frame) if frame[name].dtype != pl.String]
    texts = {name: {v: f"{v:.12g}" for v in frame[name].drop_nulls().unique()} for name in numeric}
    return frame.with_columns(
        pl.col(name).replace_strict(text, return_dtype=pl.String) for name, text in texts.items()
    )


def _cleaned(result: pl.Expr, scale: pl.Expr) -> pl.Expr:
    """What rounding leaves of a zero is neither a gap nor a spread."""
    return pl.when(result.abs() < 1e-12 * scale.abs()).then(0.0).otherwise(result)


def _column(name: str, values: list) -> pl.Series:
    """Numbers if all the values are, and otherwise text."""
    if any(isinstance(value, str) for value in values) or all(v is None for v in values):
        return pl.Series(name, [None if v is None else str(v) for v in values], pl.String)
    return pl.Series(name, values, pl.Float64)
