"""A numeric table with its names, ids and categories."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import NotFiniteError, dense_columns, require_finite
from ngcs._compute.memory import require_memory
from ngcs.inputs.errors import InputError


def describe_row(ids: list[str] | None, row: int) -> str:
    """Name a row in a message, counting from 1 below the header."""
    return f"row {row + 1}" + ("" if ids is None else f" (id {ids[row]!r})")


@dataclass(frozen=True)
class Table:
    """A dense or sparse matrix with one row per subject, in which NaN is a missing cell.

    A categorical covariate is one column of codes 0, 1, ...; ``levels`` has their names, by the
    column's position.
    """

    values: Any
    source: str
    labels: list[str]  # the columns' names; column_1, column_2, ... if the source has none
    ids: list[str] | None = None
    levels: dict[int, list[str]] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # (name, why it was left out)

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_columns(self) -> int:
        return self.values.shape[1]

    @property
    def categorical(self) -> np.ndarray:
        """Which columns hold codes."""
        return np.isin(np.arange(self.n_columns), list(self.levels))

    @property
    def n_levels(self) -> np.ndarray:
        """How many categories each column has; 0 for numbers."""
        counts = np.zeros(self.n_columns, dtype=np.intp)
        counts[list(self.levels)] = list(map(len, self.levels.values()))
        return counts

    def with_indicators(self) -> Any:
        """The values with a 0/1 column for each category, after the columns of numbers."""
        parts = [self.values[:, ~self.categorical]] if self.levels else [self.values]
        require_memory(24 * self.n_rows * self.n_levels.sum(), f"the categories of {self.source}")
        for j, levels in self.levels.items():
            codes = dense_columns(self.values, [j])
            parts.append(np.where(np.isnan(codes), np.nan, codes == np.arange(len(levels))))
        return sparse.hstack(parts, "csc") if sparse.issparse(self.values) else np.hstack(parts)

    def take_rows(self, rows: np.ndarray) -> "Table":
        if np.array_equal(rows, np.arange(self.n_rows)):
            return self
        ids = None if self.ids is None else [self.ids[k] for k in rows]
        return replace(self, values=self.values[rows], ids=ids)

    def take_columns(self, columns: np.ndarray) -> "Table":
        if np.array_equal(columns, np.arange(self.n_columns)):
            return self
        levels = {k: self.levels[j] for k, j in enumerate(columns) if j in self.levels}
        labels = [self.labels[j] for j in columns]
        return replace(self, values=self.values[:, columns], labels=labels, levels=levels)

    def finite(self, remedy: str = "", command: str = "", allow_nan: bool = False) -> Any:
        """The values, if all are finite. The ``command`` may have a remedy of its own."""
        with self.naming_cells(remedy, command or remedy):
            require_finite(self.values, allow_nan=allow_nan)
        return self.values

    @contextmanager
    def naming_cells(self, python: str = "", command: str = "") -> Iterator[None]:
        """Give the name and id of a cell that ``require_finite`` refuses, and the remedy."""
        try:
            yield
        except NotFiniteError as error:
            cause = (
                "infinite" if np.isinf(self.values[error.row, error.column]) else "missing (NaN)"
            )
            where = f"column {self.labels[error.column]!r}, {describe_row(self.ids, error.row)}"
            raise InputError(f"{self.source}: {where} is {cause}.", python, command) from error
