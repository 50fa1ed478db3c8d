"""Reading and writing the study's files."""

import csv
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ngcs.io.writing import as_text, atomic

STATISTICS = ("mean", "sd", "mcse", "n_reps")
Row = dict[str, Any]


def write_table(path: str | Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write CSV. Missing entries are left blank."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def read_table(path: str | Path) -> list[Row]:
    """Read CSV rows, with numbers as floats and blanks as None."""
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [{key: _number(text) for key, text in row.items()} for row in csv.DictReader(file)]


def parameters_of(table: list[Row]) -> list[str]:
    """The grid's columns in a summary table."""
    columns = list(table[0])
    return columns[: columns.index("method")]


def parse(value: Any) -> Any:
    """A grid value as it is after a round trip through a table."""
    return _number(_cell(value))


def agree(first: dict, second: dict) -> bool:
    """Whether two sets of table columns can belong to one row."""
    return all(first[name] == second[name] for name in first.keys() & second.keys())


def sort_key(value: Any) -> tuple:
    """Orders blanks, then numbers, then text, with "Degree 5" before "Degree 10"."""
    if isinstance(value, int | float):
        return (1, value)
    parts = re.split(r"(\d+)", str(value))
    natural = [int(part) if part.isdecimal() else part for part in parts]
    return (0,) if value is None else (2, natural, str(value))


def _number(text: str) -> float | str | None:
    with suppress(ValueError):
        return float(text)
    return text or None


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else as_text(str(value))
