"""Drawing a table as a figure of panels, at the size at which it is printed."""

import json
import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation

from ngcs.io.writing import atomic
from ngcs.study.present import frames, phrases
from ngcs.study.present.phrases import View
from ngcs.study.present.plots import panels
from ngcs.study.present.plots.layout import MOST_PANELS, Panel, arrange, natural_width
from ngcs.study.present.plots.theme import GUIDE
from ngcs.study.present.slides import read_published

# Points, in a figure narrower than _NARROW inches and in any other.
_SMALL, _NORMAL, _NARROW = 7, 9, 5
# The width of a typical character, and the height of a line, in units of the font's size.
_CHARACTER, _LINE = 0.56, 1.25


class Labels(NamedTuple):
    title: str
    x: str
    y: str


def save_figure(
    spec: View, table: str, reference: str | None, theme: str, paths: Iterable[str]
) -> None:
    """`table` holds means, or paired differences for a figure with `versus`."""
    rows = frames.read(table, spec["grid"])
    if reference and not spec["versus"]:
        published = read_published(reference, spec["grid"])
        published = published.with_columns(metric=panels.PUBLISHED + pl.col("metric"))
        rows = pl.concat([rows, published], how="diagonal").select(rows.columns)
    with mpl.rc_context(json.loads(Path(theme).read_bytes()) | {"font.size": font_size(spec)}):
        figure = draw(spec, rows)
        for path in paths:
            with atomic(path) as scratch:
                # Without a date, the same table gives the same file.
                metadata = {"CreationDate": None} if path.endswith("pdf") else None
                dots = 300 if figure.get_figwidth() < _NARROW else 130
                figure.savefig(scratch, metadata=metadata, dpi=dots)
            # Solving the layout takes as long as drawing: do it for the first format only.
            figure.set_layout_engine(None)


def font_size(spec: View) -> int:
    return _SMALL if spec["width"] and spec["width"] < _NARROW else _NORMAL


def draw(spec: View, rows: pl.DataFrame) -> Figure:
    if spec["versus"]:
        rows = frames.both_ways(rows).filter(versus=spec["versus"]).drop("versus")
    rows = frames.within(rows, spec["grid"]).filter(frames.among("method", spec["methods"]))
    shown = rows.filter(frames.among("metric", spec["metrics"]))
    spec = phrases.with_rules_of(spec, shown.select("method", "metric").unique().rows())
    grid = frames.varied(shown, spec["grid"])
    if spec["kind"] == "cuts":
        grid = grid | spec["grid"]
    em = font_size(spec) / 72
    names = {} if spec["kind"] == "phase" else panels.names_on_axis(spec)
    longest = max(map(len, names.values()), default=6)
    letters = min(longest, int(0.4 * (spec["width"] or 9.5) / (em * _CHARACTER)))
    margin = 0.15 + letters * em * _CHARACTER + 0.7 * (spec["kind"] == "phase")

    whole = arrange(spec, grid, margin)
    columns = max(map(len, whole))
    layout = whole[: max(1, MOST_PANELS // columns)]
    width = spec["width"] or natural_width(columns, margin)
    across = (width - margin) / columns
    tall = min(max(0.72 * across, 0.9), 2.4)
    if names:
        dodged = spec["grid"][spec["hue"]] if spec["hue"] else spec["methods"]
        depth = 0.5 * len(dodged) + 0.5 if spec["x"] != "method" or spec["hue"] else 0
        tall = em * len(names) * max(depth, _LINE * math.ceil(longest / letters) + 0.3) + 0.1
    figure = Figure(figsize=(width, 1), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.03, h_pad=0.03)  # type: ignore[union-attr, call-arg]
    every: Any = figure.subplots(len(layout), columns, squeeze=False)

    groups: dict[str, list[Axes]] = defaultdict(list)
    labels: dict[tuple[int, int], Labels] = {}
    for i, row in enumerate(layout):
        for axes in every[i, len(row) :]:
            axes.remove()
        for j, panel in enumerate(row):
            own = frames.within(rows, {key: [value] for key, value in panel.fixed.items()})
            kind, local = _kind(spec, shown.filter(metric=panel.metric))
            kind(every[i, j], own, panel.metric, local)
            labels[i, j] = _labels(panel, kind, local)
            groups[panel.metric].append(every[i, j])
            if kind is panels.points:
                wrapped = [
                    textwrap.fill(name, letters, break_long_words=False) for name in names.values()
                ]
                every[i, j].set_yticklabels(wrapped if j == 0 else [])
    for metric, group in groups.items():
        _share_scale(figure, group, spec, metric, horizontal=bool(names))
    fit = [max(10, int(room / (em * _CHARACTER))) for room in (across, tall + 0.25)]
    text_lines: float = _label_panels(every, labels, spec["share"], *fit)
    text_lines += _legend(figure, spec, em)
    if spec["show_title"]:
        text_lines += _heading(
            figure, spec, _notes(spec, rows, shown, len(whole) > len(layout)), em
        )
    figure.set_figheight(
        spec["height"] or len(layout) * (tall + 2.5 * em) + text_lines * _LINE * em
    )
    return figure


def _kind(spec: View, rows: pl.DataFrame) -> tuple[Callable[..., None], View]:
    """How to draw a metric's rows. One that brings bins of its own is a histogram."""
    if bins := frames.varied(rows, spec["grid"]).keys() - spec["grid"].keys():
        return panels.histogram, spec | {"x": min(bins)}
    if spec["kind"] == "histogram" and spec["x"] not in spec["grid"]:
        return panels.points, spec | {"x": "method"}
    if spec["kind"] != "lines":
        return getattr(panels, spec["kind"]), spec
    return panels.points if panels.names_on_axis(spec) else panels.lines, spec


def _labels(panel: Panel, kind: Callable[..., None], spec: View) -> Labels:
    title, metric = phrases.setting(panel.fixed, spec), spec["metrics"][panel.metric]["label"]
    if spec["versus"]:
        metric += ", paired difference"
    if kind is panels.points:
        return Labels(title, metric, "")
    y = phrases.parameter_label(spec["y"], spec) if kind is panels.phase else metric
    return Labels(title, phrases.parameter_label(spec["x"], spec), y)


def _label_panels(
    every: Any, labels: dict[tuple[int, int], Labels], shared: bool, across: int, up: int
) -> int:
    """Write each label where a neighbour does not already; return the lines this adds in height."""
    lines: dict[tuple[str, int], int] = defaultdict(int)

    def wrapped(text: str, letters: int, band: tuple[str, int]) -> str:
        parts = _balanced(text, letters)
        lines[band] = max(lines[band], len(parts))
        return "\n".join(parts)

    for (i, j), own in labels.items():
        above, below, left = (labels.get(at) for at in ((i - 1, j), (i + 1, j), (i, j - 1)))
        if not above or own.title != above.title:
            every[i, j].set_title(wrapped(own.title, across, ("title", i)), pad=4)
        if not below or own.x != below.x:
            every[i, j].set_xlabel(wrapped(own.x, across, ("x", i)))
        if not left or own.y != left.y:
            every[i, j].set_ylabel("\n".join(_balanced(own.y, up)))
        elif shared:
            every[i, j].tick_params(labelleft=False)
    return sum(lines.values())


def _balanced(text: str, letters: int) -> list[str]:
    """As few lines as fit, of lengths as even as can be."""
    widths = range(letters, 0, -1)
    ways = [textwrap.wrap(text, width, break_long_words=False) for width in widths]
    return [way for way in ways if len(way) == len(ways[0])][-1]


def _share_scale(
    figure: Figure, group: list[Axes], spec: View, metric: str, horizontal: bool
) -> None:
    scale = spec["metrics"][metric]
    if images := [image for axes in group for image in axes.images]:
        low, high = zip(*(image.get_clim() for image in images), strict=True)
        bounded = None not in (scale["low"], scale["high"]) and not spec["versus"]
        for image in images:
            image.set_clim(*((scale["low"], scale["high"]) if bounded else (min(low), max(high))))
        label = textwrap.fill(scale["label"], 24 if len(spec["metrics"]) > 1 else 44)
        figure.colorbar(images[0], ax=group, label=label, shrink=0.9, aspect=25, pad=0.02)
    elif spec["share"]:
        drawn = [axes for axes in group if axes.has_data()] or group
        for name in ("xlim",) if horizontal else ("xlim", "ylim"):
            low, high = zip(*(getattr(axes, f"get_{name}")() for axes in drawn), strict=True)
            for axes in group:
                axes.set(**{name: (min(low), max(high))})
        if "y" in spec["log"]:  # The ticks follow the range.
            for axes in group:
                panels.scale_axis(axes, "x" if horizontal else "y", log=True)


def _legend(figure: Figure, spec: View, em: float) -> float:
    """One legend below the panels; returns its height in lines."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        for artist in (*axes.lines, *axes.patches):
            # Matplotlib names unlabelled artists `_child0`; a user's `_mine` must still show.
            if (label := str(artist.get_label())) and not label.startswith("_child"):
                entries.setdefault(label, artist)
    methods = list(phrases.method_labels(spec, spec["metrics"]).values())
    if "method" in (spec["rows"], spec["columns"]):  # The panels' titles name them.
        entries = {label: artist for label, artist in entries.items() if label not in methods}
    if not entries:
        return 0
    order = sorted(entries, key=lambda label: [*methods, label].index(label))
    letters = int(figure.get_figwidth() / (em * _CHARACTER))
    texts = [textwrap.fill(label, letters - 8) for label in order]

    def fits(count: int) -> bool:
        rows = math.ceil(len(texts) / count)
        widest = sorted(map(len, texts), reverse=True)[:count] if rows > 1 else [*map(len, texts)]
        return sum(widest) + 6 * count <= letters

    most = max(filter(fits, range(1, len(texts) + 1)), default=1)
    rows = math.ceil(len(texts) / most)
    differ = phrases.rules_differ(spec, spec["metrics"]) and not entries.keys().isdisjoint(methods)
    figure.legend(
        [entries[label] for label in order],
        texts,
        loc="outside lower center",
        ncols=math.ceil(len(texts) / rows),
        title="Threshold rules differ [in brackets]" if differ else None,
        handlelength=1.7,
        labelspacing=0.3,
    )
    return 1.15 * (rows + differ) + 0.7


def _notes(spec: View, rows: pl.DataFrame, shown: pl.DataFrame, cut: bool) -> str:
    notes = []
    if counts := sorted({*shown["n_reps"].cast(int)}):
        span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
        errors = "" if spec["kind"] == "phase" else ", ± 2 standard errors"
        notes.append(f"Means of {span} replicates{errors}")
    rules = [method["rule"] for method in spec["methods"].values() if method["rule"]]
    if phrases.rules_differ(spec, spec["metrics"]):
        notes += ["Threshold rules differ [in brackets]"] * (spec["x"] == "method")
    elif len(rules) > len(spec["methods"]) / 2 and any(
        metric["cut"] for metric in spec["metrics"].values()
    ):
        notes.append(f"Threshold rule: {rules.pop()}")
    if "failed" in rows["metric"]:
        notes.append("Some calls failed: see the table")
    if cut:
        notes.append("Further panels are left out: choose among them with `where`")
    return ". ".join(notes)


def _heading(figure: Figure, spec: View, notes: str, em: float) -> float:
    """The title, with the notes under it; returns their height in lines."""
    letters = figure.get_figwidth() / (em * _CHARACTER)
    title, note = (
        textwrap.wrap(spec["title"], int(letters / 1.4)),
        textwrap.wrap(notes, int(letters)),
    )
    heading = figure.suptitle("\n".join([*title, *[" "] * len(note)]))
    figure.add_artist(
        Annotation(
            "\n".join(note), (0.5, 0), xycoords=heading, ha="center", va="bottom", color=GUIDE
        )
    )
    return 1.2 * (len(title) + len(note)) + 0.3
