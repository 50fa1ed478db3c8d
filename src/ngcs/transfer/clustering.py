"""NG-Clu: cluster subjects, with or without a network, on the selected covariates."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse, special

from ngcs._compute.arrays import Matrix
from ngcs.networks.adjacency import as_adjacency
from ngcs.selection import EmptySelectionWarning, Selection
from ngcs.transfer.components import principal_components, selected_columns, stack

_MAX_RANK = 50
_MAX_STEPS = 30
# k-means only needs a start, which this many rows give as well as a million.
_KMEANS_ROWS = 20_000


def spectral_kmeans(
    X: Matrix, n_clusters: int, rank: int, random_state: Any = 0, *, standardize: bool = False
) -> np.ndarray:
    """k-means on UΛ of the rank-`rank` singular value decomposition of `X`."""
    parts = principal_components(X, rank, centre=standardize, standardize=standardize)
    return _kmeans(parts.scores, n_clusters, np.random.default_rng(random_state))


def cluster_subjects(
    X_linked: Any,
    network: Any,
    selection: Selection,
    n_clusters: int,
    *,
    X_unlinked: Any = None,
    random_state: Any = 0,
) -> np.ndarray:
    """Labels of Study 1's rows, then Study 2's, numbered from the largest cluster.

    After the paper's selection this is its k-means on the leading K̂ components. Otherwise one
    mixture model is fitted to both studies' covariates and Study 1's edges. With no column
    selected, the edges alone cluster Study 1, and Study 2 joins the largest cluster.
    """
    studies = {"X": X_linked} if X_unlinked is None else {"X": X_linked, "X_unlinked": X_unlinked}
    X = stack(selected_columns(studies, selection.support))
    n_linked = len(selection.embedding)
    if not isinstance(n_clusters, Integral) or not 1 <= int(n_clusters) <= n_linked:
        raise ValueError(
            f"n_clusters must be a whole number from 1 to the number of nodes ({n_linked}), "
            f"not {n_clusters!r}."
        )
    if not selection.support.any():
        warnings.warn(
            "No covariate was selected, so the network alone clusters its subjects, and those "
            "without a network all join the largest cluster.",
            EmptySelectionWarning,
            stacklevel=2,
        )
    if selection.method == "paper" and selection.support.any():
        labels = spectral_kmeans(
            X, n_clusters, selection.n_components, random_state, standardize=selection.standardized
        )
    else:
        # With fewer than ten rows a dimension, the mixture would fit noise.
        rank = max(n_clusters, min(_MAX_RANK, X.shape[0] // 10))
        scores = principal_components(X, rank, standardize=True).scores
        adjacency = as_adjacency(network)
        # In these units the weights' variance is that of the counts the block model assumes.
        adjacency.data /= adjacency.data.max()
        adjacency.data *= adjacency.data.sum() / (adjacency.data @ adjacency.data)
        rng = np.random.default_rng(random_state)
        fits = [
            _fit_mixture(scores, adjacency, _kmeans(points, n_clusters, rng), n_clusters)
            for points in _views(scores[:n_linked], adjacency, selection.embedding, n_clusters)
        ]
        labels = max(fits, key=lambda fit: fit[0])[1]
    by_size = np.argsort(-np.bincount(labels, minlength=n_clusters), kind="stable")
    return np.argsort(by_size)[labels]


def _kmeans(points: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    # Imported here because it takes a second, which selection alone need not pay.
    from sklearn.cluster import KMeans

    if points.shape[1] == 0:
        return np.zeros(len(points), dtype=int)
    sample = (
        rng.choice(points, _KMEANS_ROWS, replace=False) if len(points) > _KMEANS_ROWS else points
    )
    model = KMeans(n_clusters, n_init=10, random_state=rng.integers(2**31))
    return model.fit(sample).predict(points)


def _views(
    scores: np.ndarray, adjacency: sparse.csr_array, embedding: np.ndarray, n_clusters: int
) -> list[np.ndarray]:
    """Starts for the mixture: covariates averaged over the network, its spectrum, covariates."""
    degrees = adjacency.sum(axis=1)[:, None]
    smoothed = scores
    # An even number of steps also brings together groups that link to each other, not within.
    for _ in range(4):
        smoothed = (adjacency @ smoothed + 0.5 * smoothed) / (degrees + 0.5)
    # Directions, not lengths: a node's length mostly reflects its degree.
    views = [view for view in (smoothed, embedding[:, :n_clusters]) if view.size]
    views = [view / (np.linalg.norm(view, axis=1, keepdims=True) + 1e-12) for view in views]
    return [*views, scores[:, :n_clusters]] if scores.size else views


def _fit_mixture(
    scores: np.ndarray, adjacency: sparse.csr_array, start: np.ndarray, n_clusters: int
) -> tuple[float, np.ndarray]:
    """Variational EM for Gaussian scores and a degree-corrected block model on the same labels.

    Returns how much of a node's covariates its neighbours' labels predict, and the labels. The
    likelihood is no guide to the best start: its covariate part rewards setting outlying rows
    apart, and its edge part rewards splitting a cluster into circles of friends.
    """
    n_linked = len(start)
    degrees = adjacency.sum(axis=1)
    total = scores.T @ scores / len(scores)
    membership = np.full((len(scores), n_clusters), 1 / n_clusters)
    membership[:n_linked] = 0.9 * np.eye(n_clusters)[start] + 0.1 / n_clusters
    for _ in range(_MAX_STEPS):
        sizes = membership.sum(axis=0) + 1e-9
        centres = membership.T @ scores / sizes[:, None]
        within = _shrunk(1.001 * total - (centres.T * sizes) @ centres / len(scores), len(scores))
        directions = np.linalg.solve(within, centres.T)
        log_odds = scores @ directions - 0.5 * np.sum(centres.T * directions, axis=0)
        log_odds += np.log(sizes / len(scores))

        linked = membership[:n_linked]
        neighbours, volumes = adjacency @ linked, degrees @ linked
        links, expected = linked.T @ neighbours, np.outer(volumes, volumes) / degrees.sum()
        affinity = (links + 1) / (expected + 1)
        from_edges = neighbours @ np.log(affinity)
        from_edges -= np.outer(degrees, affinity @ volumes / degrees.sum())
        log_odds[:n_linked] += from_edges

        updated = special.softmax(log_odds, axis=1)
        if np.abs(updated - membership).mean() < 1e-3 / n_clusters:
            break
        # Half steps keep neighbours from swapping labels back and forth.
        membership = (membership + updated) / 2
    guess = special.softmax(from_edges + np.log(sizes), axis=1)
    units = scores[:n_linked] / (np.linalg.norm(scores[:n_linked], axis=1, keepdims=True) + 1e-12)
    predicted = guess @ np.linalg.lstsq(guess, units, rcond=1e-6)[0]
    return np.sum(predicted**2), updated.argmax(axis=1)


def _shrunk(covariance: np.ndarray, n_rows: int) -> np.ndarray:
    """Move towards a sphere as far as chance explains its shape (Chen et al., 2010)."""
    if covariance.size <= 1:
        return covariance
    trace, size = np.trace(covariance), np.sum(covariance**2)
    sphere = trace / len(covariance) * np.eye(len(covariance))
    distance = (n_rows + 1) * np.sum((covariance - sphere) ** 2)
    return covariance + (size + trace**2) / max(distance, size + trace**2) * (sphere - covariance)
