"""Read the files that the options name, and line them up with one another."""

from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.cli import summary
from ngcs.cli.progress import step
from ngcs.cli.study_file import StudyFile, split_names
from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import find_columns
from ngcs.inputs.graph import Graph
from ngcs.inputs.join import (
    first_of_run,
    join_network,
    whole_numbers,
)
from ngcs.inputs.table import (
    Table,
    as_ids,
    fill_missing,
    missing_cells,
    observed_means,
    require_finite,
)
from ngcs.io.networks import read_coordinates, read_network
from ngcs.io.source import Source
from ngcs.networks.adjacency import as_adjacency

_MISSING = "Choose --missing impute, --missing drop-columns or --missing drop-rows."


@dataclass(frozen=True)
class Studies:
    """Everything the analysis needs, with the rows and columns in one order."""

    tables: dict[str, Table]  # "linked", and perhaps "unlinked" and "new"; all have ids
    network: sparse.csr_array
    nuisance: np.ndarray | None
    response: np.ndarray | None  # for the "unlinked" rows if there are any; NaN where unknown
    facts: summary.Facts

    @property
    def linked(self) -> Table:
        return self.tables["linked"]


def input_paths(options: Namespace) -> list[Path]:
    names = [options.network, options.coordinates, options.covariates, *options.nuisance]
    names += [options.unlinked, options.predict, options.response]
    return [source.path for name in names if name and (source := Source.find(name))]


def load_studies(options: Namespace) -> Studies:
    linked = StudyFile(options.covariates, options)
    graph, graph_how = _read_graph(linked.source, linked.possible_ids(), options)
    linked.prepare(graph.ids)
    if graph.possible_header and _lacks_node_zero(graph, linked.table, options.id_base):
        source = replace(Source.parse(options.network), columns=graph.possible_header)
        graph, graph_how = read_network(source, linked.possible_ids(), options.neighbors)
    _refuse_possible_header(linked, graph)
    files = {"linked": linked}
    for role, name in (("unlinked", options.unlinked), ("new", options.predict)):
        if name:
            files[role] = StudyFile(name, options)
            files[role].prepare_like(linked)

    graph = _number_nodes(graph, linked.table, options.id_base)
    joined = join_network(
        graph, linked.table, keep_common=options.keep_common, id_base=options.id_base
    )
    linked.table = replace(linked.table, ids=joined.ids)
    nuisance = [linked.annotations(name, "encode") for name in options.nuisance]
    known = linked.names + [name.partition("=")[0] for part in nuisance for name in part.labels]
    find_columns(split_names(options.categorical, known), known, "--categorical")
    responding = "unlinked" if options.unlinked else "linked"
    response = files[responding].response() if options.response else None

    tables = {role: file.table for role, file in files.items()}
    tables, nuisance, rows, missing_how = _resolve_missing(tables, nuisance, options.missing)
    weights = joined.weights
    if len(rows["linked"]) < linked.table.n_rows:
        weights = sparse.csr_array(weights)[rows["linked"]][:, rows["linked"]]
    try:
        network = as_adjacency(weights, symmetrize=not options.directed)
    except ValueError as error:
        raise InputError(f"{graph.source}: {error}") from error

    facts = [("Network", f"{graph.source}: {graph_how}")]
    facts += summary.describe_network(network, weights, graph.n_repeated, options.directed)
    facts += [summary.describe_file(role, file) for role, file in files.items()]
    facts.append(("Joined", summary.describe_join(joined, linked.n_repeated)))
    if nuisance:
        facts.append(("Nuisance", examples((n for part in nuisance for n in part.labels), 8)))
    if missing_how:
        facts.append(("Missing", missing_how))
    for role, table in tables.items():
        if table.ids is None:
            tables[role] = replace(table, ids=as_ids(pl.Series(rows[role] + 1)))
    return Studies(
        tables,
        network,
        np.hstack([part.values for part in nuisance]) if nuisance else None,
        None if response is None else response[rows[responding]],
        facts,
    )


def _read_graph(table: Source, row_ids: pl.Series, options: Namespace) -> tuple[Graph, str]:
    name = options.network or options.coordinates
    if name is None and table.kind != "h5ad":
        raise InputError("A network is needed: give --network FILE or --coordinates FILE.")
    source = Source(table.path) if name is None else Source.parse(name)
    read = read_coordinates if options.coordinates else read_network
    with step(f"Reading {source.name}"):
        return read(source, row_ids, options.neighbors)


def _lacks_node_zero(graph: Graph, table: Table, id_base: int | None) -> bool:
    """Whether node 0 is known only from a first line 0,1, which is then pandas' header."""
    edges = sparse.coo_array(graph.weights)
    if graph.ids is None or np.sum((edges.row == 0) | (edges.col == 0)) > 1:
        return False
    if table.ids is not None:
        return "0" not in table.ids
    if id_base is not None:
        return id_base == 1
    # Along a chain that edge is expected. Elsewhere it is too little to settle the id base.
    numbers = whole_numbers(graph.ids)
    steps = 0 if numbers is None else np.abs(numbers[edges.row] - numbers[edges.col])
    return bool(2 * np.sum(steps == 1) < len(graph.ids))


def _refuse_possible_header(file: StudyFile, graph: Graph) -> None:
    """A first row 0,1 is data only if the network needs it: as a header it shifts every row."""
    if not file.may_start_with_header():
        return
    table, n_nodes = file.table, graph.weights.shape[0]
    if graph.ids is not None and (numbers := whole_numbers(graph.ids)) is not None:
        n_nodes = numbers.max() + (numbers.min() == 0)
    is_spare = n_nodes < table.n_rows
    if graph.ids is not None and table.ids is not None:
        is_spare = table.ids[0] not in graph.ids
    if is_spare:
        raise InputError(
            f"{table.source}: the first row counts up from 0, and the network does not need it. "
            "Does it hold column names? Say which with --header or --no-header."
        )


def _number_nodes(graph: Graph, table: Table, id_base: int | None) -> Graph:
    """A bare matrix beside shuffled ids 1 to N may follow either the ids or the rows."""
    if graph.ids is not None or table.ids is None:
        return graph
    if id_base is not None:
        return replace(graph, ids=as_ids(pl.Series(np.arange(graph.weights.shape[0]) + id_base)))
    numbers = whole_numbers(table.ids)
    if numbers is not None and first_of_run(numbers) is not None and np.any(np.diff(numbers) < 0):
        raise InputError(
            f"{graph.source} has no ids, and those of {table.source} are numbers out of order. "
            f"If the matrix follows those numbers, use --id-base {numbers.min()}. "
            "If it follows the table's rows, use --id-column none and --exclude that column."
        )
    return graph


def _resolve_missing(
    tables: dict[str, Table], nuisance: list[Table], policy: str
) -> tuple[dict[str, Table], list[Table], dict[str, np.ndarray], str]:
    """Apply --missing. Returns the tables, the nuisance, the rows kept and what was done."""
    rows = {role: np.arange(table.n_rows) for role, table in tables.items()}
    if policy == "error":
        for table in (*tables.values(), *nuisance):
            require_finite(table, _MISSING)
        return tables, nuisance, rows, ""
    cells = {role: missing_cells(table.values) for role, table in tables.items()}
    nuisance_rows = [missing_cells(part.values)[0] for part in nuisance]
    n_cells = sum(len(at) for at, _ in cells.values()) + sum(map(len, nuisance_rows))
    if policy == "impute":
        means = observed_means(tables["linked"])
        tables = {role: fill_missing(table, means) for role, table in tables.items()}
        nuisance = [fill_missing(part, observed_means(part)) for part in nuisance]
        done = "filled with their column's mean in Study 1"
    elif policy == "drop-columns":
        for part in nuisance:
            require_finite(part, "Nuisance columns are never dropped: impute, or drop the rows.")
        mask = np.zeros(tables["linked"].n_columns, dtype=bool)
        mask[np.concatenate([columns for _, columns in cells.values()])] = True
        tables = {role: t.skip_columns(mask, "missing values") for role, t in tables.items()}
        done = f"{counted(int(mask.sum()), 'column')} dropped"
    else:
        n_before = sum(map(len, rows.values()))
        rows = {role: np.setdiff1d(rows[role], cells[role][0]) for role in rows}
        for at in nuisance_rows:
            rows["linked"] = np.setdiff1d(rows["linked"], at)
        tables = {role: table.take_rows(rows[role]) for role, table in tables.items()}
        nuisance = [part.take_rows(rows["linked"]) for part in nuisance]
        done = f"{counted(n_before - sum(map(len, rows.values())), 'row')} dropped"
    for table in tables.values():
        if 0 in table.values.shape:
            raise InputError(f"{table.source}: --missing {policy} leaves nothing.")
    return tables, nuisance, rows, f"{counted(n_cells, 'cell')}; {done}"
