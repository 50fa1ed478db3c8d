"""Laying a table out as a faceted figure."""

import json
import textwrap
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Annotation

from ngcs.study import CHAPTERS
from ngcs.study.files import Row, agree, atomic, read_table
from ngcs.study.present.plots import panels
from ngcs.study.present.plots.panels import Spec, categories, text
from ngcs.study.present.plots.theme import GUIDE
from ngcs.study.present.slides import read_published

_KINDS = {
    "lines": panels.lines,
    "histogram": panels.histogram,
    "phase": panels.phase,
    "cuts": panels.cuts,
}
_WIDEST, _TALLEST = 5, 12
# A metric, and the values of the parameters that a panel holds fixed.
Panel = tuple[str, Row]


def save_figure(
    spec: Spec, table: str, reference: str | None, theme: str, paths: Iterable[str]
) -> None:
    rows = read_table(table)
    for row in read_published(reference):
        rows.append(row | {"metric": f"published {row['metric']}"})
    with mpl.rc_context(json.loads(Path(theme).read_bytes())):
        figure = draw(spec, rows)
        for path in paths:
            with atomic(path) as scratch:
                # Without a date, the same table gives the same file.
                figure.savefig(
                    scratch, metadata={"CreationDate": None} if path.endswith("pdf") else None
                )
            # Solving the layout takes as long as drawing: do it for the first format only.
            figure.set_layout_engine(None)


def draw(spec: Spec, rows: list[Row]) -> Figure:
    grid, labels = spec["grid"], dict(spec["metrics"])
    rows = [row for row in rows if all(row.get(key) in (None, *grid[key]) for key in grid)]
    whole = _layout(spec)
    layout = whole[:_TALLEST]
    width = max(map(len, layout))
    wide = 1.1 * len(categories(spec)) if _crowded(spec) else 3.0
    size = (max(8, wide * width + 0.7), 2.25 * len(layout) + (1.3 if len(layout) > 1 else 2))
    figure = Figure(figsize=size, layout="constrained")
    all_axes: Any = figure.subplots(len(layout), width, squeeze=False)
    by_metric: dict[str, list] = {}
    for i, j in np.ndindex(all_axes.shape):
        axes = all_axes[i, j]
        if j >= len(layout[i]):
            axes.remove()
            continue
        metric, fixed = layout[i][j]
        own = [row for row in rows if agree(fixed, {k: v for k, v in row.items() if v is not None})]
        _KINDS[spec["kind"]](axes, own, metric, spec)
        by_metric.setdefault(metric, []).append(axes)
        if i == 0 or fixed != layout[i - 1][j][1]:
            axes.set_title(_facet_title(fixed, spec))
        if i + 1 == len(layout) or j >= len(layout[i + 1]):
            axes.set_xlabel(textwrap.fill(_axis_label(spec, "x"), 40))
        if j == 0 or metric != layout[i][j - 1][0]:
            vertical = _axis_label(spec, "y") if spec["kind"] == "phase" else labels[metric]
            fits = len(vertical) <= (30 if len(layout) > 1 else 40)
            axes.set_ylabel(vertical if fits else textwrap.fill(vertical, 26))
    for metric, group in by_metric.items():
        _share_scale(figure, group, labels[metric])
    _annotate(figure, spec, rows, cut=len(whole) > _TALLEST)
    return figure


def _layout(spec: Spec) -> list[list[Panel]]:
    """Metrics go down and parameters across; if only one of them varies, its panels wrap."""
    on_axes = {spec["x"], spec["y"], spec["rows"], "threshold" if spec["kind"] == "cuts" else None}
    facets = {k: v for k, v in spec["grid"].items() if k not in on_axes and len(v) > 1}
    across = [dict(zip(facets, values, strict=True)) for values in product(*facets.values())]
    down = [{spec["rows"]: value} for value in spec["grid"][spec["rows"]]] if spec["rows"] else [{}]
    layout = [
        [(metric, row | column) for column in across]
        for metric, _ in spec["metrics"]
        for row in down
    ]
    if _crowded(spec):
        return [[panel] for row in layout for panel in row]
    if len(layout) > 1 and 1 < len(across) <= _WIDEST:
        return layout
    flat = [panel for row in layout for panel in row]
    width = len(flat) if len(flat) <= 3 else 2 if len(flat) == 4 else 3 if len(flat) < 10 else 4
    return [flat[start : start + width] for start in range(0, len(flat), width)]


def _crowded(spec: Spec) -> bool:
    """Whether the categories along `x` need the page's whole width."""
    return len(categories(spec)) > 4


def _axis_label(spec: Spec, axis: str) -> str:
    values = spec["grid"].get(spec[axis], [])
    return spec["axis_labels"][spec[axis]] if len(values) > 1 else ""


def _facet_title(fixed: Row, spec: Spec) -> str:
    parts = [
        text(value)
        if isinstance(value, str) and value not in ("True", "False")
        else f"{spec['axis_labels'][key].rpartition(', ')[2]} = {text(value)}"
        for key, value in fixed.items()
    ]
    return textwrap.fill(", ".join(parts), 42)


def _share_scale(figure: Figure, group: list[Any], label: str) -> None:
    if images := [image for axes in group for image in axes.images]:
        top = max(1, *(image.get_clim()[1] for image in images))
        for image in images:
            image.set_clim(0, top)
        figure.colorbar(images[0], ax=group, label=label, shrink=0.7, aspect=30)
        return
    limits = [axes.get_ylim() for axes in group]
    for axes in group:
        axes.set_ylim(min(low for low, _ in limits), max(high for _, high in limits))


def _annotate(figure: Figure, spec: Spec, rows: list[Row], cut: bool) -> None:
    """A title above the panels and one legend below them."""
    width = figure.get_figwidth()
    notes = [] if spec["part"] == "other" else [CHAPTERS[spec["part"]]]
    if counts := [row["n_reps"] for row in rows if "n_reps" in row]:
        errors = "" if spec["kind"] == "phase" else ", ± 2 Monte Carlo standard errors"
        notes.append(f"Means of {max(counts):g} replicates{errors}")
    if any(row["metric"] == "failed" and row["method"] in dict(spec["methods"]) for row in rows):
        notes.append("Some calls failed: see the table")
    if cut:
        notes.append("Further panels are left out: choose among them with `where`")
    note = textwrap.fill(". ".join(notes), int(15 * width))
    title = textwrap.fill(spec["title"], int(10 * width))
    heading = figure.suptitle(title + "\n" * (1 + note.count("\n")) + " ")
    figure.add_artist(
        Annotation(note, (0.5, 0), xycoords=heading, ha="center", va="bottom", color=GUIDE, size=8)
    )
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        columns = min(len(entries), int(width / 2.1))
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
