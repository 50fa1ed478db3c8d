"""The plain arrays that the readers hand to the numerical code."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array | sparse.csc_array


class Nuisance(NamedTuple):
    """Covariates to adjust for, one row a subject. Either part may have no columns."""

    numbers: np.ndarray  # (N, q) floats
    categories: np.ndarray  # (N, m) integer codes from 0, one column a factor


def as_covariates(X: Any, name: str = "X") -> Matrix:
    """Return `X` as a numeric array or compressed sparse array, without copying its values."""
    if not sparse.issparse(X):
        X = np.asarray(X)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"{name} must have rows and columns, but its shape is {X.shape}.")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {X.dtype}.")
    if sparse.issparse(X):
        X = sparse.csc_array(X) if X.format == "csc" else sparse.csr_array(X)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    return X


def dense_columns(X: Matrix, columns: Any) -> np.ndarray:
    """Some columns of `X` as a dense float64 array."""
    part = X[:, columns]
    return np.asarray(part if isinstance(part, np.ndarray) else part.toarray(), dtype=np.float64)


def require_finite(X: Matrix, columns: Any, name: str = "X") -> None:
    """Raise ``ValueError`` naming the first missing or infinite cell among `columns`."""
    for column in columns:
        finite = np.isfinite(dense_columns(X, [column]))
        if not finite.all():
            raise ValueError(
                f"{name} has a missing or infinite value in column {column}, "
                f"row {np.argmin(finite)} (counting from 0). Impute or drop it first."
            )
