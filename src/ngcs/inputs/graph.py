"""A network with its node ids, built from edges, a labelled matrix or coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.table import Table, as_ids, require_finite


@dataclass(frozen=True)
class Graph:
    """A square matrix of weights as its source gave them, which may be directed."""

    weights: Any
    source: str
    ids: pl.Series | None = None
    is_ordered: bool = True  # False when the nodes' order is an accident of how edges were listed
    n_repeated: int = 0
    possible_header: tuple[str, ...] = ()  # a first edge, 0 to 1, that could be column names

    def __post_init__(self) -> None:
        shape = self.weights.shape
        if len(shape) != 2 or shape[0] != shape[1]:
            raise InputError(
                f"{self.source}: an adjacency matrix must be square, not of shape {shape}.",
                "Cross-validation slices a network by rows only: pass AlignedNetwork(network, X).",
            )
        if self.ids is not None:
            require_unique(self.ids, self.source)


def require_unique(ids: pl.Series, source: str, command: str = "") -> None:
    """Refuse repeated ids, with their count and examples."""
    if ids.n_unique() < len(ids):
        repeated = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
        raise InputError(
            f"{source}: {counted(len(repeated), 'duplicate id')}: {examples(repeated)}.",
            command=command,
        )


def positions_in(ids: pl.Series, wanted: pl.Series) -> np.ndarray:
    """Where each wanted id stands among unique ``ids``, or -1."""
    index = ids.to_frame("id").with_row_index("position")
    found = wanted.to_frame("id").join(index, on="id", how="left", maintain_order="left")
    return found["position"].cast(pl.Int32).fill_null(-1).to_numpy()


def from_edges(
    ends: tuple[np.ndarray, np.ndarray],
    weights: np.ndarray,
    n_nodes: int,
    source: str,
    ids: pl.Series | None = None,
) -> Graph:
    """Build a graph from node positions; a repeated edge keeps its largest weight."""
    rows, columns = ends
    invalid = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if invalid.size:
        first = invalid[0]
        start, end = (int(k[first]) + 1 if ids is None else ids[int(k[first])] for k in ends)
        raise InputError(
            f"{source}: {counted(invalid.size, 'edge')} with a negative, missing or infinite "
            f"weight; the first is {start!r} to {end!r}, with weight {weights[first]:g}."
        )
    matrix = sparse.csr_array((weights, ends), shape=(n_nodes, n_nodes), dtype=np.float64)
    n_repeated = len(weights) - matrix.nnz
    if n_repeated and np.ptp(weights) == 0:
        matrix.data[:] = weights[0]
    elif n_repeated:
        # SciPy has added the repeats up. Its entries are in the order of these keys.
        keys = rows.astype(np.int64) * n_nodes + columns
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        matrix.data[:] = np.maximum.reduceat(weights[order], starts)
    return Graph(matrix, source, ids, is_ordered=ids is None, n_repeated=n_repeated)


def from_labelled_matrix(table: Table) -> Graph:
    """Build a graph from an adjacency table, lining its columns up with its rows by name."""
    require_finite(table, "Write 0 where there is no edge.")
    names = None if table.names is None else as_ids(table.names)
    weights = table.values
    if table.ids is not None and names is not None:
        require_unique(names, table.source)
        order = positions_in(names, table.ids)
        if (order >= 0).all():
            weights = weights[:, order]
        elif (order >= 0).any():
            raise InputError(
                f"{table.source}: the adjacency table has rows but no columns for "
                f"{examples(table.ids.filter(order < 0))}."
            )
    return Graph(weights, table.source, names if table.ids is None else table.ids)
