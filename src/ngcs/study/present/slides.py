"""Published numbers, and the regression table in the slides' layout."""

import polars as pl

from ngcs.study.present import frames, phrases
from ngcs.study.present.markup import Cell, Table
from ngcs.study.present.phrases import View
from ngcs.study.present.summary import parameters

_HEADINGS = {"rmse": "RMSE", "n_selected": "selected", "n_true": "true"}
_NOTE = (
    "RMSE with its Monte Carlo standard error in square brackets; columns selected, and the true "
    "ones among them, with their standard deviations in round brackets."
)


def read_published(path: str, grid: frames.Grid) -> pl.DataFrame:
    """A row per method with columns `name` and `name_sd`, as a long table of `mean` and `sd`."""
    wide = frames.read(path, grid)
    keys = [*parameters(wide), "method"]
    long = wide.unpivot(index=keys, variable_name="metric", value_name="mean")
    long = long.with_columns(pl.col("mean").cast(pl.Float64)).drop_nulls("mean")
    is_sd = pl.col("metric").str.ends_with("_sd")
    sds = long.filter(is_sd).select(*keys, pl.col("metric").str.strip_suffix("_sd"), sd="mean")
    joined = long.filter(~is_sd).join(
        sds, [*keys, "metric"], "left", nulls_equal=True, maintain_order="left"
    )
    return frames.within(joined, grid).with_columns(mcse=pl.lit(None, pl.Float64))


def slides_table(view: View, table: pl.DataFrame) -> Table:
    """A line per sample size with three cells per method, each followed by the slides' line."""
    [(parameter, sizes)] = view["grid"].items()
    sources = {"this run": frames.spread(table, view["grid"])}
    if view["reference"]:
        sources["slides"] = read_published(view["reference"], view["grid"])
    columns = [(method, metric) for method in view["slides"] for metric in _HEADINGS]
    rows = []
    for size in sizes:
        for source, frame in sources.items():
            own = frame.filter(pl.col(parameter) == size)
            if found := own.rows_by_key(["method", "metric"], named=True, unique=True):
                cells = [_cell(found[key], key[1]) if key in found else "" for key in columns]
                rows.append([*map(Cell, (phrases.value_label(size, view), source, *cells))])
    names = [f"{view['methods'][m]['label']}: {_HEADINGS[metric]}" for m, metric in columns]
    return Table("In the slides' layout", [parameter, "Source", *names], rows, 2, _NOTE, span=3)


def _cell(row: dict, metric: str) -> str:
    if metric != "rmse":
        return f"{row['mean']:.1f}" + ("" if row["sd"] is None else f" ({row['sd']:.2f})")
    return f"{row['mean']:.3f} [{row['mcse']:.3f}]" if row["mcse"] else f"{row['mean']:.2f}"
