"""Put any table on one scale, whatever its units and whether it is stored dense or sparse.

Measurements are standardised. A *bag* (many columns of words, tags or counts) is treated as text
is: logarithms of shares, rare columns kept quiet, and each row scaled to length 1.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix, as_covariates
from ngcs._compute.memory import require_memory
from ngcs._compute.threads import spans
from ngcs.transfer.design import squared

# Fewer columns than this say too little about a row's length to divide by it.
_SMALLEST_BAG, _FEWEST_SKEWED = 50, 20
# Beside a bag, whose rows have length 1, a measurement is as loud as its leading components.
_MEASUREMENT_VARIANCE = 0.05
_ORDINARY_KURTOSIS = 4
_LARGEST_CELL = 1e15
_SPARSE_BELOW = 0.15
_CACHED_CELLS, _FEWEST_ROWS = 2**16, 16


@dataclass(frozen=True)
class Scaling:
    """How each column is scaled. A categorical column's indicators follow the table's columns."""

    n_levels: np.ndarray  # of each column of the table; 0 unless it is categorical
    fill: np.ndarray  # stands in for a missing cell
    unit: np.ndarray
    in_bag: np.ndarray
    centre: np.ndarray  # 0 for a column that is mostly zeros, which so stays sparse
    scale: np.ndarray  # 0 for a constant column
    typical_total: float  # that rows of counts are brought to; 0 leaves totals as they are
    is_sparse: bool

    @property
    def source(self) -> np.ndarray:
        """The table's column behind each scaled one."""
        columns = np.arange(len(self.n_levels))
        return np.r_[columns, np.repeat(columns, self.n_levels)]

    def apply(self, X: Any, name: str = "X", dtype: type = float) -> tuple[Matrix, np.ndarray]:
        """The scaled table, and the logarithm of each row's total over the bag."""
        X = as_covariates(X, name)
        if X.shape[1] != len(self.n_levels):
            raise ValueError(
                f"{name} has {X.shape[1]} columns, not the {len(self.n_levels)} expected."
            )
        if self.is_sparse:
            Z, totals = self._scaled(_expanded(X, self.n_levels, True, name))
            return Z.astype(dtype, copy=False), np.log1p(totals)
        require_memory(24 * X.shape[0] * len(self.unit), f"Scaling {name}")
        Z, totals = np.empty((X.shape[0], len(self.unit)), dtype), np.empty(X.shape[0])
        for rows, E in _blocks(X, self.n_levels, False, name):
            Z[rows], totals[rows] = self._scaled(E)
        return Z, np.log1p(totals)

    def completed(self, X: Any) -> Self:
        """Give a scale to the columns that were constant so far, but vary in `X`."""
        idle = self.scale == 0
        if not idle[: len(self.n_levels)][self.n_levels == 0].any():
            return self
        other = learn_scaling(X, self.n_levels, in_bag=self.in_bag)
        parts = ("fill", "unit", "centre", "scale")
        merged: Any = {p: np.where(idle, getattr(other, p), getattr(self, p)) for p in parts}
        return replace(self, **merged)

    def _scaled(self, E: Matrix) -> tuple[Matrix, np.ndarray]:
        # A column that was constant has no unit of its own by which to judge its values.
        if (idle := (self.scale == 0) & ~self.in_bag).any():
            E = _map_cells(E, lambda x, _, j: np.where(idle[j], 0, x))
        Z, totals = self._shares(E)
        if isinstance(Z, np.ndarray):
            Z -= self.centre
        elif self.centre.any():
            Z = Z - sparse.csr_array(np.ones((Z.shape[0], 1))) @ sparse.csr_array(self.centre[None])
        Z = _map_cells(Z, lambda x, _, j: x * self.scale[j])
        if self.in_bag.any():
            lengths = np.sqrt(squared(Z) @ self.in_bag.astype(float)) + 1e-12
            Z = self._map_bag(Z, lambda x, i: x / lengths[i])
        return Z, totals

    def _shares(self, E: Matrix) -> tuple[Matrix, np.ndarray]:
        """Cells in their column's unit; in the bag, their logarithms."""
        with np.errstate(over="ignore"):
            Z = _map_cells(E, lambda x, _, j: _filled(x, self.fill, j) / self.unit[j])
        cells = Z if isinstance(Z, np.ndarray) else Z.data
        if max(cells.max(initial=0), -cells.min(initial=0)) > _LARGEST_CELL:
            raise ValueError(
                f"A value is over {_LARGEST_CELL:.0e} times its column's usual size in Study 1. "
                "Use the same units in both studies, and leave a missing cell empty."
            )
        if not self.in_bag.any():
            return Z, np.zeros(Z.shape[0])
        totals = np.maximum(Z @ self.in_bag.astype(float), 0)
        factors = self.typical_total / (totals + 1e-12) if self.typical_total else totals * 0 + 1
        return self._map_bag(Z, lambda x, i: np.log1p(np.maximum(x, 0) * factors[i])), totals

    def _map_bag(self, Z: Matrix, function: Callable[[np.ndarray, Any], np.ndarray]) -> Matrix:
        """``function(values, rows)`` in the bag's columns, and the others as they are."""
        if self.in_bag.all():
            return _map_cells(Z, lambda x, i, _: function(x, i))
        return _map_cells(Z, lambda x, i, j: np.where(self.in_bag[j], function(x, i), x))


def learn_scaling(
    X: Any, n_levels: np.ndarray, *, counts: bool = False, in_bag: np.ndarray | None = None
) -> Scaling:
    """Choose the scaling of `X`. With `counts`, even columns without zeros belong to the bag."""
    X = as_covariates(X)
    n_rows = X.shape[0]
    stored = np.count_nonzero((X if isinstance(X, np.ndarray) else X.data) != 0)
    is_sparse = stored < _SPARSE_BELOW * n_rows * (X.shape[1] + n_levels.sum())

    def column_sums(terms: Callable[[Matrix], list]) -> np.ndarray:
        return reduce(np.add, (np.array(terms(E)) for _, E in _blocks(X, n_levels, is_sparse, "X")))

    def census(E: Matrix) -> list[np.ndarray]:
        # Dividing by the count first keeps sums of values such as 1e308 finite.
        parts = _map_cells(E, lambda x, *_: _filled(x, np.zeros(()), ()) / n_rows)
        counted = (_column_sums(E, test) for test in (np.isnan, lambda x: x > 0, lambda x: x < 0))
        return [*counted, _column_sums(parts, np.abs), _column_sums(parts, np.asarray)]

    n_missing, n_positive, n_negative, unit, fill = column_sums(census)
    n_present = n_positive + n_negative
    unit *= n_rows / np.maximum(n_present, 1)
    fill *= n_rows / np.maximum(n_rows - n_missing, 1)
    unit[unit == 0] = np.median(unit[unit > 0]) if unit.any() else 1
    is_indicator = np.arange(len(unit)) >= len(n_levels)
    share = (n_present + n_missing) / n_rows
    blank = np.zeros(len(unit))

    def squares(E: Matrix) -> list[np.ndarray]:
        in_units = _map_cells(E, lambda x, _, j: _filled(x, blank, j) / unit[j])
        return [_column_sums(in_units, np.square)]

    if in_bag is None:
        amounts = (n_negative == 0) & np.r_[n_levels == 0, np.zeros(n_levels.sum(), bool)]
        # Amounts whose standard deviation passes their mean vary by factors, not by differences.
        skewed = amounts & (share > 0.5)
        if skewed.any() and not counts:
            skewed &= column_sums(squares)[0] > 2 * n_present
        in_bag = amounts & ((share <= 0.5) | skewed | counts)
        is_large = np.count_nonzero(in_bag & (n_present > 0)) >= _SMALLEST_BAG
        in_bag &= counts or is_large or np.count_nonzero(skewed) >= _FEWEST_SKEWED
    typical_total = float(np.sum(fill[in_bag] / unit[in_bag])) if counts else 0.0
    scaling = Scaling(n_levels, fill, unit, in_bag, blank, blank, typical_total, bool(is_sparse))
    # Moments are taken about a measurement's mean; the bag's logarithms are small as they are.
    origin = np.where(in_bag, 0, fill / unit)

    def moments(E: Matrix) -> list[np.ndarray]:
        Z = _map_cells(scaling._shares(E)[0], lambda x, _, j: x - origin[j])
        zeros = 0 if isinstance(Z, np.ndarray) else Z.shape[0] - _column_sums(Z, np.isfinite)
        second = squared(Z)
        powers = {1: Z, 2: second, 4: squared(second)}
        return [_column_sums(M, np.asarray) + zeros * (-origin) ** k for k, M in powers.items()]

    shift, second, fourth = column_sums(moments) / n_rows
    mean, variance = origin + shift, second - shift**2
    variance[variance < 1e-26 + 1e-12 * second] = 0
    # Filled gaps do not vary, and must not make the observed cells of their column louder.
    variance *= n_rows / np.maximum(n_rows - n_missing, 1)
    kurtosis = fourth / (variance**2 + 1e-99)
    # Standardising would let a column that is a few outliers set those rows apart.
    tails = np.sqrt(_ORDINARY_KURTOSIS / np.maximum(kurtosis * ~is_indicator, _ORDINARY_KURTOSIS))
    # The levels of a category share the variance of one measurement.
    source = scaling.source
    variance = np.where(is_indicator, np.bincount(source, variance)[source], variance)
    n_measurements = max(int(np.count_nonzero(~in_bag[: len(n_levels)])), 1)
    loudness = np.where(
        in_bag,
        # What a binary word's mean square is under tf-idf.
        share * (1 + np.log((1 + n_rows) / (1 + share * n_rows))) ** 2,
        min(_MEASUREMENT_VARIANCE, 1 / n_measurements) * tails,
    )
    scale = np.sqrt(loudness / np.where(variance > 0, variance, np.inf))
    return replace(scaling, centre=np.where(share > 0.5, mean, 0), scale=scale)


def linear_scaling(X: Any, n_levels: np.ndarray) -> Scaling:
    """The scaling that takes every column as a measurement."""
    return learn_scaling(X, n_levels, in_bag=np.zeros(len(n_levels) + n_levels.sum(), bool))


def _blocks(
    X: Matrix, n_levels: np.ndarray, as_sparse: bool, name: str
) -> Iterator[tuple[slice, Matrix]]:
    """The expanded table; if dense, so few rows at a time that work on them stays in the cache."""
    X = X if isinstance(X, np.ndarray) else X.tocsr()
    if as_sparse:
        yield slice(None), _expanded(X, n_levels, True, name)
        return
    height = max(_CACHED_CELLS // (len(n_levels) + n_levels.sum()), _FEWEST_ROWS)
    for rows in spans(X.shape[0], height):
        yield rows, _expanded(X[rows], n_levels, False, name)


def _expanded(X: Matrix, n_levels: np.ndarray, as_sparse: bool, name: str) -> Matrix:
    """`X` in float64, with the indicators of its categories appended and their codes zeroed."""
    E = sparse.csr_array(X, dtype=np.float64) if as_sparse else _dense(X)
    if np.isinf(E if isinstance(E, np.ndarray) else E.data).any():
        raise ValueError(f"{name} has an infinite value.")
    if not n_levels.any():
        return E
    sizes, codes = n_levels[n_levels > 0], _dense(E[:, np.flatnonzero(n_levels)])
    # A missing or unknown category sets no indicator.
    rows, factors = np.nonzero((codes >= 0) & (codes < sizes))
    columns = (np.cumsum(sizes) - sizes)[factors] + codes[rows, factors].astype(int)
    indicators = sparse.coo_array((np.ones(len(rows)), (rows, columns)), (len(codes), sizes.sum()))
    numbers = _map_cells(E, lambda x, _, j: np.where(n_levels[j] > 0, 0, x))
    if isinstance(numbers, np.ndarray):
        return np.hstack([numbers, indicators.toarray()])
    return sparse.hstack([numbers, indicators.tocsr()], format="csr")


def _filled(values: np.ndarray, fill: np.ndarray, columns: Any) -> np.ndarray:
    missing = np.isnan(values)
    return np.where(missing, fill[columns], values) if missing.any() else values


def _dense(X: Any) -> np.ndarray:
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def _map_cells(X: Matrix, function: Callable[[np.ndarray, Any, Any], np.ndarray]) -> Matrix:
    """A new matrix of ``function(values, rows, columns)``; of a CSR one, only the stored cells."""
    if isinstance(X, np.ndarray):
        return function(X, np.s_[:, None], np.s_[:])
    rows = np.repeat(np.arange(X.shape[0], dtype=np.int32), np.diff(X.indptr))
    values = function(X.data, rows, X.indices)
    return sparse.csr_array((values, X.indices.copy(), X.indptr.copy()), shape=X.shape)


def _column_sums(X: Matrix, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    if isinstance(X, np.ndarray):
        return np.ones(len(X)) @ function(X)
    return np.bincount(X.indices, function(X.data), X.shape[1]).astype(np.float64)
