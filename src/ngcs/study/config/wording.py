"""An experiment in words: the names of its parameters and values, its settings and its cut-offs."""

import re
from typing import Any, get_args

from ngcs.study.config.components import builtin_defaults
from ngcs.study.config.jobs import Design
from ngcs.study.config.parameters import PARAMETERS
from ngcs.study.datasets import DATASETS
from ngcs.study.loading import is_builtin

_IN_WORDS = {
    "hc+": "HC+",
    "hc": "Literal HC",
    "hc2008": "HC of 2008",
    "bh": "BH",
    "sbm": "SBM",
    "dcsbm": "DCSBM",
    "rdpg": "RDPG",
    "gaussian": "Gaussian",
    "t3": "Student t3",
    "lognormal": "Log-normal",
    "poisson": "Poisson",
    "binary": "Binary",
} | {name: source.title for name, source in DATASETS.items()}
# A caption states these even at their defaults.
_ALWAYS_STATED = ("model", "N", "p", "s", "K", "degree")
_IN_PLACE_OF = {"beta": "s", "signal_rate": "signal", "degree_rate": "degree"}


def cell(value: Any) -> str:
    """A grid value as the tables spell it."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def in_words(value: str) -> str:
    return _IN_WORDS.get(value, value)


def steps(design: Design, *kinds: str) -> list[dict[str, Any]]:
    """The generator, methods or metrics of an experiment's jobs."""
    entries = [job[kind] for job in design.jobs.values() for kind in kinds]
    return [step for entry in entries for step in (entry if isinstance(entry, list) else [entry])]


def parameter_label(parameter: str, design: Design) -> str:
    """A built-in parameter in words. A plug-in's `alpha` may mean something else."""
    takers = [
        step["use"]
        for step in steps(design, "generator", "methods", "metrics")
        if parameter in step["variants"][0]["columns"] | step["variants"][0]["settings"]
    ]
    if parameter in PARAMETERS and (not takers or any(map(is_builtin, takers))):
        return get_args(PARAMETERS[parameter])[1].title
    return parameter.replace("_", " ").capitalize() if len(parameter) > 2 else parameter


def symbol(label: str) -> str:
    """The short form of a parameter's label.

    Examples
    --------
    >>> symbol("Covariates, p"), symbol("Mean degree")
    ('p', 'Mean degree')
    """
    return label.rpartition(", ")[2]


def settings_of(grid: dict[str, Any], design: Design) -> tuple[dict[str, list[str]], list[str]]:
    """Every parameter's values, the generator's defaults included, and those worth stating."""
    job = next(iter(design.jobs.values()))
    values: dict[str, list[str]] = {}
    for use in (job["network"], job["generator"]["use"]):
        if use and is_builtin(use):
            values |= {k: [cell(v)] for k, v in builtin_defaults(use).items() if v is not None}
    by_case: dict[str, list[str]] = {}
    for name, entry in grid.items():
        listed = entry if isinstance(entry, list | dict) else [entry]
        values[name] = [cell(value) for value in listed]
        cases = entry.values() if isinstance(entry, dict) else []
        for key in sorted({key for case in cases for key in case} - {name}):
            taken = [cell(case[key]) if key in case else values.get(key, [""])[0] for case in cases]
            by_case[key] = list(filter(None, dict.fromkeys(taken)))
    unused = {_IN_PLACE_OF.get(name) for name in (*grid, *by_case)} - grid.keys()
    values = {name: taken for name, taken in values.items() if name not in unused}
    usual = [name for name in _ALWAYS_STATED if name in values]
    return values | by_case, list(dict.fromkeys([*usual, *grid]))


def fill(text: str, values: dict[str, str]) -> str:
    """Put values in place of their names in braces. Other braces are the user's text.

    Examples
    --------
    >>> fill("N = {N} in {0, 1}", {"N": "200"})
    'N = 200 in {0, 1}'
    """
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), text)


def threshold_rule(step: dict[str, Any], task: str) -> str | None:
    """How a method cuts its ranking: empty if the grid sweeps that, None if it makes no cut."""
    if not is_builtin(step["use"]):
        return "own rule" if task == "selection" else None
    rules = set()
    for variant in step["variants"]:
        settings = builtin_defaults(step["use"]) | variant["settings"]
        if "threshold" in settings or "fdr" in settings:
            rule, level = settings.get("threshold", "bh"), settings.get("fdr", 0.05)
            rules.add(in_words(rule) + f" at {level:g}" * (rule == "bh" and level != 0.05))
        elif "penalty" in settings or step["use"].endswith(":glmnet"):
            rules.add("CV")
        elif step["use"].endswith(":if_pca"):
            rules.add("own HC")
    return "" if len(rules) > 1 else next(iter(rules), None)
