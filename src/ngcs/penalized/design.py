"""One standardised copy of the data, and each fold's view of it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse

from ngcs._compute.simd import padded_zeros
from ngcs.penalized.descent import dot, kernel

# A column whose spread shrinks by more than this in some fold loses digits to cancellation.
SAFE_FACTOR = 30


class Design(NamedTuple):
    """In fold f, column j is (data[j] - center[f, j]) * factor[f, j]; the last column is y."""

    data: NDArray
    train: NDArray  # folds x n weights, summing to 1 in each fold
    test: NDArray  # folds x n weights, summing to 1 over all folds but the last
    center: NDArray
    factor: NDArray


class Scaling(NamedTuple):
    """What was subtracted from, and then multiplied into, each column of X and, last, y."""

    n: int
    center: NDArray
    factor: NDArray  # 0 for a constant column


def refuse_masked(**arrays: ArrayLike) -> None:
    """Converting a masked array would turn whatever lies under the mask into data."""
    for name, array in arrays.items():
        if np.ma.isMaskedArray(array) and np.ma.is_masked(array):
            raise ValueError(f"{name} has masked cells. Drop those rows, or fill them in first.")


def standardize(X: ArrayLike, y: ArrayLike) -> tuple[NDArray, Scaling]:
    """Check the data; return the standardised columns of X, then y, as padded rows."""
    if issparse(X):
        raise ValueError("X must be dense; if it fits in memory, pass X.toarray().")
    refuse_masked(X=X, y=y)
    X, y = np.asarray(X), np.asarray(y)
    if X.ndim != 2 or 0 in X.shape or y.shape != X.shape[:1]:
        raise ValueError(
            f"X must be a non-empty matrix and y hold one value per row; their shapes are "
            f"{X.shape} and {y.shape}."
        )
    if X.dtype.kind not in "biufO" or y.dtype.kind not in "biufO":
        raise ValueError(f"X and y must hold real numbers, not {X.dtype} and {y.dtype}.")
    n, p = X.shape
    data = padded_zeros((p + 1, n), float)
    for start in range(0, n, 64):  # transposing in strips keeps the source in cache
        data[:p, start : min(start + 64, n)] = X[start : start + 64].T
    data[p, :n] = y
    scaling = Scaling(n, np.zeros(p + 1), np.zeros(p + 1))
    _standardize_rows(data, *scaling)
    for j in np.flatnonzero(~np.isfinite(scaling.center))[:1]:
        raise ValueError(f"{'y' if j == p else f'Column {j} of X'} holds NaN or infinity.")
    return data, scaling


def fold_design(data: NDArray, train_counts: NDArray, test_counts: NDArray) -> Design:
    """Standardise anew in each fold. A last fold is added that trains and tests on all rows."""
    n_folds, n = train_counts.shape
    train, test = padded_zeros((2, n_folds + 1, n), float)
    train[:-1, :n] = train_counts / train_counts.sum(axis=1, keepdims=True)
    train[-1, :n] = test[-1, :n] = 1 / n
    test[:-1, :n] = test_counts / test_counts.sum()
    center, factor = np.empty((2, len(train), len(data)))
    _fold_moments(data, train, center, factor)
    factor[:, -1] = 1  # y keeps one scale, so that λ means the same in every fold
    return Design(data, train, test, center, factor)


@kernel
def _standardize_rows(data: NDArray, n: int, center: NDArray, factor: NDArray) -> None:
    """Give each row's n entries mean 0 and variance 1; rows constant up to rounding become 0."""
    for j in range(len(data)):
        row = data[j]
        first, mean, spread = row[0], 0.0, 0.0
        for i in range(n):
            row[i] -= first
            mean += row[i]
            spread += abs(row[i])
        mean /= n
        center[j] = first + mean
        # Dividing by the spread first keeps the squares from overflowing or vanishing.
        scale = n / spread if spread > 4e-16 * n * abs(first) else 0.0
        for i in range(n):
            row[i] = (row[i] - mean) * scale
        rescale = (n / dot(row, row)) ** 0.5 if scale else 0.0
        for i in range(n):
            row[i] *= rescale
        factor[j] = scale * rescale


@kernel
def _fold_moments(data: NDArray, train: NDArray, center: NDArray, factor: NDArray) -> None:
    """Fill in each row's mean and inverse standard deviation (0 if constant) in each fold."""
    for j in range(len(data)):
        for f in range(len(train)):
            mean, variance = dot(data[j], train[f]), 0.0
            for i in range(data.shape[1]):
                deviation = data[j, i] - mean
                variance += train[f, i] * deviation * deviation
            center[f, j] = mean
            factor[f, j] = 1 / variance**0.5 if variance > 1e-26 * mean * mean else 0.0
