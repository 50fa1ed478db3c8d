"""Gaussian clusters of the subjects' features, with their neighbours' clusters as a prior."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.products import STRIP, multiply_add, product
from ngcs._compute.simd import aligned_zeros
from ngcs._compute.softmax import to_probabilities
from ngcs._compute.threads import stop_if_abandoned

_PROBED_NODES, _PROBED_EDGES = 2500, 250_000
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
    # Here a cluster has a row, so that every operation runs along the long axis.
    membership = np.full((n_clusters, len(points)), 0.1 / n_clusters, np.float32)
    membership[start, np.arange(len(start))] += 0.9
    membership[:, len(start) :] = 1 / n_clusters
    width = n_clusters + -n_clusters % STRIP
    by_node, neighbours = (aligned_zeros(n_linked, width, np.float32) for _ in range(2))
    linked, heard = by_node[:, :n_clusters], neighbours[:, :n_clusters]
    total, others = _moments(points), np.maximum(adjacency.sum(axis=1) - 1, 0)
    for _ in range(steps):
        stop_if_abandoned()
        slopes, offset, _ = discriminant(points, total, membership.T, spherical)
        shares = np.log(membership.sum(axis=1).astype(np.float64) / len(points) + 1e-12)
        linked[:] = membership[:, :n_linked].T
        multiply_add(adjacency, by_node, neighbours)
        links = linked.T @ heard + 1
        # A block model takes a node's neighbours as independent. Where they resemble each other
        # more than that, as circles of friends do, d of them count as d / (1 + (d - 1)ρ).
        correlation = _neighbour_correlation(
            adjacency.indptr, adjacency.indices, adjacency.data, by_node.argmax(axis=1), n_clusters
        )
        evidence = np.log(links / links.sum(axis=1, keepdims=True)) @ heard.T
        evidence /= 1 + correlation * others
        updated = slopes.T.astype(np.float32) @ points.T
        updated += (offset + shares).astype(np.float32)[:, None]
        updated[:, :n_linked] += evidence
        to_probabilities(updated)
        # Half steps keep neighbours from swapping labels back and forth.
        change = updated - membership
        change /= 2
        membership += change
        if 2 * np.abs(change, out=change).mean() < 1e-3 / n_clusters:
            break
    log_prior = np.pad(evidence, ((0, 0), (0, len(points) - n_linked))).T + shares
    return Mixture(updated.T, slopes, offset + shares, log_prior)


def _moments(points: np.ndarray) -> np.ndarray:
    return (points.T @ points).astype(np.float64) / len(points)


def discriminant(
    points: np.ndarray, total: np.ndarray, membership: np.ndarray, spherical: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Slopes and offsets of the clusters' log densities, and the covariance that they share."""
    sizes = (np.ones(len(points), membership.dtype) @ membership).astype(np.float64) + 1e-9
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


@kernel(fastmath=True)
def _neighbour_correlation(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    n_clusters: int,
) -> float:
    """ρ, from evenly spaced nodes."""
    step = (
        max(len(labels) // _PROBED_NODES, min(len(indices) // _PROBED_EDGES, len(labels) // 100))
        + 1
    )
    counts = np.zeros(((len(labels) - 1) // step + 1, n_clusters))
    mix, sizes = np.ones((n_clusters, n_clusters)), np.full(n_clusters, float(n_clusters))
    for probe in range(len(counts)):
        node = probe * step
        for edge in range(np.uintp(indptr[node]), np.uintp(indptr[node + 1])):
            counts[probe, np.uintp(labels[np.uintp(indices[edge])])] += weights[edge]
        for k in range(n_clusters):
            mix[labels[node], k] += counts[probe, k]
            sizes[labels[node]] += counts[probe, k]
    # Pairs of distinct neighbours that share a cluster, beyond what the node's own explains.
    excess, most = 0.0, 1e-9
    for probe in range(len(counts)):
        own, degree, pairs, agreement, chance = labels[probe * step], 0.0, 0.0, 0.0, 0.0
        for k in range(n_clusters):
            count, expected = counts[probe, k], mix[own, k] / sizes[own]
            degree += count
            pairs += count * (count - 1)
            agreement += count * expected
            chance += expected * expected
        if degree > 1.5:
            excess += (pairs / (degree - 1) - 2 * agreement) / degree + chance
            most += 1 - chance
    return min(max(excess / most, 0.0), 1.0)


def edge_agreement(adjacency: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Each node's part in the mutual information between the labels at the two ends of an edge."""
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels[: adjacency.shape[0]]]
    neighbours = product(adjacency, members) / adjacency.sum(dtype=np.float64)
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
    total, points = _moments(points), points.astype(np.float64)
    log_prior = np.array(log_prior.T, order="C")
    log_prior -= to_probabilities(log_prior.copy())

    def log_likelihood(membership: np.ndarray, log_prior: np.ndarray) -> float:
        for _ in range(3):
            slopes, offset, within = discriminant(points, total, membership.T)
            membership = slopes.T @ points.T + offset[:, None] + log_prior
            log_totals = to_probabilities(membership)
        shared = np.linalg.slogdet(within)[1] + np.trace(np.linalg.solve(within, total))
        return log_totals.sum() - n_rows * shared / 2

    gain = log_likelihood(np.eye(n_clusters)[:, labels], log_prior)
    gain -= log_likelihood(np.ones((1, n_rows)), np.zeros((1, n_rows)))
    return gain - (n_clusters - 1) * (points.shape[1] + 1) * np.log(n_rows) / 2
