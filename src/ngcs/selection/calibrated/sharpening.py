"""Denoise an embedding whose nodes fall into communities, by approximate message passing.

A node's evidence is the mean position of its neighbours: its community's centre plus noise that
shrinks with its degree. Each round fits that mixture and replaces positions by posterior means.
Inside, arrays have a column for each node, so that every operation runs along the long axis.
"""

import numpy as np
from scipy import sparse

from ngcs._compute.products import product
from ngcs._compute.softmax import to_probabilities
from ngcs.networks.adjacency import reweighted

_EM_STEPS = 3
# One entry a round: the most variance there may be inside communities, beyond noise, as a share
# of that between them. Continuous positions exceed it, and would only be harmed by rounding.
_MAX_SPREAD = (0.06, 0.03, 0.015)


def sharpen(
    adjacency: sparse.csr_array, positions: np.ndarray, per_eigenvalue: np.ndarray
) -> np.ndarray | None:
    """Posterior mean positions in one more community than dimensions; None if they do not fit.

    `per_eigenvalue` is `positions` with each eigenvector divided by its eigenvalue.
    """
    linked = np.diff(adjacency.indptr) > 0
    nodes = slice(None) if linked.all() else linked
    adjacency = reweighted(adjacency, adjacency.data.astype(np.float32))
    adjacency = adjacency if linked.all() else adjacency[linked][:, linked]
    squared = reweighted(adjacency, adjacency.data**2)
    degrees = adjacency.sum(axis=1)
    share = degrees / degrees.sum()
    # The number of equally weighted neighbours that would give as precise a mean.
    precision = degrees**2 / squared.sum(axis=1)
    imprecision, reach = share @ (1 / precision), squared @ (precision / degrees)
    points, echo = (
        np.array(x[nodes].T, np.float32, order="C") for x in (positions, per_eigenvalue)
    )
    # Part of what the neighbours say is the node's own position coming back (Onsager's term).
    echo *= squared @ (1 / (degrees + degrees.sum() / len(linked)))
    membership = None
    for max_spread in _MAX_SPREAD:
        points -= (points @ share)[:, None]
        evidence = np.subtract(product(adjacency, points.T).T, echo, order="C")
        evidence /= degrees
        evidence -= (evidence @ share)[:, None]
        total, heard = _covariance(points, share), _covariance(evidence, share)
        if not np.trace(total) > 0:  # all nodes have fallen into one community
            return None
        noise, axes = np.linalg.eigh(total - heard)
        noise = np.maximum(noise / max(1 - imprecision, 0.1), 1e-3 * np.trace(total) / len(total))
        whitening = (axes / np.sqrt(noise)).T
        evidence = whitening @ evidence
        if membership is None:
            membership = _initial_communities(evidence, share)
        membership, centres = _fit_communities(evidence, precision, membership)
        fitted = centres @ membership
        between = _covariance(centres, membership @ share)
        spread = np.trace(whitening @ heard @ whitening.T - between) - imprecision * len(total)
        if not spread < max_spread * np.trace(between):
            return None
        echo = (between - _covariance(fitted, share)) @ whitening @ points * reach
        points = fitted
    result = np.zeros(positions.shape, order="F")
    result[nodes] = (points - points.mean(axis=1, keepdims=True)).T
    return result


def _covariance(points: np.ndarray, share: np.ndarray) -> np.ndarray:
    return (points * share) @ points.T


def _centres(points: np.ndarray, weights: np.ndarray, membership: np.ndarray) -> np.ndarray:
    weighted = membership * weights
    return points @ weighted.T / np.maximum(weighted.sum(axis=1), 1e-30)


def _closeness(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Minus half of each squared distance, up to a term for each point."""
    closeness = centres.T @ points
    closeness -= 0.5 * np.sum(centres**2, axis=0)[:, None]
    return closeness


def _fit_communities(
    evidence: np.ndarray, precision: np.ndarray, membership: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    for _ in range(_EM_STEPS):
        centres = _centres(evidence, precision, membership)
        odds = _closeness(evidence, centres)
        odds *= precision
        odds += np.log(np.maximum(membership.mean(axis=1, keepdims=True), 1e-30))
        to_probabilities(membership := odds)
    return membership, centres


def _initial_communities(points: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Split the widest group along its main axis, again and again: no chance, no node order."""
    membership = np.ones((1, len(share)), np.float32)
    centres, squares = 0 * points[:, :1], share * np.sum(points**2, axis=0)
    for _ in range(len(points)):
        masses = membership @ share
        widest = np.argmax(membership @ squares - masses * np.sum(centres**2, axis=0))
        centre, inside = centres[:, [widest]], membership[widest] * share
        variances, axes = np.linalg.eigh(
            _covariance(points - centre, inside / (masses[widest] + 1e-30))
        )
        step = axes[:, -1:] * np.sqrt(np.maximum(variances[-1], 0))
        centres = np.hstack([centres, centre + step])
        centres[:, [widest]] = centre - step
        for _ in range(3):
            closeness = _closeness(points, centres)
            membership = np.equal(closeness, closeness.max(axis=0), out=closeness)
            centres = _centres(points, share, membership)
    return membership
