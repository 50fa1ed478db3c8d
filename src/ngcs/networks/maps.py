"""Recognise maps, such as lattices and neighbour graphs, and find their slow waves.

A map's leading eigenvalues nearly tie, so iteration takes thousands of products to part them. But
its leading eigenvectors are smooth, so a copy of the map with few, large nodes has them too.
"""

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.products import product
from ngcs.networks.adjacency import components, reweighted

MOST_WAVES = 60
_COARSE_NODES = 200
_SMOOTHED_NODES = 20_000
_PROBES = 9


def is_map(adjacency: sparse.csr_array) -> bool:
    """Whether there are no hubs, and balls grow like a power of their radius, up to the cube."""
    degrees = np.diff(adjacency.indptr)
    linked = np.flatnonzero(degrees)
    if degrees[linked].std() > 0.6 * degrees[linked].mean():
        return False
    votes, limit = 0, int(max(2000, 200 * degrees.mean()))
    for start in linked[np.linspace(0, len(linked) - 1, _PROBES).astype(int)]:
        balls = _ball_sizes(adjacency.indptr, adjacency.indices, start, limit)
        radius = np.searchsorted(balls, balls[-1] / 2)
        halfway = np.interp(radius / 2, np.arange(len(balls)), balls)
        votes += balls[-1] >= 100 and radius >= 5 and balls[radius] <= 9 * halfway
    return 2 * votes > _PROBES


def slow_waves(adjacency: sparse.csr_array, k: int) -> tuple[np.ndarray, np.ndarray]:
    """About the `k` leading eigenvalues and vectors of a map's random walk, made orthonormal.

    The first vector is constant. Pieces with under a hundredth of the largest one's edges are
    passed over. The values are those of the coarse copy, and so a little low.
    """
    graph = reweighted(adjacency, (adjacency.data / adjacency.data.max()).astype(np.float32))
    levels = []
    while (n_nodes := graph.shape[0]) > 1.5 * _COARSE_NODES:
        labels = _aggregate(graph.indptr, graph.indices, -(-n_nodes // _COARSE_NODES))
        if labels.max() < MOST_WAVES:
            break
        levels.append((graph, labels))
        graph = _merged(graph, labels)
    values, waves = _coarse_waves(graph, k)
    # Each node takes one of the waves' rows. The last is zero, for the nodes labelled -1.
    waves, rows = np.pad(waves, ((0, 1), (0, 0))), np.arange(len(waves))
    for graph, labels in reversed(levels):
        rows = np.append(rows, len(waves) - 1)[labels]
        # Averaging rounds off the steps between merged nodes. On a large map they are slight.
        if len(rows) < _SMOOTHED_NODES:
            waves, rows = waves[np.append(rows, -1)], np.arange(len(rows))
            halves = 0.5 / np.maximum(graph.sum(axis=1), 1e-30)[:, None]
            for _ in range(4):
                waves[:-1] = waves[:-1] / 2 + halves * product(graph, waves[:-1])
    waves[:, 0] = 1
    gram = (waves.T * np.bincount(rows, minlength=len(waves))) @ waves
    triangle = linalg.cholesky(gram + 1e-6 * np.eye(k))
    return values, (waves @ linalg.inv(triangle).astype(np.float32)).take(rows, axis=0)


def _merged(graph: sparse.csr_array, labels: np.ndarray) -> sparse.csr_array:
    """The network between the groups in `labels`, without the nodes labelled -1."""
    kept, shape = np.flatnonzero(labels >= 0).astype(np.int32), (len(labels), labels.max() + 1)
    members = sparse.csr_array((np.ones(len(kept), np.float32), (labels[kept], kept)), shape[::-1])
    ends = np.maximum(labels, 0).take(graph.indices)
    return members @ sparse.csr_array((graph.data, ends, graph.indptr), shape)


def _coarse_waves(graph: sparse.csr_array, k: int) -> tuple[np.ndarray, np.ndarray]:
    volumes, pieces = graph.sum(axis=1, dtype=np.float64), components(graph)
    sizes = np.bincount(pieces, volumes)
    # Of countless pieces that have become single nodes, the largest are enough.
    is_single = np.bincount(pieces)[pieces] == 1
    largest = np.argsort(-volumes, kind="stable")[: 2 * _COARSE_NODES]
    nodes = np.union1d(np.flatnonzero(~is_single), largest)
    scale = ((sizes[pieces] > sizes.max() / 100) / np.sqrt(np.maximum(volumes, 1e-30)))[nodes]
    constant = scale * volumes[nodes] / np.linalg.norm(scale * volumes[nodes])
    # Lifting the constant's eigenvalue keeps it first where each of several pieces has a 1.
    links = graph[nodes][:, nodes].toarray()
    matrix = scale[:, None] * links * scale + np.outer(constant, constant)
    # Asked for some of many tied eigenvalues, LAPACK can return fewer.
    wanted = None if pieces.any() else [len(nodes) - k, len(nodes) - 1]
    values, vectors = linalg.eigh(matrix, subset_by_index=wanted, driver="evr" if wanted else "evd")
    waves = np.zeros((len(pieces), k))
    waves[nodes] = scale[:, None] * vectors[:, : -k - 1 : -1]
    waves /= np.maximum(np.abs(waves).max(axis=0), 1e-30)
    return np.minimum(values[: -k - 1 : -1], 1), waves.astype(np.float32)


@kernel
def _ball_sizes(indptr: np.ndarray, indices: np.ndarray, start: int, limit: int) -> np.ndarray:
    """How many nodes lie within 0, 1, 2, ... steps of `start`, until there are `limit`."""
    seen, queue = np.zeros(len(indptr), np.bool_), np.empty(len(indptr), np.int64)
    sizes = np.ones(min(limit, len(indptr)) + 1, np.int64)
    seen[start], queue[0], done, radius = True, start, 0, 0
    while done < sizes[radius] < limit:
        count = sizes[radius]
        for k in range(done, count):
            for j in indices[indptr[queue[k]] : indptr[queue[k] + 1]]:
                if not seen[j]:
                    seen[j], queue[count] = True, j
                    count += 1
        done, radius = sizes[radius], radius + 1
        sizes[radius] = count
    return sizes[: radius + 1]


@kernel
def _aggregate(indptr: np.ndarray, indices: np.ndarray, size: int) -> np.ndarray:
    """Merge nodes with up to `size` - 1 free neighbours; one with none joins a neighbour's group.

    A node without neighbours gets -1.
    """
    labels, count = np.full(len(indptr) - 1, -1, np.int32), 0
    for i in range(len(labels)):
        if labels[i] >= 0:
            continue
        n_merged, neighbour = 1, -1
        for j in indices[indptr[i] : indptr[i + 1]]:
            if j != i:
                neighbour = j
                if labels[j] < 0 and n_merged < size:
                    labels[j] = count
                    n_merged += 1
        if n_merged > 1:
            labels[i] = count
            count += 1
        elif neighbour >= 0:
            labels[i] = labels[neighbour]
    return labels
