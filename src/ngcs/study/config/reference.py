"""Writing `config/README.md` from the schema and the catalog."""

from collections.abc import Iterable
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from ngcs.study.config import schema
from ngcs.study.config.catalog import GENERATORS, METHODS, METRICS, TASKS
from ngcs.study.config.components import REQUIRED, builtin_defaults, description
from ngcs.study.config.parameters import PARAMETERS
from ngcs.study.config.presentation import Claim, Figure, Leaderboard, Style

_SECTIONS: dict[str, type[BaseModel]] = {
    "Top level": schema.Study,
    "`experiments.<name>`": schema.Experiment,
    "`figure` and `more_figures.<name>`": Figure,
    "`leaderboard`": Leaderboard,
    "`claims`": Claim,
    "`style`": Style,
    "`methods.<name>`": schema.Method,
}
_SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_INTRODUCTION = f"""# Config reference

Made by `python -m ngcs.study reference > config/README.md` from the definition that checks every
config. [docs/study.md](../docs/study.md) shows how to use it; `examples/` has configs to copy.

Limits: {schema.MAX_CELLS:,} rows in one experiment's table, {schema.MAX_JOBS:,} method jobs in a \
study, and {schema.MAX_ENTRIES:,} entries in one X.
"""


def reference_page() -> str:
    parts = [_INTRODUCTION]
    for heading, model in _SECTIONS.items():
        fields = [
            (f"`{name}`", "required" if field.is_required() else _value(field.default), meaning)
            for name, field in model.model_fields.items()
            for meaning in [f"{field.description} {_allowed(field.annotation, [])}"]
        ]
        parts.append(_section(heading, ["Key", "Default", "Meaning"], fields, model.__doc__))
    generators = [
        (f"`{name}`", " ".join(map(description, stages)), ", ".join(entry.tasks), _takes(*stages))
        for name, entry in GENERATORS.items()
        for stages in [[*filter(None, (entry.network, entry.use))]]
    ]
    methods = [
        (
            f"`{name}`",
            description(entry.use),
            _takes(entry.use, **entry.settings),
            "yes" * entry.paper,
        )
        for name, entry in METHODS.items()
    ]
    metrics = [
        (
            f"`{name}`",
            ", ".join(tasks) or "any",
            ", ".join(task for task, entry in TASKS.items() if name in entry.default_metrics),
            description(use),
            _takes(use),
        )
        for name, (use, tasks) in METRICS.items()
    ]
    parameters = [
        (f"`{name}`", _allowed(kind, field.metadata), f"{field.title}. {field.description}")
        for name, annotation in PARAMETERS.items()
        for kind, field, _ in [get_args(annotation)]
    ]
    parts += [
        _section("Generators", ["Name", "Data", "Tasks", "Parameters"], generators),
        _section("Methods", ["Name", "Method", "Parameters", "Runs with `part=paper`"], methods),
        _section("Metrics", ["Name", "Task", "Default for", "Meaning", "Parameters"], metrics),
        _section("Parameters", ["Name", "Values", "Meaning"], parameters),
    ]
    return "\n".join(parts)


def _section(heading: str, header: list[str], rows: Iterable, text: str | None = None) -> str:
    lines = [header, ["---"] * len(header), *rows]
    table = "".join(f"| {' | '.join(cell.strip() for cell in line)} |\n" for line in lines)
    return "\n\n".join(filter(None, [f"## {heading}", text, table]))


def _value(value: Any) -> str:
    return "" if value in (None, "", {}, []) or isinstance(value, BaseModel) else f"`{value}`"


def _takes(*references: str, **preset: Any) -> str:
    defaults = {k: v for reference in references for k, v in builtin_defaults(reference).items()}
    return ", ".join(
        f"`{name}`" if value is None or value is REQUIRED else f"`{name}={value}`"
        for name, value in (defaults | preset).items()
    )


def _allowed(kind: Any, limits: list) -> str:
    if get_origin(kind) is Literal:
        return "One of " + ", ".join(f"`{choice}`" for choice in get_args(kind) if choice) + "."
    bounds = [
        f"{_SIGNS[k]} {getattr(one, k):.10g}" for one in limits for k in _SIGNS if hasattr(one, k)
    ]
    return (
        f"{kind.__name__} {', '.join(bounds)}" if bounds else "`true` or `false`." * (kind is bool)
    )
