"""An experiment's means as tables to read: one for each metric, with the leaders in bold."""

from itertools import product

import polars as pl

from ngcs.study.present import frames, phrases
from ngcs.study.present.markup import Cell, Table
from ngcs.study.present.phrases import View
from ngcs.study.present.ranking import ranked
from ngcs.study.present.slides import slides_table

_FAILED = {"label": "Share of calls that failed", "better": None, "cut": False}
_RULES = "Threshold rules differ, and stand in square brackets."


def explanation(table: pl.DataFrame) -> str:
    counts = sorted({*table["n_reps"].cast(int)}) or [0]
    span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
    return (
        f"Means of {span} replicates, with Monte Carlo standard errors in "
        "brackets. Bold marks the best method and those not significantly behind it (paired t-test "
        "at 5%); oracles do not compete."
    )


def experiment_tables(view: View, table: pl.DataFrame, gaps: pl.DataFrame) -> list[Table]:
    view = view | {"metrics": view["metrics"] | {"failed": _FAILED}}
    table = frames.within(table, view["grid"]).filter(frames.among("method", view["methods"]))
    present = [metric for metric in view["metrics"] if metric in table["metric"]]
    tables = [_of_metric(view, m, table.filter(metric=m), gaps.filter(metric=m)) for m in present]
    return [slides_table(view, table), *tables] if view["slides"] and tables else tables


def _of_metric(view: View, metric: str, table: pl.DataFrame, gaps: pl.DataFrame) -> Table:
    grid, better = frames.varied(table, view["grid"]), view["metrics"][metric]["better"]
    table = frames.spread(table, grid).with_columns(leads=False)
    view = view | {"methods": {k: v for k, v in view["methods"].items() if k in table["method"]}}
    if better and len(view["methods"]) - len(phrases.oracles(view)) > 1:
        table = ranked(table, frames.spread(gaps, grid), list(grid), better, phrases.oracles(view))
    places = phrases.decimals(table["mean"], table["mcse"])
    entries = table.select(*grid, "method", "mean", "mcse", "leads").rows()
    cells = {
        (tuple(point), method): Cell(phrases.estimate(mean, error, places), leads)
        for *point, method, mean, error, leads in entries
    }
    labels, blank = phrases.method_labels(view, [metric]), Cell("")
    points = [p for p in product(*grid.values()) if any((p, m) in cells for m in labels)]
    # The longer of the two lists goes down the page.
    if len(grid) <= 1 and len(points) <= len(labels):
        named = [phrases.setting(dict(zip(grid, p, strict=True)), view) or "Mean" for p in points]
        header, stubs = ["Method", *named], 1
        rows = [[Cell(labels[m]), *(cells.get((p, m), blank) for p in points)] for m in labels]
    else:
        symbols = [phrases.parameter_label(key, view).rpartition(", ")[2] for key in grid]
        header, stubs = [*symbols, *labels.values()], len(grid)
        rows = [
            [Cell(phrases.value_label(value, view)) for value in point]
            + [cells.get((point, method), blank) for method in labels]
            for point in points
        ]
    title = view["metrics"][metric]["label"] + (f": {phrases.DIRECTIONS[better]}" if better else "")
    return Table(title, header, rows, stubs, _RULES * phrases.rules_differ(view, [metric]))
