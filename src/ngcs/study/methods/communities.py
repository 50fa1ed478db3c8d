"""Clustering by the network, by the covariates, or by both, as other authors do it.

Those that need edges label Study 1, and logistic regression carries the labels over to Study 2.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from ngcs.study.arrays import adjacency, dense, stack, unit_rows
from ngcs.study.data import Data, Result
from ngcs.study.methods.features import components, scaled, singular_vectors
from ngcs.study.methods.paper import leading_vectors, regularized_laplacian
from ngcs.study.methods.supervised import with_study_2
from ngcs.study.sharing import shared

_CASC_WEIGHTS = 5
# Sparse columns enter as this many components, which keep their structure at far less cost.
_WORD_COMPONENTS = 100
# The centres are found on at most this many rows.
_KMEANS_ROWS = 4000


def network_only(data: Data, seed: int) -> Result:
    """Regularised spectral clustering (Qin and Rohe, 2013)."""
    return Result(labels=with_study_2(data, spectral_communities(data, None, seed)))


def score(data: Data, seed: int) -> Result:
    """SCORE (Jin, 2015): k-means on the ratios of A's eigenvectors to the first, cut at ±log N."""
    vectors = leading_vectors(data, None, "adjacency")
    # Outside the largest component the first eigenvector is zero, and so are the ratios.
    first = np.where(np.abs(vectors[:, :1]) > 1e-12, vectors[:, :1], np.inf)
    limit = np.log(len(vectors))
    ratios = np.clip(vectors[:, 1:] / first, -limit, limit)
    return Result(labels=with_study_2(data, _kmeans(ratios, data.rank(), seed)[0]))


def casc(data: Data, seed: int) -> Result:
    """Covariate-assisted spectral clustering (Binkiewicz, Vogelstein and Rohe, 2017).

    k-means on the eigenvectors of L + αXX', for the α that gives the tightest clusters, among
    those at which neither term swamps the other.
    """
    K, X, L = data.rank(), _covariates(data), regularized_laplacian(adjacency(data.network))
    rng = np.random.default_rng(seed)
    start = rng.standard_normal(len(X))
    of_network = eigsh(L, K + 1, which="LA", v0=start, tol=1e-3)[0][::-1]
    of_covariates = np.r_[np.sum((X.T @ singular_vectors(X, K + 1)) ** 2, axis=0), 0]
    last = min(K, X.shape[1]) - 1
    gap = max(of_covariates[last] - of_covariates[last + 1], 1e-6 * of_covariates[0])
    lowest = max(of_network[K - 1] - of_network[K], 1e-6) / of_covariates[0]
    fits = []
    for alpha in np.geomspace(lowest, of_network[0] / gap, _CASC_WEIGHTS):
        joint = LinearOperator(L.shape, lambda v, a=alpha: L @ v + a * (X @ (X.T @ v)), dtype=float)
        vectors = eigsh(joint, K, which="LA", v0=start, tol=1e-3)[1]
        fits.append(_kmeans(unit_rows(vectors), K, seed))
    return Result(labels=with_study_2(data, min(fits, key=lambda fit: fit[1])[0]))


def nac(data: Data, seed: int) -> Result:
    """Spectral clustering on network-adjusted covariates (Hu and Wang, 2024).

    Each node's covariates are added to its neighbours', with more weight the fewer those are.
    """
    A, X = adjacency(data.network), _covariates(data)
    degrees = A.sum(axis=1)
    own = degrees.mean() / 2 / (degrees / np.log(len(degrees)) + 1)
    vectors = singular_vectors(A @ X + own[:, None] * X, data.rank())
    return Result(labels=with_study_2(data, _kmeans(unit_rows(vectors), data.rank(), seed)[0]))


def smoothed_kmeans(data: Data, seed: int, steps: int = 4, svd: int | None = None) -> Result:
    """k-means on the leading components of covariates averaged along a lazy random walk."""
    A, X = adjacency(data.network), _covariates(data)
    for _ in range(steps):
        X = (A @ X + X) / (A.sum(axis=1)[:, None] + 1)
    X = X - X.mean(axis=0)
    scores = X @ singular_vectors(X.T, svd or data.rank())
    return Result(labels=with_study_2(data, _kmeans(unit_rows(scores), data.rank(), seed)[0]))


def kmeans(data: Data, seed: int, svd: int | None = None) -> Result:
    """k-means on both studies' leading components, by default K of them, without the network."""
    rank = svd or data.rank()
    scores = stack(*(X if X is None else components(data, X, rank) for X in (data.X, data.X2)))
    points = unit_rows(scores) if sparse.issparse(data.X) else scores
    return Result(labels=_kmeans(points, data.rank(), seed)[0])


def spectral_communities(data: Data, K_hat: int | None, seed: int) -> np.ndarray:
    """K̂ groups from the directions of the regularised Laplacian's leading eigenvectors."""
    return _group_directions(leading_vectors(data, K_hat, "regularized"), seed)


@shared
def _group_directions(vectors: np.ndarray, seed: int) -> np.ndarray:
    return _kmeans(unit_rows(vectors), vectors.shape[1], seed)[0]


def _covariates(data: Data) -> np.ndarray:
    if sparse.issparse(data.X):
        return components(data, data.X, _WORD_COMPONENTS)
    return dense(data.X) if data.unit_noise else scaled(data, data.X)


def _kmeans(points: Any, K: int, seed: int) -> tuple[np.ndarray, float]:
    """The best of ten starts: its labels, and its sum of squares within clusters."""
    from sklearn.cluster import KMeans

    sample = np.random.default_rng(seed).permutation(len(points))[:_KMEANS_ROWS]
    model = KMeans(K, n_init=10, random_state=seed).fit(points[sample])
    return model.predict(points), model.inertia_
