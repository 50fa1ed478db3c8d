"""The one way in for data, used by the command, the estimators and the study.

Files and objects become frames and a graph, which then share one rule for ids and one join.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ngcs._compute.arrays import missing_cells
from ngcs.inputs import covariates as roles
from ngcs.inputs.columns import Columns, columns_of, follow, locate, same_table
from ngcs.inputs.edges import starts_with_numbering
from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import Frame, to_table
from ngcs.inputs.ids import identify
from ngcs.inputs.join import KEEP_COMMON, join_nodes, join_rows
from ngcs.inputs.matching import require_unique
from ngcs.inputs.missing import complete_rows, resolve_missing
from ngcs.inputs.network import place
from ngcs.inputs.objects import as_frame, is_anndata
from ngcs.inputs.options import Options
from ngcs.inputs.study import Study
from ngcs.inputs.table import Table
from ngcs.io import resolve
from ngcs.io.files import refuse_possible_header
from ngcs.io.resolve import own_columns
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
    if network is not None and coordinates is not None:
        raise InputError("Give either a network or coordinates, not both.")
    settings, home = Options(**options), resolve.table_file(covariates)
    if home and home.kind == "h5ad" and home.part:
        settings = replace(settings, layer=home.part)  # so that further rows come from it too
    classes = [response.rpartition(":")[2]] if labels and isinstance(response, str) else []
    as_text = replace(settings, categorical=[*settings.categorical, *classes])
    frame = resolve.frame_of(covariates, "X" if like is None else "X_linked", as_text)
    graph = resolve.graph_of(network, coordinates, covariates, frame, settings)

    # Which columns are covariates, and which is the ids.
    is_given = totals is not None and not (isinstance(totals, str) and totals == "auto")
    asked = {"nuisance": resolve.requests(nuisance, frame, home), "totals": [totals] * is_given}
    reasons = {
        j: why for why in asked for item in asked[why] for j in own_columns(item, frame, home)
    }
    if graph.source == frame.source and not frame.obs:
        reasons |= dict.fromkeys(graph.axes, "coordinates")
    reasons |= dict.fromkeys(own_columns(response, frame, home, must=False), "response")
    picked, data = frame.find(home.columns if home else ()), set(reasons)
    if like is not None:
        other = as_frame(like, "X", settings.layer if is_anndata(like) else None)
        frame, picked = follow(frame, other)
        data |= set(picked)
    frame = identify(frame, set(graph.ids or ()), settings.id_column, data)
    reasons = dict.fromkeys(frame.find(settings.exclude), "excluded") | reasons
    frame = frame.with_blank_rows(graph.n_rows_needed()) if frame.blank else frame
    if settings.header is None:
        refuse_possible_header(frame, graph)

    # Which rows stay. Only then are points linked to their neighbours.
    join = join_nodes(graph, frame, settings)
    linked = _Rows(replace(frame, ids=join.ids), _unrepeated(frame, settings), home, as_text)
    n_repeated = frame.n_rows - len(linked.kept)
    table, used = roles.covariates_of(linked.frame, picked, reasons, settings)
    roles.refuse_totals_row(table, frame, graph.ids)
    sides = {why: [linked.beside(item, why) for item in items] for why, items in asked.items()}
    nuisance_names = [name for side in sides["nuisance"] for name in side.labels]
    Frame(frame.names + nuisance_names, [], "categorical").find(settings.categorical)
    needed = sides["nuisance"] + sides["totals"]
    needed += [table.take_rows(linked.kept)] if settings.missing == "drop-rows" else []
    if needed and settings.missing in ("drop-rows", "impute"):
        complete = complete_rows(*needed)
        sides = {why: [side.take_rows(complete) for side in sides[why]] for why in sides}
        linked = replace(linked, kept=linked.kept[complete])
    placed = place(graph, join.rows, linked.kept, frame, settings, sides["nuisance"])
    if not frame.obs and (tested := [name for name in placed.sections if name in table.labels]):
        reasons |= dict.fromkeys(frame.find(tested), "sections")
        table, used = roles.covariates_of(linked.frame, picked, reasons, settings)
    columns = columns_of(frame, table, used, settings.layer)

    # Further tables, and the gaps in all of them.
    tables, rows = {"linked": linked.take(table)}, {"linked": linked}
    sections = f", within each {examples(placed.sections)}" if placed.sections else ""
    facts = {"Network": f"{graph.source}: {graph.how}{sections}"}
    facts["Table"] = _describe(frame, tables["linked"], n_repeated)
    for role, further in (("unlinked", unlinked), ("new", new)):
        if further is not None:
            found = _read_further(further, role, columns, response, as_text)
            rows[role], tables[role], facts[_HEADINGS[role]] = found
    facts |= {"Joined": join.describe(), "Nuisance": examples(nuisance_names, 8)}
    if home or settings.missing != "keep":  # otherwise the selector's own pass finds the gaps
        tables, kept, facts["Missing"] = resolve_missing(tables, settings.missing)
        if len(kept) < len(used):
            columns = columns_of(frame, tables["linked"], [used[k] for k in kept], settings.layer)
    return Study(
        tables,
        columns,
        placed.weights,
        graph,
        placed.coordinates,
        roles.as_nuisance(sides["nuisance"]),
        roles.single_column(sides["totals"][0], "totals") if is_given else totals,
        None if response is None else rows.get("unlinked", linked).response(response, labels),
        {heading: fact for heading, fact in facts.items() if fact},
    )


def read_rows(data: Any, columns: Columns, source: str = "X", **options: Any) -> tuple[Table, str]:
    """Further rows with Study 1's columns and category codes, and a line on what was read."""
    return _read_further(data, source, columns, None, Options(**options))[1:]


@dataclass(frozen=True)
class _Rows:
    """The rows of a frame that stay, for which other columns can be read."""

    frame: Frame
    kept: np.ndarray
    home: Source | None  # the frame's file
    options: Options

    def take(self, table: Table) -> Table:
        if self.home and table.ids is None:  # results from a file need ids
            table = replace(table, ids=list(map(str, range(1, table.n_rows + 1))))
        return table.take_rows(self.kept)

    def beside(self, request: Any, role: str, labels: bool = False) -> Table:
        other, columns = resolve.part_of(request, role, self.frame, self.home, self.options)
        other = other.with_blank_rows(self.frame.n_rows)
        codes = roles.categorical_in(other, self.options) if role == "nuisance" else ()
        table = to_table(
            other, columns, "encode" if role == "nuisance" else role, columns if labels else codes
        )
        if other.columns is self.frame.columns or other is self.frame.obs:
            return table.take_rows(self.kept)
        rows = join_rows(other, self.frame, self.kept, partial=role == "response")
        if rows.min() >= 0:
            return table.take_rows(rows)
        values = np.where(rows[:, None] < 0, np.nan, table.values[rows])
        return replace(table, values=values, ids=None)

    def response(self, request: Any, labels: bool) -> np.ndarray:
        table = self.beside(request, "response", labels)
        values = roles.single_column(table, "responses")
        if table.n_rows - len(missing_cells(table.values)[0]) < 3:
            raise InputError(f"{table.source}: {table.labels[0]!r} has fewer than 3 responses.")
        return values


def _read_further(
    data: Any, name: str, columns: Columns, response: Any, options: Options
) -> tuple[_Rows, Table, str]:
    home = resolve.table_file(data)
    has_layers = home.kind == "h5ad" if home else is_anndata(data)
    layer = (options.layer or columns.layer) if has_layers else None
    coded = [name for name, levels in zip(columns.names, columns.levels, strict=False) if levels]
    options = replace(options, layer=layer, categorical=[*options.categorical, *coded])
    frame = resolve.frame_of(data, name, options)
    is_numbered = columns.is_named and columns.names[0] == "0"
    if is_numbered and options.header is None and starts_with_numbering(frame):
        frame = resolve.frame_of(data, name, replace(options, header=True))
    frame, used = locate(frame, columns, own_columns(response, frame, home, must=False))
    frame = frame.with_blank_rows()
    table, unseen = same_table(frame, used, columns)
    roles.refuse_totals_row(table, frame)
    kept = complete_rows(table) if options.missing == "drop-rows" else np.arange(frame.n_rows)
    rows = _Rows(frame, kept, home, options)
    table = rows.take(table)
    note = f"; ignored categories that Study 1 lacks: {examples(unseen)}" * bool(unseen)
    return rows, table, _describe(frame, table) + note


def _unrepeated(frame: Frame, options: Options) -> np.ndarray:
    if frame.ids is not None and options.keep_common:
        counts = Counter(frame.ids)
        if 1 in counts.values():
            return np.flatnonzero([counts[name] == 1 for name in frame.ids])
    if frame.ids is not None and (frame.is_file or options.keep_common):
        require_unique(frame.ids, frame.source, KEEP_COMMON * (not options.keep_common))
    return np.arange(frame.n_rows)


def _describe(frame: Frame, table: Table, n_repeated: int = 0) -> str:
    shape = f"{counted(table.n_rows, 'row')}, {counted(table.n_columns, 'covariate')}"
    shape += f" ({len(table.levels):,} categorical)" * bool(table.levels)
    where = "no ids" if frame.ids is None else "ids"
    if frame.id_columns:
        where = f"ids in {frame.id_name!r}" if frame.id_name else "ids in the first column"
    parts = [f"{frame.source}: {shape}", where + ", no header" * (not frame.has_header)]
    n_incomplete = frame.n_rows - n_repeated - table.n_rows
    for count, why in ((n_repeated, "duplicate id"), (n_incomplete, "missing cell")):
        parts += [f"{counted(count, 'row')} with a {why} dropped"] * bool(count)
    return "; ".join(parts)
