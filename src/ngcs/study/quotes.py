"""Numbers in Markdown that are kept equal to the study's tables.

``python -m ngcs.study.quotes README.md docs/*.md`` rewrites every number that is followed by a
comment saying where it comes from::

    0.61<!-- table metric methods parameter=values ... -->

The number keeps its decimals and per cent sign; ``?.??`` stands for one not yet filled in. Methods
and values are patterns joined by commas. Of several methods the best at each grid point counts, and
several grid points are averaged. These words change that:

``over=min``, ``over=max``
    The extreme grid point, in place of the average.
``ahead=methods``, ``behind=methods``
    The margin over, or short of, the best of these. One that is not positive is an error, since
    the sentence around it is then false.
``minus=methods``
    The plain difference, of either sign.
``matching=method``
    The n at which the methods reach what this one has at the smallest n, interpolated in log n,
    or ``>`` and the largest n if they never do.
"""

import argparse
import re
import shlex
import sys
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from ngcs.io.writing import write_files
from ngcs.study.config.catalog import METRIC_SCALES
from ngcs.study.files import Row, parameters_of, read_table

_QUOTE = re.compile(r">?−?[\d?][\d?,]*(?:\.([\d?]+))?(%?)<!-- (.+?) -->")
_SUMMARIES: dict[str, Any] = {"mean": np.mean, "min": np.min, "max": np.max}


def refreshed(text: str, tables: Path) -> tuple[str, list[str]]:
    """The text with its numbers taken from `tables`, and the quotes that these do not bear out."""
    problems = []

    def rewrite(quote: re.Match) -> str:
        decimals, percent, source = quote.groups("")
        try:
            prefix, value = _value(tables, *shlex.split(source))
        except (OSError, LookupError, ValueError) as error:
            problems.append(f"{source}: {error}")
            return quote[0]
        number = f"{value * (100 if percent else 1):z,.{len(decimals)}f}".replace("-", "−")
        return f"{prefix}{number}{percent}<!-- {source} -->"

    return _QUOTE.sub(rewrite, text), problems


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m ngcs.study.quotes", description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--tables", type=Path, default=Path("results/tables"))
    options = parser.parse_args(arguments)
    problems = []
    for page in options.pages:
        text = page.read_text(encoding="utf-8")
        new, own = refreshed(text, options.tables)
        problems += [f"{page}: {problem}" for problem in own]
        if new != text:
            write_files({page: new})
    if problems:
        sys.exit("\n".join(problems))


def _value(tables: Path, name: str, metric: str, methods: str, *words: str) -> tuple[str, float]:
    settings = dict(word.split("=", 1) for word in words)
    summary = _SUMMARIES[settings.pop("over", "mean")]
    relations = {
        k: settings.pop(k) for k in ("ahead", "behind", "minus", "matching") if k in settings
    }
    table = read_table(tables / f"{name}.csv")
    parameters = parameters_of(table)
    if unknown := settings.keys() - {*parameters}:
        raise ValueError(f"the table has no parameter {min(unknown)}")
    rows = [
        row
        for row in table
        if all(_matches(row[key], value) for key, value in (settings | {"metric": metric}).items())
    ]
    sign = -1 if metric in METRIC_SCALES and METRIC_SCALES[metric].better == "lower" else 1
    own = _best(rows, parameters, methods, sign)
    if not relations:
        return "", summary(list(own.values()))
    [(relation, others)] = relations.items()
    other = _best(rows, parameters, others, sign)
    if relation == "matching":
        return _matching(own, other, parameters.index("n"), sign)
    direction = {"ahead": sign, "behind": -sign, "minus": 1}[relation]
    margin = summary([direction * (own[point] - other[point]) for point in own])
    if relation != "minus" and margin <= 0:
        raise ValueError(f"it is not {relation}: the margin is {margin:.3g}")
    return "", margin


def _matches(value: object, patterns: str) -> bool:
    text = f"{value:g}" if isinstance(value, float) else str(value)
    # A blank is a parameter that the row's method does not take.
    return value is None or any(fnmatchcase(text, one) for one in patterns.split(","))


def _best(rows: list[Row], parameters: list[str], methods: str, sign: int) -> dict[tuple, float]:
    means = defaultdict(list)
    for row in rows:
        if _matches(row["method"], methods):
            means[tuple(row[name] for name in parameters)].append(row["mean"])
    if not means:
        raise ValueError(f"no row fits {methods}")
    return {point: max(values, key=lambda mean: sign * mean) for point, values in means.items()}


def _matching(own: dict, other: dict, axis: int, sign: int) -> tuple[str, float]:
    points = sorted(own, key=lambda point: point[axis])
    sizes = [point[axis] for point in points]
    if len(set(sizes)) < len(sizes):
        raise ValueError("matching needs one curve")
    curve = np.maximum.accumulate([sign * own[point] for point in points])
    goal = sign * other[points[0]]
    if goal > curve[-1]:
        return ">", sizes[-1]
    return "", np.exp(np.interp(goal, curve, np.log(sizes)))


if __name__ == "__main__":
    main()
