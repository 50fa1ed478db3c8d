"""The one rule that tells a frame's ids from its data, in files and objects alike."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import product

import numpy as np

from ngcs.inputs.column import Column
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.frame import Frame

NO_ID_COLUMN = "none"
# As R, readr, pandas and polars head their row labels.
ROW_NAMES = ("", "...1", "unnamed: 0", "unnamed: 0.1", "__index_level_0__")
SECTION_NAMES = re.compile(r"(?i)(library|section|slide|slice|fov|field|image|roi)[_. ]?(id|name)?")
_ID_SUFFIX = re.compile(r"(?i:.*[_. ]id)|.*[a-z]I[dD]")
_BY_R = re.compile(r"X(\.\d)?")
_NOUNS = {"name", "spot", "cell", "barcode", "sample", "subject", "user", "person", "vertex"}
ROW_LABEL, LIKELY, INDEX, SURE = 1, 2, 3, 4


def id_rank(name: str) -> int:
    """How surely a name means ids. Row labels come last: they often merely count the rows."""
    folded = name.casefold()
    if folded in ("id", "node", "node_id", "nodeid"):
        return SURE
    if folded in _NOUNS or (folded.endswith("id") and _ID_SUFFIX.fullmatch(name)):
        return LIKELY
    return ROW_LABEL if folded in ROW_NAMES or folded == "index" else 0


def identify(
    frame: Frame,
    known: set[str] | None = None,
    named: str | None = None,
    data: Collection[int] = (),
) -> Frame:
    """The frame with its ids, from the ``named`` columns or else found.

    ``known`` are the ids on the other side of the join. The ``data`` columns were asked for as
    such, however much they look like ids.
    """
    if named == NO_ID_COLUMN:
        return replace(frame, ids=None)
    if frame.ids is not None or frame.is_matrix:
        return frame
    if named is not None:
        return frame.with_ids(frame.find([named]))
    ranks = {j: rank for j, rank in _candidates(frame).items() if j not in data}
    found = _choose(frame, ranks, known)
    if found is None or ranks[found] == ROW_LABEL or frame.column(found).share_distinct() < 1:
        pair = _field_and_number(frame, data)
        if pair and (not known or holds_most(Column.of_words(pair.ids or []), known)):
            return pair
    return frame.with_ids([] if found is None else [found])


def possible_ids(frame: Frame, named: str | None = None) -> set[str]:
    """Every value that may turn out to be a row's id, once the network has been read."""
    if named is not None or frame.ids is not None or frame.is_matrix:
        return set(identify(frame, named=named).ids or ())
    words = [frame.column(j).coded()[1] for j in list(_candidates(frame))[:4]]
    return set().union(*words, (_field_and_number(frame, ()) or frame).ids or ())


def holds_most(column: Column, known: set[str]) -> bool:
    """Whether the column and these ids mostly coincide, if only but for leading zeros."""
    words = column.sample().coded()[1]
    enough = min(len(known) / len(column), 1) * len(column.sample()) / 2
    if sum(word in known for word in words) > enough:
        return True
    if not any(
        word.startswith("0") and word != "0" for word in (*words, min(known - {"0"} or "0"))
    ):
        return False
    return len({w.lstrip("0") for w in known}.intersection(w.lstrip("0") for w in words)) > enough


def _candidates(frame: Frame) -> dict[int, int]:
    """Columns that could be ids, and their ranks, likeliest first."""
    is_screened = frame.has_header and isinstance(frame.matrix, np.ndarray)
    if is_screened:  # at a glance, since a matrix may be very wide
        head = np.sort(frame.matrix[:30].astype(float), axis=0)
        is_open = np.all(head == head.round(), axis=0) & np.all(head[1:] > head[:-1], axis=0)
    ranks = {}
    for j, (name, cells) in enumerate(zip(frame.names, frame.columns, strict=True)):
        rank = id_rank(name) if frame.has_header else 0
        if isinstance(cells, int):
            if not (is_screened and (rank or is_open[cells])):
                continue
        elif cells.values.dtype.kind == "f" and not rank and j:
            continue
        column = frame.column(j).sample()
        distinct, is_wordy = column.share_distinct(), column.is_wordy()
        if name.casefold() in ROW_NAMES or (frame.has_index and j == 0):
            is_own = j == 0 and (is_wordy or (frame.has_index and rank != ROW_LABEL))
            ranks[j] = max(rank, INDEX) if is_own else rank
        elif (
            (rank == SURE and (distinct > 0.5 or (j == 0 and is_wordy)))
            or (is_wordy and distinct > (0.5 if rank or (j == 0 and frame.is_file) else 0.9))
            or (distinct >= 0.9 and column.is_whole())
        ):
            ranks[j] = rank
    return dict(sorted(ranks.items(), key=lambda item: -item[1]))


def _choose(frame: Frame, ranks: dict[int, int], known: set[str] | None) -> int | None:
    """The column that matches the known ids, or else the one that looks most like ids."""
    columns = {j: frame.column(j) for j in ranks}
    matches = [j for j in ranks if known and holds_most(columns[j], known)]
    for j in matches:
        if ranks[j] >= INDEX or columns[j].is_wordy():
            return j
    if matches and (ranks[matches[0]] == LIKELY or SURE not in ranks.values()):
        return _choose_numbered(frame, {j: ranks[j] for j in matches})
    for j, column in columns.items():
        if (
            ranks[j] >= INDEX
            or (column.is_wordy() and (ranks[j] or j == 0 or not known))
            or (ranks[j] and (j == 0 or _is_numbered_label(frame, j)))
            or (j == 0 and column.is_counter(in_order=not frame.is_file))
        ):
            return j
    return None


def _choose_numbered(frame: Frame, ranks: dict[int, int]) -> int:
    """Ranks and row numbers run over the same numbers as ids do, so only a name can settle it."""
    first, *others = [j for j in ranks if ranks[j] == LIKELY] or ranks
    rivals = [j for j in others if frame.column(j).texts() != frame.column(first).texts()]
    numbers = frame.column(first).numbers()[0]
    is_no_rank = numbers.min() > 1 and numbers.max() > frame.n_rows
    if not rivals and (first == 0 or ranks[first] or is_no_rank):
        return first
    name = frame.names[[first, *rivals][-1]]
    also = f", as does {examples([frame.names[first] or 'the index'])}" if rivals else ""
    raise InputError(
        f"{frame.source}: column {name!r} holds the same numbers as the ids it is joined to{also}.",
        "Give the name 'id' to the column or index that holds the ids.",
        "Give the name 'id' to the column that holds the ids. For the covariates, "
        f"--id-column '{name}' or --id-column none also says so.",
    )


def _field_and_number(frame: Frame, data: Collection[int]) -> Frame | None:
    """The frame with ids from two columns, if its cells are numbered anew in each field."""
    names = frame.names if frame.has_header and frame.ids is None else []
    fields = [j for j, name in enumerate(names) if SECTION_NAMES.fullmatch(name)]
    numbers = [j for j, n in enumerate(names if fields else []) if id_rank(n) >= LIKELY]
    for pair in product(fields, set(numbers) - {*fields, *data}):
        codes = np.array([frame.column(j).coded()[0] for j in pair])
        is_key = codes.min() >= 0 and np.unique(codes, axis=1).shape == codes.shape
        if is_key and frame.column(pair[1]).share_distinct() < 1:
            return frame.with_ids(pair)
    return None


def _is_numbered_label(frame: Frame, position: int) -> bool:
    """Row numbers under a name for ids (R's is X), or any distinct numbers named ``*_id``."""
    name = frame.names[position]
    if name.casefold() in ROW_NAMES:
        return True
    if not (id_rank(name) or _BY_R.fullmatch(name)):
        return False
    column = frame.column(position)
    if name.casefold().endswith("id"):
        return len(column) > 9 and column.share_distinct() >= 0.9 and column.is_whole()
    return column.is_counter()


def label_columns(frame: Frame, every: bool = True) -> list[int]:
    """Columns beside the ids that only label the rows; unless ``every``, just the unnamed ones."""
    if frame.is_matrix:
        return []
    last = frame.ids[-1] if frame.ids else None

    def is_label(j: int) -> bool:
        if frame.names[j].casefold() in ROW_NAMES or (frame.has_index and j == 0):
            return True
        if not every or _is_numbered_label(frame, j):
            return every
        # Gephi's labels repeat the ids. One cell clears most columns.
        column = frame.column(j) if isinstance(frame.columns[j], Column) else None
        if column is None or (column.words is None and str(column.values[-1]) != last):
            return False
        return column.texts() == frame.ids

    return [j for j in range(len(frame.names)) if j not in frame.id_columns and is_label(j)]


def data_columns(frame: Frame) -> list[int]:
    return sorted(set(range(len(frame.names))) - {*frame.id_columns, *label_columns(frame)})


def only_counts_rows(frame: Frame) -> bool:
    """Whether the ids are the row numbers that R and pandas add unasked."""
    is_unnamed = len(frame.id_columns) == 1 and (
        id_rank(frame.id_name) == ROW_LABEL or frame.id_name == "X"
    )
    return is_unnamed and frame.column(frame.id_columns[0]).is_counter(in_order=True)
