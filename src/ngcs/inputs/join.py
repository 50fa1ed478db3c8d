"""The one join: which row of a table goes with each node, or with each row of another frame."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ngcs.inputs.column import as_ids, first_of_run, whole_numbers
from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import Frame
from ngcs.inputs.graph import Graph
from ngcs.inputs.ids import NO_ID_COLUMN, ROW_LABEL, id_rank, only_counts_rows
from ngcs.inputs.matching import match_ids, positions_in, require_unique
from ngcs.inputs.options import Options

KEEP_COMMON = "Use --keep-common to keep only the nodes that match one row."


@dataclass(frozen=True)
class Join:
    rows: np.ndarray  # of the table, for each node; -1 for a node that is left out
    how: str
    ids: list[str] | None  # of the rows: their own, or those that the network gives them

    def describe(self) -> str:
        n_lost = int(np.sum(self.rows < 0))
        return self.how + (f"; {counted(n_lost, 'node')} without a row dropped" if n_lost else "")


def join_nodes(graph: Graph, table: Frame, options: Options) -> Join:
    """Match the nodes to the table's rows. Rows that no node matches stay, without edges."""
    if (points := graph.frame) and not options.by_position and _shares_index(points, table):
        is_labelled = table.has_index or points.has_index
        if is_labelled and not (table.id_name or points.id_name) and table.index.is_unique:
            require_unique(as_ids(points.index), points.source)
            rows = positions_in(as_ids(table.index), as_ids(points.index))
            return Join(rows, "by index", table.ids)
    if graph.points is not None and _points_go_by_position(graph, table, options):
        return _by_position(graph, table)
    if graph.ids is not None and graph.ids == table.ids:  # even if repeated, as an AnnData's may be
        return Join(np.arange(table.n_rows), "by id", table.ids)
    if options.by_position and graph.is_ordered:
        return _by_position(graph, table)
    nodes = graph.ids or _numbered_nodes(graph, table, options.id_base)
    if nodes is None:
        return _by_position(graph, table)
    require_unique(nodes, graph.source)
    numbers, ids = whole_numbers(nodes), table.ids
    # pandas' row numbers do not show whether a network without a node 0 counts from 0 or from 1.
    is_open = numbers is not None and numbers.min() == 1 and numbers.max() == table.n_rows - 1
    if ids is not None and not (is_open and ids[0] == "0" and only_counts_rows(table)):
        if not options.keep_common:
            require_unique(ids, table.source, KEEP_COMMON)
        rows, how = match_ids(nodes, graph.source, ids, table.source, options.id_base), "by id"
    elif numbers is not None and (not graph.is_ordered or first_of_run(numbers) is not None):
        base = _id_base(numbers, graph, table) if options.id_base is None else options.id_base
        ids, rows = list(map(str, range(base, base + table.n_rows))), numbers - base
        rows[(rows < 0) | (rows >= table.n_rows)] = -1
        how = f"by row number, the first row being node {base}"
    elif graph.is_ordered:
        return _by_position(graph, table)
    else:
        _refuse_transposed(graph, table)
        raise InputError(
            f"{graph.source} names its nodes ({examples(nodes)}), but {table.source} has no ids "
            "to join them to.",
            "Pass a frame indexed by node, or an adjacency matrix in the order of the rows.",
            "Add a column of ids, or name it with --id-column.",
        )
    if rows.min() < 0:
        is_asked = options.keep_common or _are_off_tissue(graph.frame, rows < 0)
        _check_unmatched(graph, table, np.array(nodes)[rows < 0], rows, ids, is_asked)
    return Join(rows, how, ids)


def _are_off_tissue(points: Frame | None, mask: np.ndarray) -> bool:
    """Visium lists every spot of the slide, and says which of them have no counts."""
    if points is None or "in_tissue" not in points.names:
        return False
    return not points.column(points.names.index("in_tissue")).numbers()[0][mask].any()


def _check_unmatched(
    graph: Graph, table: Frame, absent: np.ndarray, rows: np.ndarray, ids: list[str], is_asked: bool
) -> None:
    python = "Pass keep_common=True to leave those nodes out."
    command, is_linked = KEEP_COMMON, (rows >= 0).any()
    if not is_linked:
        python = "Give the name 'id' to the index or column that holds the ids."
        command = "Check the id column (--id-column)."
        if graph.is_ordered and len(rows) == table.n_rows:
            command += " If both are in the same order, use --by-position."
            python += " If both are in the same order, pass by_position=True."
    elif graph.points is None:
        kept = np.flatnonzero(rows >= 0)
        if not (is_linked := sparse.csr_array(graph.weights)[kept][:, kept].nnz > 0):
            python = command = (
                "No edge joins two rows, as when users are linked to items. Make a network among "
                "the rows first, such as the number of items that each pair shares."
            )
    if not (is_asked and is_linked):
        _refuse_transposed(graph, table)
        doubt = " If they count from 1, they are off by one: number both alike."
        raise InputError(
            f"{graph.source}: {counted(len(absent), 'node id')} of {len(rows):,} missing from "
            f"{table.source}: {examples(absent)}. Its rows are {examples(ids)}."
            + doubt
            * ("0" in absent and whole_numbers(ids) is not None),
            python,
            command,
        )


def _points_go_by_position(graph: Graph, table: Frame, options: Options) -> bool:
    """Only if neither side has ids or the user asks."""
    if graph.frame is None:  # the table's own columns
        return True
    has_ids = [f.ids is not None and not only_counts_rows(f) for f in (table, graph.frame)]
    if all(has_ids) or (graph.ids and not table.ids and options.id_base is not None):
        return False
    if graph.ids and table.ids and any(has_ids):
        # Row numbers are ids where the other side has the same, or kept some as its row labels.
        are_labels = id_rank(table.id_name) == id_rank(graph.frame.id_name) == ROW_LABEL
        if graph.ids == table.ids or (are_labels and set(table.ids) <= set(graph.ids)):
            return False
    if options.by_position or options.id_column == NO_ID_COLUMN:
        return True
    if any(has_ids):
        _refuse_transposed(graph, table, graph.n_nodes)
        with_ids, without = (table.source, graph.source)[:: 1 if has_ids[0] else -1]
        raise InputError(
            f"{with_ids} has ids but {without} has none, so their rows cannot be matched. Add the "
            "ids. Only if both are in the same order,",
            "pass by_position=True.",
            "use --by-position.",
        )
    _refuse_other_order(graph.frame, table)
    return True


def _numbered_nodes(graph: Graph, table: Frame, id_base: int | None) -> list[str] | None:
    """A bare matrix beside a file's shuffled ids 1 to N may follow either the ids or the rows."""
    if table.ids is not None and id_base is not None:
        return as_ids(range(id_base, id_base + graph.n_nodes))
    # In Python a matrix goes by position, but a graph's nameless vertices are numbered too.
    is_open = table.is_file or graph.how == "graph"
    numbers = whole_numbers(table.ids) if table.ids and is_open else None
    if numbers is not None and first_of_run(numbers) is not None and np.any(np.diff(numbers) < 0):
        raise InputError(
            f"{graph.source} has no ids, and those of {table.source} are numbers out of order.",
            f"If it follows those numbers, pass id_base={numbers.min()}; if it follows the "
            "table's rows, by_position=True.",
            f"If it follows those numbers, use --id-base {numbers.min()}; if it follows the "
            "table's rows, --by-position.",
        )
    return None


def _id_base(numbers: np.ndarray, graph: Graph, table: Frame) -> int:
    low, high = int(numbers.min()), int(numbers.max())
    if low in (0, 1) and abs(high - low + 1 - table.n_rows) > 1:
        _refuse_transposed(graph, table, high - low + 1)
    if low >= 1 and high < table.n_rows:
        raise InputError(
            f"{graph.source}: node ids run from {low} to {high} and {table.source} has "
            f"{table.n_rows:,} rows without ids. Is its first row node 0 or node 1?",
            "Say which with id_base=0 or id_base=1.",
            "Say which with --id-base 0 or --id-base 1.",
        )
    return int(low >= 1)


def _by_position(graph: Graph, table: Frame) -> Join:
    if graph.n_nodes != table.n_rows:
        _refuse_transposed(graph, table, graph.n_nodes)
        raise InputError(
            f"{graph.source} has {counted(graph.n_nodes, 'node')} but {table.source} has "
            f"{counted(table.n_rows, 'row')}, and they share no ids to join by.",
            "In cross-validation, pass AlignedNetwork(network, X).",
        )
    return Join(np.arange(table.n_rows), "by position", table.ids or graph.ids)


def _refuse_transposed(graph: Graph, table: Frame, n_nodes: int = 0) -> None:
    nodes, n_columns = set(graph.ids or ()), len(table.names) - len(table.id_columns)
    n_as_rows = len(nodes.intersection(table.ids or ()))
    if len(nodes.intersection(table.names)) > max(n_as_rows, len(nodes) / 2):
        evidence = f"its column names are the node ids of {graph.source}"
    elif n_columns == n_nodes != table.n_rows:
        evidence = f"it has {n_nodes:,} columns, and {graph.source} has as many nodes"
    else:
        return
    raise InputError(
        f"{table.source} looks transposed: {evidence}. Each row must be a node.",
        "Pass its transpose.",
        "Use --transpose.",
    )


def join_rows(other: Frame, table: Frame, rows: np.ndarray, partial: bool = False) -> np.ndarray:
    """The rows of ``other`` that go with these of the table: by id, or else by position.

    If ``partial``, ``other`` may list just some of the table's ids; the rest get -1.
    """
    own, ids = table.ids, other.ids
    if _shares_index(other, table):
        if table.index.equals(other.index):
            return rows
        own, ids = as_ids(table.index), as_ids(other.index)
    elif own and ids and own != ids and only_counts_rows(other) and not other.has_index:
        if not set(own) <= set(ids):
            ids = None
        elif id_rank(table.id_name) != ROW_LABEL:
            raise InputError(
                f"{other.source}: its first column may be the covariates' ids, or only count the "
                "rows. Name that column 'id', or remove it to join by position."
            )
    if own is None or ids is None or own == ids:
        if other.n_rows != table.n_rows:
            raise InputError(
                f"{other.source} has {counted(other.n_rows, 'row')} but {table.source} has "
                f"{table.n_rows:,}, and they share no ids to join by."
            )
        if own != ids or own is None:
            _refuse_other_order(other, table)
        return rows
    wanted = [own[k] for k in rows]
    require_unique(list(filter(set(wanted).__contains__, ids)), other.source)
    found = match_ids(wanted, table.source, ids, other.source)
    if found.min() < 0 and not (partial and set(ids) <= set(own)):
        absent = np.array(wanted)[found < 0]
        raise InputError(
            f"{other.source} has no row for {counted(len(absent), 'id')} of {table.source}: "
            f"{examples(absent)}."
        )
    return found


def _shares_index(other: Frame, table: Frame) -> bool:
    """A piece of the same pandas frame follows its index, whatever the table's id column says."""
    ours, theirs = table.index, other.index
    if ours is None or theirs is None or other.id_columns not in ((), (0,) * other.has_index):
        return False
    is_held = ours.isin(theirs).all() if ours.is_unique else ours.equals(theirs)
    is_piece = table.has_index or len(ours) == len(theirs)
    return ours.names == theirs.names and bool(is_held) and is_piece


def _refuse_other_order(other: Frame, table: Frame) -> None:
    """A column that two frames share shows whether their rows are in one order."""
    shared = set(other.names) & set(table.names) if other.has_header and table.has_header else ()
    for name in sorted(shared)[:10]:
        ours, theirs = (frame.column(frame.names.index(name)).texts() for frame in (table, other))
        if ours != theirs and sorted(ours) == sorted(theirs):
            raise InputError(
                f"{other.source} and {table.source} share no ids, and column {name!r} shows that "
                "their rows are in different orders.",
                "Index both by the columns that identify a row.",
                "Name the columns that identify a row, as in --id-column A,B.",
            )
