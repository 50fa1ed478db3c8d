"""Gaussian clusters of the subjects' features, with their neighbours' clusters as a prior."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

# k-means only needs to give a start, which this many rows do as well as a million.
_KMEANS_ROWS = 20_000


class Mixture(NamedTuple):
    """A row's log odds of each cluster, from its features alone, are ``row @ slopes + offset``."""

    membership: np.ndarray
    slopes: np.ndarray
    offset: np.ndarray
    log_prior: np.ndarray  # of each row, given its neighbours

    @property
    def labels(self) -> np.ndarray:
        return self.membership.argmax(axis=1)


def kmeans(
    points: np.ndarray,
    n_clusters: int,
    rng: np.random.Generator,
    n_starts: int = 10,
    most_rows: int = _KMEANS_ROWS,
) -> np.ndarray:
    # Imported here because it takes a second, which selection alone need not pay.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if points.shape[1] == 0:
        return np.zeros(len(points), dtype=int)
    sample = rng.choice(points, most_rows, replace=False) if len(points) > most_rows else points
    model = KMeans(n_clusters, n_init=n_starts, random_state=rng.integers(2**31))
    with warnings.catch_warnings():
        # Fewer distinct rows than clusters leave some empty, which the result shows.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(sample).predict(points)


def fit_mixture(
    points: np.ndarray,
    adjacency: sparse.csr_array,
    start: np.ndarray,
    n_clusters: int,
    steps: int = 30,
    *,
    spherical: bool = False,
) -> Mixture:
    """Variational EM from the labels `start`. The linked rows come first; `points` is centred."""
    n_linked = adjacency.shape[0]
    membership = np.full((len(points), n_clusters), 1 / n_clusters)
    membership[: len(start)] = 0.9 * np.eye(n_clusters)[start] + 0.1 / n_clusters
    total = points.T @ points / len(points)
    for _ in range(steps):
        slopes, offset, _ = discriminant(points, total, membership, spherical)
        shares = np.log(membership.mean(axis=0) + 1e-12)
        log_prior = np.tile(shares, (len(points), 1))
        log_prior[:n_linked] += _edge_evidence(adjacency, membership[:n_linked])
        updated = special.softmax(points @ slopes + offset + log_prior, axis=1)
        if np.abs(updated - membership).mean() < 1e-3 / n_clusters:
            break
        # Half steps keep neighbours from swapping labels back and forth.
        membership = (membership + updated) / 2
    return Mixture(updated, slopes, offset + shares, log_prior)


def discriminant(
    points: np.ndarray, total: np.ndarray, membership: np.ndarray, spherical: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Slopes and offsets of the clusters' log densities, and the covariance that they share."""
    sizes = membership.sum(axis=0) + 1e-9
    centres = membership.T @ points / sizes[:, None]
    within = 1.001 * total - (centres.T * sizes) @ centres / len(points)
    if len(within):
        trace, size = np.trace(within), np.sum(within**2)
        sphere = (trace / len(within) + 1e-12) * np.eye(len(within))
        # Move towards a sphere as far as chance explains the shape (Chen et al., 2010).
        distance = (len(points) + 1) * np.sum((within - sphere) ** 2)
        chance = size + trace**2 + 1e-30
        within += (sphere - within) * (1 if spherical else chance / max(distance, chance))
    slopes = np.linalg.solve(within, centres.T)
    return slopes, -0.5 * np.sum(centres.T * slopes, axis=0), within


def _edge_evidence(adjacency: sparse.csr_array, membership: np.ndarray) -> np.ndarray:
    """The log likelihood of each node's neighbours' clusters, for each cluster of its own.

    A block model takes a node's neighbours as independent. Where they resemble each other more than
    that, as circles of friends do, d of them count as d / (1 + (d - 1)ρ), and so never above 1 / ρ.
    """
    neighbours = adjacency @ membership
    links = membership.T @ neighbours + 1
    evidence = neighbours @ np.log(links / links.sum(axis=1, keepdims=True)).T

    labels = np.eye(membership.shape[1], dtype=np.float32)[membership.argmax(axis=1)]
    counts = adjacency @ labels
    degrees = counts.sum(axis=1)
    mix = labels.T @ counts + 1
    expected = labels @ (mix / mix.sum(axis=1, keepdims=True))
    # Pairs of distinct neighbours that share a cluster, beyond what the node's own explains.
    pairs = degrees * (degrees - 1)
    chance = np.einsum("ij,ij->i", expected, expected)
    excess = np.einsum("ij,ij->i", counts, counts - 1 - 2 * (degrees[:, None] - 1) * expected)
    several = degrees > 1.5
    excess = excess[several] / pairs[several] + chance[several]
    correlation = np.clip(excess.sum() / (np.sum(1 - chance[several]) + 1e-9), 0, 1)
    return evidence / (1 + correlation * np.maximum(degrees - 1, 0))[:, None]


def edge_agreement(adjacency: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Each node's part in the mutual information between the labels at the two ends of an edge."""
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels[: adjacency.shape[0]]]
    neighbours = adjacency @ members / adjacency.sum(dtype=np.float64)
    joint = members.T @ neighbours + 1e-30
    lift = np.log(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))
    return np.einsum("ij,ij->i", members @ lift, neighbours)


def likelihood_gain(points: np.ndarray, labels: np.ndarray, log_prior: np.ndarray) -> float:
    """How much likelier the centred `points` are in these clusters than in one, by BIC."""
    n_rows, n_clusters = log_prior.shape
    total = points.T @ points / n_rows
    log_prior = special.log_softmax(log_prior, axis=1)

    def log_likelihood(membership: np.ndarray, log_prior: np.ndarray) -> float:
        for _ in range(3):
            slopes, offset, within = discriminant(points, total, membership)
            log_odds = points @ slopes + offset + log_prior
            membership = special.softmax(log_odds, axis=1)
        shared = np.linalg.slogdet(within)[1] + np.trace(np.linalg.solve(within, total))
        return special.logsumexp(log_odds, axis=1).sum() - n_rows * shared / 2

    gain = log_likelihood(np.eye(n_clusters)[labels], log_prior)
    gain -= log_likelihood(np.ones((n_rows, 1)), np.zeros((n_rows, 1)))
    return gain - (n_clusters - 1) * (points.shape[1] + 1) * np.log(n_rows) / 2
