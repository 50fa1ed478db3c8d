"""Networks with covariates, of any size. The first `PLANTED` columns follow the communities."""

import numpy as np
from scipy import optimize, sparse

from ngcs.networks.generators import dcsbm
from ngcs.networks.neighbours import nearest_neighbor_network

PLANTED = 20


def communities(n, rng, degree=20, k=3):
    labels = rng.integers(k, size=n)
    mixing = 0.3 if k <= 3 else 0.05
    B = mixing + (1 - mixing) * np.eye(k)
    return dcsbm(labels, B, np.minimum(1 + rng.pareto(2, n), 5), degree, rng), labels


def tissue(n, rng):
    """Random points in a square, their 6-nearest-neighbour graph, and three stripes as labels."""
    points = rng.random((n, 2))
    return points, nearest_neighbor_network(points, 6), (3 * points[:, 0]).astype(int)


def counts_with_depth(points, p, density, rng):
    """Sparse Poisson counts whose row totals follow the map. Planted genes favour its left half."""
    depth = np.exp(0.7 * np.sin(5 * points[:, 1]) + 0.3 * rng.normal(size=len(points)))
    depth /= depth.mean()
    rates = rng.lognormal(0, 1, p)
    rates *= optimize.brentq(
        lambda c: density + np.expm1(-c * np.outer(depth[:200], rates)).mean(), 1e-9, 1e3
    )
    rates[:PLANTED] = 0
    columns = np.repeat(np.arange(p), rng.poisson(rates * len(points)))
    rows = rng.choice(len(points), len(columns), p=depth / depth.sum())
    X = sparse.coo_array((np.ones(len(rows), np.float32), (rows, columns)), (len(points), p))
    means = depth * max(density, 300 / len(points)) * np.where(points[:, 0] < 0.5, 1.6, 0.4)
    planted = sparse.csr_array(rng.poisson(means[:, None], (len(points), PLANTED)), dtype=X.dtype)
    return sparse.hstack([planted, X.tocsr()[:, PLANTED:]], format="csr")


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
