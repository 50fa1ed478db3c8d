"""What an analyst would feed a standard model: scaled columns, or their leading components."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.arrays import column_moments, dense, unit_rows
from ngcs.study.data import Data
from ngcs.study.sharing import shared

# Components of sparse columns are found in batches of this many, which several methods share.
_BATCH = 100


def scaled(data: Data, rows: Any) -> Any:
    """Sparse columns as tf-idf with rows of length 1, and dense ones standardised, by Study 1."""
    return _scaled(data.X, rows)


def components(data: Data, rows: Any, rank: int) -> np.ndarray:
    """The scores of `scaled` rows on Study 1's leading right singular vectors."""
    batch = -(-rank // _BATCH) * _BATCH if sparse.issparse(data.X) else rank
    return _scores(data.X, rows, batch)[:, :rank]


@shared
def _scaled(X: Any, rows: Any) -> Any:
    centre, weights = _scaling(X)
    if sparse.issparse(X):
        return sparse.csr_array(unit_rows(sparse.csr_array(rows) * weights))
    return (dense(rows) - centre) * weights


@shared
def _scaling(X: Any) -> tuple[Any, np.ndarray]:
    if sparse.issparse(X):
        return None, 1 + np.log((1 + X.shape[0]) / (1 + X.count_nonzero(axis=0)))
    mean, variance = column_moments(X)
    return mean, np.nan_to_num(variance**-0.5)


@shared
def _scores(X: Any, rows: Any, count: int) -> np.ndarray:
    return _scaled(X, rows) @ _axes(X, count)


@shared
def _axes(X: Any, count: int) -> np.ndarray:
    return singular_vectors(_scaled(X, X).T, count)


def singular_vectors(matrix: Any, count: int) -> np.ndarray:
    """The leading left singular vectors, or as many as there are."""
    from sklearn.utils.extmath import randomized_svd

    count = min(count, *matrix.shape)
    return randomized_svd(matrix.astype(np.float32), count, random_state=0)[0].astype(float)
