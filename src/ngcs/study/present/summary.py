"""From shards to means with Monte Carlo standard errors.

Sums are exact, so a table does not depend on how its replicates were split into blocks.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from ngcs.study.files import STATISTICS, Row, agree, sort_key, write_table


class Series(NamedTuple):
    """One metric of one method at one grid point, by replicate."""

    scenario: Row
    metric: str
    method: str
    variant: Row
    values: dict[str, float]

    @property
    def row(self) -> Row:
        return self.scenario | self.variant | {"method": self.method, "metric": self.metric}


def read_shards(paths: Iterable[str]) -> Iterator[dict]:
    return (json.loads(Path(path).read_text(encoding="utf-8")) for path in paths)


def collect(shards: Iterable[dict]) -> list[Series]:
    """Join the blocks. The metric `failed` stays only where a method did fail."""
    joined: dict[str, dict[str, float]] = defaultdict(dict)
    for shard in shards:
        for key, values in shard["series"].items():
            joined[key].update(values)
    series = [Series._make([*json.loads(key), joined[key]]) for key in sorted(joined)]
    return [one for one in series if one.metric != "failed" or any(one.values.values())]


def describe(values: Sequence[float]) -> Row:
    """Mean, standard deviation and the mean's standard error, to six digits.

    Examples
    --------
    >>> describe([1.0, 3.0])
    {'mean': 2.0, 'sd': 1.41421, 'mcse': 1.0, 'n_reps': 2}
    """
    count = len(values)
    statistics = {"mean": (mean := math.fsum(values) / count)}
    if count > 1:
        sd = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (count - 1))
        sd *= min(values) < max(values)  # Rounding in the mean is not spread.
        statistics |= {"sd": sd, "mcse": sd / math.sqrt(count)}
    return {name: float(f"{value:.6g}") for name, value in statistics.items()} | {"n_reps": count}


def summarize(series: list[Series]) -> list[Row]:
    return [one.row | describe(list(one.values.values())) for one in series]


def paired_differences(series: list[Series]) -> list[Row]:
    """`method` minus `versus` for each pair of methods, over the replicates both completed."""
    groups = defaultdict(list)
    for one in series:
        if one.metric != "failed":
            groups[json.dumps(one.scenario), one.metric].append(one)
    rows = []
    for group in groups.values():
        for first, second in combinations(group, 2):
            comparable = agree(first.variant, second.variant)
            replicates = first.values.keys() & second.values.keys()
            if first.method != second.method and comparable and replicates:
                gaps = [first.values[r] - second.values[r] for r in replicates]
                rows.append(second.row | first.row | {"versus": second.method} | describe(gaps))
    return rows


def write_summaries(shards: Iterable[str], grid: list[str], table: str, differences: str) -> None:
    series = collect(read_shards(shards))
    for path, rows, keys in (
        (table, summarize(series), [*grid, "method", "metric"]),
        (differences, paired_differences(series), [*grid, "method", "versus", "metric"]),
    ):
        rows.sort(key=lambda row: [sort_key(row.get(key)) for key in keys])
        write_table(path, [*keys, *STATISTICS], rows)
