"""Small steps on a replicate's arrays that several methods take."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs.networks.adjacency import as_adjacency
from ngcs.study.data import Data
from ngcs.study.sharing import shared

adjacency = shared(as_adjacency)


def dense(X: Any) -> np.ndarray:
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)


def stack(top: Any, bottom: Any) -> Any:
    if bottom is None:
        return top
    if sparse.issparse(top):
        return sparse.vstack([top, bottom], format="csr")
    return np.vstack([top, dense(bottom)])


def stacked(data: Data, support: Any = None) -> Any:
    """Study 1's rows above Study 2's, on the selected columns or on all."""
    if support is None or support.all():
        return stack(data.X, data.X2)
    return stack(data.X[:, support], None if data.X2 is None else data.X2[:, support])


def predict(X: Any, coef: np.ndarray, intercept: float) -> np.ndarray:
    used = np.flatnonzero(coef)
    # Picking columns out of a wide matrix pays only when they are few.
    return intercept + (X[:, used] @ coef[used] if 20 * len(used) < len(coef) else X @ coef)


def mean_filled(X: Any) -> Any:
    """X with each column's mean in its missing cells, for a method that cannot take gaps."""
    filled = _filled(X)
    return X if filled is None else filled


@shared
def _filled(X: Any) -> np.ndarray | None:
    if sparse.issparse(X) or not np.isnan(X.sum()):
        return None
    return np.where(np.isnan(X), np.nanmean(X, axis=0), X)


def unit_rows(X: Any) -> Any:
    """Rows scaled to length 1; empty ones stay empty."""
    lengths = np.sqrt((X * X).sum(axis=1))
    scale = 1 / np.where(lengths > 1e-12, lengths, np.inf)
    return sparse.diags_array(scale) @ X if sparse.issparse(X) else X * scale[:, None]


def column_moments(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and variance; the variance of a constant column is NaN."""
    mean, square = X.mean(axis=0), column_products(X, X) / X.shape[0]
    return mean, np.where(square - mean**2 > 1e-12 * square, square - mean**2, np.nan)


def column_products(left: Any, right: Any) -> np.ndarray:
    if sparse.issparse(left):
        return (left * right).sum(axis=0)
    return np.einsum("ij,ij->j", left, right)
