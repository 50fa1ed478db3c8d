"""Study 1's covariates, and the columns that serve as nuisance, totals or response."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Any

import numpy as np

from ngcs._compute.arrays import Nuisance, dense_columns
from ngcs.inputs.errors import InputError
from ngcs.inputs.frame import Frame, to_table
from ngcs.inputs.ids import NO_ID_COLUMN, ROW_LABEL, data_columns, id_rank, identify, label_columns
from ngcs.inputs.objects import as_frame
from ngcs.inputs.options import Options, listed
from ngcs.inputs.points import shared_id_name
from ngcs.inputs.table import Table

Part = tuple[Frame, list[int]]  # some columns of a frame


def as_table(X: Any) -> Table:
    """An object's covariates, where there is no network to confirm which column is the ids."""
    return covariates_of(identify(as_frame(X, "X")), (), {}, Options())[0]


def covariates_of(
    frame: Frame, picked: Sequence[int], reasons: dict[int, str], options: Options
) -> tuple[Table, list[int]]:
    """The table to test, and its columns' positions. ``reasons`` set some columns aside."""
    every = not picked and options.id_column != NO_ID_COLUMN
    labels = [j for j in label_columns(frame, every) if j not in picked]
    reasons = dict.fromkeys(labels, "row labels") | reasons
    # A column that is not named as ids are must not vanish from the results without a word.
    is_count = frame.has_header and frame.id_columns == (0,) and frame.column(0).is_counter(True)
    is_quiet = id_rank(frame.id_name) > ROW_LABEL * (not frame.is_file)
    is_quiet |= frame.is_file and not is_count
    reasons |= dict.fromkeys(() if is_quiet else frame.id_columns, "ids")
    unused = {*reasons, *frame.id_columns}
    used = list(filterfalse(unused.__contains__, picked or range(len(frame.names))))
    table = to_table(frame, used, options.text, categorical_in(frame, options))
    dropped = {name for name, _ in table.skipped}
    skipped = [(frame.names[j], why) for j, why in reasons.items() if j or not frame.has_index]
    used = [j for j in used if frame.names[j] not in dropped] if dropped else used
    return replace(table, skipped=skipped + table.skipped), used


def categorical_in(frame: Frame, options: Options) -> set[int]:
    wanted = listed(options.categorical)
    return {j for j, name in enumerate(frame.names if wanted else ()) if name.casefold() in wanted}


def refuse_totals_row(table: Table, frame: Frame, nodes: list[str] | None = None) -> None:
    """A last row of totals would pass for one more node, and swamp the others."""
    last_id = table.ids[-1] if table.ids else ""
    if not frame.is_file or (nodes and last_id in nodes):
        return
    last, others = table.values[-1, :50], table.values[:-1, :50]
    with np.errstate(all="ignore"):
        sums = map(np.nansum, others.T)
        is_sum = all(np.isclose(*pair, rtol=1e-4) for pair in zip(last, sums, strict=True))
    is_sum = is_sum and np.count_nonzero(others, axis=0).max() > 9
    if is_sum or re.fullmatch(r"(grand )?totals?:?|sum|mean|average", last_id.casefold()):
        raise InputError(f"{table.source}: the last row looks like a row of totals. Remove it.")


def side_columns(other: Frame, picked: Sequence[str], table: Frame, named: str | None) -> Part:
    """Another frame about the table's rows: with its ids, and the picked columns or else all."""
    data = other.find(picked)
    if len(other.names) - other.has_index == 1 and other.ids is None:
        return other.with_ids([0] * other.has_index), [len(other.names) - 1]
    name = shared_id_name(other, table.id_name if id_rank(table.id_name) != ROW_LABEL else None)
    name = name or shared_id_name(other, named)
    other = identify(other, set(table.ids or ()), name, data)
    if other.ids is None and table.ids and not name:
        # Ids that match none of the table's must not give way to a join by position.
        other = identify(other, data=data)
        first = other.column(0)
        is_key = other.is_file and first.share_distinct() == 1 and first.is_whole()
        if other.ids is None and is_key and data and 0 not in data:
            raise _may_be_ids(other, 0)
    if len(other.id_columns) == 1 and not (name or other.is_file or other.has_index):
        [position] = other.id_columns
        if not id_rank(other.id_name) and not other.column(position).is_wordy():
            if table.ids:
                raise _may_be_ids(other, position)
            return other.with_ids([]), data or list(range(len(other.names)))
    return other, data or data_columns(other)


def _may_be_ids(frame: Frame, position: int) -> InputError:
    return InputError(
        f"{frame.source}: column {frame.names[position]!r} may be the ids. If it is, rename it "
        "'id'. If not, add a column 'id'."
    )


def as_nuisance(parts: list[Table]) -> Nuisance | None:
    numbers, categories = [], []
    for part in parts:
        remedy = "A row cannot be tested without its nuisance values. "
        command = "--missing impute leaves such rows out."
        part.finite(remedy + "Leave such rows out.", remedy + command)
        numbers.append(dense_columns(part.values, ~part.categorical))
        categories += [
            np.unique(codes, return_inverse=True)[1]
            for codes in dense_columns(part.values, part.categorical).T
        ]
    if not parts:
        return None
    codes = np.array(categories, dtype=np.intp).reshape(-1, parts[0].n_rows).T
    return Nuisance(np.hstack(numbers), codes)


def single_column(table: Table, what: str) -> Any:
    """A table's one column: numbers with NaN, or else labels with None, where it is empty."""
    if table.n_columns != 1:
        raise InputError(f"{table.source}: name one column of {what}, as in {table.source}:COLUMN.")
    values = dense_columns(table.finite(allow_nan=True), [0])
    if not table.levels:
        return values[:, 0]
    return np.array([*table.levels[0], None])[np.nan_to_num(values[:, 0], nan=-1).astype(int)]
