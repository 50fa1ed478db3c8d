"""Expanding a grid into the variants of each generator, method and metric."""

import math
from itertools import product
from typing import Any, NamedTuple

from ngcs.study.config.components import REQUIRED, Component
from ngcs.study.config.parse import ConfigError, check_value, unknown
from ngcs.study.config.schema import MAX_CELLS
from ngcs.study.files import STATISTICS, sort_key

_RESERVED = {"experiment", "method", "versus", "metric", "replicate", "value", *STATISTICS}


class Setting(NamedTuple):
    value: Any
    path: str


class Axis(NamedTuple):
    """One key of a grid. Each point has a label for the table, and the parameters it sets."""

    name: str
    path: str
    points: list[tuple[Any, dict[str, Setting]]]
    swept: bool

    @property
    def parameters(self) -> dict[str, str]:
        """Each parameter it sets, with a path to it."""
        return {name: one.path for _, settings in self.points for name, one in settings.items()}


class Variant(NamedTuple):
    columns: dict[str, Any]
    settings: dict[str, Setting]

    @property
    def values(self) -> dict[str, Any]:
        return {name: setting.value for name, setting in self.settings.items()}


def read_axes(path: str, grid: dict[str, Any], *, cases: bool = True) -> list[Axis]:
    axes = []
    setters: dict[str, str] = {}
    for name, entry in grid.items():
        axis = _axis(f"{path}.{name}", name, entry, cases)
        for parameter, here in axis.parameters.items():
            if parameter in setters:
                raise ConfigError(here, f"{parameter} is already set at {setters[parameter]}.")
            setters[parameter] = here
        axes.append(axis)
    return axes


def refuse_unused(axes: list[Axis], components: list[Component]) -> None:
    known = {name for component in components for name in component.defaults}
    for axis in axes:
        for name, path in axis.parameters.items():
            if name not in known:
                raise unknown(path, "parameter", name, known)


def axes_for(component: Component, grid: list[Axis], generator: Component) -> list[Axis]:
    """The axes that reach a component, with those of its first parameters varying slowest.

    Generators list their costly parameters first, so neighbouring variants can share work.
    """
    own = read_axes(f"methods.{component.name}", component.own_grid, cases=False)
    refuse_unused(own, [component])
    free = component.defaults.keys() - component.own_grid.keys() - component.preset.keys()
    if component.is_estimator:
        # The `p` of nearest neighbours, or the `degree` of a kernel, is not the data's.
        free -= generator.defaults.keys()
    shared = [
        axis._replace(
            points=[(label, {k: v[k] for k in v if k in free}) for label, v in axis.points]
        )
        for axis in grid
        if free & axis.parameters.keys()
    ]
    order = list(component.defaults)
    return sorted(own + shared, key=lambda axis: min(map(order.index, axis.parameters)))


def refuse_hidden(methods: list[Component], others: list[list[Axis]]) -> None:
    """A method's own sweep cannot share a table column with the generator's or a metric's."""
    taken = {axis.name: axis.path for axes in others for axis in axes if axis.swept}
    for method in methods:
        for name, entry in method.own_grid.items():
            if isinstance(entry, list) and name in taken:
                problem = f"{taken[name]} is swept too: name one method for each value."
                raise ConfigError(f"methods.{method.name}.{name}", problem)


def refuse_too_large(path: str, groups: list[list[list[Axis]]]) -> None:
    """Count the table's rows before expanding: each generator with each method and metric."""
    sizes = [{axis.name: len(axis.points) for axis in axes} for axes in groups[0]]
    for group in groups[1:]:
        sizes = [size | {a.name: len(a.points) for a in axes} for size in sizes for axes in group]
    rows = sum(math.prod(size.values()) for size in sizes)
    if rows > MAX_CELLS:
        raise ConfigError(
            path, f"its table would have {rows:,} rows; the limit is {MAX_CELLS:,}. Split it up."
        )


def expand(path: str, component: Component, axes: list[Axis]) -> list[Variant]:
    known = component.builtin_parameters
    axes = [a._replace(points=[(k, _checked(v, known)) for k, v in a.points]) for a in axes]
    variants = []
    for points in product(*(axis.points for axis in axes)):
        variant = Variant({}, {k: Setting(v, path) for k, v in component.preset.items()})
        for axis, (label, settings) in zip(axes, points, strict=True):
            variant.settings.update(settings)
            if axis.swept:
                variant.columns[axis.name] = label
        for name, default in component.defaults.items():
            if default is REQUIRED and name not in variant.settings:
                raise ConfigError(path, f"{component.name} needs a value for {name}.")
        variants.append(variant)
    return variants


def _axis(path: str, name: str, entry: Any, cases: bool) -> Axis:
    points: list[tuple[Any, dict[str, Setting]]]
    if isinstance(entry, dict) and cases:
        for label, case in entry.items():
            if not isinstance(case, dict) or any(isinstance(v, list) for v in case.values()):
                raise ConfigError(f"{path}.{label}", "a case gives each parameter one value.")
        points = [
            (str(label), {k: Setting(v, f"{path}.{label}.{k}") for k, v in case.items()})
            for label, case in entry.items()
        ]
    elif isinstance(entry, list):
        points = [(_label(value), {name: Setting(value, path)}) for value in entry]
    else:
        return Axis(name, path, [(None, {name: Setting(entry, path)})], swept=False)
    if not any(settings for _, settings in points):
        raise ConfigError(path, "it is empty.")
    if len({label for label, _ in points}) < len(points):
        raise ConfigError(path, "it lists a value twice.")
    if name in _RESERVED:
        raise ConfigError(path, f"tables have a column {name}: sweep it as cases of another name.")
    return Axis(name, path, sorted(points, key=lambda point: sort_key(point[0])), swept=True)


def _label(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return int(value) if value % 1 == 0 else value


def _checked(settings: dict[str, Setting], known: set[str]) -> dict[str, Setting]:
    return {
        name: Setting(check_value(one.path, name, one.value), one.path) if name in known else one
        for name, one in settings.items()
    }
