"""Finding the generator, method or metric that a name stands for, and what it can be given."""

import inspect
from dataclasses import dataclass, field
from importlib import util
from pathlib import Path
from typing import Any

from ngcs.study.config.catalog import GENERATORS, METHODS, METRICS, TASKS
from ngcs.study.config.parse import ConfigError, unknown
from ngcs.study.config.schema import Study
from ngcs.study.loading import arguments_of, is_builtin, is_r, load
from ngcs.study.methods import r

REQUIRED = inspect.Parameter.empty
_SUPPLIED = ("rng", "seed")
# What an estimator that is no selector must offer.
_ESTIMATOR_METHODS = {
    "clustering": ["fit_predict"],
    "regression": ["predict"],
    "classification": ["predict"],
}
# The slides' names for NGCS with a task's further steps.
_PIPELINES = {"clustering": "NG-Clu", "regression": "NG-Reg"}


@dataclass
class Component:
    """A generator, method or metric, with the parameters it takes and those already set."""

    name: str
    use: str
    defaults: dict[str, Any]
    label: str = ""
    # Picks the warm-up that compiles its kernels.
    family: str = ""
    finish: str | None = None
    is_estimator: bool = False
    preset: dict[str, Any] = field(default_factory=dict)
    # What the config's `methods` section sets or sweeps.
    own_grid: dict[str, Any] = field(default_factory=dict)
    # A generator's first stage, which draws the network.
    network: "Component | None" = None
    is_papers: bool = False
    # An optional package that it needs, and that is not installed.
    lacks: str | None = None

    @property
    def builtin_parameters(self) -> set[str]:
        """Those that mean what `PARAMETERS` says. A plug-in's `degree` may mean anything."""
        names = set(self.defaults) if is_builtin(self.use) else set()
        if self.network and not is_builtin(self.network.use):
            names -= self.network.defaults.keys() - {"N", "n"}
        return names


def builtin_defaults(reference: str) -> dict[str, Any]:
    given = (*_SUPPLIED, "task", "data", "result", "population")
    return {name: one.default for name, one in arguments_of(reference).items() if name not in given}


def description(reference: str) -> str:
    return (inspect.getdoc(load(reference)) or "").partition("\n")[0]


def find_generator(path: str, name: str, task: str, network_model: str | None) -> Component:
    entry = GENERATORS.get(name)
    if network_model and not (entry and entry.network == GENERATORS["simulated"].network):
        problem = f"the generator {name} has a network of its own: use `generator: simulated`."
        raise ConfigError(f"{path}.network_model", problem)
    if entry is None:
        return _plug_in(f"{path}.generator", "generator", name, GENERATORS, given=0)
    if task not in entry.tasks:
        problem = f"{name} serves {' and '.join(entry.tasks)}, not {task}."
        raise ConfigError(f"{path}.generator", problem)
    generator = Component(name, entry.use, builtin_defaults(entry.use))
    if network_model:
        generator.network = _plug_in(f"{path}.network_model", "network model", network_model, [], 0)
        if both := generator.network.defaults.keys() & generator.defaults.keys():
            problem = f"{min(both)} is a parameter of the covariates: rename the model's."
            raise ConfigError(f"{path}.network_model", problem)
    elif entry.network:
        generator.network = Component(name, entry.network, builtin_defaults(entry.network))
    if generator.network:
        generator.defaults = generator.network.defaults | generator.defaults
    return generator


def find_method(path: str, name: str, task: str, study: Study) -> Component:
    named = study.methods.get(name)
    use, use_path = (named.use, f"methods.{name}.use") if named else (name, path)
    if entry := METHODS.get(use):
        _check_task(path, name, entry.tasks, task)
        label = entry.label.replace("NGCS", _PIPELINES.get(task, "NGCS"))
        method = Component(use, entry.use, builtin_defaults(entry.use), label, entry.family)
        method.preset, method.is_papers = entry.settings, entry.paper
        if entry.requires and util.find_spec(entry.requires) is None:
            method.lacks = entry.requires
    elif is_r(use) or use.lower().endswith(".r"):
        method = _r_function(use_path, use)
    else:
        method = _plug_in(use_path, "method", use, [*METHODS, *([] if named else study.methods)], 1)
        needs = [*_ESTIMATOR_METHODS.get(task, []), "get_support"]
        if method.is_estimator and not any(hasattr(load(method.use), one) for one in needs):
            raise ConfigError(path, f"{name} has no {' or '.join(needs)}, so cannot serve {task}.")
    method.finish = None if entry and entry.tasks else TASKS[task].finish
    if named:
        method.name, method.label = name, named.label or name
        method.own_grid = named.model_extra or {}
    return method


def find_metric(path: str, name: str, task: str) -> Component:
    if name not in METRICS:
        metric = _plug_in(path, "metric", name, METRICS, given=2)
        if inspect.isfunction(function := load(metric.use)) and function.__doc__:
            metric.label = function.__doc__.strip().partition("\n")[0].rstrip(".")
        return metric
    use, needed = METRICS[name]
    _check_task(path, name, needed, task)
    return Component(name, use, builtin_defaults(use), description(use).rstrip("."))


def _check_task(path: str, name: str, served: tuple[str, ...], task: str) -> None:
    if served and task not in served:
        raise ConfigError(path, f"{name} needs {' or '.join(f'`task: {one}`' for one in served)}.")


def _plug_in(path: str, kind: str, text: str, known: Any, given: int) -> Component:
    """Import a user's function, whose first `given` arguments the runner supplies."""
    if ":" not in text and "." not in text:
        raise unknown(path, kind, text, known)
    use = text if ":" in text else ":".join(text.rsplit(".", 1))
    if text.endswith(".py") or is_builtin(use):
        raise ConfigError(path, f"name a built-in {kind}, or a function as file.py:function.")
    try:
        arguments = list(arguments_of(use).values())
    except (Exception, SystemExit) as error:
        raise ConfigError(path, f"cannot load {text} ({type(error).__name__}: {error}).") from None
    if is_estimator := kind == "method" and inspect.isclass(load(use)):
        given = 0
    if len(arguments) < given:
        raise ConfigError(path, f"{text} must take {' and '.join(['data', 'result'][:given])}.")
    defaults = {
        argument.name: argument.default
        for argument in arguments[given:]
        if argument.name not in _SUPPLIED
        and argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
    }
    name = use.rpartition(":")[2]
    return Component(name, use, defaults, label=name, is_estimator=is_estimator)


def _r_function(path: str, use: str) -> Component:
    script, _, name = use.rpartition(":")
    if not is_r(use):
        raise ConfigError(path, f"name the function of `data` in the script, as {use}:function.")
    if not Path(script).is_file():
        raise ConfigError(path, f"there is no file {script}.")
    try:
        described = r.describe(use)
    except (OSError, r.RError) as error:
        raise ConfigError(path, f"cannot load {use} ({error}).") from None
    if not described["arguments"]:
        raise ConfigError(path, f"{use} must take data.")
    defaults = {
        argument: REQUIRED if argument in described["required"] else None
        for argument in described["arguments"][1:]
        if argument not in ("seed", "...")
    }
    return Component(name, use, defaults, label=name)
