"""Accept the objects of pandas, polars, AnnData, NetworkX and igraph, without importing them."""

import sys
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.frame import Frame, find_columns, to_table
from ngcs.inputs.graph import Graph, from_edges, from_labelled_matrix
from ngcs.inputs.join import join_network, join_rows
from ngcs.inputs.table import Table, as_ids, require_finite

ID_NAMES = ("id", "node", "node_id")


def is_a(value: Any, module: str, name: str) -> bool:
    """``isinstance`` for an optional library, which is loaded if the value came from it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def as_table(X: Any, source: str = "X") -> Table:
    """Covariates as a table, with the names and ids that their container has."""
    if is_a(X, "anndata", "AnnData"):
        if X.X is None:
            raise InputError(f"{source}: the AnnData has no X matrix.")
        values = X.X.to_memory() if hasattr(X.X, "to_memory") else X.X
        return replace(as_table(values, source), names=list(X.var_names), ids=as_ids(X.obs_names))
    if is_a(X, "pandas", "DataFrame"):
        names = [str(name) for name in X.columns]
        is_named = not _is_default_index(X.columns)
        may_hold_ids = any(name.casefold() in ID_NAMES for name in names)
        if not may_hold_ids and (values := _plain_values(X)) is not None:
            return Table(values, source, names if is_named else None, _index_ids(X))
        return to_table(replace(as_frame(X, source), has_header=is_named))
    if isinstance(X, pl.DataFrame):
        return to_table(as_frame(X, source))
    if np.ma.is_masked(X):
        X = X.astype(np.float64).filled(np.nan)
    return Table(X if sparse.issparse(X) else np.asarray(X), source)


def _plain_values(frame: Any) -> Any:
    """A pandas frame's numbers, where they need no column-by-column conversion."""
    dtypes = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(dtype=np.result_type(bool, *dtypes))
    if all(is_a(dtype, "pandas", "SparseDtype") and dtype.fill_value == 0 for dtype in dtypes):
        return frame.sparse.to_coo().tocsc()
    return None


def _is_default_index(index: Any) -> bool:
    is_unnamed_number = index.name is None and index.dtype.kind == "i"
    return is_unnamed_number and np.array_equal(index, np.arange(len(index)))


def _index_ids(frame: Any) -> pl.Series | None:
    return None if _is_default_index(frame.index) else as_ids(frame.index)


def is_id_column(column: pl.Series, position: int) -> bool:
    """Named as ids are, and first or mostly distinct: 'id' may also be a word that is counted."""
    if column.name.casefold() not in ID_NAMES:
        return False
    return 2 * column.n_unique() > len(column) or (position == 0 and not column.dtype.is_numeric())


def as_frame(data: Any, source: str) -> Frame:
    """A frame, series or array as columns. Its text is categories, even when it spells numbers."""
    if is_a(data, "pandas", "Series") or isinstance(data, pl.Series):
        data = data.to_frame()
    ids = None
    if is_a(data, "pandas", "DataFrame"):
        ids = _index_ids(data)
        columns = [_as_column(str(name), values) for name, values in data.items()]
    elif isinstance(data, pl.DataFrame):
        columns = [c.cast(pl.Categorical) if c.dtype == pl.String else c for c in data]
    elif is_a(data, "pandas", "Categorical"):
        columns = [_as_column("column_1", data)]
    else:
        array = data.toarray() if sparse.issparse(data) else data
        # Going through objects keeps the numbers of a list that also holds text.
        array = np.asarray(array, dtype=None if hasattr(array, "dtype") else object)
        by_column = array.reshape(len(array), -1).T
        columns = [_as_column(f"column_{j + 1}", values) for j, values in enumerate(by_column)]
    frame = Frame(columns, source, ids=ids)
    position = next((j for j, column in enumerate(columns) if is_id_column(column, j)), None)
    return frame if position is None else frame.with_ids(position)


def _as_column(name: str, values: Any) -> pl.Series:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
        return pl.Series(name, np.asarray(values))
    objects = np.array(values, dtype=object)
    if hasattr(values, "isna"):
        objects[np.asarray(values.isna())] = None
    cells = [None if cell is None or cell != cell else cell for cell in objects]
    is_number = (cell is None or isinstance(cell, int | float | np.number) for cell in cells)
    if str(values.dtype) != "category" and all(is_number):
        return pl.Series(name, np.array(cells, dtype=np.float64))
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.Categorical)


def as_nuisance(nuisance: Any, X: Any, table: Table) -> np.ndarray | None:
    """Nuisance covariates as numbers in the table's order, with categories as indicators."""
    if nuisance is None:
        return None
    keys = [nuisance] if isinstance(nuisance, str) else nuisance
    if is_a(X, "anndata", "AnnData") and isinstance(keys, list) and len(keys) != table.n_rows:
        nuisance = X.obs.iloc[:, find_columns(keys, list(X.obs.columns), "X.obs")]
    elif isinstance(nuisance, str):
        raise InputError("nuisance can be a column name only when X is an AnnData.")
    frame = as_frame(nuisance, "nuisance")
    if frame.ids is None:
        frame = replace(frame, ids=_default_index_as_ids(nuisance, table))
    return require_finite(join_rows(to_table(frame, "encode"), table)).values


def _default_index_as_ids(data: Any, table: Table) -> pl.Series | None:
    """As in pandas, a default index counts as ids when the table's rows carry those labels."""
    if table.ids is None or not hasattr(data, "iloc"):
        return None
    labels = as_ids(data.index)
    return labels if table.ids.is_in(labels.implode()).all() else None


def stored_graph(adata: Any, key: str | None, source: str) -> Graph:
    """The graph in an AnnData's ``obsp``: the one named, or the only one that is not distances."""
    keys = [name for name in adata.obsp if (name == key if key else "distances" not in name)]
    if len(keys) != 1:
        raise InputError(
            f"{source}: cannot tell which network to use; obsp holds "
            f"{examples(adata.obsp, 8) or 'nothing'}.",
            "Pass network= a key of obsp, or a graph.",
            "Give one with --network FILE or --network FILE.h5ad#KEY.",
        )
    return Graph(adata.obsp[keys[0]], f"{source} (obsp {keys[0]!r})", as_ids(adata.obs_names))


def as_graph(network: Any, source: str = "network") -> Graph:
    """A matrix, a labelled frame or a graph object, with the node ids it has."""
    if isinstance(network, AlignedNetwork):
        return Graph(network.adjacency, source)
    if is_a(network, "networkx", "Graph"):
        position = {node: k for k, node in enumerate(network)}
        edges = [
            (position[u], position[v], w) for u, v, w in network.edges(data="weight", default=1)
        ]
        starts, ends, weights = np.array(edges, dtype=np.float64).reshape(-1, 3).T
        pairs = starts.astype(int), ends.astype(int)
        graph = from_edges(pairs, weights, len(position), source, as_ids(network))
        return graph if network.is_directed() else _undirected(graph)
    if is_a(network, "igraph", "Graph"):
        starts, ends = np.array(network.get_edgelist(), dtype=int).reshape(-1, 2).T
        weights = np.array(
            network.es["weight"] if network.is_weighted() else [1] * len(starts), float
        )
        ids = as_ids(network.vs["name"]) if network.is_named() else None
        graph = from_edges((starts, ends), weights, network.vcount(), source, ids)
        return graph if network.is_directed() else _undirected(graph)
    if is_a(network, "pandas", "DataFrame") or isinstance(network, pl.DataFrame):
        table = as_table(network, source)
        if isinstance(network, pl.DataFrame) and table.ids is None:
            return Graph(table.values, source)
        if table.ids is not None and table.names is None:
            table = replace(table, names=[str(j) for j in range(table.n_columns)])
        return from_labelled_matrix(table)
    if not (sparse.issparse(network) or hasattr(network, "__array__") or _is_nested_list(network)):
        raise InputError(
            f"{source} must be a square matrix, a NetworkX or igraph graph, or a key of an "
            f"AnnData's obsp, not {type(network).__name__}.",
            "In cross-validation, pass AlignedNetwork(network, X).",
        )
    return Graph(network if sparse.issparse(network) else np.asarray(network), source)


def _is_nested_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(row, list | tuple) for row in value)


def _undirected(graph: Graph) -> Graph:
    return replace(graph, weights=graph.weights.maximum(graph.weights.T))


def align_network(network: Any, X: Any, table: Table, keep_common: bool = False) -> Any:
    """The network's weights in the order of ``table``, which was made from ``X``."""
    if is_a(X, "anndata", "AnnData") and (network is None or isinstance(network, str)):
        return stored_graph(X, network, table.source).weights
    if network is None:
        raise InputError("A network is needed: call fit(X, network=...).")
    graph = as_graph(network)
    if graph.ids is None:
        graph = replace(graph, ids=_default_index_as_ids(network, table))
    return join_network(graph, table, keep_common=keep_common).weights


class AlignedNetwork:
    """A network in the order of X's rows, whose slices are induced subnetworks.

    Cross-validation slices the arguments of ``fit`` by rows only. Wrapped in this, a network
    reaches each fold with only the edges among that fold's training rows.

    Parameters
    ----------
    network : matrix, labelled DataFrame, NetworkX or igraph graph, or key of ``X.obsp``
    X : array, frame or AnnData
        The rows to follow.
    keep_common : bool, default=False
        Leave out the nodes that have no row in ``X``, instead of refusing them.

    Examples
    --------
    >>> path = np.eye(4, k=1) + np.eye(4, k=-1)
    >>> AlignedNetwork(path, np.zeros((4, 2)))[[0, 1, 3]].adjacency.toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """

    def __init__(self, network: Any, X: Any, *, keep_common: bool = False) -> None:
        table = as_table(X)
        self.adjacency = sparse.csr_array(align_network(network, X, table, keep_common))

    @property
    def shape(self) -> tuple[int, int]:
        return self.adjacency.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> "AlignedNetwork":
        rows = np.arange(len(self))[key[0] if isinstance(key, tuple) else key]
        induced = copy(self)
        induced.adjacency = self.adjacency[rows][:, rows]
        return induced
