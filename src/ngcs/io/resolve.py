"""What an argument of the reader stands for: a file, a column of the table, or an object."""

import os
from typing import Any

from ngcs.inputs.covariates import Part, side_columns
from ngcs.inputs.frame import Frame
from ngcs.inputs.graph import Graph
from ngcs.inputs.network import are_names, as_graph, as_list
from ngcs.inputs.objects import as_frame
from ngcs.inputs.options import Options
from ngcs.io import files
from ngcs.io.source import Source


def table_file(data: Any) -> Source | None:
    return Source.parse(os.fspath(data)) if isinstance(data, str | os.PathLike) else None


def _file(value: Any, home: Source | None) -> Source | None:
    """Beside a table in memory, text names a column, whatever files lie about."""
    if isinstance(value, str):
        return Source.find(value) if home else None
    return table_file(value)


def frame_of(data: Any, name: str, options: Options) -> Frame:
    home = table_file(data)
    return files.read_covariates(home, options) if home else as_frame(data, name, options.layer)


def graph_of(network: Any, coordinates: Any, data: Any, frame: Frame, options: Options) -> Graph:
    given, home = network if coordinates is None else coordinates, table_file(data)
    if given is None and home and frame.obs:
        given = home.path
    if (home or not isinstance(given, str)) and (source := table_file(given)):
        return files.read_graph(source, frame, options, is_points=coordinates is not None)
    return as_graph(network, coordinates, data, frame, options)


def requests(nuisance: Any, frame: Frame, home: Source | None) -> list[Any]:
    """A list of text holds names, unless it has a label for each row."""
    if nuisance is None or (isinstance(nuisance, list | tuple) and not nuisance):
        return []
    is_names = are_names(nuisance) and (home or len(as_list(nuisance)) != frame.n_rows)
    return as_list(nuisance) if is_names else [nuisance]


def own_columns(request: Any, frame: Frame, home: Source | None, must: bool = True) -> list[int]:
    """Those of the table's columns that are asked for: they must never pass for covariates.

    Only some of the tables hold the response, so that it is no ``must``.
    """
    if frame.obs:
        return []
    if source := _file(request, home):
        is_here = home and source.path.samefile(home.path) and source.part == home.part
        return frame.find(source.columns if is_here else ())
    is_name = isinstance(request, str)
    is_here = is_name and (must or request.casefold() in map(str.casefold, frame.names))
    return frame.find([request] if is_here else ())


def part_of(request: Any, name: str, table: Frame, home: Source | None, options: Options) -> Part:
    """The frame and the columns that hold a nuisance, the totals or the response."""
    if source := _file(request, home):
        other = files.read_annotations(source, options)
        return side_columns(other, source.columns, table, options.id_column)
    if isinstance(request, str):
        own = table.obs or table
        return own, own.find([request])
    return side_columns(as_frame(request, name), (), table, options.id_column)
