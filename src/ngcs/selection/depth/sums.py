"""Sums over a table of counts, by row and by column."""

from functools import cached_property

import numpy as np
from scipy import sparse


def lifted(totals: np.ndarray) -> np.ndarray:
    """Totals of mean 1, with those of empty rows lifted off zero."""
    return np.maximum(totals, totals[totals > 0].min() / 10) / totals.mean()


class Sums:
    """Sums over a table of counts that allow for its gaps."""

    def __init__(self, table: sparse.csc_array) -> None:
        self.values, self.gaps = table, sparse.csc_array(table.shape, dtype=np.float32)
        if (missing := np.isnan(table.data)).any():
            self.values = self._like(np.where(missing, 0, table.data))
            self.gaps = self._like(missing.astype(np.float32)).copy()
            self.gaps.eliminate_zeros()
        self.by_column = self.down(np.ones(table.shape[0]))

    @cached_property
    def squares(self) -> sparse.csc_array:
        """The squared counts."""
        return self._like(np.square(self.values.data))

    def _like(self, data: np.ndarray) -> sparse.csc_array:
        return sparse.csc_array((data, self.values.indices, self.values.indptr), self.values.shape)

    def down(self, by_row: np.ndarray) -> np.ndarray:
        """Each column's counts, weighted by row."""
        return (by_row.astype(np.float32) @ self.values).astype(np.float64)

    def present(self, by_row: np.ndarray) -> np.ndarray:
        """The sum of `by_row` over the rows that each column has."""
        return np.maximum(by_row.sum() - by_row @ self.gaps, 1e-9)

    def across(self, weights: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Each row's weighted total, scaled up for the columns, of these means, that it lacks."""
        seen = 1 - self.gaps @ (weights * means) / (weights @ means)
        return self.values @ weights.astype(np.float32) / np.maximum(seen, 1e-3)

    def follow(self, exposure: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
        """Where the Poisson likelihood prefers means in proportion to `exposure` to flat ones."""
        strata = np.zeros(len(exposure), int) if strata is None else strata
        relative = exposure / (np.bincount(strata, exposure) / np.bincount(strata))[strata]
        level = self.present(relative) / self.present(np.ones(len(relative)))
        return self.down(np.log(relative)) > self.by_column * np.log(level)
