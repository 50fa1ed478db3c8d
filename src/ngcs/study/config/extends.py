"""Building a config on the standard study's, and finding the files that it names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ngcs.study.config.catalog import TASKS
from ngcs.study.config.constraints import ALTERNATIVES
from ngcs.study.config.parse import unknown

# What the standard study says of its own results need not hold of a changed experiment.
_NOT_INHERITED = ("claim", "claims", "reference", "slides_layout", "more_figures")
_TIED_TO_THE_NAME = ("title", "caption", "part")
_SIZES = ("repetitions", "block_size")
_CODE = re.compile(r"(.+\.(?:py|[rR]))(:[\w.]+)")


def is_own_study(config: dict) -> bool:
    """Otherwise it only changes settings of the standard study."""
    return "experiments" in config or "extends" in config


def builds_on_standard(config: dict) -> bool:
    own = _mapping(config.get("experiments")).values()
    return "experiments" not in config or any("extends" in _mapping(one) for one in (config, *own))


def resolve(config: dict, standard: dict) -> tuple[dict, set[str]]:
    """The config with all that it inherits written out, and the paths of the inherited keys."""
    if builds_on_standard(config) and isinstance(own := config.get("methods", {}), dict):
        config = config | {"methods": standard.get("methods", {}) | own}
    if not is_own_study(config):
        config = standard | config
    elif suite := config.get("extends"):
        config = config | {"experiments": _with_suite(suite, config.get("experiments"), standard)}
    if not isinstance(config.get("experiments"), dict):
        return config, set()

    experiments, inherited = {}, set()
    for name, own in config["experiments"].items():
        experiment = own
        if "extends" in _mapping(own):
            experiment = _extend(name, own, config, standard)
            inherited |= {f"experiments.{name}.{key}" for key in experiment.keys() - own.keys()}
            parameters = _mapping(experiment["grid"]).keys() - _mapping(own.get("grid")).keys()
            inherited |= {f"experiments.{name}.grid.{key}" for key in parameters}
        experiments[name] = _with_added(experiment, config.get("add_methods"))
    return config | {"experiments": experiments}, inherited


def located(value: Any, folders: Sequence[Path], key: str = "") -> Any:
    """Point the paths that do not lead from the working directory into one of `folders`."""
    if isinstance(value, dict):
        return {name: located(item, folders, name) for name, item in value.items()}
    if isinstance(value, list):
        return [located(item, folders, key) for item in value]
    if not isinstance(value, str):
        return value
    if code := _CODE.fullmatch(value):
        file, rest = code.groups()
    elif key in ("reference", "network", "covariates"):
        file, rest = value, ""
    else:
        return value
    places = (os.fspath(Path(folder, file)) for folder in folders)
    return next((one for one in (file, *places) if os.path.isfile(one)), file) + rest  # noqa: PTH113


def _with_suite(suite: Any, own: Any, standard: dict) -> Any:
    """The suite's experiments, then the config's own. One of the same name changes the suite's."""
    if not isinstance(own, dict | None):
        return own  # The schema reports it.
    known, own = standard["experiments"], own or {}
    listed = suite if isinstance(suite, list) else [suite]
    names = list(known) if suite == "standard" else [*map(str, listed)]
    for name in names:
        if name not in known:
            raise unknown("extends", "standard experiment", name, ["standard", *known])
    extended = {name: {"extends": name} | _mapping(own.get(name)) for name in names}
    return extended | {name: one for name, one in own.items() if name not in extended}


def _extend(name: str, own: dict, config: dict, standard: dict) -> dict:
    parent = standard["experiments"].get(str(own["extends"]))
    if parent is None:
        path = f"experiments.{name}.extends"
        raise unknown(path, "standard experiment", own["extends"], standard["experiments"])
    dropped = [*_NOT_INHERITED, *(key for key in _SIZES if key in config)]
    dropped += _TIED_TO_THE_NAME if name != own["extends"] else ()
    if parent.get("leaderboard") is False and config.get("extends") != "standard":
        dropped.append("leaderboard")  # Whoever picks this experiment wants it ranked.
    kept = {key: value for key, value in parent.items() if key not in dropped}
    if "block_size" not in kept | config and "block_size" in standard:
        kept["block_size"] = standard["block_size"]
    if "figure" in kept:  # It shows every method or metric of a list that is replaced.
        replaced = own.keys() & {"methods", "metrics"}
        kept["figure"] = {k: v for k, v in kept["figure"].items() if k not in replaced}
    merged = kept | own
    if isinstance(own.get("grid"), dict):
        merged["grid"] = _merged_grid(parent["grid"], own["grid"])
    return merged


def _merged_grid(inherited: dict, own: dict) -> dict:
    """Own keys win, also over a rival such as `beta` for `s`, or inside cases. Null removes one."""
    taken = {name for key, entry in own.items() for name in _parameters(key, entry)}
    taken |= {name for pair in ALTERNATIVES.items() if taken & {*pair} for name in pair}
    grid: dict = {}
    for key, entry in inherited.items():
        if key in own or not isinstance(entry, dict):
            grid |= {} if key in taken or key in own else {key: entry}
            continue
        cases = {
            label: {name: value for name, value in case.items() if name not in taken}
            for label, case in entry.items()
        }
        grid |= {key: cases} if any(cases.values()) else {}
    return grid | {key: entry for key, entry in own.items() if entry is not None}


def _parameters(key: str, entry: Any) -> set[str]:
    if not isinstance(entry, dict):
        return {key}
    return {name for case in entry.values() for name in _mapping(case)}


def _with_added(experiment: Any, everywhere: Any) -> Any:
    """Append the study's and the experiment's `add_methods`. The schema reports wrong shapes."""
    if not isinstance(methods := _mapping(experiment).get("methods"), list):
        return experiment
    if isinstance(everywhere, dict):
        for task in everywhere.keys() - TASKS.keys():
            raise unknown("add_methods", "task", task, TASKS)
        everywhere = everywhere.get(str(experiment.get("task", "selection")))
    lists = [one for one in (everywhere, experiment.get("add_methods")) if isinstance(one, list)]
    if not (added := [name for one in lists for name in one if name not in methods]):
        return experiment
    experiment = experiment | {"methods": methods + added}
    if isinstance(shown := _mapping(experiment.get("figure")).get("methods"), list):
        names = [re.split(r":|\.(?!.*:)", str(name))[-1] for name in added]
        experiment["figure"] = experiment["figure"] | {"methods": shown + names}
    return experiment


def _mapping(value: Any) -> dict:
    return value if isinstance(value, dict) else {}
