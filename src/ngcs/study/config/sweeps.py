"""Refusing a sweep that would draw a flat line because its parameter changes nothing."""

import dis
import inspect

from ngcs.study.config.catalog import METRIC_SCALES
from ngcs.study.config.components import Component
from ngcs.study.config.grid import Axis, Variant
from ngcs.study.config.parse import IdleParameterError
from ngcs.study.loading import is_builtin, is_r, load

_STUDY_2 = {"n", "n2"}
_CUTS = {"threshold", "fdr"}
_WITHOUT_NUISANCE = {"simulated", "weibo", "weibo_simulated"}
_LOADINGS = {"signal", "signal_rate", "centred"}


def refuse_idle_sweeps(
    grid: list[Axis],
    groups: list[list[Component]],
    axes: list[list[list[Axis]]],
    task: str,
    scenarios: list[Variant],
) -> None:
    """`groups` has the generator, the methods and the metrics; `axes` has what each is given."""
    given = [pair for pairs in map(zip, groups, axes) for pair in pairs]
    for axis in (axis for axis in grid if len(axis.points) > 1):
        causes = {}
        for name in axis.parameters:
            takers = [
                component
                for component, own in given
                if any(one.path == axis.path and name in one.parameters for one in own)
            ]
            if (
                len({repr(point[name].value) if name in point else "" for _, point in axis.points})
                > 1
            ):
                causes[name] = _why_idle(name, takers, groups, task, scenarios)
        if not causes:
            raise IdleParameterError(axis.path, "its cases are all the same.")
        if all(causes.values()):
            name, cause = causes.popitem()
            problem = f"sweeping {name} changes nothing: {cause}."
            raise IdleParameterError(axis.parameters[name], problem)


def _why_idle(
    name: str,
    takers: list[Component],
    groups: list[list[Component]],
    task: str,
    scenarios: list[Variant],
) -> str | None:
    [generator], methods, metrics = groups
    if not takers:
        return "each method that takes it has a value of its own"
    if not any(_reads(component, name) for component in takers):
        return f"{takers[0].name} takes it, but never uses it"
    if not all(name in component.builtin_parameters for component in takers):
        return None
    if name in _LOADINGS and all(one.values.get("s") == 0 for one in scenarios):
        return "with s = 0 no column has a signal"
    if name == "adjust" and generator.name in _WITHOUT_NUISANCE:
        return f"the generator {generator.name} has no nuisance"
    if task == "selection" and all(is_builtin(metric.use) for metric in metrics):
        if name in _STUDY_2 and all(is_builtin(method.use) for method in methods):
            return "a selection experiment uses Study 1 alone, whose size is N"
        if name in _CUTS and not any(METRIC_SCALES[metric.name].cut for metric in metrics):
            return "none of the metrics depends on where the ranking is cut"
    return None


def _reads(component: Component, parameter: str) -> bool:
    """False only for a plain Python function whose body never mentions the parameter."""
    if component.network and parameter in component.network.defaults:
        component = component.network
    function = None if is_r(component.use) else load(component.use)
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return True
    mentions = [step.argval for step in dis.get_instructions(function)]
    names = [name for one in mentions for name in (one if isinstance(one, tuple) else [one])]
    return any(name in names for name in (parameter, "locals", "vars", "eval"))
