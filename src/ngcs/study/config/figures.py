"""Checking a figure's settings against its experiment, and filling in those left out."""

from pathlib import Path
from typing import Any, get_args

from ngcs.study.config.jobs import Design
from ngcs.study.config.parameters import PARAMETERS
from ngcs.study.config.parse import ConfigError, unknown
from ngcs.study.config.presentation import Figure
from ngcs.study.config.schema import Experiment, Study
from ngcs.study.files import parse, sort_key
from ngcs.study.loading import is_builtin


def design_figures(study: Study, designs: dict[str, Design]) -> dict[str, dict[str, Any]]:
    """Every figure of the study, by file name."""
    designed: dict[str, dict[str, Any]] = {}
    for name, design in designs.items():
        path, experiment = f"experiments.{name}", study.experiments[name]
        figures = [(f"{path}.figure", name, experiment.figure)]
        figures += [(f"{path}.more_figures.{k}", k, v) for k, v in experiment.more_figures.items()]
        for here, key, figure in figures:
            if key in designed:
                raise ConfigError(here, f"another figure is called {key}.")
            designed[key] = design_figure(here, name, figure, experiment, design)
        if experiment.reference and not Path(experiment.reference).is_file():
            raise ConfigError(f"{path}.reference", f"there is no file {experiment.reference}.")
        if experiment.slides_layout and not (
            len(design.grid) == 1 and {"rmse", "n_selected", "n_true"} <= design.metrics.keys()
        ):
            problem = "it needs one swept parameter and the metrics rmse, n_selected and n_true."
            raise ConfigError(f"{path}.slides_layout", problem)
    return designed


def outputs_of(name: str, study: Study, figures: dict[str, dict[str, Any]]) -> list[str]:
    """An experiment's tables and figures."""
    paths = [f"{study.results_dir}/{folder}/{name}.csv" for folder in ("tables", "differences")]
    if study.experiments[name].slides_layout:
        paths += [f"{study.results_dir}/tables/{name}.{suffix}" for suffix in ("md", "tex")]
    own = [key for key, figure in figures.items() if figure["experiment"] == name]
    return paths + [f"{study.figures_dir}/{key}.{ext}" for key in own for ext in ("png", "pdf")]


def design_figure(
    path: str, name: str, figure: Figure, experiment: Experiment, design: Design
) -> dict[str, Any]:
    """The plain dictionary that `ngcs.study.present.plots.draw` takes."""
    mentions: dict[str, tuple[str, Any, Any]] = {
        "x": ("swept parameter", [figure.x], design.grid),
        "y": ("swept parameter", [figure.y], design.grid),
        "rows": ("swept parameter", [figure.rows], design.grid),
        "where": ("swept parameter", figure.where, design.grid),
        "metrics": ("metric", figure.metrics, design.metrics),
        "overlay": ("metric", [figure.overlay], design.metrics),
        "level": ("metric", figure.level, design.metrics),
        "methods": ("method", figure.methods, design.methods),
    }
    for key, (kind, names, known) in mentions.items():
        for mentioned in filter(None, names or []):
            if mentioned not in known:
                raise unknown(f"{path}.{key}", kind, mentioned, known)

    grid = {key: [parse(value) for value in values] for key, values in design.grid.items()}
    for key, wanted in figure.where.items():
        kept = [parse(value) for value in (wanted if isinstance(wanted, list) else [wanted])]
        if not kept or not set(kept) <= set(grid[key]):
            raise ConfigError(f"{path}.where.{key}", f"choose from {design.grid[key]}.")
        grid[key] = kept
    numeric = [key for key in grid if all(isinstance(value, float) for value in grid[key])]
    free = [key for key in grid if key not in (figure.y, figure.rows)]
    x = figure.x or max(
        free, key=lambda k: (k in numeric and len(grid[k]) > 1, len(grid[k])), default=None
    )
    if figure.kind == "phase" and not (x and figure.y):
        raise ConfigError(path, "a phase diagram needs `x` and `y`.")
    if figure.kind == "histogram" and x != "bin":
        raise ConfigError(path, "a histogram needs `x: bin`.")
    if figure.kind == "cuts" and not (
        {"true_in_top", "n_selected", "n_true"} <= {*design.metrics}
        and x == "kept"
        and "threshold" in grid
    ):
        raise ConfigError(
            path, "cuts need `x: kept`, a swept threshold, true_in_top, n_selected and n_true."
        )

    shown = figure.metrics or design.metrics.keys() - {figure.overlay} or design.metrics
    return figure.model_dump(exclude={"where"}) | {
        "experiment": name,
        "x": x,
        "grid": {key: sorted(set(values), key=sort_key) for key, values in grid.items()},
        "axis_labels": {key: _axis_label(key, design) for key in grid},
        "methods": [[k, v] for k, v in design.methods.items() if k in (figure.methods or [k])],
        "metrics": [[k, v] for k, v in design.metrics.items() if k in shown],
        "overlay_label": design.metrics.get(figure.overlay or ""),
        "title": figure.title or experiment.title or name,
        "caption": figure.caption or experiment.caption,
        "part": figure.part or experiment.part,
    }


def _axis_label(parameter: str, design: Design) -> str:
    """A built-in parameter in words. A plug-in's `alpha` may mean something else."""
    steps = [
        s for j in design.jobs.values() for s in (j["generator"], *j["methods"], *j["metrics"])
    ]
    takers = [step["use"] for step in steps if parameter in step["variants"][0]["columns"]]
    if parameter in PARAMETERS and any(map(is_builtin, takers)):
        return get_args(PARAMETERS[parameter])[1].title
    return parameter.replace("_", " ").capitalize() if len(parameter) > 2 else parameter
