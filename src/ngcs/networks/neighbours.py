"""Networks that link each point to those nearest to it."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import require_finite
from ngcs._compute.memory import require_memory

_TIE = 1 + 1e-9  # distances within this ratio are equal


def nearest_neighbor_network(
    coordinates: Any, n_neighbors: int = 6, sections: Any = None
) -> sparse.csr_array:
    """Link each point to its nearest neighbours in Euclidean distance.

    Points tied with the last neighbour, as on a grid, are linked too (up to four times
    ``n_neighbors`` in all), so that the order of the rows does not pick among them.

    Parameters
    ----------
    coordinates : array-like of shape (n_points, n_dimensions)
    n_neighbors : int, default=6
    sections : array-like of shape (n_points,), optional
        Labels of slides or fields that share coordinates. No link joins two of them.

    Returns
    -------
    scipy.sparse.csr_array
        Symmetric, with 1 where either point is a neighbour of the other.

    Examples
    --------
    >>> nearest_neighbor_network([[0.0], [1.0], [3.0]], 1).toarray()
    array([[0., 1., 0.],
           [1., 0., 1.],
           [0., 1., 0.]])
    """
    points = np.ma.filled(np.ma.asarray(coordinates, dtype=np.float64), np.nan)
    if points.ndim != 2 or points.size == 0:
        raise ValueError(f"The coordinates need one row per point, not shape {points.shape}.")
    require_finite(points, name="coordinates")
    n_points = len(points)
    if not 0 < n_neighbors < n_points:
        raise ValueError(f"The number of neighbours must be from 1 to {n_points - 1}.")
    require_memory(160 * n_points * n_neighbors, "the nearest-neighbour graph")
    groups = [np.arange(n_points)]
    if sections is not None:
        if len(sections) != n_points:
            raise ValueError(f"There are {n_points} points but {len(sections)} section labels.")
        _, codes, sizes = np.unique(np.asarray(sections), return_inverse=True, return_counts=True)
        groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    pairs = [group[_near_pairs(points[group], n_neighbors)] for group in groups]
    rows, columns = np.hstack(pairs)
    return _undirected(rows, columns, n_points)


def nearest_by_distance(distances: Any, n_neighbors: int = 6) -> sparse.csr_array:
    """Link each node to its nearest among those to which a matrix gives a positive distance."""
    known = sparse.csr_array(distances, dtype=np.float64)
    known = known.maximum(known.T).tocoo()
    is_pair = known.row != known.col
    rows, columns, lengths = known.row[is_pair], known.col[is_pair], known.data[is_pair]
    ranked = lengths[np.lexsort((lengths, rows))]
    counts = np.bincount(rows)
    last = np.cumsum(counts) - counts + np.minimum(counts, n_neighbors) - 1
    is_near = lengths <= ranked[last[rows]] * _TIE
    return _undirected(rows[is_near], columns[is_near], known.shape[0])


def _near_pairs(points: np.ndarray, n_neighbors: int) -> np.ndarray:
    from scipy.spatial import KDTree

    tree, last = KDTree(points), min(n_neighbors, len(points) - 1)
    asking, pairs = tree.indices, [np.empty((2, 0), dtype=np.intp)]  # the tree's order is quickest
    # One spare neighbour shows whether there is a tie; only then are more looked up.
    for n_queried, is_final in ((last + 2, False), (4 * last + 1, True)):
        if last and asking.size:
            distances, found = tree.query(points[asking], n_queried)
            is_near = distances <= distances[:, [last]] * _TIE
            is_open = is_near[:, -1] & (not is_final)
            rows, ranks = np.nonzero(is_near & ~is_open[:, None] & (found != asking[:, None]))
            pairs.append(np.array([asking[rows], found[rows, ranks]]))
            asking = asking[is_open]
    return np.hstack(pairs)


def _undirected(rows: np.ndarray, columns: np.ndarray, n_nodes: int) -> sparse.csr_array:
    links = sparse.csr_array((np.ones(rows.size), (rows, columns)), (n_nodes, n_nodes))
    return links.maximum(links.T)
