"""Line up a network, further rows and further columns with a table: by id and by name."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import find_columns
from ngcs.inputs.graph import Graph, positions_in, require_unique
from ngcs.inputs.table import Table, as_ids

KEEP_COMMON = "Use --keep-common to keep only the nodes that match one row."


@dataclass(frozen=True)
class Joined:
    """A network in the order of a table's rows."""

    weights: Any
    how: str
    ids: pl.Series | None  # of the rows: their own, or those that the network gives them
    n_unmatched: int = 0  # nodes of the network that were left out


def join_network(
    graph: Graph, table: Table, *, keep_common: bool = False, id_base: int | None = None
) -> Joined:
    """Reorder the network to follow the table. Rows it does not mention become isolated nodes."""
    if graph.ids is None:
        return _join_by_position(graph, table)
    if table.ids is not None:
        require_unique(table.ids, table.source, KEEP_COMMON)
        ids, rows, how = table.ids, positions_in(table.ids, graph.ids), "by id"
    elif (numbers := whole_numbers(graph.ids)) is not None and (
        not graph.is_ordered or first_of_run(numbers) is not None
    ):
        id_base = _find_id_base(numbers, graph, table) if id_base is None else id_base
        rows = np.where(numbers - id_base < table.n_rows, numbers - id_base, -1)
        ids = as_ids(pl.Series(np.arange(table.n_rows) + id_base))
        how = f"by row number, the first row being node {id_base}"
    elif graph.is_ordered:
        return _join_by_position(graph, table)
    else:
        _refuse_transposed_names(graph, table)
        raise InputError(
            f"{graph.source} names its nodes ({examples(graph.ids)}), but {table.source} has no "
            "ids to join them to.",
            "Pass a frame indexed by node, or an adjacency matrix in the order of the rows "
            "(as networkx.to_scipy_sparse_array gives).",
            "Add a column of ids, or name it with --id-column.",
        )
    unmatched = graph.ids.filter(rows < 0)
    if len(unmatched) == len(rows) or (len(unmatched) and not keep_common):
        _refuse_transposed_names(graph, table)
        row_ids = f"{ids[0]} to {ids[-1]}" if table.ids is None else examples(ids)
        remedy = KEEP_COMMON if len(unmatched) < len(rows) else "Check the id column (--id-column)."
        if graph.is_ordered and len(unmatched) == len(rows) == table.n_rows:
            remedy += " To join by position, use --id-column none and --exclude that column."
        raise InputError(
            f"{graph.source}: {counted(len(unmatched), 'node id')} of {len(rows):,} missing from "
            f"{table.source}: {examples(unmatched)}. Its rows are {row_ids}.",
            "AlignedNetwork(network, X, keep_common=True) leaves those nodes out."
            if len(unmatched) < len(rows)
            else "Give the name 'id' to the index or column that holds the ids.",
            remedy,
        )
    return Joined(_move_nodes(graph.weights, rows, table.n_rows), how, ids, len(unmatched))


def whole_numbers(ids: pl.Series) -> np.ndarray | None:
    """The ids as integers, if they are distinct whole numbers."""
    numbers = ids.cast(pl.Float64, strict=False).to_numpy()
    is_whole = (np.abs(numbers) < 2**53) & (numbers == np.round(numbers))
    if is_whole.all() and np.unique(numbers).size == numbers.size:
        return numbers.astype(np.int64)
    return None


def first_of_run(numbers: np.ndarray) -> int | None:
    """0 or 1, if these distinct numbers count up from there without a gap, in any order."""
    is_run = numbers.size and numbers.min() in (0, 1) and np.ptp(numbers) == numbers.size - 1
    return int(numbers.min()) if is_run else None


def _find_id_base(numbers: np.ndarray, graph: Graph, table: Table) -> int:
    low, high = int(numbers.min()), int(numbers.max())
    if low in (0, 1) and abs(high - low + 1 - table.n_rows) > 1:
        _refuse_transposed_shape(high - low + 1, graph, table)
    if low >= 1 and high < table.n_rows:
        raise InputError(
            f"{graph.source}: node ids run from {low} to {high} and {table.source} has "
            f"{table.n_rows:,} rows without ids. Is its first row node 0 or node 1?",
            "Pass a frame indexed by node, or add the isolated nodes to the graph.",
            "Say which with --id-base 0 or --id-base 1.",
        )
    return int(low >= 1)


def _join_by_position(graph: Graph, table: Table) -> Joined:
    n_nodes = graph.weights.shape[0]
    if n_nodes != table.n_rows:
        _refuse_transposed_names(graph, table)
        _refuse_transposed_shape(n_nodes, graph, table)
        raise InputError(
            f"{graph.source} has {counted(n_nodes, 'node')} but {table.source} has "
            f"{counted(table.n_rows, 'row')}, and they share no ids to join by.",
            "In cross-validation, pass AlignedNetwork(network, X).",
        )
    return Joined(graph.weights, "by position", graph.ids if table.ids is None else table.ids)


def _transposed(table: Table, evidence: str) -> InputError:
    return InputError(
        f"{table.source} looks transposed: {evidence}. Each row must be a node.",
        "Pass its transpose.",
        "Use --transpose.",
    )


def _refuse_transposed_shape(n_nodes: int, graph: Graph, table: Table) -> None:
    if n_nodes == table.n_columns:
        shape = f"{table.n_rows:,} rows and {n_nodes:,} columns"
        raise _transposed(table, f"it has {shape}, and {graph.source} has {n_nodes:,} nodes")


def _refuse_transposed_names(graph: Graph, table: Table) -> None:
    if graph.ids is not None and table.names:
        n_columns = graph.ids.is_in(table.names).sum()
        n_rows = 0 if table.ids is None else graph.ids.is_in(table.ids.implode()).sum()
        if n_columns > max(n_rows, len(graph.ids) / 2):
            raise _transposed(table, f"its column names are the node ids of {graph.source}")


def _move_nodes(weights: Any, rows: np.ndarray, n_rows: int) -> Any:
    """Put node i at ``rows[i]``, dropping it where that is negative."""
    if np.array_equal(rows, np.arange(n_rows)):
        return weights
    edges = sparse.coo_array(weights)
    starts, ends = rows[edges.row], rows[edges.col]
    kept = (starts >= 0) & (ends >= 0)
    return sparse.csr_array((edges.data[kept], (starts[kept], ends[kept])), (n_rows, n_rows))


def join_rows(other: Table, table: Table) -> Table:
    """The rows of ``other`` that go with the table's: by id if both have ids, else by position."""
    if other.ids is None or table.ids is None or other.ids.equals(table.ids):
        if other.n_rows != table.n_rows:
            raise InputError(
                f"{other.source} has {counted(other.n_rows, 'row')} but {table.source} has "
                f"{table.n_rows:,}, and they share no ids to join by."
            )
        return other
    require_unique(other.ids, other.source)
    rows = positions_in(other.ids, table.ids)
    if (rows < 0).any():
        absent = table.ids.filter(rows < 0)
        raise InputError(
            f"{other.source} has no row for {counted(len(absent), 'id')} of {table.source}: "
            f"{examples(absent)}."
        )
    return other.take_rows(rows)


def match_names(wanted: list[str], owner: str, names: list[str], source: str) -> np.ndarray:
    """Where the columns of ``owner`` stand among the names of ``source``."""
    if names == wanted:
        return np.arange(len(names))
    for listed, holder in ((names, source), (wanted, owner)):
        if repeated := [name for name, count in Counter(listed).items() if count > 1]:
            raise InputError(
                f"{holder}: cannot join on repeated column names {examples(repeated)}."
            )
    # Letter case is forgiven, but not by lending a column that is wanted under its own name.
    exact, spare = set(names), {name.casefold() for name in set(names) - set(wanted)}
    if absent := [name for name in wanted if name not in exact and name.casefold() not in spare]:
        raise InputError(
            f"{source} lacks {counted(len(absent), 'column')} of {owner}: {examples(absent)}.",
            command="Leave them out with --exclude.",
        )
    return np.array(find_columns(wanted, names, source))


def join_columns(other: Table, names: list[str] | None, n_columns: int, owner: str) -> Table:
    """The columns of ``other`` in the given order: by name if both have names, else by position."""
    if other.names is not None and names is not None:
        return other.take_columns(match_names(names, owner, other.names, other.source))
    given = names or other.names
    if given and n_columns == other.n_columns:
        # pandas' default column labels count as no names, until one side reorders them.
        numbers = [str(j) for j in range(n_columns)]
        if set(given) == set(numbers):
            order = match_names(names or numbers, owner, other.names or numbers, other.source)
            return replace(other.take_columns(order), names=names)
    if other.n_columns != n_columns:
        raise InputError(
            f"{other.source} has {other.n_columns} features, but {owner} is expecting "
            f"{n_columns} features as input, and they share no column names to join by."
        )
    return other
