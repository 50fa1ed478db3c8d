"""The kinds of panel. Each draws the table rows it is given on one pair of axes."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ngcs.study.files import Row
from ngcs.study.metrics import BIN_WIDTH
from ngcs.study.present.plots.theme import GUIDE, VERMILION, styles

Spec = dict[str, Any]
_ORACLES = ("oracle", "true_support")
_CUT_MARKERS = {"hc+": "o", "hc": "s", "hc2008": "^", "bh": "D"}
_IN_WORDS = {
    "hc+": "HC+",
    "hc": "Literal HC",
    "hc2008": "HC of 2008",
    "bh": "Benjamini-Hochberg",
    "sbm": "SBM",
    "dcsbm": "DCSBM",
    "rdpg": "RDPG",
    "gaussian": "Gaussian",
    "t3": "Student t3",
    "lognormal": "log-normal",
    "poisson": "Poisson",
    "cora": "Cora",
    "chameleon": "Chameleon",
    "facebook_pages": "Facebook pages",
}


def text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else _IN_WORDS.get(value, str(value))


def categories(spec: Spec) -> list:
    """The values along `x` if they cannot be joined by a line; otherwise an empty list."""
    values = spec["grid"].get(spec["x"], [None])
    return [] if len(values) > 1 and all(isinstance(value, float) for value in values) else values


def lines(axes: Axes, rows: list[Row], metric: str, spec: Spec) -> None:
    """Means against `x`, with bands of two Monte Carlo standard errors."""
    if categories(spec):
        _points(axes, rows, metric, spec)
        return
    x = spec["x"]
    values = spec["grid"][x]
    for method, label, style in _methods(spec):
        if own := _select(rows, method=method, metric=metric):
            at, mean, margin = _curve(own, spec)
            if "y" in spec["log"]:
                mean[mean <= 0] = np.nan
            # A method that does not take `x` is a level line across the sweep.
            extra: dict = {"marker": "", "linestyle": "-."} if own[0][x] is None else {}
            if method in _ORACLES:  # Wider, to show behind a method that matches it.
                extra |= {"linewidth": 2.4, "markersize": 8}
            axes.plot(at, mean, label=label, **style | extra)
            axes.fill_between(
                at, mean - margin, mean + margin, color=style["color"], alpha=0.18, lw=0
            )
        if published := _select(rows, method=method, metric=f"published {metric}"):
            at, mean, _ = _curve(published, spec)
            axes.plot(at, mean, ":", markerfacecolor="white", linewidth=0.9, **style)
            axes.plot([], [], ":o", color=GUIDE, markerfacecolor="white", label="The slides")
    if overlay := _select(rows, method=spec["methods"][0][0], metric=spec["overlay"]):
        at, mean, _ = _curve(overlay, spec)
        top = axes.get_ylim()[1]
        axes.plot(at, mean, "--", color=GUIDE, label=spec["overlay_label"])
        axes.set_ylim(top=min(axes.get_ylim()[1], 2 * top))
    _guide(axes, spec["level"].get(metric), values)
    _scale(axes, spec, values)


def histogram(axes: Axes, rows: list[Row], metric: str, spec: Spec) -> None:
    """The methods' bars side by side in each bin."""
    width = BIN_WIDTH / len(spec["methods"])
    for index, (method, label, style) in enumerate(_methods(spec)):
        if own := _select(rows, method=method, metric=metric):
            at, mean, margin = _curve(own, spec)
            bars = {"color": style["color"], "yerr": margin, "error_kw": {"linewidth": 0.6}}
            axes.bar(at + (index + 0.5) * width, mean, width, label=label, **bars)
    axes.axhline(1, linestyle=":", color=GUIDE, label="Uniform")
    axes.set_ylim(0, max(2, axes.dataLim.y1 * 1.05))


def phase(axes: Axes, rows: list[Row], metric: str, spec: Spec) -> None:
    """The first method's mean over `x` and `y`, with a line where the overlay crosses 1."""
    xs, ys = (spec["grid"][spec[axis]] for axis in "xy")

    def surface(name: str) -> np.ndarray:
        own = _select(rows, method=spec["methods"][0][0], metric=name)
        means = {(row[spec["x"]], row[spec["y"]]): row["mean"] for row in own}
        return np.array([[means.get((x, y), np.nan) for x in xs] for y in ys])

    means = surface(metric)
    axes.imshow(means, origin="lower", aspect="auto")
    axes.set_xticks(range(len(xs)), map(text, xs))
    axes.set_yticks(range(len(ys)), map(text, ys))
    axes.grid(False)
    if spec["overlay"]:
        # The ratio is linear in the signal, and rows are spaced by its logarithm.
        with np.errstate(divide="ignore"):
            heights = [
                np.interp(0, np.log(ratios), range(len(ys)), np.nan, np.nan)
                for ratios in surface(spec["overlay"]).T
            ]
        axes.plot(heights, "o--", color=VERMILION, label=f"{spec['overlay_label']} = 1")


def cuts(axes: Axes, rows: list[Row], metric: str, spec: Spec) -> None:
    """Each ranking's curve, with the mean stopping point of every threshold."""
    rules = spec["grid"]["threshold"]
    lines(axes, _select(rows, threshold=rules[0]), metric, spec)
    for line in axes.lines:
        line.set_marker("")
    for rule in rules:
        shape: dict = {
            "marker": _CUT_MARKERS[rule],
            "markersize": 7,
            "linestyle": "",
            "mfc": "white",
        }
        axes.plot([], [], color=GUIDE, label=text(rule), **shape)
        for method, _, style in _methods(spec):
            own = {row["metric"]: row for row in _select(rows, method=method, threshold=rule)}
            if "n_selected" in own:
                kept, true = own["n_selected"], own["n_true"]
                yerr, xerr = (2 * (row["mcse"] or 0) for row in (true, kept))
                axes.errorbar(kept["mean"], true["mean"], yerr, xerr, **style | shape)


def _points(axes: Axes, rows: list[Row], metric: str, spec: Spec) -> None:
    values, methods = categories(spec), _methods(spec)
    for index, (method, label, style) in enumerate(methods):
        if own := _select(rows, method=method, metric=metric):
            at, mean, margin = _curve(own, spec)
            offset = 0.7 * ((index + 0.5) / len(methods) - 0.5)
            positions = [values.index(value) + offset for value in at]
            axes.errorbar(positions, mean, margin, linestyle="", label=label, markersize=6, **style)
    labels = [textwrap.fill(text(value), 11, break_long_words=False) for value in values]
    axes.set_xticks(range(len(values)), labels)
    axes.xaxis.set_visible(len(values) > 1)
    if "y" not in spec["log"]:
        axes.update_datalim([(0, 0)])
        axes.autoscale_view()
    axes.set_xlim(-0.5, len(values) - 0.5)
    axes.grid(False, axis="x")
    for edge in range(1, len(values)):
        axes.axvline(edge - 0.5, color="0.8", linewidth=0.8)
    _guide(axes, spec["level"].get(metric), [])
    _scale(axes, spec | {"log": spec["log"].strip("x")}, [])


def _guide(axes: Axes, level: float | str | None, values: list[float]) -> None:
    if level == "diagonal":
        axes.plot(values, values, ":", color=GUIDE, label="Exact calibration")
    elif isinstance(level, float):
        axes.axhline(level, linestyle=":", color=GUIDE, label="Nominal level")


def _scale(axes: Axes, spec: Spec, values: list[float]) -> None:
    if values and all(value.is_integer() for value in values):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    for name in spec["log"]:
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_locator(NullLocator())
        low, high = sorted(axis.get_view_interval())
        if name == "x" and len(values) <= 7 and high < 200 * low:
            axis.set_ticks(values)
        elif high < 200 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def _methods(spec: Spec) -> list[tuple[str, str, dict]]:
    style = styles(name for name, _ in spec["methods"])
    # Where curves coincide, the method listed first stays on top.
    return [
        (name, label, style[name] | {"zorder": 3 - index / 100})
        for index, (name, label) in enumerate(spec["methods"])
    ]


def _select(rows: list[Row], **wanted: Any) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def _curve(rows: list[Row], spec: Spec) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions, means and margins. A row without a value of `x` holds at all of them."""
    x = spec["x"]
    by_position = {row.get(x): row for row in rows}
    at = [v for v in spec["grid"].get(x, [None]) if v in by_position or None in by_position]
    points = [by_position.get(value) or by_position[None] for value in at]
    mean, mcse = (np.array([row.get(key) or 0.0 for row in points]) for key in ("mean", "mcse"))
    return (
        np.array(at, dtype=None if all(isinstance(v, float) for v in at) else object),
        mean,
        2 * mcse,
    )
