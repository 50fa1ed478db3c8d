"""Each experiment's standings, and from them one leaderboard for each task."""

import numpy as np
import polars as pl

from ngcs.study.config.catalog import TASKS
from ngcs.study.present import frames, phrases
from ngcs.study.present.markup import Cell, Table
from ngcs.study.present.phrases import View
from ngcs.study.present.ranking import ranked, strengths
from ngcs.study.present.summary import as_labels, differences, means, parameters

STANDINGS = {
    "setting": pl.String,
    "method": pl.String,
    "metric": pl.String,
    **dict.fromkeys(["mean", "sd", "mcse"], pl.Float64),
    **dict.fromkeys(["n_reps", "rank"], pl.Int64),
    **dict.fromkeys(["gap", "gap_mcse"], pl.Float64),
    "leads": pl.Boolean,
}
EXPLANATION = (
    "A cell holds a method's mean over the experiment's grid, with its standard error in brackets; "
    "then its rank there, and its paired difference from the best with that difference's standard "
    "error. Bold marks the best and those not significantly behind it (paired t-test at 5%). The "
    "overall rank is a Bradley-Terry fit to the head-to-head comparisons within columns, which "
    "allows for methods that met different opponents. Oracles are not ranked. Threshold rules "
    "stand in square brackets where they differ."
)


def standings(view: View, replicates: pl.DataFrame) -> pl.DataFrame:
    """Rank the methods by one metric, averaged over the grid.

    The average is taken within each replicate. The points of a sweep share their random numbers, so
    standard errors made from theirs would be too small.
    """
    board, empty = view["leaderboard"], pl.DataFrame(schema=STANDINGS)
    if not board or not board["metrics"]:
        return empty
    frame = frames.within(as_labels(replicates), board["grid"])
    metric = max(board["metrics"], key=lambda name: frame.filter(metric=name)["method"].n_unique())
    frame, by = frame.filter(metric=metric), board["by"]
    if by:
        frame = frames.spread(frame, {by: board["grid"][by]})
    # Only a method that answered at every point can be averaged fairly.
    common = [key for key in parameters(frame) if not frame[key].has_nulls()]
    own = ["setting", "method"]
    averages = (
        frame.with_columns(
            setting=pl.col(by) if by else pl.lit("all"),
            point=pl.struct(*common, "metric"),
            series=pl.struct(*parameters(frame), "metric"),
        )
        .filter(
            pl.col("point").n_unique().over(own) == pl.col("point").n_unique().over("setting"),
            pl.len().over(*own, "replicate") == pl.col("series").n_unique().over(own),
        )
        .group_by(*own, "metric", "replicate", maintain_order=True)
        .agg("value")
        .with_columns(pl.col("value").list.mean())
        .sort(*own, "replicate")
    )
    better = view["metrics"][metric]["better"]
    table = ranked(
        means(averages), differences(averages), ["setting"], better, phrases.oracles(view)
    )
    return table.select(*STANDINGS).cast(empty.schema)


def leaderboards(
    views: list[View], tables: dict[str, pl.DataFrame]
) -> tuple[list[Table], pl.DataFrame]:
    """A table to read for each task, and all their numbers in one long frame."""
    empty = pl.DataFrame(schema={"task": pl.String, "experiment": pl.String} | STANDINGS)
    entered = [view for view in views if view["leaderboard"] and view["name"] in tables]
    parts = [
        tables[view["name"]].select(
            pl.lit(view["task"]).alias("task"), pl.lit(view["name"]).alias("experiment"), pl.all()
        )
        for view in entered
    ]
    long = pl.concat([empty, *(part for part in parts if len(part))])
    boards = [
        _board(task, [view for view in entered if view["name"] in own["experiment"]], own)
        for task in TASKS
        if len(own := long.filter(task=task))
    ]
    return boards, long


def _board(task: str, views: list[View], long: pl.DataFrame) -> Table:
    labels = {name: one["label"] for view in views[::-1] for name, one in view["methods"].items()}
    overall = _overall(long.filter(frames.among("method", labels)))
    columns = [
        pair for view in views for pair in _columns(view, long.filter(experiment=view["name"]))
    ]
    rows = [
        [Cell(place), Cell(labels[name]), Cell(won), *(c.get(name, Cell("")) for _, c in columns)]
        for name in dict.fromkeys([*overall, *labels])
        for place, won in [overall.get(name, ("", ""))]
    ]
    header = ["Rank", "Method", "Comparisons won", *(heading for heading, _ in columns)]
    return Table(task.capitalize(), header, rows, 2)


def _overall(long: pl.DataFrame) -> dict[str, tuple[str, str]]:
    """Each ranked method's place and record, best first. A tie is half a win."""
    entries = long.drop_nulls("rank")
    names = sorted({*entries["method"]})
    wins = np.zeros((len(names), len(names)))
    for _, column in entries.group_by("experiment", "setting"):
        at, ranks = [*map(names.index, column["method"])], column["rank"].to_numpy()
        wins[np.ix_(at, at)] += (1 - np.sign(np.subtract.outer(ranks, ranks))) / 2
    np.fill_diagonal(wins, 0)
    score, met = np.log(strengths(wins)).round(6), (wins + wins.T).sum(axis=1)
    return {
        names[i]: (str(1 + (score > score[i]).sum()), f"{wins[i].sum():g} of {met[i]:g}")
        for i in np.argsort(-score, kind="stable")
    }


def _columns(view: View, table: pl.DataFrame) -> list[tuple[str, dict[str, Cell]]]:
    """An experiment's headings, each with its cells by method."""
    metric, by = table["metric"][0], view["leaderboard"]["by"]
    scale, with_rule = view["metrics"][metric], phrases.rules_differ(view, [metric])
    arrow = "↑" if scale["better"] == "higher" else "↓"
    columns = []
    for value in view["leaderboard"]["grid"][by] if by else ["all"]:
        own = table.filter(setting=value)
        places = phrases.decimals(own["mean"], own["mcse"])
        cells = dict.fromkeys(view["methods"], Cell("no value"))
        for row in own.filter(frames.among("method", cells)).rows(named=True):
            detail = [f"rank {row['rank']}" if row["rank"] else "oracle"]
            if row["gap"] is not None:
                gap = phrases.estimate(row["gap"], row["gap_mcse"], places)
                detail.append("+" * (row["gap"] > 0) + gap)
            text = phrases.estimate(row["mean"], row["mcse"], places)
            if with_rule and (rule := view["methods"][row["method"]]["rule"]):
                text += f" [{rule}]"
            cells[row["method"]] = Cell(text, row["leads"], ": ".join(detail))
        name = f"{view['name']}, {phrases.setting({by: value}, view)}" if by else view["name"]
        columns.append((f"{name}: {scale['label']} {arrow}", cells))
    return columns
