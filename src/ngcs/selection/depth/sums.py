"""Sums over a table of counts, by row and by column."""

import numpy as np
from scipy import sparse

from ngcs._compute.compiler import kernel


def lifted(totals: np.ndarray) -> np.ndarray:
    """Totals of mean 1, with those of empty rows lifted off zero."""
    return np.maximum(totals, totals[totals > 0].min() / 10) / totals.mean()


class Sums:
    """Sums over a table of counts that allow for its gaps."""

    def __init__(self, table: sparse.csc_array) -> None:
        self.values, self.gaps = table, sparse.csc_array(table.shape, dtype=np.float32)
        self.by_column, self.squares_by_column = _column_sums(table.indptr, table.data)
        if np.isnan(self.by_column).any():
            missing = np.isnan(table.data)
            self.values = self._like(np.where(missing, 0, table.data))
            self.gaps = self._like(missing.astype(np.float32)).copy()
            self.gaps.eliminate_zeros()
            self.by_column, self.squares_by_column = _column_sums(table.indptr, self.values.data)

    def _like(self, data: np.ndarray) -> sparse.csc_array:
        return sparse.csc_array((data, self.values.indices, self.values.indptr), self.values.shape)

    def down(self, by_row: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
        """The counts of each column, weighted by row; 0 if it is not `chosen`."""
        table = self.values
        chosen = np.ones(table.shape[1], bool) if chosen is None else chosen
        return _down(table.indptr, table.indices, table.data, by_row.astype(np.float32), chosen)

    def rows(self, weights: np.ndarray, squared: bool = False) -> np.ndarray:
        """Each row's counts or their squares, weighted by column."""
        table, result = self.values, np.zeros(self.values.shape[0], np.float32)
        _across(
            table.indptr, table.indices, table.data, weights.astype(np.float32), squared, result
        )
        return result

    def present(self, by_row: np.ndarray) -> np.ndarray:
        """The sum of `by_row` over the rows that each column has."""
        return np.maximum(by_row.sum() - by_row @ self.gaps, 1e-9)

    def across(self, weights: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Each row's weighted total, scaled up for the columns, of these means, that it lacks."""
        seen = 1 - self.gaps @ (weights * means) / (weights @ means)
        return self.rows(weights) / np.maximum(seen, 1e-3)

    def follow(self, exposure: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
        """Where the Poisson likelihood prefers means in proportion to `exposure` to flat ones."""
        strata = np.zeros(len(exposure), int) if strata is None else strata
        relative = exposure / (np.bincount(strata, exposure) / np.bincount(strata))[strata]
        level = self.present(relative) / self.present(np.ones(len(relative)))
        return self.down(np.log(relative)) > self.by_column * np.log(level)


@kernel(fastmath={"reassoc", "contract"})
def _column_sums(starts: np.ndarray, entries: np.ndarray) -> np.ndarray:
    sums = np.empty((2, len(starts) - 1))
    for column in range(len(starts) - 1):
        total = squares = 0.0
        for k in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
            value = np.float64(entries[k])
            total, squares = total + value, squares + value * value
        sums[0, column], sums[1, column] = total, squares
    return sums


@kernel(fastmath=True)
def _down(
    starts: np.ndarray,
    rows: np.ndarray,
    entries: np.ndarray,
    by_row: np.ndarray,
    chosen: np.ndarray,
) -> np.ndarray:
    sums = np.zeros(len(chosen))
    for column in range(len(chosen)):
        if chosen[column]:
            total = 0.0
            for k in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                total += entries[k] * by_row[np.uint64(rows[k])]
            sums[column] = total
    return sums


@kernel
def _across(
    starts: np.ndarray,
    rows: np.ndarray,
    entries: np.ndarray,
    weights: np.ndarray,
    squared: bool,
    result: np.ndarray,
) -> None:
    for column, weight in enumerate(weights):
        if weight:
            for k in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                value = entries[k]
                result[np.uint64(rows[k])] += weight * (value * value if squared else value)
