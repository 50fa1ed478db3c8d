"""Which rows may trade places under the null, and what is regressed out of the columns."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from ngcs._compute.compiler import kernel

# Rounds of alternating centring. Factors that cut across the strata are gone after two or three.
_SWEEPS = 8
_NO_TERMS = np.empty((0, 0))


class Strata:
    """Groups of rows, further `factors` removed additively, and an orthonormal `trend`.

    Blocks hold one variable a row, so they are the transposes of tables.
    """

    def __init__(
        self, labels: np.ndarray, factors: Sequence[np.ndarray] = (), terms: np.ndarray = _NO_TERMS
    ) -> None:
        self.labels, self.factors = labels, factors
        self.sizes = np.bincount(labels)
        self.trend = np.empty((0, len(labels)))
        if terms.size:
            terms = self.centre(np.array(terms, order="C"))
            squares, axes = np.linalg.eigh(terms @ terms.T)
            kept = squares > 1e-11 * len(labels)
            self.trend = (axes[:, kept] / np.sqrt(squares[kept])).T @ terms
        self.adjusts = len(self.sizes) > 1 or bool(factors) or bool(terms.size)
        levels = sum(np.count_nonzero(np.bincount(codes)) - 1 for codes in factors)
        self.freedom = len(labels) - np.count_nonzero(self.sizes) - levels - len(self.trend)

    @cached_property
    def members(self) -> sparse.csr_array:
        """One row of indicators for each stratum."""
        rows = np.argsort(self.labels, kind="stable").astype(np.int32)
        bounds = np.concatenate([[0], np.cumsum(self.sizes)], dtype=np.int32)
        return sparse.csr_array((np.ones(len(rows), np.float32), rows, bounds))

    def among(self, rows: np.ndarray) -> "Strata":
        """The same adjustment, fitted to some of the rows."""
        factors = [codes[rows] for codes in self.factors]
        return Strata(self.labels[rows], factors, self.trend[:, rows] * np.sqrt(len(self.labels)))

    def centre(self, block: np.ndarray) -> np.ndarray:
        """Remove the means of the strata and the factors' levels from a block, in place."""
        for codes in [*self.factors, self.labels] * (_SWEEPS if self.factors else 1):
            _subtract_means(block, codes, np.maximum(np.bincount(codes), 1))
        return block

    def detrended(self, centred: np.ndarray) -> np.ndarray:
        """A centred block less the trend."""
        trend = self.trend.astype(centred.dtype, copy=False)
        return centred - (centred @ trend.T) @ trend


@kernel(fastmath=True)
def _subtract_means(block: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> None:
    means = np.zeros(len(sizes))
    for k in range(len(block)):
        values = block[k]
        if len(sizes) == 1:  # worth its own loops, which vectorise
            total = 0.0
            for i in range(len(values)):
                total += values[i]
            for i in range(len(values)):
                values[i] -= total / len(values)
            continue
        means[:] = 0
        for i in range(len(values)):
            means[np.uint64(labels[i])] += values[i]
        for stratum in range(len(means)):
            means[stratum] /= sizes[stratum]
        for i in range(len(values)):
            values[i] -= means[np.uint64(labels[i])]
