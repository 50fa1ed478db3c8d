"""Denoise an embedding whose nodes fall into communities, by approximate message passing.

A node's evidence is the mean position of its neighbours: its community's centre plus noise that
shrinks with its degree. Each round fits that mixture and replaces positions by posterior means.
"""

import numpy as np
from scipy import sparse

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
    adjacency = adjacency[linked][:, linked] if not linked.all() else adjacency
    squared = reweighted(adjacency, adjacency.data**2)
    degrees = adjacency.sum(axis=1)
    share = degrees / degrees.sum()
    # The number of equally weighted neighbours that would give as precise a mean.
    precision = degrees**2 / np.maximum(squared.sum(axis=1), 1e-300)
    # Part of what the neighbours say is the node's own position coming back (Onsager's term).
    echo = (squared @ (1 / (degrees + degrees.sum() / len(linked))))[:, None]
    echo = echo * per_eigenvalue[linked]
    positions = positions[linked]
    membership = None
    for max_spread in _MAX_SPREAD:
        positions = positions - share @ positions
        evidence = (adjacency @ positions - echo) / degrees[:, None]
        evidence -= share @ evidence
        total = _covariance(positions, share)
        if not np.trace(total) > 0:  # all nodes have fallen into one community
            return None
        noise, axes = np.linalg.eigh(total - _covariance(evidence, share))
        noise = np.maximum(
            noise / max(1 - share @ (1 / precision), 0.1), 1e-3 * np.trace(total) / len(total)
        )
        whitening = axes / np.sqrt(noise)
        evidence = evidence @ whitening
        if membership is None:
            membership = _initial_communities(evidence, share)
        membership, centres = _fit_communities(evidence, precision, membership)
        fitted = membership @ centres
        between = _covariance(centres, share @ membership)
        spread = (
            _covariance(evidence, share) - between - (share @ (1 / precision)) * np.eye(len(total))
        )
        if not np.trace(spread) < max_spread * np.trace(between):
            return None
        slope = between - _covariance(fitted, share)
        echo = (squared @ (precision / degrees))[:, None] * (positions @ whitening @ slope)
        positions = fitted
    result = np.zeros((len(linked), positions.shape[1]))
    result[linked] = positions - positions.mean(axis=0)
    return result


def _covariance(points: np.ndarray, share: np.ndarray) -> np.ndarray:
    return (points.T * share) @ points


def _centres(points: np.ndarray, weights: np.ndarray, membership: np.ndarray) -> np.ndarray:
    return (membership.T * weights) @ points / np.maximum(weights @ membership, 1e-300)[:, None]


def _fit_communities(
    evidence: np.ndarray, precision: np.ndarray, membership: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    for _ in range(_EM_STEPS):
        centres = _centres(evidence, precision, membership)
        odds = precision[:, None] * (evidence @ centres.T - 0.5 * np.sum(centres**2, axis=1))
        odds += np.log(np.maximum(membership.mean(axis=0), 1e-300))
        membership = np.exp(odds - odds.max(axis=1, keepdims=True))
        membership /= membership.sum(axis=1, keepdims=True)
    return membership, centres


def _initial_communities(points: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Split the widest group along its main axis, again and again: no chance, no node order."""
    labels = np.zeros(len(points), dtype=int)
    centres = np.zeros((1, points.shape[1]))
    for count in range(2, points.shape[1] + 2):
        offsets = points - centres[labels]
        widest = np.argmax(np.bincount(labels, share * np.sum(offsets**2, axis=1)))
        inside = labels == widest
        variances, axes = np.linalg.eigh(
            _covariance(offsets[inside], share[inside] / share[inside].sum())
        )
        step = axes[:, -1] * np.sqrt(max(variances[-1], 0))
        centres = np.vstack([centres, centres[widest] + step])
        centres[widest] -= step
        for _ in range(3):
            labels = np.argmax(points @ centres.T - 0.5 * np.sum(centres**2, axis=1), axis=1)
            membership = np.eye(count)[labels]
            centres = _centres(points, share, membership)
    return membership
