"""Which rows may trade places under the null, and what is regressed out of the columns."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.lanes import LANES, as_block, row, set_row, zeros
from ngcs._compute.threads import spans

# Rounds of alternating centring. Factors that cut across the strata are gone after two or three.
_SWEEPS = 8
_NO_TERMS = np.empty((0, 0))


class Strata:
    """Groups of rows, further `factors` removed additively, and an orthonormal `trend`.

    The `terms` and the trend have one variable a column.
    """

    def __init__(
        self, labels: np.ndarray, factors: Sequence[np.ndarray] = (), terms: np.ndarray = _NO_TERMS
    ) -> None:
        self.labels, self.factors = labels, factors
        self.sizes = np.bincount(labels)
        self.trend = np.empty((len(labels), 0))
        if terms.size:
            terms = self.centred(terms)
            squares, axes = np.linalg.eigh(terms.T @ terms)
            kept = squares > 1e-11 * len(labels)
            self.trend = terms @ (axes[:, kept] / np.sqrt(squares[kept]))
        self.n_terms = self.trend.shape[1]
        self.adjusts = len(self.sizes) > 1 or bool(factors) or bool(terms.size)
        levels = sum(np.count_nonzero(np.bincount(codes)) - 1 for codes in factors)
        self.freedom = len(labels) - np.count_nonzero(self.sizes) - levels - self.n_terms

    @cached_property
    def members(self) -> sparse.csr_array:
        """One row of indicators for each stratum."""
        rows = np.argsort(self.labels, kind="stable").astype(np.int32)
        bounds = np.concatenate([[0], np.cumsum(self.sizes)], dtype=np.int32)
        return sparse.csr_array((np.ones(len(rows), np.float32), rows, bounds))

    @cached_property
    def single_trend(self) -> np.ndarray:
        """The trend in single precision."""
        return self.trend.astype(np.float32)

    @cached_property
    def inflation(self) -> np.ndarray:
        """By how much a row's squared residual grows when the trend is fitted without it."""
        leverage = np.einsum("ij,ij->i", self.trend, self.trend)
        return (np.maximum(1 - leverage, 0.1) ** -2).astype(np.float32)

    def among(self, rows: np.ndarray) -> "Strata":
        """The same adjustment, fitted to some of the rows."""
        factors = [codes[rows] for codes in self.factors]
        return Strata(self.labels[rows], factors, self.trend[rows] * np.sqrt(len(self.labels)))

    def sums(self, block: np.ndarray, squared: bool = False) -> np.ndarray:
        """Of a block's values or their squares, one row for each stratum."""
        return _level_sums(block, self.labels, len(self.sizes), squared)

    def centre(self, block: np.ndarray) -> np.ndarray:
        """Remove the means of the strata and the factors' levels from a block, in place."""
        for codes in [*self.factors, self.labels] * (_SWEEPS if self.factors else 1):
            sizes = np.bincount(codes) if self.factors else self.sizes
            means = _level_sums(block, codes, len(sizes), False) / np.maximum(sizes, 1)[:, None]
            _subtract(block, codes, means)
        return block

    def centred(self, table: np.ndarray) -> np.ndarray:
        """A centred copy of any number of columns."""
        parts = (table[:, part] for part in spans(table.shape[1], LANES))
        return np.hstack([self.centre(as_block(x, np.float64))[:, : x.shape[1]] for x in parts])

    def fitted(self, centred: np.ndarray) -> np.ndarray:
        """The trend's part in centred columns."""
        trend = self.single_trend if centred.dtype == np.float32 else self.trend
        return trend @ (trend.T @ centred)


@kernel
def _level_sums(block: np.ndarray, labels: np.ndarray, n_levels: int, squared: bool) -> np.ndarray:
    sums = np.zeros((n_levels, LANES))
    for i in range(len(block)):
        x = zeros(sums) + row(block, i)
        set_row(sums, labels[i], row(sums, labels[i]) + (x * x if squared else x))
    return sums


@kernel
def _subtract(block: np.ndarray, labels: np.ndarray, means: np.ndarray) -> None:
    for i in range(len(block)):
        set_row(block, i, row(block, i) - row(means, labels[i]))
