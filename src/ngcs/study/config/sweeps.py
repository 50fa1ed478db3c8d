"""Refusing a sweep that would draw a flat line because its parameter changes nothing."""

import dis
import inspect

from ngcs.study.config.components import Component
from ngcs.study.config.grid import Axis, Variant
from ngcs.study.config.parse import ConfigError
from ngcs.study.loading import is_builtin, is_r, load

_STUDY_2 = {"n", "n2"}
_LOADINGS = {"signal", "signal_rate", "centred"}


def refuse_idle_sweeps(
    grid: list[Axis],
    reach: list[tuple[Component, list[Axis]]],
    task: str,
    scenarios: list[Variant],
) -> None:
    """`reach` pairs the generator, then each method and metric, with the axes that it is given."""
    generator, *others = (component for component, _ in reach)
    for axis in (axis for axis in grid if len(axis.points) > 1):
        for name, path in axis.parameters.items():
            takers = [
                component
                for component, axes in reach
                if any(one.path == axis.path and name in one.parameters for one in axes)
            ]
            only_data = takers == [generator] and name in generator.builtin_parameters
            if not takers:
                cause = "each method that takes it has a value of its own"
            elif not any(_reads(component, name) for component in takers):
                cause = f"{takers[0].name} takes it, but never uses it"
            elif only_data and name in _STUDY_2 and task == "selection":
                if not all(is_builtin(one.use) for one in others):
                    continue
                cause = "a selection experiment uses Study 1 alone, whose size is N"
            elif only_data and name in _LOADINGS and all(s.values.get("s") == 0 for s in scenarios):
                cause = "with s = 0 no column has a signal"
            else:
                continue
            raise ConfigError(path, f"sweeping {name} changes nothing: {cause}.")
        settings = [{name: one.value for name, one in point.items()} for _, point in axis.points]
        if all(one == settings[0] for one in settings):
            raise ConfigError(axis.path, "its cases are all the same.")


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
