"""What the tables, the leaderboard and the report need to know about an experiment.

A view is a plain dictionary. Its `grid` holds each swept parameter's values as the tables spell
them, and that, `methods` and `metrics` are in the order they are shown.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ngcs.study.config import wording
from ngcs.study.config.catalog import METHODS, METRIC_SCALES, METRICS, TASKS
from ngcs.study.config.jobs import Design
from ngcs.study.config.parse import ConfigError, unknown
from ngcs.study.config.presentation import Claim, Style
from ngcs.study.config.schema import Study
from ngcs.study.config.wording import cell

View = dict[str, Any]


def design_view(name: str, study: Study, design: Design) -> View:
    """Check an experiment's display keys, and gather its labels, order and captions."""
    path, experiment = f"experiments.{name}", study.experiments[name]
    listed_metrics = experiment.metrics or TASKS[experiment.task].default_metrics
    require(f"{path}.better", "metric", experiment.better, design.metrics)
    require(f"{path}.oracles", "method", experiment.oracles, [*design.methods, *design.left_out])
    values, stated = wording.settings_of(experiment.grid, design)
    view: View = {
        "name": name,
        "task": experiment.task,
        "part": experiment.part,
        "grid": {
            key: first(values.get(key, []), map(cell, design.grid[key]))
            for key in first(experiment.grid, design.grid)
        },
        "settings": values,
        "stated": stated,
        "parameters": {k: wording.parameter_label(k, design) for k in [*values, *design.grid]},
        "methods": {
            key: _method(key, name, study, design)
            for key in first(map(_short_name, experiment.methods), design.methods)
        },
        "left_out": sorted(design.left_out),
        "metrics": {
            key: _metric(key, name, study, design)
            for key in first(map(_short_name, listed_metrics), design.metrics)
        },
        "reference": experiment.reference,
    }
    every = [*values.values(), *view["grid"].values()]
    view["values"] = {value: wording.in_words(value) for some in every for value in some}
    view = restyled(view, study.style)
    view |= {
        "title": filled(experiment.title or name, view),
        "caption": captioned(experiment.caption, view),
        "claim": filled(experiment.claim, view),
        "claims": [
            _claim(f"{path}.claims.{i}", claim, view) for i, claim in enumerate(experiment.claims)
        ],
        "leaderboard": None,
        "slides": None,
    }
    if board := experiment.leaderboard:
        here = f"{path}.leaderboard"
        require(f"{here}.by", "swept parameter", [board.by], view["grid"])
        if board.metric:
            _require_direction(f"{here}.metric", board.metric, view)
        ranked = [key for key, metric in view["metrics"].items() if metric["better"]]
        view["leaderboard"] = {
            "metrics": [board.metric] if board.metric else ranked,
            "grid": narrowed(f"{here}.where", board.where, view["grid"]),
            "by": board.by,
        }
    if experiment.reference and not Path(experiment.reference).is_file():
        raise ConfigError(f"{path}.reference", f"there is no file {experiment.reference}.")
    if experiment.slides_layout:
        if not (len(design.grid) == 1 and {"rmse", "n_selected", "n_true"} <= {*design.metrics}):
            problem = "it needs one swept parameter and the metrics rmse, n_selected and n_true."
            raise ConfigError(f"{path}.slides_layout", problem)
        view["slides"] = [m for m in view["methods"] if m in (experiment.figure.methods or [m])]
    return view


def restyled(view: View, style: Style) -> View:
    """The view with a style's order and labels."""
    order, labels = [*map(cell, style.order)], {cell(k): v for k, v in style.labels.items()}
    changes: View = {"grid": {key: first(order, values) for key, values in view["grid"].items()}}
    for kind in ("parameters", "values"):
        changes[kind] = {key: labels.get(key, label) for key, label in view[kind].items()}
    for kind in ("methods", "metrics"):
        changes[kind] = {
            key: view[kind][key] | {"label": labels.get(key, view[kind][key]["label"])}
            for key in first(order, view[kind])
        }
    return view | changes


def filled(text: str, view: View) -> str:
    """Text with each `{parameter}` replaced by its values."""
    return wording.fill(text, _spelt_out(view))


def captioned(text: str, view: View) -> str:
    """A caption, followed by the settings that it holds for."""
    values = _spelt_out(view)
    stated = [f"{wording.symbol(view['parameters'][k])} = {values[k]}" for k in view["stated"]]
    return f"{filled(text, view)} Settings: {'; '.join(stated)}.".strip()


def narrowed(path: str, where: dict[str, Any], grid: dict[str, list]) -> dict[str, list]:
    """The grid with only the values that `where` keeps, in its order."""
    require(path, "swept parameter", where, grid)
    kept = {k: [*map(cell, v if isinstance(v, list) else [v])] for k, v in where.items()}
    for key, values in kept.items():
        if not values or not set(values) <= set(grid[key]):
            raise ConfigError(f"{path}.{key}", f"choose from {', '.join(grid[key])}.")
    return grid | {key: list(dict.fromkeys(values)) for key, values in kept.items()}


def require(path: str, kind: str, names: Iterable[Any] | None, known: Iterable[str]) -> None:
    for name in filter(None, names or []):
        if name not in known:
            raise unknown(path, kind, name, known)


def first(preferred: Iterable[str], names: Iterable[str]) -> list[str]:
    """`names`, with those in `preferred` first and in its order."""
    names = list(names)
    return list(dict.fromkeys([*(name for name in preferred if name in names), *names]))


def _spelt_out(view: View) -> dict[str, str]:
    settings = view["settings"] | view["grid"]
    return {key: ", ".join(view["values"][v] for v in values) for key, values in settings.items()}


def _short_name(reference: str) -> str:
    return re.split(r"[:.]", reference)[-1]


def _method(key: str, name: str, study: Study, design: Design) -> dict[str, Any]:
    step = next(step for step in wording.steps(design, "methods") if step["name"] == key)
    use = study.methods[key].use if key in study.methods else key
    builtin = METHODS.get(use) if wording.is_builtin(step["use"]) else None
    return {
        "label": design.methods[key],
        "oracle": key in study.experiments[name].oracles or bool(builtin and builtin.oracle),
        "rule": wording.threshold_rule(step, study.experiments[name].task),
    }


def _metric(key: str, name: str, study: Study, design: Design) -> dict[str, Any]:
    experiment = study.experiments[name]
    scale = {"better": None, "low": None, "high": None, "cut": True}
    # A plug-in may bear a built-in's name and mean something else.
    if key in METRICS and key in (experiment.metrics or [key]):
        scale |= METRIC_SCALES[key]._asdict()
    better = experiment.better.get(key, scale["better"])
    return scale | {"label": design.metrics[key], "better": None if better == "neither" else better}


def _require_direction(path: str, metric: str, view: View) -> None:
    require(path, "metric", [metric], view["metrics"])
    if not view["metrics"][metric]["better"]:
        raise ConfigError(path, f"{metric} has no best value. Give it one with `better`.")


def _claim(path: str, claim: Claim, view: View) -> dict[str, Any]:
    rivals = [k for k, one in view["methods"].items() if k != claim.method and not one["oracle"]]
    beats = rivals if claim.beats == "all" else claim.beats
    bounds = [bound for bound in (claim.at_least, claim.at_most) if bound is not None]
    named_bounds = [bound for bound in bounds if isinstance(bound, str)]
    methods = [claim.method, *beats, *claim.versus]
    require(path, "method", methods, [*view["methods"], *view["left_out"]])
    require(path, "metric", [claim.metric, *claim.given], view["metrics"])
    require(path, "metric or swept parameter", named_bounds, [*view["metrics"], *view["grid"]])
    require(f"{path}.along", "swept parameter", [claim.along], view["grid"])
    if bool(claim.beats) == bool(bounds) or (claim.beats and (claim.versus or claim.along)):
        raise ConfigError(path, "give either `beats`, or a bound: `at_least` or `at_most`.")
    if claim.method in methods[1:]:
        raise ConfigError(path, f"it compares {claim.method} with itself.")
    if claim.beats:
        _require_direction(f"{path}.metric", claim.metric, view)
    grid = narrowed(f"{path}.where", claim.where, view["grid"])
    if claim.along and len(grid[claim.along]) < 2:
        raise ConfigError(f"{path}.along", f"{claim.along} needs two values.")
    return claim.model_dump() | {
        "text": filled(claim.text, view),
        "where": {key: grid[key] for key in claim.where},
        "beats": bool(claim.beats),
        "versus": beats or claim.versus,
    }
