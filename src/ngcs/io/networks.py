"""Read a network: an edge list, an adjacency matrix, GraphML or coordinates."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs._compute.memory import require_memory
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.frame import Frame, find_columns, to_table
from ngcs.inputs.graph import (
    Graph,
    from_edges,
    from_labelled_matrix,
    positions_in,
)
from ngcs.inputs.objects import as_graph, as_table, stored_graph
from ngcs.inputs.table import Table, as_ids, require_finite
from ngcs.io import layout
from ngcs.io.cells import read_frame
from ngcs.io.layout import Hints
from ngcs.io.matrices import MATRICES, read_anndata, read_matrix
from ngcs.io.source import Source, import_extra, reading
from ngcs.io.tables import split_ids
from ngcs.networks.neighbours import nearest_neighbor_network

_NUMBERS_ONLY = "Only numbers can stand there."


def read_network(source: Source, row_ids: pl.Series, n_neighbors: int) -> tuple[Graph, str]:
    """The graph, and how the file was read. ``row_ids`` are the table's possible ids."""
    if source.kind == "h5ad":
        graph = stored_graph(read_anndata(source), source.part, str(source.path))
        return graph, "stored graph"
    if source.kind == "graphml":
        return _read_graphml(source, row_ids), "GraphML"
    if source.kind in MATRICES:
        return _from_matrix(read_matrix(source), source), "adjacency matrix"
    marked_ids = bool(row_ids.str.contains(r"^[#%]").any())
    frame = read_frame(source, Hints(is_network=True, marked_ids=marked_ids))
    if source.columns:
        if len(source.columns) not in (2, 3):
            raise InputError(f"{source.name}: name the columns as :SOURCE,TARGET[,WEIGHT].")
        if not frame.has_header and source.columns[0] not in frame.names:
            frame = _promote_header(frame)
        return _from_edge_list(frame, find_columns(source.columns, frame.names, source.name))
    if layout.is_adjacency_table(frame):
        is_labelled = len(frame.columns) > len(frame.columns[0])
        table = to_table(frame.with_ids(0) if is_labelled else frame, remedy=_NUMBERS_ONLY)
        return from_labelled_matrix(table), "adjacency table"
    if layout.is_coordinate_table(frame):
        return read_coordinates(source, row_ids, n_neighbors)
    if layout.starts_with_header(frame, row_ids):
        frame = _promote_header(frame)
    positions = layout.find_edge_columns(frame, row_ids)
    graph, how = _from_edge_list(frame, positions)
    if layout.may_start_with_header(frame):
        names = tuple(map(str, positions))
        how += f"; first line read as an edge (if a header, write {source.name}:{','.join(names)})"
        graph = replace(graph, possible_header=names)
    return graph, how


def _promote_header(frame: Frame) -> Frame:
    columns = [column.slice(1).alias(str(column[0] or "")) for column in frame.columns]
    return replace(frame, columns=columns, has_header=True)


def _from_edge_list(frame: Frame, positions: list[int]) -> tuple[Graph, str]:
    starts, ends = map(frame.id_values, positions[:2])
    weights = np.ones(len(starts))
    if positions[2:]:
        weights = to_table(frame.take(positions[2:]), remedy=_NUMBERS_ONLY).values[:, 0]
    ids = pl.concat([starts, ends]).unique(maintain_order=True)
    pairs = positions_in(ids, starts), positions_in(ids, ends)
    names = frame.names
    how = f"edge list, {names[positions[0]]!r} to {names[positions[1]]!r}, "
    how += f"weighted by {names[positions[2]]!r}" if positions[2:] else "unweighted"
    if ignored := [name for j, name in enumerate(names) if name and j not in positions]:
        how += f"; ignored {examples(ignored)}"
    return from_edges(pairs, weights, len(ids), frame.source, ids), how


def _from_matrix(matrix: Any, source: Source) -> Graph:
    graph = Graph(matrix, source.name)
    edges = sparse.coo_array(graph.weights)
    return from_edges((edges.row, edges.col), edges.data.astype(float), edges.shape[0], source.name)


def _read_graphml(source: Source, row_ids: pl.Series) -> Graph:
    networkx = import_extra("networkx", "graphml", source)
    with reading(source):
        require_memory(20 * source.path.stat().st_size, "it")
        network = networkx.read_graphml(source.path)
        for *_, attributes in network.edges(data=True):
            default = network.graph["edge_default"].get("weight", 1)
            attributes.setdefault("weight", attributes.get("Weight", default))
        graph = as_graph(network, source.name)
    # igraph and Gephi number the nodes, and keep the user's ids in an attribute.
    choices = [as_ids(network)]
    for attribute in ("name", "label"):
        labels = networkx.get_node_attributes(network, attribute)
        if len(set(labels.values())) == len(network):
            choices.insert(0 if attribute == "name" else 2, as_ids(labels.values()))
    if not len(row_ids) and list(network) == [f"n{k}" for k in range(len(network))]:
        return replace(graph, ids=choices[0] if len(choices) > 1 else None)
    return replace(graph, ids=max(choices, key=lambda ids: ids.is_in(row_ids.implode()).sum()))


def read_coordinates(source: Source, row_ids: pl.Series, n_neighbors: int) -> tuple[Graph, str]:
    """The nearest-neighbour graph of a file's points, and how it was built."""
    if source.kind == "h5ad":
        adata = read_anndata(source)
        keys = list(adata.obsm)
        key = keys[find_columns([source.part or "spatial"], keys, source.name, "obsm entry")[0]]
        points = replace(as_table(adata.obsm[key], source.name), ids=as_ids(adata.obs_names))
    elif source.kind in MATRICES:
        points = Table(read_matrix(source), source.name)
    else:
        frame = split_ids(read_frame(source, Hints()), row_ids if len(row_ids) else None)
        picked = find_columns(source.columns, frame.names, source.name)
        frame = frame.take(picked or layout.find_coordinate_columns(frame))
        points = to_table(frame, remedy=_NUMBERS_ONLY)
    if sparse.issparse(points.values):
        raise InputError(f"{source.name}: coordinates must be a dense matrix.")
    with reading(source):
        links = nearest_neighbor_network(require_finite(points).values, n_neighbors)
    how = f"{n_neighbors} nearest neighbours by {examples(points.labels)}"
    return Graph(links, source.name, points.ids), how
