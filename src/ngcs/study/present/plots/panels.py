"""The kinds of panel. Each draws one metric, from the table's rows that belong to its axes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ngcs.study.present import frames, phrases
from ngcs.study.present.phrases import View
from ngcs.study.present.plots.theme import GUIDE, styles

PUBLISHED = "published "
_BOUNDARY = "#d55e00"
_CUT_MARKERS = {"hc+": "o", "hc": "s", "hc2008": "^", "bh": "D"}
_CUT_FILLS = {"hc+": "black", "hc": "white", "hc2008": "#f0e442", "bh": "#5fd3bc"}


class Series(NamedTuple):
    """The rows that one entry of the legend stands for."""

    rows: pl.DataFrame
    label: str
    style: dict[str, Any]
    oracle: bool = False


def lines(axes: Axes, rows: pl.DataFrame, metric: str, spec: View) -> None:
    """Means against a numeric `x`, with bands of two Monte Carlo standard errors."""
    x = spec["x"]
    values = sorted(map(float, spec["grid"][x]))
    if "x" in spec["log"]:
        values = [value for value in values if value > 0]
    for series in _series(rows, spec):
        own = series.rows.filter(metric=metric)
        if len(own):
            look: dict[str, Any] = {"linewidth": 2.4, "markersize": 7} if series.oracle else {}
            look |= series.style
            if own[x].has_nulls():  # It does not take `x`, so it is level across the sweep.
                look |= {"marker": "", "linestyle": "-."}
            at, own = _along(own, spec)
            mean, low, high = _interval(own, metric, spec)
            axes.plot(at, mean, label=series.label, **look)
            axes.fill_between(at, low, high, color=look["color"], alpha=0.16, linewidth=0)
        if len(published := series.rows.filter(metric=PUBLISHED + metric)):
            at, published = _along(published, spec)
            axes.plot(at, published["mean"], ":", mfc="white", linewidth=0.9, **series.style)
            axes.plot([], [], ":o", color=GUIDE, mfc="white", label="The slides")
    if len(overlay := _overlay(rows, spec)):
        at, overlay = _along(overlay, spec)
        top = axes.get_ylim()[1]
        axes.plot(at, overlay["mean"], "--", color=GUIDE, label=spec["overlay_label"])
        if "y" not in spec["log"]:
            axes.set_ylim(top=min(axes.get_ylim()[1], 2 * top))
    for label, position in spec["mark"].items():
        axes.axvline(position, color=GUIDE, linestyle=(0, (5, 2)), linewidth=0.9, label=label)
    if spec["level"].get(metric) == "diagonal":
        axes.plot(values, values, ":", color=GUIDE, label="Exact calibration", zorder=4)
    _guides(axes.axhline, metric, spec)
    scale_axis(axes, "x", "x" in spec["log"], values)
    scale_axis(axes, "y", "y" in spec["log"])


def points(axes: Axes, rows: pl.DataFrame, metric: str, spec: View) -> None:
    """Means with two standard errors, against names: the methods', or the values of `x`."""
    x, names = spec["x"], names_on_axis(spec)
    every = list(_series(rows, spec))
    for index, series in enumerate(every):
        own = series.rows.filter(metric=metric)
        if x != "method":
            own = frames.spread(own, {x: list(names)})
        dodged = x != "method" or spec["hue"]
        offset = 0.75 * ((index + 0.5) / len(every) - 0.5) if dodged else 0
        at = [list(names).index(name) + offset for name in own[x]]
        mean, low, high = _interval(own, metric, spec)
        look: dict[str, Any] = series.style | {"linestyle": "", "markersize": 5}
        axes.hlines(at, low, high, color=look["color"], linewidth=1.2)
        axes.plot(mean, at, label=series.label if dodged else None, **look)
    axes.set_yticks(range(len(names)), names.values())
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    if x != "method":
        axes.grid(False, axis="y")
        for stripe in range(0, len(names), 2):
            axes.axhspan(stripe - 0.5, stripe + 0.5, color="0.96", zorder=0, linewidth=0)
    _guides(axes.axvline, metric, spec)
    scale_axis(axes, "x", "y" in spec["log"])


def histogram(axes: Axes, rows: pl.DataFrame, metric: str, spec: View) -> None:
    """Each method's density over the bins in `x`, which are given by their left edges."""
    x = spec["x"]
    for series in _series(rows, spec):
        own = series.rows.filter(metric=metric).sort(pl.col(x).cast(pl.Float64))
        if len(own):
            edges = own[x].cast(pl.Float64).to_numpy()
            edges = np.append(edges, edges[-1] + (min(np.diff(edges)) if len(own) > 1 else 0.05))
            mean, low, high = _interval(own, metric, spec)
            colour = series.style["color"]
            axes.stairs(mean, edges, fill=True, color=colour, alpha=0.25)
            axes.stairs(mean, edges, color=colour, linewidth=1.2, label=series.label)
            axes.vlines((edges[1:] + edges[:-1]) / 2, low, high, color=colour, linewidth=0.6)
    if densities := axes.dataLim.x0 == 0 and np.isclose(axes.dataLim.x1, 1):
        axes.axhline(1, linestyle=":", color=GUIDE, label="Uniform")
    if "y" not in spec["log"]:
        axes.set_ylim(0, max(2, 1.05 * axes.dataLim.y1) if densities else None)
    scale_axis(axes, "x", False)
    scale_axis(axes, "y", "y" in spec["log"])


def phase(axes: Axes, rows: pl.DataFrame, metric: str, spec: View) -> None:
    """One method's mean over `x` and `y`, with a line where the overlay crosses 1."""
    plane = {spec[axis]: _ascending(spec["grid"][spec[axis]]) for axis in "xy"}
    xs, ys = plane.values()

    def surface(own: pl.DataFrame) -> np.ndarray:
        means = {(x, y): v for x, y, v in frames.spread(own, plane).select(*plane, "mean").rows()}
        return np.array([[means.get((x, y), np.nan) for x in xs] for y in ys])

    axes.imshow(surface(_of_first(rows, spec).filter(metric=metric)), origin="lower", aspect="auto")
    names = [phrases.value_label(value, spec) for value in xs]
    crowded = not _fit_under(axes, names, (np.arange(len(xs)) + 0.5) / len(xs))
    axes.set_xticks(range(len(xs)), names, rotation=90 * crowded)
    axes.set_yticks(range(len(ys)), [phrases.value_label(value, spec) for value in ys])
    axes.grid(False)
    if spec["overlay"]:
        # The ratio is linear in the signal, and rows are spaced by its logarithm.
        with np.errstate(divide="ignore"):
            heights = [
                np.interp(0, np.log(ratios), range(len(ys)), np.nan, np.nan)
                for ratios in surface(_overlay(rows, spec)).T
            ]
        axes.plot(heights, "o--", color=_BOUNDARY, label=f"{spec['overlay_label']} = 1")


def cuts(axes: Axes, rows: pl.DataFrame, metric: str, spec: View) -> None:
    """A ranking's curve, with the mean stopping point of every threshold."""
    rules = spec["grid"]["threshold"]
    lines(axes, frames.within(rows, {"threshold": rules[:1]}), metric, spec)
    for line in axes.lines:
        line.set(marker="", linewidth=1.5, label="")
    for index, rule in enumerate(rules):
        look: dict[str, Any] = {
            "marker": _CUT_MARKERS[rule],
            "mfc": _CUT_FILLS[rule],
            "mec": "black",
        }
        look |= {"linestyle": "", "markersize": 7 - index / 2, "mew": 0.7, "zorder": 5 + index}
        own = rows.filter(threshold=rule)
        kept, true = (own.filter(metric=name) for name in ("n_selected", "n_true"))
        x, y = kept["mean"].to_numpy(), true["mean"].to_numpy()
        reach = 2 * kept["mcse"].fill_null(0).to_numpy()
        # An erratic rule's bar runs off the panel, so that it cannot squeeze the curves.
        bars = [[(max(at - r, 0), up), (at + r, up)] for at, r, up in zip(x, reach, y, strict=True)]
        axes.add_collection(LineCollection(bars, color=GUIDE, linewidth=0.7), autolim=False)
        axes.plot(x, y, label=phrases.value_label(rule, spec), **look)


def names_on_axis(spec: View) -> dict[str, str]:
    """The labels along `x`, or none if its values are numbers that a line can join."""
    if spec["x"] == "method":
        return phrases.method_labels(spec, spec["metrics"])
    values = spec["grid"].get(spec["x"], [])
    if len(values) > 1 and not _numbers(values).has_nulls() and spec["kind"] != "points":
        return {}
    return {value: phrases.setting({spec["x"]: value}, spec) for value in values}


def _series(rows: pl.DataFrame, spec: View) -> Iterator[Series]:
    if hue := spec["hue"]:
        values = spec["grid"][hue]
        shades = mpl.colormaps["viridis"](np.linspace(0, 0.85, len(values)))
        for index, value in enumerate(values):
            style = {"color": tuple(shades[index]), "marker": "os^vDP<>"[index % 8]}
            own = frames.within(rows, {hue: [value]})
            yield Series(own, phrases.setting({hue: value}, spec), style)
        return
    style_of = styles(spec["methods"], spec["colours"])
    for index, (name, label) in enumerate(phrases.method_labels(spec, spec["metrics"]).items()):
        # Where curves coincide, the one listed first stays on top and an oracle goes behind.
        oracle = spec["methods"][name]["oracle"]
        style = style_of[name] | {"zorder": 3 - index / 100 - oracle / 2}
        yield Series(rows.filter(method=name), label, style, oracle)


def _of_first(rows: pl.DataFrame, spec: View) -> pl.DataFrame:
    return rows.filter(method=next((m for m in spec["methods"] if m in rows["method"]), ""))


def _overlay(rows: pl.DataFrame, spec: View) -> pl.DataFrame:
    return _of_first(rows.filter(metric=spec["overlay"] or ""), spec)


def _along(rows: pl.DataFrame, spec: View) -> tuple[pl.Series, pl.DataFrame]:
    x = spec["x"]
    rows = frames.spread(rows, {x: spec["grid"][x]}).sort(pl.col(x).cast(pl.Float64))
    rows = rows.filter(pl.col(x).cast(pl.Float64) > 0) if "x" in spec["log"] else rows
    return rows[x].cast(pl.Float64), rows


def _interval(rows: pl.DataFrame, metric: str, spec: View) -> tuple[np.ndarray, ...]:
    """Means, and two standard errors each way, within the values that the metric can take."""
    mean, reach = rows["mean"].to_numpy(), 2 * rows["mcse"].fill_null(0).to_numpy()
    low, high = mean - reach, mean + reach
    if "y" in spec["log"]:  # The interval of the mean's logarithm, which stays positive.
        mean = np.where(mean > 0, mean, np.nan)
        low, high = mean * np.exp(-reach / mean), mean * np.exp(reach / mean)
    scale = spec["metrics"][metric]
    if spec["versus"] or (scale["low"] is None and scale["high"] is None):
        return mean, low, high
    return mean, *(np.clip(end, scale["low"], scale["high"]) for end in (low, high))


def _guides(line_at: Any, metric: str, spec: View) -> None:
    if isinstance(level := spec["level"].get(metric), float):
        line_at(level, linestyle=":", color=GUIDE, label="Nominal level")
    if spec["versus"]:
        line_at(0, color=GUIDE, linewidth=0.9, label=f"Level with {spec['versus_label']}")


def scale_axis(axes: Axes, name: str, log: bool, values: list[float] | None = None) -> None:
    axis = axes.xaxis if name == "x" else axes.yaxis
    # A logarithmic axis needs something positive on it.
    if log and axis.get_data_interval()[1] > 0:
        axes.set(**{f"{name}scale": "log"})
        axis.set_minor_locator(NullLocator())
        low, high = sorted(axis.get_view_interval())
        values = values or []
        places = np.log(np.divide(values, low)) / np.log(high / low)
        fit = _fit_under(axes, [_tick(value, 0) for value in values], places)
        if 0 < len(values) <= _room_for_ticks(axes) and fit and high < 200 * low:
            axis.set_ticks(values)
        elif high < 200 * low:
            axis.set_major_locator(LogLocator(subs=(1, 3) if name == "x" else (1, 2, 5)))
    else:
        whole = bool(values) and all(value.is_integer() for value in values or [])
        bins: Any = _room_for_ticks(axes) - 1 if name == "x" else "auto"
        axis.set_major_locator(MaxNLocator(bins, integer=whole, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(_tick))


def _room_for_ticks(axes: Axes) -> int:
    """How many numbers fit side by side under the axes."""
    return min(7, max(3, int(_column_in_ems(axes) / 3.1)))


def _fit_under(axes: Axes, names: list[str], places: np.ndarray) -> bool:
    """Whether labels centred at these shares of the axes' width stay apart."""
    # A digit is 0.64 of the font's size wide, and the axes take about 0.7 of their column.
    halves = 0.32 * np.array([*map(len, names)])
    return bool(np.all(0.7 * _column_in_ems(axes) * np.diff(places) > halves[1:] + halves[:-1]))


def _column_in_ems(axes: Axes) -> float:
    inches = axes.get_figure(root=True).get_figwidth() / axes.get_gridspec().ncols  # type: ignore[union-attr]
    return inches * 72 / mpl.rcParams["font.size"]


def _tick(value: float, _: int) -> str:
    if 0 < value < 0.001 and (power := round(np.log10(value), 6)).is_integer():
        return "10" + f"{power:.0f}".translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{round(value, 12) + 0.0:g}".replace("-", "−")


def _numbers(values: list[str]) -> pl.Series:
    return pl.Series(values, dtype=pl.String).cast(pl.Float64, strict=False)


def _ascending(values: list[str]) -> list[str]:
    return values if _numbers(values).has_nulls() else sorted(values, key=float)
