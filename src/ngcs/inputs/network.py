"""From whatever was passed as a network to its weights in the order of a table's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import dense_columns, unmasked
from ngcs.inputs.column import Column
from ngcs.inputs.edges import frame_as_graph
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame
from ngcs.inputs.graph import Graph, from_matrix, refuse_distances
from ngcs.inputs.ids import possible_ids
from ngcs.inputs.join import join_rows
from ngcs.inputs.objects import as_frame, is_anndata, is_frame, object_as_graph
from ngcs.inputs.options import Options
from ngcs.inputs.points import find_sections, from_points, joint_codes, section_codes
from ngcs.inputs.stored import stored_graph, stored_points
from ngcs.inputs.table import Table
from ngcs.networks.neighbours import nearest_by_distance, nearest_neighbor_network


@dataclass(frozen=True)
class Network:
    weights: Any  # as given, so perhaps directed, with a node per row
    coordinates: np.ndarray | None = None  # NaN for a row without a point
    sections: Sequence[str] = ()  # the columns within whose labels points were linked


def as_graph(network: Any, coordinates: Any, X: Any, table: Frame, options: Options) -> Graph:
    """Objects as a graph. Names are looked up in ``X``, from which ``table`` was made."""
    if is_anndata(X):
        adata = getattr(X, "_adata", X)
        # Its own array of coordinates has the ids of its rows.
        key = next((key for key in adata.obsm if adata.obsm[key] is coordinates), coordinates)
        if isinstance(key, str):
            return stored_points(adata, key, table.source, options)
        if coordinates is None and isinstance(network, str | None):
            return stored_graph(adata, network, table.source, options)
    if hasattr(network, "induced") and hasattr(network, "adjacency"):
        return Graph(network.adjacency, "network", "aligned network", is_checked=True)
    if sparse.issparse(network):
        return from_matrix(network, "network", "adjacency matrix")
    is_nested = isinstance(network, list | tuple) and all(np.ndim(row) == 1 for row in network)
    if is_nested or (hasattr(network, "__array__") and not is_frame(network)):
        return from_matrix(unmasked(network), "network", "adjacency matrix")
    if network is None and coordinates is None:
        raise InputError(
            "A network is needed:",
            "pass network= or coordinates=.",
            "give --network FILE or --coordinates FILE.",
        )
    if are_names(coordinates):
        own = replace(table.obs or table, ids=None)
        graph = from_points(own, set(), replace(options, id_column=None), as_list(coordinates))
        return replace(graph, ids=None, frame=None)
    known = possible_ids(table, options.id_column)
    if coordinates is not None:
        return from_points(as_frame(coordinates, "coordinates"), known, options)
    if is_frame(network):
        return frame_as_graph(as_frame(network, "network"), known, options)
    return object_as_graph(network, "network", known, options)


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def are_names(value: Any) -> bool:
    return bool(as_list(value)) and all(isinstance(name, str) for name in as_list(value))


def place(
    graph: Graph,
    rows: np.ndarray,
    kept: np.ndarray,
    table: Frame,
    options: Options,
    nuisance: Sequence[Table] = (),
) -> Network:
    """The network among the ``kept`` rows of the table, where node i is row ``rows[i]``."""
    places = np.full(table.n_rows + 1, -1)
    places[kept] = np.arange(len(kept))
    nodes = np.flatnonzero(places[rows] >= 0)
    if graph.points is None:
        if options.weights is None:
            refuse_distances(graph)
        weights = _moved(graph.weights, places[rows], len(kept))
        if options.weights == "distances":
            weights = nearest_by_distance(weights, options.n_neighbors)
        return Network(weights, None if table.spatial is None else np.asarray(table.spatial)[kept])
    points, rows = graph.points[nodes], rows[nodes]
    frames = [(table.obs or table, rows)]
    frames += [] if graph.frame is None else [(graph.frame.obs or graph.frame, nodes)]
    for part in nuisance:
        columns = [Column(values) for values in dense_columns(part.values, slice(None)).T]
        frames.append((Frame(part.labels, columns, part.source), places[rows]))
    labels = _sections(options.sections, points, frames, graph.source)
    sections = joint_codes([*labels.values()]) if labels else None
    try:
        links = nearest_neighbor_network(points, options.n_neighbors, sections)
    except ValueError as error:
        raise InputError(f"{graph.source}: {error}") from error
    coordinates = np.full((len(kept), points.shape[1]), np.nan)
    coordinates[places[rows]] = points
    return Network(_moved(links, places[rows], len(kept)), coordinates, list(labels))


def _sections(
    given: Any, points: np.ndarray, frames: list[tuple[Frame, np.ndarray]], source: str
) -> dict[str, np.ndarray]:
    if given is None:
        return find_sections(points, frames, source)
    if not isinstance(given, str):
        labels, (table, rows) = as_frame(given, "sections"), frames[0]
        return {"sections": section_codes(labels, -1)[join_rows(labels, table, rows)]}
    if given == "none":
        return {}
    frame, rows = next((pair for pair in frames if given.split(",")[0] in pair[0].names), frames[0])
    return {frame.names[j]: section_codes(frame, j)[rows] for j in frame.find([given])}


def _moved(weights: Any, places: np.ndarray, n_rows: int) -> Any:
    """Put node i at ``places[i]``, dropping it where that is negative."""
    if np.array_equal(places, np.arange(n_rows)):
        return weights
    edges = sparse.coo_array(weights)
    starts, ends = places[edges.row], places[edges.col]
    kept = (starts >= 0) & (ends >= 0)
    return sparse.csr_array((edges.data[kept], (starts[kept], ends[kept])), (n_rows, n_rows))
