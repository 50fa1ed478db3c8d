"""Checking a figure's settings against its experiment, and filling in those left out."""

import math
from typing import Any

from ngcs.study.config.catalog import METHODS, METRICS
from ngcs.study.config.jobs import Design
from ngcs.study.config.parameters import PARAMETERS
from ngcs.study.config.parse import ConfigError
from ngcs.study.config.presentation import Figure, Style
from ngcs.study.config.schema import Study
from ngcs.study.config.views import (
    View,
    captioned,
    design_view,
    filled,
    narrowed,
    require,
    restyled,
)
from ngcs.study.config.wording import cell

# With more panels than this, the values of a parameter take the methods' place on the axis.
_MOST_METHOD_PANELS = 12


def design_figures(study: Study, designs: dict[str, Design]) -> dict[str, View]:
    """Every figure of the study, by file name."""
    views = {name: design_view(name, study, design) for name, design in designs.items()}
    _check_colours("style", study.style)
    if not study.part:  # The paper's part lacks experiments that the style may be about.
        _check_style(study, [*views.values()])
    designed: dict[str, View] = {}
    for name, view in views.items():
        path, experiment = f"experiments.{name}", study.experiments[name]
        figures = [(f"{path}.figure", name, experiment.figure)]
        figures += [(f"{path}.more_figures.{k}", k, v) for k, v in experiment.more_figures.items()]
        for here, key, figure in figures:
            if key in designed:
                raise ConfigError(here, f"another figure is called {key}.")
            designed[key] = design_figure(here, figure, view, experiment.caption, study.style)
    return designed


def outputs_of(name: str, study: Study, figures: dict[str, View]) -> list[str]:
    """An experiment's tables and figures."""
    folders = ("tables", "differences", "standings")
    paths = [f"{study.results_dir}/{folder}/{name}.csv" for folder in folders]
    paths += [f"{study.results_dir}/tables/{name}.{suffix}" for suffix in ("md", "tex")]
    own = [key for key, figure in figures.items() if figure["experiment"] == name]
    return paths + [f"{study.figures_dir}/{key}.{ext}" for key in own for ext in ("png", "pdf")]


def design_figure(path: str, figure: Figure, view: View, caption: str, style: Style) -> View:
    """The view that `ngcs.study.present.plots.draw` takes: what is shown, and the figure's keys."""
    _check_names(path, figure, view)
    _check_colours(path, figure)
    metrics = (
        figure.metrics or [k for k in view["metrics"] if k != figure.overlay] or view["metrics"]
    )
    methods = [key for key in figure.methods or [] if key in view["methods"]] or view["methods"]
    overlay = view["metrics"].get(figure.overlay, {}).get("label")
    baseline = view["methods"].get(figure.versus, {}).get("label")
    view = view | {
        "grid": narrowed(f"{path}.where", figure.where, view["grid"]),
        "methods": {key: view["methods"][key] for key in methods if key != figure.versus},
        "metrics": {key: view["metrics"][key] for key in metrics},
        "all_metrics": list(view["metrics"]),
    }
    if not view["methods"]:
        raise ConfigError(f"{path}.versus", "no other method is left to compare with it.")
    view = restyled(restyled(view, style), figure)
    x = figure.x or _default_x(figure, view)
    _check_kind(path, figure, x, view)
    own_title = isinstance(figure.title, str) and figure.title
    return (
        figure.model_dump(exclude={"where", "order", "labels", "part"})
        | {key: view[key] for key in ("grid", "methods", "metrics", "parameters", "values")}
        | {
            "experiment": view["name"],
            "x": x,
            "width": figure.width or style.width,
            "colours": style.colours | figure.colours,
            "overlay_label": figure.labels.get(figure.overlay, overlay),
            "versus": baseline and figure.versus,
            "versus_label": figure.labels.get(figure.versus, baseline),
            "mark": {k: _position(f"{path}.mark.{k}", v, view) for k, v in figure.mark.items()},
            "title": filled(own_title, view) if own_title else view["title"],
            "show_title": figure.title if isinstance(figure.title, bool) else style.title,
            "caption": captioned(figure.caption or caption, view),
            "part": figure.part or view["part"],
        }
    )


def _names(view: View) -> list[str]:
    """All that `labels` and `order` can be about."""
    kinds = ("methods", "left_out", "metrics", "parameters", "values")
    return [*(name for kind in kinds for name in view[kind]), "bin"]


def _check_style(study: Study, views: list[View]) -> None:
    """A misspelt name would change nothing. A built-in's may be there for another config."""
    methods = [*METHODS, *study.methods, *(name for view in views for name in view["methods"])]
    anything = [*methods, *METRICS, *PARAMETERS, *(name for view in views for name in _names(view))]
    require("style.colours", "method", study.style.colours, methods)
    require("style.order", "name", map(cell, study.style.order), anything)
    require("style.labels", "name", map(cell, study.style.labels), anything)


def _check_names(path: str, figure: Figure, view: View) -> None:
    grid, metrics, methods = view["grid"], view["metrics"], [*view["methods"], *view["left_out"]]
    mentions: dict[str, tuple[str, Any, Any]] = {
        "x": ("swept parameter", [figure.x], [*grid, "method", "bin"]),
        "y": ("swept parameter", [figure.y], grid),
        "hue": ("swept parameter", [figure.hue], grid),
        "rows": ("swept parameter", [figure.rows], [*grid, "method"]),
        "columns": ("swept parameter", [figure.columns], [*grid, "method"]),
        "metrics": ("metric", figure.metrics, metrics),
        "overlay": ("metric", [figure.overlay], metrics),
        "level": ("metric", figure.level, metrics),
        "methods": ("method", figure.methods, methods),
        "versus": ("method", [figure.versus], methods),
        "colours": ("method", figure.colours, methods),
        "order": ("name", map(cell, figure.order), _names(view)),
        "labels": ("name", map(cell, figure.labels), _names(view)),
    }
    for key, (kind, names, known) in mentions.items():
        require(f"{path}.{key}", kind, names, known)
    placed = [*filter(None, (figure.x, figure.y, figure.hue, figure.rows, figure.columns))]
    if len(set(placed)) < len(placed):
        raise ConfigError(path, "`x`, `y`, `hue`, `rows` and `columns` must all differ.")


def _check_colours(path: str, style: Style) -> None:
    for method, colour in style.colours.items():
        # Matplotlib is slow to import, and most configs name no colour.
        from matplotlib.colors import is_color_like

        if not is_color_like(colour):
            problem = f'{colour!r} is not a colour. Give a name, or a code in quotes: "#0072b2".'
            raise ConfigError(f"{path}.colours.{method}", problem)


def _check_kind(path: str, figure: Figure, x: str, view: View) -> None:
    grid = view["grid"]
    if figure.kind == "phase" and not (x in grid and figure.y):
        raise ConfigError(path, "a phase diagram needs `x` and `y`.")
    if figure.y and figure.kind != "phase":
        raise ConfigError(
            f"{path}.y", "only `kind: phase` has it. Choose what to draw with `metrics`."
        )
    if (figure.kind == "histogram") != (x == "bin") and (x != "bin" or x not in grid):
        raise ConfigError(path, "`kind: histogram` and `x: bin` go together.")
    if figure.kind == "cuts" and not (
        {"true_in_top", "n_selected", "n_true"} <= {*view["all_metrics"]}
        and x == "kept"
        and "threshold" in grid
    ):
        raise ConfigError(
            path, "cuts need `x: kept`, a swept threshold, true_in_top, n_selected and n_true."
        )


def _default_x(figure: Figure, view: View) -> str:
    if figure.kind == "histogram":
        return "bin"
    taken = (figure.y, figure.rows, figure.columns, figure.hue)
    sizes = {key: len(values) for key, values in view["grid"].items() if len(values) > 1}
    free = [key for key in sorted(sizes) if key not in taken]
    numeric = [key for key in free if all(map(_is_number, view["grid"][key]))]
    panels = math.prod(sizes.values()) * len(view["metrics"])
    crowded = panels > _MOST_METHOD_PANELS or len(view["methods"]) == 1 or "method" in taken
    return max(numeric or (free if crowded else []), key=sizes.__getitem__, default="method")


def _position(path: str, at: float | str, view: View) -> float:
    values = (view["settings"] | view["grid"]).get(at, [cell(at)])
    if len(values) != 1 or not _is_number(values[0]):
        raise ConfigError(path, f"{at} is neither a number nor a setting with one value.")
    return float(values[0])


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
