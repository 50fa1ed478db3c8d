"""Checking a config's shape, and giving it one form however it was typed."""

import difflib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin

import yaml
from pydantic import BaseModel, TypeAdapter, ValidationError

from ngcs.study.config.parameters import PARAMETERS
from ngcs.study.config.schema import Study

# YAML 1.1 reads 1e3 as text.
_SCIENTIFIC = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d{1,3}")
# It also reads 1:10 in base 60, as 70, and 010 in base 8.
_RANGE, _OCTAL = re.compile(r"[-+]?[\d.]+(:[\d.]+)+"), re.compile(r"[-+]?0\d+")


class ConfigError(Exception):
    """A mistake in a config, with the path to it."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"Config error at {path}: {problem}")
        self.path = path


class IdleParameterError(ConfigError):
    """A parameter of the grid that nothing takes, or whose sweep changes nothing."""


def unknown(path: str, kind: str, name: Any, known: Iterable[str]) -> ConfigError:
    known = sorted(set(known))
    by_lower_case = {other.lower(): other for other in known}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5)
    hint = (
        f"Did you mean {by_lower_case[nearest[0]]!r}?"
        if nearest
        else f"Choose from: {', '.join(known) or 'none here'}."
    )
    error = IdleParameterError if kind == "parameter" else ConfigError
    return error(path, f"unknown {kind} {name!r}. {hint}")


def read_yaml(path: str | Path) -> dict:
    """Read a config file, refusing what YAML would silently misread."""
    with Path(path).open(encoding="utf-8") as file:
        loader = yaml.CSafeLoader(file) if yaml.__with_libyaml__ else yaml.SafeLoader(file)
        root = loader.get_single_node()
    _refuse_misreadings(root, [])
    return {} if root is None else loader.construct_document(root)


def parse_study(config: dict) -> Study:
    try:
        return Study.model_validate(_normalized(config))
    except ValidationError as error:
        # A misspelt key also leaves a required one missing: name the cause.
        first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    path, section = _follow(first["loc"])
    if first["type"] == "extra_forbidden":
        raise unknown(path, "key", first["loc"][-1], section.model_fields)
    if first["type"] == "too_short" or first["input"] is None:
        raise ConfigError(path, "it is empty.")
    if first["type"] == "missing":
        raise ConfigError(path, "it is required.")
    problem = first["msg"][0].lower() + first["msg"][1:]
    raise ConfigError(path, f"{problem}, not {first['input']!r:.60}.")


def check_value(path: str, parameter: str, value: Any) -> Any:
    """A built-in parameter's value, as the type it should have."""
    try:
        return _adapter(parameter).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].replace("Input", parameter)
        raise ConfigError(path, f"{problem}, not {value!r:.60}.") from None


def _follow(location: tuple) -> tuple[str, type[BaseModel]]:
    """The config's path to a place that pydantic names, and the section which that place is in."""
    keys: list[str] = []
    section: type[BaseModel] = Study
    kind: Any = Study
    for key in location:
        if get_origin(kind) in (dict, list):
            kind = get_args(kind)[-1]
        elif isinstance(kind, type) and issubclass(kind, BaseModel):
            field = (section := kind).model_fields.get(key)
            kind = field and field.annotation
        else:  # Pydantic names the alternative that it tried, which is no key of the config.
            kind = next((one for one in get_args(kind) if getattr(one, "__name__", 0) == key), None)
            continue
        keys.append(str(key))
    return ".".join(keys), section


@cache
def _adapter(parameter: str) -> TypeAdapter:
    return TypeAdapter(PARAMETERS[parameter])


def _normalized(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _normalized(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_normalized(item) for item in value]
    if isinstance(value, str) and _SCIENTIFIC.fullmatch(value):
        number = float(value)
        return int(number) if number.is_integer() else number
    return value if isinstance(value, int | float | None) else str(value)


def _refuse_misreadings(node: Any, path: list[str]) -> None:
    if isinstance(node, yaml.ScalarNode) and not node.style:
        if _RANGE.fullmatch(node.value):
            problem = f"YAML has no ranges such as {node.value}. List the values, as in [1, 2, 3]."
            raise ConfigError(".".join(path), problem)
        if _OCTAL.fullmatch(node.value):
            raise ConfigError(".".join(path), f"write {node.value} without its leading zero.")
    elif isinstance(node, yaml.SequenceNode):
        for child in node.value:
            _refuse_misreadings(child, path)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, child in node.value:
            here = [*path, str(key.value)]
            if here[-1] in seen:
                raise ConfigError(".".join(here), "this key appears twice.")
            seen.add(here[-1])
            _refuse_misreadings(child, here)
