"""Random networks, sampled in time and memory proportional to their edges.

Each pair of nodes is joined independently with exactly its model probability, cut off at 1.
Nodes are sorted into groups within which that probability varies little. Between two groups,
Poisson points of intensity -log(1 - p) are scattered over the pairs, and a pair that is hit at
least once, which has probability p, is an edge. Where p may be large, each pair tosses a coin.
"""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

__all__ = ["ClippedProbabilityWarning", "dcsbm", "rdpg", "sbm"]

_CHUNK = 1 << 15  # candidate pairs handled at once, so that temporaries stay in cache
_DENSE = 0.5  # above this probability, visiting every pair is cheaper than scattering points


class ClippedProbabilityWarning(UserWarning):
    """Some edge probabilities exceeded 1, so the mean degree falls short of the one asked for."""


def sbm(labels: ArrayLike, B: ArrayLike, mean_degree: float, rng: np.random.Generator) -> csr_array:
    """Sample a stochastic block model: :func:`dcsbm` with equal degree parameters.

    Examples
    --------
    >>> labels = np.arange(600) % 2
    >>> A = sbm(labels, [[1, 0.3], [0.3, 1]], 12, np.random.default_rng(0))
    >>> round(A.nnz / 600)
    12
    """
    return dcsbm(labels, B, np.ones(np.shape(labels)), mean_degree, rng)


def dcsbm(
    labels: ArrayLike, B: ArrayLike, theta: ArrayLike, mean_degree: float, rng: np.random.Generator
) -> csr_array:
    """Sample a degree-corrected stochastic block model.

    Nodes i and j are joined with probability ρ θ_i θ_j B[labels_i, labels_j].

    Parameters
    ----------
    labels : array of int, shape (N,)
        Each node's block, from 0 to K - 1.
    B : array, shape (K, K)
        Symmetric, non-negative affinities of the blocks, on any scale.
    theta : array, shape (N,)
        Non-negative degree parameters, on any scale.
    mean_degree : float
        Sets ρ: the expected mean degree, before probabilities are cut off at 1.
    rng : numpy.random.Generator

    Returns
    -------
    scipy.sparse.csr_array, shape (N, N)
        Symmetric, with entries 0 and 1 and no self-loops.

    Warns
    -----
    ClippedProbabilityWarning
        If a probability exceeds 1. The message gives the mean degree that results.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> A = dcsbm(np.arange(600) % 3, 0.3 + 0.7 * np.eye(3), rng.uniform(1, 4, 600), 12, rng)
    >>> round(A.nnz / 600)
    12
    """
    blocks, affinity, weights = np.asarray(labels), np.asarray(B, float), np.asarray(theta, float)
    if affinity.ndim != 2 or affinity.shape != affinity.T.shape:
        raise ValueError(f"B must be a square matrix, not of shape {affinity.shape}.")
    if blocks.ndim != 1 or weights.shape != blocks.shape:
        raise ValueError("labels and theta must each hold one value per node.")
    if blocks.dtype.kind not in "iu" or np.any((blocks < 0) | (blocks >= len(affinity))):
        raise ValueError(f"labels must be integers from 0 to {len(affinity) - 1}, the rows of B.")
    for name, values in (("B", affinity), ("theta", weights)):
        if not np.all(np.isfinite(values) & (values >= 0)):
            raise ValueError(f"{name} must be finite and non-negative.")
    if not np.allclose(affinity, affinity.T, atol=0):
        raise ValueError("B must be symmetric.")
    blocks = blocks.astype(np.intp, copy=False)
    mass = np.bincount(blocks, weights, len(affinity))
    total = mass @ affinity @ mass - np.sum(weights**2 * affinity.diagonal()[blocks])
    return _sample(blocks, affinity, weights, None, total, mean_degree, rng)


def rdpg(positions: ArrayLike, mean_degree: float, rng: np.random.Generator) -> csr_array:
    """Sample a random dot product graph.

    Nodes i and j are joined with probability ρ Y_i'Y_j. The other parameters, the result and the
    warning are those of :func:`dcsbm`.

    Parameters
    ----------
    positions : array, shape (N, K)
        The latent positions Y, on any scale. Their inner products must be non-negative; this is
        checked on the pairs the sampler visits, as checking all would take N² steps.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> A = rdpg(rng.dirichlet(np.ones(4), 600)[:, :3], 12, rng)
    >>> round(A.nnz / 600)
    12
    """
    latent = np.asarray(positions, float)
    if latent.ndim != 2 or not np.isfinite(latent).all():
        raise ValueError("positions must be a finite matrix with one row per node.")
    lengths = np.linalg.norm(latent, axis=1)
    directions = latent / np.where(lengths > 0, lengths, 1)[:, None]

    def cosine(i: NDArray, j: NDArray) -> NDArray:
        cosines = np.einsum("ek,ek->e", directions.take(i, axis=0), directions.take(j, axis=0))
        if cosines.min(initial=0) < -1e-9:
            raise ValueError("positions must have non-negative inner products.")
        return cosines

    total = np.sum(latent.sum(axis=0) ** 2) - np.sum(lengths**2)
    one_block = np.zeros(len(latent), np.intp)
    return _sample(one_block, np.ones((1, 1)), lengths, cosine, total, mean_degree, rng)


def _sample(
    blocks: NDArray,
    affinity: NDArray,
    weights: NDArray,
    cosine: Callable[[NDArray, NDArray], NDArray] | None,
    total: float,
    mean_degree: float,
    rng: np.random.Generator,
) -> csr_array:
    """Join i and j in proportion to weight_i weight_j affinity cosine, which sums to `total`."""
    n = len(blocks)
    if not 0 < mean_degree <= n - 1:
        raise ValueError(f"mean_degree must be above 0 and at most {n - 1}, not {mean_degree}.")
    if not total > 0:
        raise ValueError("Every edge probability is zero, so no mean degree can be reached.")
    nodes, starts = _group_nodes(blocks, weights, n * mean_degree)
    sizes = np.diff(starts, append=len(nodes))
    group_block, sorted_weights = blocks[nodes[starts]], weights[nodes]
    heaviest = np.maximum.reduceat(sorted_weights, starts)
    relative = sorted_weights / np.repeat(heaviest, sizes)
    uniform = cosine is None and relative.min() == 1

    # One entry per pair of groups (a, b) with a <= b.
    a, b = np.triu_indices(len(starts))
    bound = heaviest[a] * heaviest[b] * affinity[group_block[a], group_block[b]]
    bound *= n * mean_degree / total
    cells = sizes[a] * sizes[b]
    reachable = np.where(a == b, cells - sizes[a], 2 * cells)[bound > 0].sum() / n
    if mean_degree > reachable:
        raise ValueError(f"mean_degree is {mean_degree}, but this model allows {reachable:.4g}.")

    def probability(pair: NDArray, u: NDArray, v: NDArray) -> NDArray:
        """Edge probabilities of the nodes at places u and v of the grouped order."""
        value = bound[pair] * relative[u] * relative[v]
        return value if cosine is None else value * cosine(nodes[u], nodes[v])

    edges = []
    dense = bound > _DENSE
    first_a, first_b, size_a, size_b = starts[a], starts[b], sizes[a], sizes[b]
    intensity = -np.log1p(-np.where(dense, 0, bound))
    for pair, _ in _chunks(rng.poisson(intensity * cells / np.where(a == b, 2, 1))):
        u = first_a[pair] + (rng.random(len(pair)) * size_a[pair]).astype(np.intp)
        v = first_b[pair] + (rng.random(len(pair)) * size_b[pair]).astype(np.intp)
        keep = u != v
        if not uniform:
            keep &= rng.random(len(pair)) * intensity[pair] < -np.log1p(-probability(pair, u, v))
        edges.append(_both_directions(nodes[u[keep]], nodes[v[keep]]))

    excess = 0.0
    counts = np.where(dense, cells, 0)
    first_cell = np.cumsum(counts) - counts
    for pair, start in _chunks(counts):
        row, column = np.divmod(start + np.arange(len(pair)) - first_cell[pair], size_b[pair])
        u, v = first_a[pair] + row, first_b[pair] + column
        chance = np.where(u < v, probability(pair, u, v), 0)
        excess += np.sum(chance[chance > 1 + 1e-12] - 1)
        keep = rng.random(len(pair)) < chance
        edges.append(_both_directions(nodes[u[keep]], nodes[v[keep]]))
    if excess:
        warnings.warn(
            f"Edge probabilities were clipped at 1: the expected mean degree is "
            f"{mean_degree - 2 * excess / n:.4g}, not {mean_degree:.4g}.",
            ClippedProbabilityWarning,
            stacklevel=3,
        )
    return _adjacency(edges, n)


def _group_nodes(blocks: NDArray, weights: NDArray, n_entries: float) -> tuple[NDArray, NDArray]:
    """Order the nodes of positive weight by block and weight class; give each group's start."""
    nodes = np.flatnonzero(weights)
    octaves = np.log2(weights[nodes] / weights[nodes].min())
    # Narrow classes waste fewer candidates, but pairs of groups must not outnumber the edges.
    for classes_per_octave in (8, 4, 2, 1, 0.5):
        classes = (octaves * classes_per_octave).astype(np.intp)
        group = blocks[nodes] * (classes.max() + 1) + classes
        sizes = np.bincount(group)
        sizes = sizes[sizes > 0]
        if 8 * len(sizes) ** 2 <= n_entries:
            break
    # NumPy sorts narrow integers by radix.
    order = np.argsort(group.astype(np.min_scalar_type(group.max())), kind="stable")
    return nodes[order], np.cumsum(sizes) - sizes


def _chunks(counts: NDArray) -> Iterator[tuple[NDArray, int]]:
    """Yield ``np.repeat(arange(len(counts)), counts)`` in pieces, each with its offset."""
    bounds = np.concatenate([[0], np.cumsum(counts)])
    for start in range(0, bounds[-1], _CHUNK):
        low = np.searchsorted(bounds, start, side="right") - 1
        high = np.searchsorted(bounds[:-1], start + _CHUNK)
        lengths = np.diff(bounds[low : high + 1].clip(start, start + _CHUNK))
        yield np.repeat(np.arange(low, high), lengths), start


def _both_directions(i: NDArray, j: NDArray) -> NDArray:
    """Pack (i, j) and (j, i) into integers that sort by row, then column."""
    return np.concatenate([i << 32 | j, j << 32 | i])


def _adjacency(edges: list[NDArray], n: int) -> csr_array:
    """Build the matrix from packed edges, counting repeats once. Empties `edges` to save memory."""
    keys = np.concatenate([np.empty(0, np.int64), *edges])
    edges.clear()
    keys.sort()
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    indptr = np.searchsorted(keys, np.arange(n + 1) << 32)
    indptr -= np.searchsorted(repeats, indptr)
    indices = np.delete(keys.astype(np.int32), repeats)  # the cast keeps the column
    del keys
    if len(indices) < 2**31:
        indptr = indptr.astype(np.int32)
    return csr_array((np.ones(len(indices)), indices, indptr), shape=(n, n))
