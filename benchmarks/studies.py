"""Networks with covariates, of any size. The first `PLANTED` columns follow the communities."""

import numpy as np
from scipy import sparse

from ngcs.networks.generators import dcsbm

PLANTED = 20


def communities(n, rng, degree=20, k=3):
    labels = rng.integers(k, size=n)
    mixing = 0.3 if k <= 3 else 0.05
    B = mixing + (1 - mixing) * np.eye(k)
    return dcsbm(labels, B, np.minimum(1 + rng.pareto(2, n), 5), degree, rng), labels


def dense_columns(labels, p, rng, strength=20, skewed=False):
    """`strength` is the length of a planted column's mean."""
    X = rng.standard_normal((len(labels), p))
    means = rng.normal(size=(labels.max() + 1, PLANTED))
    means = (means - means.mean(axis=0)) / means.std(axis=0)
    X[:, :PLANTED] += strength / np.sqrt(len(labels)) * means[labels]
    return np.exp(X, out=X) if skewed else X


def sparse_columns(labels, p, per_row, rng):
    """Counts, in columns of very unequal frequency. Each row has one entry in a planted column."""
    n = len(labels)
    columns = PLANTED + ((p - PLANTED) * rng.random((n, per_row), np.float32) ** 2).astype(np.int32)
    columns[:, 0] = (labels + rng.integers(PLANTED - labels.max(), size=n) // 3 * 3) % PLANTED
    counts = rng.geometric(0.6, columns.size).astype(float)
    starts = per_row * np.arange(n + 1, dtype=np.int32)
    X = sparse.csr_array((counts, columns.ravel().clip(0, p - 1), starts), shape=(n, p))
    X.sum_duplicates()
    return X


def n_bytes(*matrices):
    parts = [(m.data, m.indices, m.indptr) if sparse.issparse(m) else (m,) for m in matrices]
    return sum(array.nbytes for part in parts for array in part)
