"""A network with its node ids: weights, or points still to be linked."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import compressed
from ngcs.inputs.column import whole_numbers
from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import Frame
from ngcs.inputs.options import Options

_DISTANCE = re.compile(r"(?i)distance|dissimilar|(\b|_)(dist|km|miles)(\b|_)")


@dataclass(frozen=True)
class Graph:
    """A square matrix of weights as its source gave them, which may be directed; or points."""

    weights: Any
    source: str
    how: str  # it was read, for the summary
    ids: list[str] | None = None
    points: np.ndarray | None = None
    frame: Frame | None = None  # that held the points
    axes: tuple[int, ...] = ()  # and their columns in it
    is_ordered: bool = True  # False when the nodes' order is an accident of how edges were listed
    n_repeated: int = 0
    weight_name: str = ""
    is_checked: bool = False  # it is known that the weights are similarities
    possible_header: tuple[str, ...] = ()  # a first edge, 0 to 1, that could be column names

    @property
    def n_nodes(self) -> int:
        return self.weights.shape[0] if self.points is None else len(self.points)

    def n_rows_needed(self) -> int:
        """By a table without ids, whose rows the nodes may number from 0 or from 1."""
        numbers = whole_numbers(self.ids or [])
        return self.n_nodes if numbers is None else int(numbers.max() + (numbers.min() == 0))


def from_matrix(matrix: Any, source: str, how: str, ids: list[str] | None = None) -> Graph:
    """A matrix means what it does to SciPy: repeated entries add up."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"{source}: an adjacency matrix must be square, not of shape {matrix.shape}.",
            "Cross-validation slices a network by rows only: pass AlignedNetwork(network, X). "
            "Edges go in a frame with columns 'source' and 'target'.",
        )
    return Graph(compressed(matrix) if sparse.issparse(matrix) else matrix, source, how, ids)


def from_edges(
    rows: np.ndarray, columns: np.ndarray, weights: Any, ids: list[str], source: str, how: str
) -> Graph:
    """Build a graph from node positions; a repeated edge keeps its largest weight."""
    weights = np.asarray(weights, dtype=np.float64)
    if (invalid := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
        k = invalid[0]
        raise InputError(
            f"{source}: {counted(invalid.size, 'edge')} with a negative, missing or infinite "
            f"weight; the first is {ids[rows[k]]!r} to {ids[columns[k]]!r}, with {weights[k]:g}."
        )
    matrix = sparse.csr_array((weights, (rows, columns)), shape=(len(ids), len(ids)))
    n_repeated = len(weights) - matrix.nnz
    if n_repeated and np.ptp(weights) == 0:
        matrix.data[:] = weights[0]
    elif n_repeated:
        # SciPy has added the repeats up. Its entries are in the order of these keys.
        keys = rows.astype(np.int64) * len(ids) + columns
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        matrix.data[:] = np.maximum.reduceat(weights[order], starts)
    return Graph(matrix, source, how, ids, is_ordered=False, n_repeated=n_repeated)


def named_distances(names: list[str], options: Options) -> list[str]:
    """Those of an edge's attributes that are named as distances, if distances were asked for."""
    return list(filter(_DISTANCE.search, names)) if options.weights == "distances" else []


def weighted_by(graph: Graph, name: str, ignored: list[str], options: Options) -> Graph:
    """Name the weights. Without any, neither all pairs nor distances make a network."""
    n_pairs = graph.n_nodes * (graph.n_nodes - 1) / 2
    is_complete = graph.n_nodes > 9 and graph.weights.nnz >= n_pairs and ignored
    if not name and (is_complete or options.weights == "distances"):
        cause = "every pair is listed" if is_complete else "distances were asked for"
        remedy = "Give the name 'weight' to similarities, or 'distance' to distances and then "
        raise InputError(
            f"{graph.source}: {cause}, but the edges have no weight."
            + f" Their other attributes are {examples(ignored)}." * bool(ignored),
            remedy + "pass weights='distances'.",
            remedy + "use --weights distances.",
        )
    return replace(graph, weight_name=name)


def refuse_distances(graph: Graph) -> None:
    """As weights, distances would tie each node most strongly to those farthest from it."""
    weights = graph.weights
    values = weights.data if sparse.issparse(weights) else weights[:: len(weights) // 200 + 1]
    positive = values[values > 0] if values.dtype.kind in "iuf" else np.empty(0)
    if graph.is_checked or positive.size == 0 or positive.min() == positive.max():
        return
    signs = (_lists_the_nearest, _obeys_triangle_rule, _is_complete_metric)
    if _DISTANCE.search(graph.weight_name) or any(sign(weights) for sign in signs):
        raise InputError(
            f"{graph.source}: the weights look like distances, but a larger weight must mean a "
            "stronger tie.",
            "Pass weights='distances' to link each node to its nearest, or "
            "weights='similarities' if they are such.",
            "Use --weights distances to link each node to its nearest, or "
            "--weights similarities if they are such.",
        )


def _lists_the_nearest(weights: Any) -> bool:
    """Each node lists k others, and a one-way tie exceeds all those that its target lists."""
    if not sparse.issparse(weights) or np.ptp((weights != 0).sum(axis=1)):
        return False
    ties = sparse.coo_array(weights)
    is_longer = ties.data > weights.max(axis=1).toarray().ravel()[ties.col]
    is_one_way = weights[ties.col, ties.row] == 0
    return bool(is_one_way.sum() >= 20 and is_longer[is_one_way].mean() > 0.95)


def _obeys_triangle_rule(weights: Any) -> bool:
    """No sampled triangle has a side longer than the other two, though by chance many would."""
    rng = np.random.default_rng(0)
    nodes = rng.integers(weights.shape[0], size=300)
    ties = sparse.csr_array(weights[nodes])
    owners = np.flatnonzero(np.diff(ties.indptr) > 1).repeat(20)
    first, second = rng.integers(ties.indptr[owners], ties.indptr[owners + 1], (2, len(owners)))
    corners = np.array([nodes[owners], ties.indices[first], ties.indices[second]])
    corners.sort(axis=0)
    corners = corners[:, np.lexsort(corners[::-1])]
    is_new = np.diff(corners, prepend=-1).any(axis=0)
    corners = corners[:, is_new & np.diff(corners, axis=0).all(axis=0)]
    if corners.shape[1] < 50:
        return False
    starts, ends = corners.ravel(), np.roll(corners, 1, axis=0).ravel()
    sides = np.maximum(weights[starts, ends], weights[ends, starts]).reshape(3, -1).astype(float)
    # Cliques and smooth weights give even triangles, which say nothing.
    low, middle, high = sides = np.sort(sides, axis=0)
    sides = sides[:, (low > 0) & (low < middle) & (middle < high) & (high > 1.5 * low)]
    mixed = rng.permuted(sides).reshape(3, -1)
    # The slack allows for rounding.
    for power in (1, 0.5):  # the second for squared distances
        raised = (sides**power, mixed**power)
        found, by_chance = (np.sum(2.02 * s.max(axis=0) > 1.04 * s.sum(axis=0)) for s in raised)
        if by_chance >= 20 and found <= by_chance / 50:
            return True
    return False


def _is_complete_metric(weights: Any) -> bool:
    """All pairs are listed, and weights are least among like nodes, as with any dissimilarity."""
    nodes = np.arange(0, weights.shape[0], weights.shape[0] // 200 + 1)
    part = sparse.csr_array(weights[nodes][:, nodes], dtype=float).toarray()
    part, n = np.maximum(part, part.T), len(nodes)
    if (
        n < 10
        or part.trace() > 1e-6 * n * part.max()
        or np.count_nonzero(part) < 0.98 * n * (n - 1)
    ):
        return False
    part /= part.max()
    own = (part.sum(axis=0) - part.sum() / (2 * n - 2)) / (n - 2)
    part -= own + own[:, None]
    np.fill_diagonal(part, 0)
    # Around a triangle, the centred weights of distances have a negative product on average.
    spread = np.sqrt(np.sum(part**2) / (n * (n - 1)))
    return bool(spread > 1e-9 and np.sum(part @ part * part) < -6 * np.sqrt(6 * n**3) * spread**3)
