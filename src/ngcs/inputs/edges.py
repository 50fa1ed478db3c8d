"""Read a frame as a network: an edge list, an adjacency table or coordinates."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ngcs.inputs.column import Column, as_ids, first_of_run, whole_numbers
from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import Frame, to_table
from ngcs.inputs.graph import Graph, from_edges, from_matrix, named_distances, weighted_by
from ngcs.inputs.ids import ROW_LABEL, SURE, id_rank, identify
from ngcs.inputs.matching import positions_in, require_unique
from ngcs.inputs.options import Options
from ngcs.inputs.points import from_points, named_axes

ENDPOINTS = [("source", "target"), ("from", "to"), ("src", "dst"), ("origin", "destination")]
ENDPOINTS += [("sender", "receiver"), ("nodea", "nodeb"), ("ego", "alter"), ("focal", "neighbor")]
ENDPOINTS += [(f"{stem}1", f"{stem}2") for stem in ("node", "id", "gene", "protein", "vertex")]
WEIGHTS = ("weight", "weights", "edgeweight", "w", "value", "freq", "strength")
WIDEST_EDGE_LIST = 50
_MADE_UP = re.compile(r"(?i)(column_?|v|x)?\d+")  # as R's V3, which says no more than no header
_ROLE = re.compile(r"^.?$|friend|follow|contact|neighbo|partner|peer|parent|manager|other|^end")
_IS_TIE = re.compile(r"(is|has|are)?(label|sign|link(ed)?|edge|tied?|connected|friends?|exists)")
_THINGS = {"item", "product", "movie", "film", "book", "song", "track", "artist", "business"}
_THINGS |= {"club", "group", "event", "course", "project", "paper", "tag", "word", "term"}
_THINGS |= {"class", "drug", "disease", "venue", "store", "shop", "place", "topic", "skill"}


def _simplified(names: list[str]) -> list[str]:
    """'From Node Id' becomes 'from', and 'node_1' 'node1'."""
    names = [re.sub(r"[\W_]", "", name.casefold()) for name in names[:200]]
    return [re.sub(r"(?<=.)(node)?(id)?$", "", name, count=1) for name in names]


def named_endpoints(names: list[str]) -> list[int] | None:
    """Positions of the columns that a header names as an edge's two ends."""
    simple = _simplified(names)
    pairs = (pair for pair in ENDPOINTS if set(pair) <= set(simple))
    return next(([simple.index(name) for name in pair] for pair in pairs), None)


def frame_as_graph(
    frame: Frame, known: set[str], options: Options, picked: Sequence[str] = ()
) -> Graph:
    """``known`` are the table's possible ids, and ``picked`` the columns that the user named."""
    if picked:
        if len(picked) not in (2, 3):
            raise InputError(f"{frame.source}: name the columns as :SOURCE,TARGET[,WEIGHT].")
        if not frame.has_header and picked[0] not in frame.names:
            frame = _promote_header(frame)
        return _from_edge_list(frame, frame.find(picked), options)
    if not named_endpoints(frame.names):
        if _is_adjacency_table(frame):
            return _from_adjacency_table(frame, known)
        if (axes := named_axes(frame.names)) and identify(frame, known, data=axes).id_name:
            return from_points(frame, known, options)
    if frame.is_file and _starts_with_header(frame, known):
        frame = _promote_header(frame)
    positions = _edge_columns(frame, known, options)
    graph = _from_edge_list(frame, positions, options)
    if len(positions) == 2:
        _refuse_absent_ties(frame, positions)
    if not starts_with_numbering(frame):
        return graph
    names = ",".join(map(str, positions))
    how = f"{graph.how}; first line read as an edge (if a header, write {frame.source}:{names})"
    return replace(graph, how=how, possible_header=tuple(names.split(",")))


def starts_with_numbering(frame: Frame) -> bool:
    """Whether a file's first row, read as data, could as well be pandas' column names 0, 1, 2."""
    data = (j for j in range(len(frame.names)) if j not in frame.id_columns)
    firsts = (frame.column(j).take([0]).texts() == [str(k)] for k, j in enumerate(data))
    return frame.is_file and not frame.has_header and all(firsts)


def _promote_header(frame: Frame) -> Frame:
    columns = [frame.column(j) for j in range(len(frame.names))]
    names = [column.take([0]).texts()[0] for column in columns]
    rest = [column.take(slice(1, None)) for column in columns]
    return replace(frame, names=names, columns=rest, matrix=None, has_header=True)


def _starts_with_header(frame: Frame, known: set[str]) -> bool:
    """Whether a first edge is really a header: its ends are in no other edge and in no row."""
    if frame.has_header or len(frame.names) < 2 or not known:
        return False
    first = [frame.column(j).take([0]).texts()[0] for j in (0, 1)]
    if known.intersection(first) or not (first == ["0", "1"] or Column.of_words(first).is_wordy()):
        return False
    return not any({*first} & {*frame.column(j).take(slice(1, None)).coded()[1]} for j in (0, 1))


def _edge_columns(frame: Frame, known: set[str], options: Options) -> list[int]:
    """The source, the target and perhaps the weight. Unnamed ends are the first to hold ids."""
    simple = _simplified(frame.names)
    weights = [frame.names.index(name) for name in named_distances(frame.names, options)]
    weights += [simple.index(name) for name in WEIGHTS if name in simple]
    if (ends := named_endpoints(frame.names)) is None:
        free = [j for j, name in enumerate(simple[:WIDEST_EDGE_LIST]) if name and j not in weights]
        held = [j for j in free if not known.isdisjoint(frame.column(j).sample().coded()[1])]
        if len(free) < 2:
            raise InputError(
                f"{frame.source}: an edge list needs two columns of node ids, "
                f"but this has only {examples(frame.names)}."
            )
        if len(frame.names) > max(frame.n_rows, 10):
            raise InputError(
                f"{frame.source}: {counted(frame.n_rows, 'row')} by {len(frame.names):,} columns "
                "is neither a square matrix nor a list with a row per edge. If each column is an "
                "edge, as in an edge_index, transpose it."
            )
        # The edges' own numbers overlap the nodes', but are named so or run far beyond them.
        is_long = frame.n_rows > 2 * len(known) and frame.column(free[0]).is_counter(in_order=True)
        first = frame.names[held[0]] if len(held) > 2 else None
        is_label = first is not None and (first == "X" or id_rank(first) == ROW_LABEL)
        is_numbered = first is not None and (is_long or is_label or id_rank(first) == SURE)
        has_edge_numbers = is_numbered and (is_long or (is_label and frame.n_rows != len(known)))
        _refuse_attribute_table(frame, free, has_edge_numbers, len(known))
        ends = held[1:3] if is_numbered else held[:2] if len(held) > 1 else free[:2]
    after = ends[1] + 1
    is_next_unnamed = after < len(simple) and _MADE_UP.fullmatch(simple[after])
    if is_next_unnamed and not weights and not frame.column(after).is_wordy():
        weights = [after]
    return ends + weights[:1]


def _refuse_attribute_table(
    frame: Frame, free: list[int], has_edge_numbers: bool, n_ids: int
) -> None:
    """People by clubs has a row per node, and numbers that could pass for ids."""
    if len(free) < 3 or frame.n_rows < 10 or has_edge_numbers:
        return
    first, second = (len(frame.column(j).coded()[1]) for j in free[:2])
    is_numeric = not any(frame.column(j).is_wordy() for j in free[1:])
    is_per_node = first == frame.n_rows
    is_table = is_per_node and (10 * second < frame.n_rows or len(free) > 4 or first == n_ids)
    if is_numeric and (is_table or max(first, second) <= 2):
        raise InputError(
            f"{frame.source}: this looks like a table with a row per node, such as people by "
            "clubs, and not like a list of edges or a square matrix. Make a network among the "
            "rows first, such as the number of clubs that each pair shares.",
            "If it does list edges, name their ends 'source' and 'target'.",
            f"If it does list edges, write {frame.source}:SOURCE,TARGET.",
        )


def _refuse_absent_ties(frame: Frame, ends: list[int]) -> None:
    """Lists for link prediction hold pairs without a tie too, and signed networks hold foes."""
    for j, name in enumerate(_simplified(frame.names)):
        if j in ends or not _IS_TIE.fullmatch(name):
            continue
        if set(np.unique(frame.column(j).numbers()[0]).tolist()) in ({0, 1}, {-1, 1}, {-1, 0, 1}):
            pair = ",".join(frame.names[end] for end in ends)
            raise InputError(
                f"{frame.source}: column {frame.names[j]!r} may say which of the pairs are tied. "
                "If so, keep only the rows where it is 1.",
                "If every row is a tie, drop that column.",
                f"If every row is a tie, write {frame.source}:{pair}.",
            )


def _from_edge_list(frame: Frame, positions: list[int], options: Options) -> Graph:
    starts, ends, ids = _coded_ends(frame, positions[:2])
    names = [frame.names[j] for j in positions]
    if not options.one_mode:
        _refuse_two_modes(frame.source, names[:2], ids, (starts, ends))
    weights = to_table(frame, positions[2:]).values[:, 0] if names[2:] else np.ones(len(starts))
    how = f"edge list, {names[0]!r} to {names[1]!r}, "
    how += f"weighted by {names[2]!r}" if names[2:] else "unweighted"
    if ignored := [name for j, name in enumerate(frame.names) if name and j not in positions]:
        how += f"; ignored {examples(ignored)}"
    graph = from_edges(starts, ends, weights, ids, frame.source, how)
    return weighted_by(graph, "".join(names[2:]), ignored, options)


def _coded_ends(frame: Frame, positions: list[int]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each edge's two ends as positions among the ids, and those ids."""
    columns = [frame.column(j) for j in positions]
    if all(column.words is None and column.values.dtype.kind == "i" for column in columns):
        codes, ids = Column(np.concatenate([column.values for column in columns])).coded()
        return codes[: frame.n_rows], codes[frame.n_rows :], ids
    (starts, sources), (ends, targets) = map(frame.filled, positions)
    both = Column.of_words(sources + targets)
    return both.values[starts], both.values[len(sources) :][ends], both.words or []


def _refuse_two_modes(source: str, names: list[str], ids: list[str], edges: tuple) -> None:
    """User 5 is not item 5, but where both are numbered they would become one node."""
    few, many = sorted((np.flatnonzero(np.bincount(end)) for end in edges), key=len)
    if len(few) + len(many) == len(ids):
        return
    stems = [re.sub(r"\d+$", "", stem) for stem in _simplified(names)]
    is_alike = stems[0][:3] == stems[1][:3] or stems[0][-4:] == stems[1][-4:]
    is_alike = is_alike or any(map(_ROLE.search, stems)) or named_endpoints(names) is not None
    has_thing = not _THINGS.isdisjoint(stems)
    are_ids = all(name.casefold().endswith("id") for name in names)
    is_run = 5 <= len(few) <= 0.9 * len(many)
    is_run = is_run and first_of_run(whole_numbers([ids[k] for k in few])) is not None
    is_short_run = is_run and 2 * len(few) <= len(many)
    # Loops are the sign of numbers that coincide by chance.
    has_loops = bool(np.any(edges[0] == edges[1]))
    is_unlike = has_thing or (are_ids and (has_loops or is_short_run)) or (is_run and has_loops)
    if (is_unlike and not is_alike) or (is_short_run and has_loops):
        raise InputError(
            f"{source}: {names[0]!r} and {names[1]!r} look like two kinds of thing, such as users "
            "and items, whose ids overlap by accident. Make a network among the table's rows "
            "first, such as the number of items that each pair shares.",
            "If both do hold the table's ids, pass one_mode=True.",
            "If both do hold the table's ids, use --one-mode.",
        )


def _is_adjacency_table(frame: Frame) -> bool:
    """A square of numbers, with or without labels, too wide or too symmetric to be edges."""
    n_rows, n_labels = frame.n_rows, len(frame.names) - frame.n_rows
    if n_labels not in (0, 1):
        return False
    if n_rows > 3 or not frame.is_file:
        return not frame.column(len(frame.names) - 1).is_wordy()
    cells = [frame.column(j).texts() for j in range(len(frame.names))]
    if n_labels:
        return set(cells[0]) == set(as_ids(frame.names[1:]))
    return n_rows == 3 and cells == [list(row) for row in zip(*cells, strict=True)]


def _from_adjacency_table(frame: Frame, known: set[str]) -> Graph:
    """Line the columns up with the rows by their labels."""
    columns = list(range(len(frame.names)))
    if len(columns) > frame.n_rows:
        frame = frame.with_ids([columns.pop(0)])
    weights = to_table(frame, columns).finite("Write 0 where there is no edge.")
    ids, names = frame.ids, as_ids(frame.names[j] for j in columns)
    if ids is None:
        # As in pandas, default labels count as ids when the table's rows carry them.
        is_shared = frame.index is not None and bool(known) and known <= set(names)
        ids = names if frame.has_header or is_shared else None
    elif frame.has_header or frame.index is not None:
        require_unique(names, frame.source)
        # R puts an X before a name that starts with a digit, and a point for other signs.
        by_r = [re.sub(r"^(?=[\d_])", "X", re.sub(r"[^\w.]", ".", name)) for name in ids]
        order = max(positions_in(names, ids), positions_in(names, by_r), key=lambda at: at.min())
        numbers = [re.sub(r"^\D+", "", name) for name in names if _MADE_UP.fullmatch(name)]
        is_made_up = len(numbers) == len(ids) and Column.of_words(numbers).is_counter(in_order=True)
        if order.min() >= 0:
            weights = weights[:, order]
        elif order.max() >= 0 or not is_made_up:
            raise InputError(
                f"{frame.source}: the adjacency table has rows but no columns for "
                f"{examples(np.array(ids)[order < 0])}. Its columns are {examples(names)}; "
                "they must be the same nodes, with the same labels."
            )
    return from_matrix(weights, frame.source, "adjacency table", ids)
