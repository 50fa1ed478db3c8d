"""Gaussian clusters of the subjects' features, with their neighbours' clusters as a prior."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ngcs._compute.compiler import kernel
from ngcs._compute.threads import without_openmp

# k-means only needs to give a start, which this many rows do as well as a million.
_KMEANS_ROWS = 20_000
_PROBED_NODES = 2500
_SCORED_ROWS = 8000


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
    with without_openmp(), warnings.catch_warnings():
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
    points, adjacency = points.astype(np.float32), adjacency.astype(np.float32, copy=False)
    membership = np.full((len(points), n_clusters), 0.1 / n_clusters, np.float32)
    membership[np.arange(len(start)), start] += 0.9
    membership[len(start) :] = 1 / n_clusters
    total = _moments(points)
    probes = np.arange(0, n_linked, n_linked // _PROBED_NODES + 1)
    probed, degrees = adjacency[probes], adjacency.sum(axis=1)
    for _ in range(steps):
        slopes, offset, _ = discriminant(points, total, membership, spherical)
        shares = np.log(_column_sums(membership) / len(points) + 1e-12)
        linked = membership[:n_linked]
        neighbours = adjacency @ linked
        links = linked.T @ neighbours + 1
        # A block model takes a node's neighbours as independent. Where they resemble each other
        # more than that, as circles of friends do, d of them count as d / (1 + (d - 1)ρ).
        correlation = _neighbour_correlation(probed, probes, linked.argmax(axis=1), n_clusters)
        evidence = neighbours @ np.log(links / links.sum(axis=1, keepdims=True)).T
        evidence /= (1 + correlation * np.maximum(degrees - 1, 0))[:, None]
        updated = points @ slopes.astype(np.float32)
        _to_probabilities(updated, (offset + shares).astype(np.float32), evidence)
        # Half steps keep neighbours from swapping labels back and forth.
        change = updated - membership
        membership += change / 2
        if np.abs(change).mean() < 1e-3 / n_clusters:
            break
    log_prior = np.pad(evidence, ((0, len(points) - n_linked), (0, 0))) + shares
    return Mixture(updated, slopes, offset + shares, log_prior)


@kernel(fastmath=True)
def _to_probabilities(scores: np.ndarray, offset: np.ndarray, evidence: np.ndarray) -> None:
    """The softmax of scores + offset, in place, with `evidence` added to the first rows."""
    for i in range(len(scores)):
        row, top, total = scores[i], np.float32(-1e38), np.float32(0)
        for k in range(len(row)):
            row[k] += offset[k] + (evidence[i, k] if i < len(evidence) else np.float32(0))
            top = max(top, row[k])
        for k in range(len(row)):
            # Far smaller terms would be denormal, which slows every later product.
            row[k] = np.exp(row[k] - top) if row[k] - top > -25 else np.float32(0)
            total += row[k]
        row /= total


def _column_sums(matrix: np.ndarray) -> np.ndarray:
    return (np.ones(len(matrix), matrix.dtype) @ matrix).astype(np.float64)


def _moments(points: np.ndarray) -> np.ndarray:
    return (points.T @ points).astype(np.float64) / len(points)


def discriminant(
    points: np.ndarray, total: np.ndarray, membership: np.ndarray, spherical: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Slopes and offsets of the clusters' log densities, and the covariance that they share."""
    sizes = _column_sums(membership) + 1e-9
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


def _neighbour_correlation(
    probed: sparse.csr_array, probes: np.ndarray, labels: np.ndarray, n_clusters: int
) -> float:
    """ρ, from the rows `probed` of the adjacency matrix, which belong to the nodes `probes`."""
    by_cluster = probed.data, labels[probed.indices], probed.indptr
    counts = sparse.csr_array(by_cluster, shape=(len(probes), n_clusters)).toarray()
    degrees, own = counts.sum(axis=1), np.eye(n_clusters)[labels[probes]]
    mix = own.T @ counts + 1
    expected = own @ (mix / mix.sum(axis=1, keepdims=True))
    # Pairs of distinct neighbours that share a cluster, beyond what the node's own explains.
    pairs = degrees * (degrees - 1)
    chance = np.einsum("ij,ij->i", expected, expected)
    excess = np.einsum("ij,ij->i", counts, counts - 1 - 2 * (degrees[:, None] - 1) * expected)
    several = degrees > 1.5
    excess = excess[several] / pairs[several] + chance[several]
    return float(np.clip(excess.sum() / (np.sum(1 - chance[several]) + 1e-9), 0, 1))


def edge_agreement(adjacency: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Each node's part in the mutual information between the labels at the two ends of an edge."""
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels[: adjacency.shape[0]]]
    neighbours = adjacency @ members / adjacency.sum(dtype=np.float64)
    joint = members.T @ neighbours + 1e-30
    lift = np.log(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))
    return np.einsum("ij,ij->i", members @ lift, neighbours)


def likelihood_gain(
    points: np.ndarray, labels: np.ndarray, log_prior: np.ndarray | None = None
) -> float:
    """How much likelier the centred `points` are in these clusters than in one, by BIC."""
    if log_prior is None:
        log_prior = np.tile(np.log(np.bincount(labels) + 1e-9), (len(labels), 1))
    n_clusters = log_prior.shape[1]
    # Beyond so many rows, a sample shows the gain per row well enough.
    rows = np.s_[:: len(points) // _SCORED_ROWS + 1]
    points, labels, log_prior = points[rows], labels[rows], log_prior[rows]
    n_rows, points = len(points), points - points.mean(axis=0)
    total = _moments(points)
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
