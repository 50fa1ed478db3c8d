"""Put any table on one scale, whatever its units and whether it is stored dense or sparse.

Measurements are standardised. A *bag* (many columns of words, tags or counts) is treated as text
is: logarithms of shares, rare columns kept quiet, and each row scaled to length 1.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix, as_covariates
from ngcs._compute.memory import require_memory

# Fewer columns than this say too little about a row's length to divide by it.
_SMALLEST_BAG, _FEWEST_SKEWED = 50, 20
# Beside a bag, whose rows have length 1, a measurement is as loud as its leading components.
_MEASUREMENT_VARIANCE = 0.05
_ORDINARY_KURTOSIS = 4
_LARGEST_CELL = 1e15
_SPARSE_BELOW = 0.15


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

    def apply(self, X: Any, name: str = "X") -> tuple[Matrix, np.ndarray]:
        """The scaled table, and the logarithm of each row's total over the bag."""
        E = _expanded(X, self.n_levels, self.is_sparse, name)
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
            lengths = np.sqrt((Z * Z) @ self.in_bag.astype(float)) + 1e-12
            Z = _map_cells(Z, lambda x, i, j: np.where(self.in_bag[j], x / lengths[i], x))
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

    def _shares(self, E: Matrix) -> tuple[Matrix, np.ndarray]:
        """Cells in their column's unit; in the bag, their logarithms."""

        def in_units(x: np.ndarray, _: Any, j: Any) -> np.ndarray:
            with np.errstate(over="ignore"):
                return np.where(np.isnan(x), self.fill[j], x) / self.unit[j]

        Z = _map_cells(E, in_units)
        if np.abs(Z if isinstance(Z, np.ndarray) else Z.data).max(initial=0) > _LARGEST_CELL:
            raise ValueError(
                f"A value is over {_LARGEST_CELL:.0e} times its column's usual size in Study 1. "
                "Use the same units in both studies, and leave a missing cell empty."
            )
        if not self.in_bag.any():
            return Z, np.zeros(Z.shape[0])
        totals = np.maximum(Z @ self.in_bag.astype(float), 0)
        factors = self.typical_total / (totals + 1e-12) if self.typical_total else totals * 0 + 1

        def logged(x: np.ndarray, i: Any, j: Any) -> np.ndarray:
            return np.where(self.in_bag[j], np.log1p(np.maximum(x, 0) * factors[i]), x)

        return _map_cells(Z, logged), totals


def learn_scaling(
    X: Any, n_levels: np.ndarray, *, counts: bool = False, in_bag: np.ndarray | None = None
) -> Scaling:
    """Choose the scaling of `X`. With `counts`, even columns without zeros belong to the bag."""
    X = as_covariates(X)
    n_rows = X.shape[0]
    stored = np.count_nonzero(X if isinstance(X, np.ndarray) else X.data)
    is_sparse = stored < _SPARSE_BELOW * n_rows * (X.shape[1] + n_levels.sum())
    E = _expanded(X, n_levels, is_sparse, "X")
    known = _map_cells(E, lambda x, *_: np.where(np.isnan(x), 0, x))
    n_missing = _column_sums(E, np.isnan)
    n_present = _column_sums(known, lambda x: x != 0)
    # Dividing by the count first keeps sums of values such as 1e308 finite.
    unit = _column_sums(known, lambda x: np.abs(x) / n_rows) * (n_rows / np.maximum(n_present, 1))
    fill = _column_sums(known, lambda x: x / n_rows) * (n_rows / np.maximum(n_rows - n_missing, 1))
    is_indicator = np.arange(len(unit)) >= len(n_levels)
    share = (n_present + n_missing) / n_rows
    if in_bag is None:
        amounts = _column_sums(known, lambda x: x < 0) == 0
        amounts &= np.r_[n_levels == 0, np.zeros(n_levels.sum(), bool)]
        squares = _map_cells(known, lambda x, _, j: (x / np.where(unit > 0, unit, 1)[j]) ** 2)
        # Amounts whose standard deviation passes their mean vary by factors, not by differences.
        skewed = amounts & (squares.sum(axis=0) > 2 * n_present) & (share > 0.5)
        in_bag = amounts & ((share <= 0.5) | skewed | counts)
        is_large = np.count_nonzero(in_bag & (n_present > 0)) >= _SMALLEST_BAG
        in_bag &= counts or is_large or np.count_nonzero(skewed) >= _FEWEST_SKEWED
    unit[unit == 0] = np.median(unit[unit > 0]) if unit.any() else 1
    typical_total = float(np.sum(fill[in_bag] / unit[in_bag])) if counts else 0.0
    blank = np.zeros(len(unit))
    scaling = Scaling(n_levels, fill, unit, in_bag, blank, blank, typical_total, bool(is_sparse))

    Z, _ = scaling._shares(E)
    mean = Z.mean(axis=0)
    squares = _map_cells(Z, lambda x, _, j: (x - mean[j]) ** 2)
    zeros = 0 if isinstance(Z, np.ndarray) else n_rows - np.bincount(Z.indices, minlength=len(mean))
    variance = (squares.sum(axis=0) + zeros * mean**2) / n_rows
    variance[variance < 1e-26] = 0
    # Filled gaps do not vary, and must not make the observed cells of their column louder.
    variance *= n_rows / np.maximum(n_rows - n_missing, 1)
    kurtosis = ((squares * squares).sum(axis=0) + zeros * mean**4) / n_rows / (variance**2 + 1e-99)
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


def _expanded(X: Any, n_levels: np.ndarray, as_sparse: bool, name: str) -> Matrix:
    """`X` in float64, with the indicators of its categories appended and their codes zeroed."""
    X = as_covariates(X, name)
    if X.shape[1] != len(n_levels):
        raise ValueError(f"{name} has {X.shape[1]} columns, not the {len(n_levels)} expected.")
    if not as_sparse:
        require_memory(40 * X.shape[0] * (X.shape[1] + n_levels.sum()), f"Scaling {name}")
    E = sparse.csr_array(X, dtype=np.float64) if as_sparse else _dense(X)
    if np.isinf(E if isinstance(E, np.ndarray) else E.data).any():
        raise ValueError(f"{name} has an infinite value.")
    if not n_levels.any():
        return E
    parts = [_map_cells(E, lambda x, _, j: np.where(n_levels[j] > 0, 0, x))]
    for column in np.flatnonzero(n_levels):
        codes = _dense(E[:, [column]])[:, 0]
        # A missing or unknown category sets no indicator.
        rows = np.flatnonzero((codes >= 0) & (codes < n_levels[column]))
        cells = np.ones(len(rows)), (rows, codes[rows].astype(int))
        parts.append(sparse.csr_array(cells, shape=(len(codes), n_levels[column])))
    return sparse.hstack(parts, format="csr") if as_sparse else np.hstack([*map(_dense, parts)])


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
        return function(X).sum(axis=0, dtype=np.float64)
    return np.bincount(X.indices, function(X.data), X.shape[1]).astype(np.float64)
