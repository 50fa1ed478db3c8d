"""Any file as a frame or a graph, by its extension."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ngcs._compute.memory import require_memory
from ngcs.inputs.column import as_ids, whole_numbers
from ngcs.inputs.edges import frame_as_graph, starts_with_numbering
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame, to_table
from ngcs.inputs.graph import Graph, from_matrix
from ngcs.inputs.ids import data_columns, identify, possible_ids
from ngcs.inputs.objects import as_frame, object_as_graph
from ngcs.inputs.options import Options, listed
from ngcs.inputs.points import from_points, shared_id_name
from ngcs.inputs.stored import stored_graph, stored_points
from ngcs.io.header import Hints
from ngcs.io.matrices import MATRICES, read_10x, read_anndata, read_matrix
from ngcs.io.sheets import WORKBOOKS, read_parquet, read_workbook
from ngcs.io.source import Source, import_extra, reading
from ngcs.io.text import read_text


def read_frame(source: Source, hints: Hints) -> Frame:
    if source.kind == "h5ad":
        return as_frame(read_anndata(source, source.part), source.name)
    if source.kind in MATRICES:
        return Frame.of_matrix(read_matrix(source), source.name)
    hints = replace(hints, picked=source.columns)
    with reading(source):
        if source.kind in ("parquet", "pq"):
            frame = read_parquet(source)
        else:
            frame = (read_workbook if source.kind in WORKBOOKS else read_text)(source, hints)
    if not frame.names or not frame.n_rows:
        raise InputError(f"{source.name}: there are no rows of data.")
    return frame


def read_covariates(source: Source, options: Options) -> Frame:
    """A frame with a row per subject."""
    if frame := read_10x(source):
        return frame
    source = replace(source, part=source.part or options.layer)
    frame = read_frame(source, Hints(options.header, texts=_text_names(options)))
    if not options.transpose:
        return frame
    frame = identify(frame, named=shared_id_name(frame, options.id_column))
    table = to_table(frame, data_columns(frame))
    turned = Frame.of_matrix(table.values.T, frame.source, frame.ids)
    return replace(turned, ids=as_ids(table.labels) if frame.has_header else None)


def read_annotations(source: Source, options: Options) -> Frame:
    """Further columns about a table's rows; of an h5ad, its obs."""
    frame = read_frame(source, Hints(texts=_text_names(options)))
    return frame.obs or replace(frame, is_file=True)


def _text_names(options: Options) -> set[str]:
    """As ids or categories, 01 is not 1, and 1.10 is not 1.1."""
    return listed([options.id_column or "", *options.categorical])


def read_graph(source: Source, table: Frame, options: Options, is_points: bool) -> Graph:
    if source.kind == "h5ad":
        read = stored_points if is_points else stored_graph
        return read(read_anndata(source), source.part, str(source.path), options)
    if source.kind in MATRICES and not is_points:
        return from_matrix(read_matrix(source), source.name, "adjacency matrix")
    known = possible_ids(table, options.id_column)
    if is_points:
        return from_points(read_annotations(source, options), known, options, source.columns)
    if source.kind == "graphml":
        return _read_graphml(source, known, options)
    marked_ids = any(name.startswith(("#", "%")) for name in known)
    frame = read_frame(source, Hints(is_network=True, marked_ids=marked_ids))
    graph = frame_as_graph(frame, known, options, source.columns)
    if graph.possible_header and _lacks_node_zero(graph, table, options):
        return frame_as_graph(frame, known, options, graph.possible_header)
    return graph


def _read_graphml(source: Source, known: set[str], options: Options) -> Graph:
    networkx = import_extra("networkx", "graphml", source)
    with reading(source):
        require_memory(20 * source.path.stat().st_size, "it")
        network = networkx.read_graphml(source.path)
        default = network.graph["edge_default"].get("weight")
        for *_, attributes in network.edges(data=True):
            if (weight := attributes.get("Weight", default)) is not None:
                attributes.setdefault("weight", weight)
        return replace(object_as_graph(network, source.name, known, options), how="GraphML")


def _lacks_node_zero(graph: Graph, table: Frame, options: Options) -> bool:
    """Whether node 0 is known only from a first line 0,1, which is then pandas' header."""
    edges, nodes = sparse.coo_array(graph.weights), graph.ids or []
    if np.sum((edges.row == nodes.index("0")) | (edges.col == nodes.index("0"))) > 1:
        return False
    if (ids := identify(table, set(nodes), options.id_column).ids) is not None:
        return "0" not in ids
    if options.id_base is not None:
        return options.id_base == 1
    # Along a chain that edge is expected. Elsewhere it is too little to settle the id base.
    numbers = whole_numbers(nodes)
    steps = 0 if numbers is None else np.abs(numbers[edges.row] - numbers[edges.col])
    return bool(2 * np.sum(steps == 1) < len(nodes))


def refuse_possible_header(table: Frame, graph: Graph) -> None:
    """A first row 0,1 is data only if the network needs it: as a header it shifts every row."""
    if not starts_with_numbering(table):
        return
    n_nodes = graph.n_rows_needed()
    if table.ids[0] not in graph.ids if graph.ids and table.ids else n_nodes < table.n_rows:
        raise InputError(
            f"{table.source}: the first row counts up from 0, and the network does not need it. "
            "Does it hold column names? Say which with --header or --no-header."
        )
