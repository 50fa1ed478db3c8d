"""Read a table of covariates, and tell its ids from its data."""

from dataclasses import replace

import polars as pl
from scipy import sparse

from ngcs.inputs.frame import Frame, find_columns
from ngcs.inputs.labels import shared_id_name
from ngcs.inputs.objects import as_frame, as_table
from ngcs.inputs.table import Table, as_ids
from ngcs.io import layout
from ngcs.io.cells import read_frame
from ngcs.io.layout import Hints
from ngcs.io.matrices import MATRICES, read_anndata, read_matrix
from ngcs.io.source import Source

NO_ID_COLUMN = "none"


def read_table(source: Source, hints: Hints) -> Frame | Table:
    """A frame from a format of mixed columns; a numeric table from a matrix format."""
    if source.kind == "h5ad":
        return as_table(read_anndata(source, source.part), source.name)
    if source.kind in MATRICES:
        matrix = read_matrix(source)
        is_unindexable = sparse.issparse(matrix) and matrix.format != "csc"
        return Table(matrix.tocsr() if is_unindexable else matrix, source.name)
    return read_frame(source, hints)


def read_annotations(source: Source, row_ids: pl.Series | None, id_column: str | None) -> Frame:
    """Further columns about a table's rows: those picked from a file, or from an h5ad's obs."""
    if source.kind == "h5ad":
        obs = read_anndata(source).obs
        picked = find_columns(source.columns, list(obs.columns), f"{source.name} (obs)")
        return as_frame(obs.iloc[:, picked] if picked else obs, source.name)
    if source.kind in MATRICES:
        frame = as_frame(read_matrix(source), source.name)
    else:
        frame = read_frame(source, Hints(id_column=id_column))
    picked_frame = frame.take(find_columns(source.columns, frame.names, source.name))
    if len(frame.columns) == 1:
        return frame
    # The columns asked for are data, however much they look like ids.
    rest = frame.take(j for j, name in enumerate(frame.names) if name not in picked_frame.names)
    if id_column != NO_ID_COLUMN and id_column not in rest.names:
        name = shared_id_name(row_ids)
        id_column = name if name and frame.has_header and name in rest.names else None
    rest = split_ids(rest, row_ids, id_column)
    rest = rest.skip(layout.spare_id_columns(rest), "row labels")
    return replace(picked_frame, ids=rest.ids) if source.columns else rest


def possible_ids(table: Frame | Table, id_column: str | None) -> pl.Series:
    """Every value that may turn out to be a row's id, once the network has been read."""
    if isinstance(table, Frame) and id_column is None:
        columns = [as_ids(table.columns[j]) for j in layout.id_candidates(table)[:4]]
        return pl.concat([as_ids([]), *columns])
    ids = split_ids(table, None, id_column).ids if isinstance(table, Frame) else table.ids
    return as_ids([]) if ids is None else ids


def split_ids(frame: Frame, node_ids: pl.Series | None, id_column: str | None = None) -> Frame:
    """Take the id column, named or found, out of the data."""
    if id_column is None:
        position = layout.find_id_column(frame, node_ids)
    elif id_column == NO_ID_COLUMN:
        position = None
    else:
        [position] = find_columns([id_column], frame.names, frame.source)
    if position is not None:
        frame = frame.with_ids(position)
    return frame.skip(layout.row_name_columns(frame), "row labels")
