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

    @cached_property
    def _design(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Codes that run on through all factors and the strata, where each starts, and sizes."""
        codes = np.array([*self.factors, self.labels])
        bounds = np.concatenate([[0], np.cumsum(codes.max(axis=1) + 1)])
        codes += bounds[:-1, None]
        return codes, bounds, np.maximum(np.bincount(codes.ravel()), 1)

    def among(self, rows: np.ndarray) -> "Strata":
        """The same adjustment, fitted to some of the rows."""
        factors = [codes[rows] for codes in self.factors]
        return Strata(self.labels[rows], factors, self.trend[rows] * np.sqrt(len(self.labels)))

    def sums(self, block: np.ndarray, squared: bool = False) -> np.ndarray:
        """Of a block's values or their squares, one row for each stratum."""
        return _level_sums(block, self.labels, len(self.sizes), squared)

    def centre(self, block: np.ndarray) -> np.ndarray:
        """Remove the means of the strata and the factors' levels from a block, in place."""
        codes, bounds, sizes = self._design
        sums = sum(_level_sums(block, own, len(sizes), False) for own in codes)
        sweeps = _SWEEPS if self.factors else 1
        _subtract(block, codes, _effects(codes, bounds, sizes, sums, sweeps))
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
def _effects(
    codes: np.ndarray, bounds: np.ndarray, sizes: np.ndarray, sums: np.ndarray, sweeps: int
) -> np.ndarray:
    """Each level's mean after the other factors' effects, which are found in turn."""
    effects = np.zeros(sums.shape)
    for _ in range(sweeps):
        for k, own in enumerate(codes):
            for level in range(bounds[k], bounds[k + 1]):
                set_row(effects, level, row(sums, level))
            for other in range(len(codes)):
                for i in range(len(own) * (other != k)):
                    set_row(effects, own[i], row(effects, own[i]) - row(effects, codes[other, i]))
            for level in range(bounds[k], bounds[k + 1]):
                set_row(effects, level, row(effects, level) / sizes[level])
    return effects


@kernel
def _subtract(block: np.ndarray, codes: np.ndarray, effects: np.ndarray) -> None:
    for i in range(len(block)):
        x = zeros(effects) + row(block, i)
        for k in range(len(codes)):
            x = x - row(effects, codes[k, i])
        set_row(block, i, x)
