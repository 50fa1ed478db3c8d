"""The one way in for data, used by the command, the estimators and the study.

Files and objects become frames and a graph, which then share one rule for ids and one join.
"""

import os
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ngcs.inputs import covariates as roles
from ngcs.inputs.columns import Columns, locate, same_table
from ngcs.inputs.covariates import Part
from ngcs.inputs.edges import starts_with_numbering
from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import Frame, find_columns
from ngcs.inputs.graph import Graph
from ngcs.inputs.ids import data_columns, identify
from ngcs.inputs.join import KEEP_COMMON, join_nodes, require_unique
from ngcs.inputs.network import are_names, as_graph, as_list, place
from ngcs.inputs.objects import as_frame
from ngcs.inputs.options import Options
from ngcs.inputs.study import Study
from ngcs.inputs.table import Table
from ngcs.io import files
from ngcs.io.source import Source

_HEADINGS = {"linked": "Table", "unlinked": "Study 2", "new": "New rows"}


def read_study(
    covariates: Any,
    network: Any = None,
    *,
    coordinates: Any = None,
    nuisance: Any = None,
    totals: Any = "auto",
    response: Any = None,
    labels: bool = False,
    unlinked: Any = None,
    new: Any = None,
    like: Any = None,
    **options: Any,
) -> Study:
    """Read Study 1 and whatever goes with it, from files or objects, and line all of it up.

    Parameters
    ----------
    covariates, network, coordinates
        Whatever ``NGCS.fit`` takes, or files as the command names them.
    nuisance, totals, response
        Values, names of the table's columns, or files. ``totals`` may be "auto" or None. The
        response belongs to ``unlinked`` if that is given.
    labels : bool
        The response holds categories.
    unlinked, new
        Further rows, read against Study 1's columns.
    like
        A table whose columns, in its order, are the covariates to take from Study 1.
    **options
        The fields of :class:`ngcs.inputs.options.Options`.
    """
    settings, is_file = Options(**options), _is_path(covariates)
    if network is not None and coordinates is not None:
        raise InputError("Give either a network or coordinates, not both.")
    frame = _frame(covariates, "X" if like is None else "X_linked", settings)
    is_chosen = totals is not None and not (isinstance(totals, str) and totals == "auto")
    asked = {
        "nuisance": _requests(nuisance, frame, is_file),
        "totals": [totals] * is_chosen,
        "coordinates": as_list(coordinates) if are_names(coordinates) and not is_file else [],
    }
    reasons = dict.fromkeys(frame.find(settings.exclude), "excluded")
    for why, requests in asked.items():
        names = [name for name in requests if isinstance(name, str) and not _file(name, is_file)]
        reasons |= dict.fromkeys([] if frame.obs else frame.find(names), why)
    reasons |= dict.fromkeys(_response_column(response, frame, covariates), "response")
    picked = frame.find(Source.parse(str(covariates)).columns) if is_file else []

    graph = _graph(network, coordinates, covariates, frame, settings)
    data = [j for j in (*reasons, *picked) if reasons.get(j) not in ("excluded", None)]
    if like is not None:
        frame, picked = _follow(frame, like, settings)
    frame = identify(frame, set(graph.ids or ()), settings.id_column, data + picked * (not is_file))
    if settings.header is None:
        files.refuse_possible_header(frame, graph)
    join = join_nodes(graph, frame, settings)
    rows = _unrepeated_rows(frame, settings.keep_common)
    n_repeated, joined = frame.n_rows - len(rows), replace(frame, ids=join.ids)

    def side(request: Any, what: str, text: str) -> Table:
        part = _part(request, what, joined, settings, is_file)
        return roles.beside(part, joined, rows, text, roles.categorical_in(part[0], settings))

    adjusting = [side(request, "nuisance", "encode") for request in asked["nuisance"]]
    exposure = [side(request, "totals", "error") for request in asked["totals"]]
    known = frame.names + [name for part in adjusting for name in part.labels]
    Frame(known, [], "--categorical").find(settings.categorical)
    if settings.missing == "drop-rows":
        whole = roles.covariates_of(joined, picked, reasons, settings)[0].take_rows(rows)
        complete = roles.complete_rows(whole, *adjusting, *exposure)
        adjusting, exposure = ([t.take_rows(complete) for t in ts] for ts in (adjusting, exposure))
        rows = _some(rows[complete], frame)
    placed = place(graph, join.rows, rows, frame, settings)
    if placed.sections in frame.names and not frame.obs:
        reasons.setdefault(frame.names.index(placed.sections), "sections")
    table, used = roles.covariates_of(joined, picked, reasons, settings)
    if frame.is_file:
        roles.refuse_totals_row(table, graph.ids)
    tables = {"linked": _numbered(table, is_file).take_rows(rows)}
    columns = _columns(frame, table, used, settings.layer)
    facts = {
        "Network": f"{graph.source}: {graph.how}",
        "Table": _describe(frame, tables["linked"]),
    }
    facts["Network"] += f", within each {placed.sections!r}" * bool(placed.sections)
    n_dropped = frame.n_rows - n_repeated - len(rows)
    answers = None
    if response is not None and unlinked is None:
        answers = _response(response, labels, joined, rows, settings, is_file)
    for role, further in (("unlinked", unlinked), ("new", new)):
        if further is not None:
            own, tables[role], facts[_HEADINGS[role]] = _further(
                further, role, columns, response, settings
            )
            kept = np.arange(own.n_rows)
            if settings.missing == "drop-rows":
                kept = _some(roles.complete_rows(tables[role]), own)
                tables[role], n_dropped = (
                    tables[role].take_rows(kept),
                    n_dropped + own.n_rows - len(kept),
                )
            if response is not None and role == "unlinked":
                answers = _response(response, labels, own, kept, settings, is_file)

    losses = {
        "without a row": (int(np.sum(join.rows < 0)), "node"),
        "with a duplicate id": (n_repeated, "row"),
    }
    lost = [f"{counted(*count)} {why} dropped" for why, count in losses.items() if count[0]]
    facts["Joined"] = "; ".join([join.how, *lost])
    facts["Nuisance"] = examples((name for part in adjusting for name in part.labels), 8)
    if is_file or settings.missing != "keep":  # otherwise the selector's own pass finds the gaps
        tables, facts["Missing"] = roles.resolve_missing(tables, settings.missing)
        if tables["linked"].n_columns < len(used):
            left = set(tables["linked"].labels)
            used = [j for j in used if frame.names[j] in left]
            columns = _columns(frame, tables["linked"], used, settings.layer)
    if n_dropped:
        facts["Missing"] = f"{counted(n_dropped, 'row')} dropped"
    return Study(
        tables,
        columns,
        placed.weights,
        graph,
        placed.coordinates,
        roles.as_nuisance(adjusting),
        roles.single_column(exposure[0], "totals") if exposure else totals,
        answers,
        {heading: fact for heading, fact in facts.items() if fact},
    )


def read_rows(data: Any, columns: Columns, source: str = "X", **options: Any) -> tuple[Table, str]:
    """Further rows with Study 1's columns and category codes, and a line on what was read."""
    return _further(data, source, columns, None, Options(**options))[1:]


def _further(
    data: Any, source: str, columns: Columns, response: Any, options: Options
) -> tuple[Frame, Table, str]:
    has_layers = hasattr(data, "layers") or str(data if _is_path(data) else "").endswith(".h5ad")
    options = replace(options, layer=options.layer or (columns.layer if has_layers else None))
    frame = _frame(data, source, options)
    is_numbered = columns.is_named and columns.names[0] == "0"
    if is_numbered and options.header is None and starts_with_numbering(frame):
        frame = _frame(data, source, replace(options, header=True))
    frame, used = locate(frame, columns, _response_column(response, frame, data))
    table, unseen = same_table(frame, used, columns)
    if frame.is_file:
        roles.refuse_totals_row(table, None)
    note = f"; ignored categories that Study 1 lacks: {examples(unseen)}" * bool(unseen)
    return frame, _numbered(table, _is_path(data)), _describe(frame, table) + note


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _file(value: Any, among_files: bool) -> Source | None:
    """Beside a table in memory, text names a column, whatever files lie about."""
    if isinstance(value, os.PathLike):
        return Source.parse(os.fspath(value))
    return Source.find(value) if among_files and isinstance(value, str) else None


def _frame(data: Any, source: str, options: Options) -> Frame:
    if _is_path(data):
        return files.read_covariates(Source.parse(os.fspath(data)), options)
    return as_frame(data, source, options.layer)


def _graph(network: Any, coordinates: Any, data: Any, frame: Frame, options: Options) -> Graph:
    given = network if coordinates is None else coordinates
    if given is None and frame.obs and _is_path(data):
        given = Source.parse(os.fspath(data)).path
    if isinstance(given, os.PathLike) or (_is_path(data) and _is_path(given)):
        source = Source.parse(os.fspath(given))
        return files.read_graph(source, frame, options, is_points=coordinates is not None)
    return as_graph(network, coordinates, data, frame, options)


def _follow(frame: Frame, like: Any, options: Options) -> tuple[Frame, list[int]]:
    """Where the frame has another table's columns, which lend their names if it has none."""
    other = identify(as_frame(like, "X", options.layer if hasattr(like, "layers") else None))
    names = [other.names[j] for j in data_columns(other)]
    names = [name for name in names if name in frame.names or not frame.has_header] or names
    used = locate(frame, Columns("X", names, other.has_header))[1]
    if frame.has_header or not other.has_header:
        return frame, used
    lent = dict(zip(used, names, strict=True))
    return replace(
        frame, names=[lent.get(j, n) for j, n in enumerate(frame.names)], has_header=True
    ), used


def _requests(nuisance: Any, frame: Frame, is_file: bool) -> list[Any]:
    """A list of text holds names, unless it has a label for each row."""
    if nuisance is None or (isinstance(nuisance, list | tuple) and not nuisance):
        return []
    is_names = are_names(nuisance) and (is_file or len(as_list(nuisance)) != frame.n_rows)
    return as_list(nuisance) if is_names else [nuisance]


def _part(request: Any, what: str, table: Frame, options: Options, is_file: bool) -> Part:
    if source := _file(request, is_file):
        return roles.side_columns(files.read_annotations(source, options), source.columns, table)
    if isinstance(request, str):
        own = table.obs or table
        return own, own.find([request])
    return roles.side_columns(as_frame(request, what), (), table)


def _response_column(response: Any, frame: Frame, data: Any) -> list[int]:
    """Where this table holds the response, which must never pass for a covariate."""
    if (other := _file(response, _is_path(data))) and _is_path(data):
        own = Source.parse(os.fspath(data))
        is_here = other.path.samefile(own.path) and other.part == own.part
        response = other.columns[0] if is_here and other.columns else None
    is_here = isinstance(response, str) and response.casefold() in map(str.casefold, frame.names)
    return find_columns([response], frame.names, frame.source) if is_here else []


def _response(
    request: Any, labels: bool, frame: Frame, rows: np.ndarray, options: Options, is_file: bool
) -> np.ndarray:
    is_own = isinstance(request, str) and request in frame.names and not _file(request, is_file)
    part = _part(request, "y", replace(frame, obs=None) if is_own else frame, options, is_file)
    table = roles.beside(part, frame, rows, "error", set(part[1]) if labels else set())
    values = roles.single_column(table, "responses")
    if np.isfinite(table.values).sum() < 3:
        raise InputError(
            f"{table.source}: the response {table.labels[0]!r} needs at least 3 values."
        )
    return values


def _unrepeated_rows(frame: Frame, keep_common: bool) -> np.ndarray:
    if frame.ids is not None and keep_common:
        counts = Counter(frame.ids)
        return _some(np.flatnonzero([counts[name] == 1 for name in frame.ids]), frame)
    if frame.ids is not None and frame.is_file:
        require_unique(frame.ids, frame.source, KEEP_COMMON)
    return np.arange(frame.n_rows)


def _some(rows: np.ndarray, frame: Frame) -> np.ndarray:
    if not len(rows):
        raise InputError(f"{frame.source}: every row is incomplete or repeated, so none is left.")
    return rows


def _numbered(table: Table, is_file: bool) -> Table:
    """Results from a file need ids: failing others, the row numbers from 1."""
    is_bare = is_file and table.ids is None
    return replace(table, ids=list(map(str, range(1, table.n_rows + 1)))) if is_bare else table


def _columns(frame: Frame, table: Table, used: list[int], layer: str | None) -> Columns:
    levels = [table.levels.get(k) for k in range(table.n_columns)] if table.levels else []
    chosen = set(used)
    is_used = [j in chosen for j in range(len(frame.names)) if j not in frame.id_columns]
    return Columns(
        frame.source, table.labels, frame.has_header, levels, frame.id_name, is_used, layer
    )


def _describe(frame: Frame, table: Table) -> str:
    shape = f"{counted(table.n_rows, 'row')}, {counted(table.n_columns, 'covariate')}"
    shape += f" ({len(table.levels):,} categorical)" * bool(table.levels)
    where = "no ids" if frame.ids is None else "ids"
    if frame.id_columns:
        where = f"ids in {frame.id_name!r}" if frame.id_name else "ids in the first column"
    return f"{frame.source}: {shape}; {where}" + ", no header" * (not frame.has_header)
