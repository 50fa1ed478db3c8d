"""Turn the objects of pandas, polars, AnnData and the graph libraries into frames and graphs."""

import sys
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import unmasked
from ngcs.inputs.column import Column, as_ids
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame, find_columns
from ngcs.inputs.graph import Graph, from_edges, from_matrix, named_distances, weighted_by
from ngcs.inputs.ids import id_rank
from ngcs.inputs.options import Options


def is_a(value: Any, module: str, *names: str) -> bool:
    """``isinstance`` for an optional library, which is loaded if the value came from it."""
    library = sys.modules.get(module)
    return any(isinstance(value, getattr(library, name, ())) for name in names)


def is_frame(value: Any) -> bool:
    return any(is_a(value, library, "DataFrame", "Series") for library in ("pandas", "polars"))


def is_anndata(value: Any) -> bool:
    return is_a(value, "anndata", "AnnData", "Raw")


def as_frame(data: Any, source: str, layer: str | None = None) -> Frame:
    """An array, series, frame or AnnData as named columns. Its numbers are not copied."""
    if is_anndata(data):
        return _from_anndata(data, source, layer)
    if layer is not None:
        raise InputError(f"{source}: only an AnnData has layers.")
    if is_frame(data):
        data = data.to_frame() if hasattr(data, "to_frame") else data
        if 0 in data.shape:
            raise InputError(f"{source}: the frame is empty.")
        return _from_pandas(data, source) if hasattr(data, "iloc") else _from_polars(data, source)
    if is_a(data, "pandas", "Categorical", "Index"):
        return Frame(["column_1"], [_as_column(data)], source, has_header=False)
    if not sparse.issparse(data):
        # Going through objects keeps the numbers of a list that also holds text.
        data = unmasked(data) if hasattr(data, "dtype") else np.array(data, dtype=object)
        if data.ndim == 0:
            kind = type(data.item()).__name__
            raise InputError(f"{source}: expected an array, series or frame, not {kind}.")
    frame = Frame.of_matrix(data[:, None] if data.ndim == 1 else data, source)
    if data.dtype.kind in "biuf":
        return frame
    return replace(frame, columns=list(map(_as_column, frame.matrix.T)), matrix=None)


def _from_anndata(adata: Any, source: str, layer: str | None) -> Frame:
    owner = getattr(adata, "_adata", adata)  # ``raw`` keeps no annotations of its own
    if layer == "raw" and "raw" not in owner.layers and owner.raw is not None:
        adata, layer = owner.raw, None
    layers = list(owner.layers)
    layer = None if layer == "X" and layer not in layers else layer
    found = find_columns([layer] if layer else [], layers, source, "layer")
    X = owner.layers[layers[found[0]]] if found else adata.X
    if X is None:
        raise InputError(f"{source}: the AnnData has no X matrix.")
    X = X.to_memory() if hasattr(X, "to_memory") else X
    frame = Frame.of_matrix(X if sparse.issparse(X) else unmasked(X), source, list(adata.var_names))
    obs = obs_frame(owner, source)
    return replace(frame, ids=obs.ids, obs=obs, spatial=owner.obsm.get("spatial"))


def obs_frame(adata: Any, source: str) -> Frame:
    frame = _from_pandas(adata.obs, f"{source} (obs)")
    return replace(frame, ids=as_ids(adata.obs_names), id_columns=(0,))


def _is_default(index: Any) -> bool:
    is_numbers = index.names == [None] and index.dtype.kind == "i"
    return is_numbers and np.array_equal(index, np.arange(len(index)))


def _from_pandas(data: Any, source: str) -> Frame:
    names, dtypes = list(map(str, data.columns)), list(data.dtypes)
    kinds = set(dtypes)
    if kinds and all(is_a(kind, "pandas", "SparseDtype") and not kind.fill_value for kind in kinds):
        plain, matrix = list(range(len(names))), data.sparse.to_coo().tocsc()
    else:
        is_plain = [isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in dtypes]
        # Among floats, long whole-number ids would lose digits.
        plain = np.flatnonzero(is_plain).tolist()
        plain = [j for j in plain if len(kinds) == 1 or not id_rank(names[j])]
        numbers = data if len(plain) == len(names) else data.iloc[:, plain]
        matrix = numbers.to_numpy(dtype=np.result_type(bool, *{dtypes[j] for j in plain}))
    place = {j: k for k, j in enumerate(plain)}
    columns = [place[j] if j in place else _as_column(data.iloc[:, j]) for j in range(len(names))]
    if has_index := not _is_default(data.index):
        names.insert(0, ",".join(str(name or "") for name in data.index.names).strip(","))
        columns.insert(0, replace(_as_column(data.index), is_category=False))
    has_header = not _is_default(data.columns)
    return Frame(names, columns, source, matrix, has_header, has_index=has_index, index=data.index)


def _from_polars(data: Any, source: str) -> Frame:
    has_header = data.columns != [f"column_{j}" for j in range(data.width)]
    return Frame(data.columns, list(map(_as_column, data)), source, has_header=has_header)


def _as_column(values: Any) -> Column:
    kind = values.dtype
    if isinstance(kind, np.dtype) and kind.kind in "biuf":
        return Column(np.asarray(values))
    if getattr(kind, "kind", "") == "f":  # pandas' nullable, sparse and Arrow floats
        return Column(values.to_numpy(dtype=float, na_value=np.nan))
    if is_a(values, "polars", "Series") and kind.is_numeric() and not kind.is_decimal():
        return Column(values.to_numpy())
    is_category = str(kind).lower().startswith(("categor", "enum"))
    try:
        codes, cells = _factorized(values)
    except TypeError:  # lists or dictionaries, which matter only if the column is used
        return Column.of_words(map(str, values))
    if not is_category and all(
        isinstance(cell, int | float | np.number | np.bool_) for cell in cells
    ):
        return Column(np.array(cells + [np.nan] * bool(codes.min() < 0))[codes])
    # Whole numbers that someone turned into text are labels.
    is_category |= all(isinstance(cell, str) and cell.isdecimal() for cell in cells)
    return Column(codes, as_ids(cells), is_category)


def _factorized(values: Any) -> tuple[np.ndarray, list[Any]]:
    if hasattr(values, "factorize"):
        codes, distinct = values.factorize()
        return codes, list(distinct)
    places: dict[Any, int] = {}
    listed = values.to_list() if hasattr(values, "to_list") else values.tolist()
    codes = [-1 if c is None or c != c else places.setdefault(c, len(places)) for c in listed]
    return np.array(codes), list(places)


def object_as_graph(network: Any, source: str, known: set[str], options: Options) -> Graph:
    """A graph of NetworkX, igraph or libpysal. ``known`` are the table's possible ids."""
    if is_a(network, "networkx", "Graph"):
        position = {node: k for k, node in enumerate(network)}
        edges = list(iter(network.edges(data=True)))  # the view's length takes a pass of its own
        attributes = list(map(str, set().union(*map(itemgetter(2), edges))))
        name = min(named_distances(attributes, options), default="weight")
        starts, ends = (np.array([position[edge[end]] for edge in edges]) for end in (0, 1))
        weights: Any = [data.get(name, 1) for _, _, data in edges]
        labels = {key: [v for _, v in network.nodes(data=key)] for key in ("name", "label")}
        keys = list(network)
        is_read = "node_default" in network.graph  # from GraphML, whose keys are often made up
        choices = [labels["name"], keys, labels["label"]] if is_read else [keys, *labels.values()]
    elif is_a(network, "igraph", "Graph"):
        starts, ends = np.array(network.get_edgelist(), dtype=int).reshape(-1, 2).T
        attributes = network.es.attributes()
        name = min(named_distances(attributes, options), default="weight")
        weights = network.es[name] if name in attributes else np.ones(len(starts))
        labels = {key: network.vs[key] for key in network.vs.attributes()}
        # GML numbers its nodes and keeps their names as labels; GraphML's ids are the names.
        is_gml = "id" in labels and not isinstance(labels["id"][0], str)
        order = ("name", "_nx_name", *("id", "label")[:: -1 if is_gml else 1])
        choices = [labels[key] for key in order if key in labels]
        keys = list(range(network.vcount()))
    elif hasattr(network, "sparse") and type(network).__module__.startswith("libpysal"):
        keys = network.unique_ids if hasattr(network, "unique_ids") else network.id_order
        ids = None if keys is None else as_ids(keys)
        return from_matrix(network.sparse, source, "spatial weights", ids)
    else:
        raise InputError(
            f"{source} must be a square matrix, a frame of edges, a NetworkX, igraph or libpysal "
            f"graph, or a key of an AnnData's obsp, not {type(network).__name__}.",
            "In cross-validation, pass AlignedNetwork(network, X).",
        )
    made_up = [f"n{k}" for k in range(len(keys))]  # by igraph, when it writes GraphML
    spelled = [as_ids(ids) for ids in choices if None not in ids and (ids != made_up or known)]
    spelled = [ids for ids in spelled if len(set(ids)) == len(ids)] or spelled
    found = max(spelled, key=lambda ids: len(known.intersection(ids)), default=None)
    graph = from_edges(
        starts.astype(int), ends.astype(int), weights, found or as_ids(keys), source, "graph"
    )
    graph = weighted_by(graph, name if name in attributes else "", attributes, options)
    both_ways = graph.weights if network.is_directed() else graph.weights.maximum(graph.weights.T)
    return replace(graph, weights=both_ways, ids=found, is_ordered=found is None)
