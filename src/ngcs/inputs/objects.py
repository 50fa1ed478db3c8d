"""Accept the objects of pandas, polars, AnnData, NetworkX and igraph, without importing them."""

import sys
from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.frame import Frame, find_columns, to_table
from ngcs.inputs.graph import Graph, from_edges, from_labelled_matrix
from ngcs.inputs.join import join_network, join_rows, whole_numbers
from ngcs.inputs.labels import (
    LIKELY,
    UNNAMED,
    holds_most,
    id_priority,
    is_distinct,
    is_id_column,
    is_numbered_label,
    joining_ids,
    shared_id_name,
)
from ngcs.inputs.table import Table, as_ids, require_finite


def is_a(value: Any, module: str, name: str) -> bool:
    """``isinstance`` for an optional library, which is loaded if the value came from it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _is_frame(value: Any) -> bool:
    return is_a(value, "pandas", "DataFrame") or isinstance(value, pl.DataFrame)


def as_table(X: Any, source: str = "X", wanted: Collection[str] = ()) -> Table:
    """Covariates as a table, with the names and ids that their container has.

    Of a frame that has all the ``wanted`` columns, only those and the ids are read.
    """
    if is_a(X, "anndata", "AnnData"):
        if X.X is None:
            raise InputError(f"{source}: the AnnData has no X matrix.")
        values = X.X.to_memory() if hasattr(X.X, "to_memory") else X.X
        return replace(as_table(values, source), names=list(X.var_names), ids=as_ids(X.obs_names))
    if _is_frame(X):
        is_named = isinstance(X, pl.DataFrame) or not _is_default_index(X.columns)
        X, ids = _split_ids(X, source, set(wanted))
        if not isinstance(X, pl.DataFrame) and (values := _plain_values(X)) is not None:
            return Table(values, source, list(map(str, X.columns)) if is_named else None, ids)
        return to_table(Frame(_columns(X), source, is_named, ids=ids))
    if np.ma.is_masked(X):
        X = X.astype(np.float64).filled(np.nan)
    return Table(X if sparse.issparse(X) else np.asarray(X), source)


def _split_ids(
    X: Any, source: str, wanted: set[str], id_name: str = ""
) -> tuple[Any, pl.Series | None]:
    """A frame without the columns that label its rows, and its ids: ``id_name``, if it has that."""
    is_polars, names = isinstance(X, pl.DataFrame), list(map(str, X.columns))
    cells, ids = (X, None) if is_polars else (X.iloc, _index_ids(X))
    named = [j for j, name in enumerate(names) if id_priority(name) and name not in wanted]
    named.sort(key=lambda j: -id_priority(names[j]))
    given = [j for j, name in enumerate(names) if id_name and name == id_name]
    columns = {j: _columns(cells[:, [j]])[0] for j in given + named}
    labels = [j for j in named if is_numbered_label(columns[j])]
    choices = given + [j for j in named if is_id_column(columns[j], j)]
    if not choices and _has_no_own_index(X):
        words = [j for j in named if not columns[j].dtype.is_numeric() and is_distinct(columns[j])]
        choices = [j for j in named if j in labels + words]
        if not wanted:
            _refuse_rival_ids([columns[j] for j in choices if j in labels], source)
    if choices:
        ids = Frame([columns[choices[0]]], source).id_values(0)
    kept = [j for j in range(len(names)) if j not in labels + choices[:1]]
    if wanted and wanted <= set(names):
        kept = [j for j in kept if names[j] in wanted]
    return X if len(kept) == len(names) else cells[:, kept], ids


def _refuse_rival_ids(columns: list[pl.Series], source: str) -> None:
    """Either of two such columns would join without an error, and one of them wrongly."""
    likely = [as_ids(column) for column in columns if id_priority(column.name) == LIKELY]
    for rival in likely[1:]:
        if holds_most(rival, likely[0]) and not rival.equals(likely[0]):
            raise InputError(
                f"{source}: columns {likely[0].name!r} and {rival.name!r} hold the same numbers in "
                "different orders. Rename the one that is the ids 'id'."
            )


def _plain_values(frame: Any) -> Any:
    """A pandas frame's numbers, where they need no column-by-column conversion."""
    dtypes = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(dtype=np.result_type(bool, *dtypes))
    if all(is_a(dtype, "pandas", "SparseDtype") and dtype.fill_value == 0 for dtype in dtypes):
        return frame.sparse.to_coo().tocsc()
    return None


def _is_row_numbers(index: Any) -> bool:
    return index.name is None and index.dtype.kind == "i"


def _has_no_own_index(data: Any) -> bool:
    return _is_frame(data) and (isinstance(data, pl.DataFrame) or _is_row_numbers(data.index))


def _is_default_index(index: Any) -> bool:
    return _is_row_numbers(index) and np.array_equal(index, np.arange(len(index)))


def _index_ids(frame: Any) -> pl.Series | None:
    return None if _is_default_index(frame.index) else as_ids(frame.index)


def as_frame(data: Any, source: str, id_name: str = "") -> Frame:
    """A frame, series or array as columns, with its ids set apart."""
    if _is_frame(data):
        data, ids = _split_ids(data, source, set(), id_name)
    else:
        ids = _index_ids(data) if hasattr(data, "iloc") else None
    return Frame(_columns(data), source, ids=ids)


def _columns(data: Any) -> list[pl.Series]:
    """Text in a frame, series or array is categories, even when it spells numbers."""
    if is_a(data, "pandas", "Series") or isinstance(data, pl.Series):
        data = data.to_frame()
    if is_a(data, "pandas", "DataFrame"):
        return [_as_column(str(name), values) for name, values in data.items()]
    if isinstance(data, pl.DataFrame):
        return [c.cast(pl.Categorical) if c.dtype == pl.String else c for c in data]
    if is_a(data, "pandas", "Categorical"):
        return [_as_column("column_1", data)]
    array = data.toarray() if sparse.issparse(data) else data
    # Going through objects keeps the numbers of a list that also holds text.
    array = np.asarray(array, dtype=None if hasattr(array, "dtype") else object)
    if array.ndim == 0:
        raise InputError(f"Expected an array, series or frame, not {type(data).__name__}.")
    by_column = array.reshape(len(array), -1).T
    return [_as_column(f"column_{j + 1}", values) for j, values in enumerate(by_column)]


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
    is_names = isinstance(keys, list | tuple) and len(keys) != table.n_rows
    if is_names and all(isinstance(key, str) for key in keys):
        if not is_a(X, "anndata", "AnnData"):
            raise InputError(
                "nuisance must hold one value per row of X. Names work only for an AnnData's obs; "
                "take a frame's column out of it, as in nuisance=X.pop(name)."
            )
        nuisance = X.obs.iloc[:, find_columns(keys, list(X.obs.columns), "X.obs")]
    own = table.ids
    if own is not None and not own.name and hasattr(X, "iloc"):
        own = own.alias(str(X.index.name or ""))
    frame = as_frame(nuisance, "nuisance", shared_id_name(own))
    encoded = to_table(frame, "encode")
    if frame.ids is not None and frame.ids.name:  # from a column, not an index
        encoded = replace(encoded, ids=joining_ids(frame.ids, "nuisance", own))
    else:
        if own is not None and _has_no_own_index(nuisance) and len(frame.columns) > 1:
            _refuse_unnamed_ids(replace(encoded, ids=own), own, "X's ids")
        if _shares_index(X, nuisance):
            # As pandas would, and whatever X's id column says.
            encoded = replace(encoded, ids=as_ids(nuisance.index))
            table = replace(table, ids=as_ids(X.index))
    return require_finite(join_rows(encoded, table)).values


def _shares_index(X: Any, other: Any) -> bool:
    is_pandas = hasattr(X, "iloc") and hasattr(other, "iloc")
    if not is_pandas or X.index.name != other.index.name:
        return False
    return X.index.isin(other.index).all() if X.index.is_unique else X.index.equals(other.index)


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
        graph = from_edges((starts, ends), weights, network.vcount(), source, _igraph_ids(network))
        return graph if network.is_directed() else _undirected(graph)
    if _is_frame(network):
        if network.shape[0] > network.shape[1] <= 3:
            raise InputError(
                f"{source} has shape {network.shape}, but an adjacency table is square. If it "
                "lists edges, pass networkx.from_pandas_edgelist(edges)."
            )
        table = as_table(network, source)
        if table.ids is None and table.names == [f"column_{j}" for j in range(table.n_columns)]:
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


def _igraph_ids(network: Any) -> pl.Series | None:
    """Graphs that came from NetworkX or GraphML keep their ids under other names."""
    made_up = [f"n{k}" for k in range(network.vcount())]  # by igraph, when it writes GraphML
    for attribute in ("name", "_nx_name", "id"):
        if attribute in network.vs.attributes():
            ids = network.vs[attribute]
            return None if attribute == "id" and ids == made_up else as_ids(ids)
    return None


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
    elif table.ids is None or (_has_no_own_index(X) and id_priority(table.ids.name) == UNNAMED):
        _refuse_unnamed_ids(table, graph.ids, "the network's nodes")
    return join_network(graph, table, keep_common=keep_common).weights


def _refuse_unnamed_ids(table: Table, ids: pl.Series, what: str) -> None:
    """Joining by row number would be wrong if a column holds the ids in another order."""
    if not table.names or sparse.issparse(table.values) or (nodes := whole_numbers(ids)) is None:
        return
    assumed = None if table.ids is None else whole_numbers(table.ids)
    head = np.sort(table.values[:20], axis=0)
    for j in np.flatnonzero(np.all(head % 1 == 0, axis=0) & np.all(head[1:] > head[:-1], axis=0)):
        column = table.values[:, j]
        matters = j == 0 or np.any(column[1:] < column[:-1])
        if assumed is not None:
            matters = matters and not np.array_equal(column, assumed)
        if matters and np.isin(nodes, column).all():
            raise InputError(
                f"{table.source}: column {table.labels[j]!r} holds the same numbers as {what}. "
                "If it is the ids, rename it 'id'. If not, add a column 'id'."
            )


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
