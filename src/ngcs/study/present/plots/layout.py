"""Which panels a figure has, where they go and how large it is."""

import math
from itertools import product
from typing import NamedTuple

from ngcs.study.present.frames import Grid
from ngcs.study.present.phrases import View

MOST_PANELS = 48
_MOST_COLUMNS = 6
# Inches: a panel's usual width, and its least with and without numbers of its own on the left.
_USUAL, _LEAST_ALONE, _LEAST_SHARING = 2.2, 1.35, 0.85


class Panel(NamedTuple):
    metric: str
    # The parameters, and perhaps the method, that it holds fixed.
    fixed: dict[str, str]


def facets(spec: View, grid: Grid) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """What each row and each column of panels holds fixed."""
    on_axes = {spec["x"], spec["y"], spec["hue"], "threshold" if spec["kind"] == "cuts" else None}
    free = {key: values for key, values in grid.items() if key in spec["grid"] and len(values) > 1}
    one_each = spec["hue"] or spec["kind"] in ("cuts", "phase")
    apart = one_each or "method" in (spec["rows"], spec["columns"])
    if apart and len(spec["methods"]) > 1:
        free = {"method": list(spec["methods"])} | free
    down = [key for key in free if key == spec["rows"]]
    across = sorted(free.keys() - on_axes - {*down}, key=list(free).index)
    column = spec["columns"] or "method"
    if column in across:
        down, across = [*down, *(key for key in across if key != column)], [column]

    def crossed(keys: list[str]) -> list[dict[str, str]]:
        return [dict(zip(keys, v, strict=True)) for v in product(*(free[key] for key in keys))]

    return crossed(down), crossed(across)


def arrange(spec: View, grid: Grid, margin: float) -> list[list[Panel]]:
    """Metrics go down and parameters across. Panels wrap if only one varies or a row is too long.

    `margin` is the room, in inches, that the labels on the left take.
    """
    down, across = facets(spec, grid)
    rows = [
        [Panel(metric, row | column) for column in across]
        for metric in spec["metrics"]
        for row in down
    ]
    sharing = spec["share"] and (len(across) > 1 or len(spec["metrics"]) == 1)
    least = _LEAST_SHARING if sharing else _LEAST_ALONE
    most = max(1, int((spec["width"] - margin) / least)) if spec["width"] else _MOST_COLUMNS
    if spec["rows"] and len(across) == 1 and len(down) > 1:
        rows = [list(row) for row in zip(*_wrap([row[0] for row in rows], len(down)), strict=True)]
        return [part for row in rows for part in _wrap(row, most)]
    if len(rows) > 1 and len(across) > 1:
        return [part for row in rows for part in _wrap(row, min(most, _MOST_COLUMNS))]
    flat = [panel for row in rows for panel in row]
    return _wrap(flat, min(most, 2 if len(flat) == 4 else 3 if len(flat) in (6, 9) else 4))


def natural_width(columns: int, margin: float) -> float:
    return min(12.0, max(5.5, margin + columns * _USUAL * (1.45 if columns < 3 else 1.1)))


def _wrap(panels: list[Panel], most: int) -> list[list[Panel]]:
    """Rows of at most `most` panels, as even as can be."""
    size = math.ceil(len(panels) / math.ceil(len(panels) / most))
    return [panels[start : start + size] for start in range(0, len(panels), size)]
