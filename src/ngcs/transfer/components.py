"""Principal components for the paper's steps; sparse tables stay sparse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.arrays import Matrix
from ngcs._compute.memory import require_memory
from ngcs.transfer.lanczos import leading_axes

# A Gram matrix up to this size is decomposed exactly; beyond it the axes are found by iteration.
_EXACT_SIZE = 1500
_POWER_STEPS = 4
_SIZE_PER_AXIS = 50  # in a smaller table, the Gram matrix is quicker than Lanczos iteration


class Components(NamedTuple):
    """`scores` is ``(X - centre) @ loadings``; `variances` are its columns' mean squares."""

    scores: np.ndarray
    loadings: np.ndarray
    centre: np.ndarray
    variances: np.ndarray


def stack(parts: Sequence[Matrix]) -> Matrix:
    """The studies' rows in one matrix, sparse if any of them is."""
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.vstack(parts)
    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


def principal_components(
    X: Matrix, rank: int, *, centre: bool = True, standardize: bool = False, single: bool = False
) -> Components:
    """The leading `rank` components of `X`, or as many as its numerical rank allows.

    With `single`, single precision will do, which is far quicker for a few axes of a large table.
    """
    n_rows, n_columns = X.shape
    if not isinstance(X, np.ndarray) and n_rows * n_columns < 4 * X.nnz + _EXACT_SIZE**2:
        X = X.toarray()
    mean = X.mean(axis=0) if centre else np.zeros(n_columns)
    # Dense columns are centred outright, which is more accurate; sparse ones only implicitly.
    if isinstance(X, np.ndarray):
        Z, offset = X - mean if centre else X.astype(float, copy=False), np.zeros(n_columns)
    else:
        Z, offset = X, mean
    scale = np.ones(n_columns)
    if standardize:
        spread = np.sqrt(np.maximum((Z * Z).mean(axis=0) - offset**2, 0))
        scale = 1 / np.where(spread > 1e-14 * np.abs(mean), spread, np.inf)
        Z, offset = Z * scale, offset * scale
    few = single and isinstance(Z, np.ndarray) and min(Z.shape) >= _SIZE_PER_AXIS * max(rank, 3)
    axes = leading_axes(Z, rank) if few else None
    axes = _double_axes(Z, offset, rank) if axes is None else axes
    scores = Z @ axes - offset @ axes
    return Components(scores, scale[:, None] * axes, mean, np.mean(scores**2, axis=0))


def _double_axes(Z: Matrix, offset: np.ndarray, rank: int) -> np.ndarray:
    """The leading right singular vectors of Z - offset."""
    n_rows, n_columns = Z.shape

    def gram_times(axes: np.ndarray) -> np.ndarray:
        return Z.T @ (Z @ axes - offset @ axes)

    if n_columns <= min(n_rows, _EXACT_SIZE):
        return _leading(Z.T @ Z - n_rows * np.outer(offset, offset), rank)[1]
    if isinstance(Z, np.ndarray) and n_rows <= _EXACT_SIZE:
        values, vectors = _leading(Z @ Z.T, rank)
        return Z.T @ vectors / np.sqrt(values)
    require_memory(32 * n_rows * (rank + 20), "Finding the principal components")
    basis = np.random.default_rng(0).normal(size=(n_columns, min(rank + 20, n_columns)))
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(gram_times(basis))[0]
    return basis @ _leading(basis.T @ gram_times(basis), rank)[1]


def _leading(gram: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    size = len(gram)
    if size == 0:
        return np.empty(0), gram
    values, vectors = linalg.eigh(gram, subset_by_index=(max(size - rank, 0), size - 1))
    if len(values) < min(rank, size):  # asked for some of many tied values, LAPACK can give fewer
        values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > 1e-12 * values[-1])[::-1][:rank]
    return values[kept], vectors[:, kept]
