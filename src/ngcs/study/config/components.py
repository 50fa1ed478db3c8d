"""Finding the generator, method or metric that a name stands for, and what it can be given."""

import ast
import inspect
from dataclasses import dataclass, field
from importlib import util
from typing import Any

from ngcs.study.config.catalog import GENERATORS, METHODS, METRICS, TASKS
from ngcs.study.config.fingerprint import definition
from ngcs.study.config.parse import ConfigError, unknown
from ngcs.study.config.schema import Study
from ngcs.study.loading import arguments_of, is_builtin, load

REQUIRED = inspect.Parameter.empty
_SUPPLIED = ("rng", "seed")
# What an estimator that is no selector must offer.
_ESTIMATOR_METHODS = {"clustering": ["fit_predict"], "regression": ["predict"]}
# The slides' names for NGCS with a task's further steps.
_PIPELINES = {"clustering": "NG-Clu", "regression": "NG-Reg"}


@dataclass
class Component:
    """A generator, method or metric, with the parameters it takes and those already set."""

    name: str
    use: str
    defaults: dict[str, Any]
    label: str = ""
    family: str = ""
    finish: str | None = None
    is_estimator: bool = False
    preset: dict[str, Any] = field(default_factory=dict)
    # What the config's `methods` section sets or sweeps.
    own_grid: dict[str, Any] = field(default_factory=dict)


def builtin_defaults(reference: str) -> dict[str, Any]:
    arguments = definition(reference).args
    values = [ast.literal_eval(default) for default in arguments.defaults]
    values = [REQUIRED] * (len(arguments.args) - len(values)) + values
    given = (*_SUPPLIED, "data", "result", "population")
    return {a.arg: v for a, v in zip(arguments.args, values, strict=True) if a.arg not in given}


def description(reference: str) -> str:
    return (ast.get_docstring(definition(reference)) or "").partition("\n")[0]


def find_generator(path: str, name: str, task: str) -> Component:
    if name not in GENERATORS:
        return _plug_in(path, "generator", name, GENERATORS, given=0)
    entry = GENERATORS[name]
    if task not in entry.tasks:
        raise ConfigError(path, f"{name} serves {' and '.join(entry.tasks)}, not {task}.")
    network = builtin_defaults(entry.network) if entry.network else {}
    return Component(name, entry.use, network | builtin_defaults(entry.use))


def find_method(path: str, name: str, task: str, study: Study) -> Component:
    named = study.methods.get(name)
    use, use_path = (named.use, f"methods.{name}.use") if named else (name, path)
    if entry := METHODS.get(use):
        if entry.task not in (None, task):
            raise ConfigError(path, f"{name} needs `task: {entry.task}`.")
        if use == "glmnet" and util.find_spec("glmnet") is None:
            raise ConfigError(path, 'glmnet needs python-glmnet: pip install ".[glmnet]".')
        label = entry.label.replace("NGCS", _PIPELINES.get(task, "NGCS"))
        method = Component(use, entry.use, builtin_defaults(entry.use), label, entry.family)
        method.preset = entry.settings
    else:
        method = _plug_in(use_path, "method", use, [*METHODS, *([] if named else study.methods)], 1)
        needs = [*_ESTIMATOR_METHODS.get(task, []), "get_support"]
        if method.is_estimator and not any(hasattr(load(method.use), one) for one in needs):
            raise ConfigError(path, f"{name} has no {' or '.join(needs)}, so cannot serve {task}.")
    method.finish = None if entry and entry.task else TASKS[task].finish
    if named:
        method.name, method.label, method.family = name, named.label or name, named.family or name
        method.own_grid = named.model_extra or {}
    return method


def find_metric(path: str, name: str, task: str) -> Component:
    if name not in METRICS:
        metric = _plug_in(path, "metric", name, METRICS, given=2)
        if inspect.isfunction(function := load(metric.use)) and function.__doc__:
            metric.label = function.__doc__.strip().partition("\n")[0].rstrip(".")
        return metric
    use, needed = METRICS[name]
    if needed not in (None, task):
        raise ConfigError(path, f"{name} needs `task: {needed}`.")
    return Component(name, use, builtin_defaults(use), description(use).rstrip("."))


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
    return Component(name, use, defaults, label=name, family=name, is_estimator=is_estimator)
