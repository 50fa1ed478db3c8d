"""How many repetitions a target standard error needs."""

import math

from ngcs.study.files import Row, parameters_of


def repetitions_needed(table: list[Row], target: float) -> dict[str, tuple[int, str]]:
    """For each metric, the count at which every row has sd / √count ≤ target, and the worst row.

    Examples
    --------
    >>> repetitions_needed([{"p": 9.0, "method": "a", "metric": "f1", "sd": 0.2}], 0.01)
    {'f1': (400, 'p=9 method=a')}
    """
    needed = {}
    for row in sorted((row for row in table if row["sd"] is not None), key=lambda row: row["sd"]):
        values = {
            key: row[key] for key in (*parameters_of(table), "method") if row[key] is not None
        }
        where = (f"{k}={v:g}" if isinstance(v, float) else f"{k}={v}" for k, v in values.items())
        count = max(2, math.ceil(round((row["sd"] / target) ** 2, 6)))
        needed[row["metric"]] = count, " ".join(where)
    return dict(sorted(needed.items()))
