"""Numbers, settings and methods as a reader sees them, in tables and figures alike."""

import math
import statistics
from collections.abc import Iterable
from typing import Any

View = dict[str, Any]
DIRECTIONS = {"higher": "higher is better", "lower": "lower is better"}


def decimals(means: Iterable[float], errors: Iterable[float | None]) -> int:
    """Places for three digits of the largest mean, and one of a typical standard error."""
    largest = max(map(abs, means), default=0) or 1
    places = 2 - math.floor(math.log10(largest * 0.999))
    if known := [error for error in errors if error]:
        places = max(places, min(places + 2, -math.floor(math.log10(statistics.median(known)))))
    return max(places, 0)


def number(value: float, places: int) -> str:
    """A number to `places`, or to as many more as it takes not to look like zero.

    Examples
    --------
    >>> number(0.5, 3), number(0.00004, 3), number(-2, 0)
    ('0.500', '0.00004', '−2')
    """
    if value and not round(value, places):
        places = -math.floor(math.log10(abs(value)))
    return f"{value + 0.0:.{places}f}".replace("-", "−")


def estimate(mean: float, error: float | None, places: int) -> str:
    return number(mean, places) + ("" if error is None else f" ({number(error, places)})")


def value_label(value: str, view: View) -> str:
    return view["values"].get(value, value)


def parameter_label(key: str, view: View) -> str:
    return view["parameters"].get(key, "p-value" if key == "bin" else key)


def setting(fixed: dict[str, str], view: View) -> str:
    """A grid point, such as "DCSBM, p = 200". A value in words speaks for itself."""
    parts = []
    for key, value in fixed.items():
        if key == "method":
            parts.append(method_labels(view, view["metrics"])[value])
        elif value in ("True", "False") or value.strip("0123456789.e+-") == "":
            symbol = parameter_label(key, view).rpartition(", ")[2]
            parts.append(f"{symbol} = {value_label(value, view)}")
        else:
            parts.append(value_label(value, view))
    return ", ".join(parts)


def with_rules_of(view: View, answered: Iterable[tuple[str, str]]) -> View:
    """A method that has no metric that needs a cut, such as one that only scores, has no rule.

    `answered` holds the pairs of a method and a metric that have a value.
    """
    cutting = {name for name, metric in answered if view["metrics"].get(metric, {}).get("cut")}
    methods = {k: v if k in cutting else v | {"rule": None} for k, v in view["methods"].items()}
    return view | {"methods": methods}


def rules_differ(view: View, metrics: Iterable[str]) -> bool:
    """Whether a gap in one of these metrics may come from where the methods cut their rankings."""
    rules = {method["rule"] for method in view["methods"].values()} - {None}
    return len(rules) > 1 and any(view["metrics"][metric]["cut"] for metric in metrics)


def method_labels(view: View, metrics: Iterable[str]) -> dict[str, str]:
    """Each method's label, with its threshold rule if the rules differ."""
    differ = rules_differ(view, metrics)
    return {
        name: f"{one['label']} [{one['rule']}]" if differ and one["rule"] else one["label"]
        for name, one in view["methods"].items()
    }


def oracles(view: View) -> list[str]:
    return [name for name, method in view["methods"].items() if method["oracle"]]
