"""Study 1's columns, and finding the same ones in any other frame."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from ngcs.inputs.column import Column, category_key
from ngcs.inputs.errors import InputError, counted, examples
from ngcs.inputs.frame import Frame, categories, find_columns, to_table
from ngcs.inputs.ids import data_columns, identify
from ngcs.inputs.points import shared_id_name
from ngcs.inputs.table import Table


@dataclass(frozen=True)
class Columns:
    """All that is needed to read further rows. ``dataclasses.asdict`` gives plain JSON values."""

    source: str
    names: list[str]
    is_named: bool
    levels: list[list[str] | None] = field(default_factory=list)  # [] if all are numbers
    id_name: str = ""
    is_used: list[bool] = field(default_factory=list)  # of the source's columns beside its ids
    layer: str | None = None


def columns_of(frame: Frame, table: Table, used: list[int], layer: str | None) -> Columns:
    """Those of a table that was made from the ``used`` columns of a frame."""
    levels = [table.levels.get(k) for k in range(table.n_columns)] if table.levels else []
    is_used = np.delete(np.isin(np.arange(len(frame.names)), used), list(frame.id_columns)).tolist()
    is_used = is_used if used == sorted(used) else []
    return Columns(
        frame.source, table.labels, frame.has_header, levels, frame.id_name, is_used, layer
    )


def follow(frame: Frame, other: Frame) -> tuple[Frame, list[int]]:
    """Where the frame has another's columns, which lend their names if it has none."""
    other = identify(other)
    names = [other.names[j] for j in data_columns(other)]
    used = locate(frame, Columns(other.source, names, other.has_header))[1]
    if frame.has_header or not other.has_header:
        return frame, used
    lent = dict(zip(used, names, strict=True))
    names = [lent.get(j, name) for j, name in enumerate(frame.names)]
    return replace(frame, names=names, has_header=True), used


def locate(frame: Frame, columns: Columns, spare: Collection[int] = ()) -> tuple[Frame, list[int]]:
    """The frame with its ids, and where it has the columns: by name, or else by position."""
    numbers = [str(j) for j in range(len(columns.names))]
    wanted, names = columns.names if columns.is_named else numbers, frame.names
    if not frame.has_header:
        names = names[: frame.has_index] + numbers
    # pandas' default column labels count as no names, until one side reorders them.
    is_reordered = set(wanted) == set(numbers) == set(names[frame.has_index :])
    is_reordered &= len(names) == len(frame.names) and frame.has_header != columns.is_named
    if is_reordered or (frame.has_header and columns.is_named):
        used = _match_names(wanted, columns.source, names, frame.source)
        return identify(frame, None, shared_id_name(frame, columns.id_name), {*used, *spare}), used
    # No network can confirm the ids here, so a covariate must not be taken for them.
    free = [j for j in range(frame.has_index, len(frame.names)) if j not in spare]
    frame = identify(frame, data={*spare, *(free if len(free) == len(wanted) else ())})
    if len(used := [j for j in free if j not in frame.id_columns]) == len(wanted):
        return frame, used
    every = [j for j in range(len(frame.names)) if j not in frame.id_columns]
    if len(every) == len(columns.is_used):
        return frame, [j for j, is_used in zip(every, columns.is_used, strict=True) if is_used]
    raise InputError(
        f"{frame.source} has {len(used)} features, but {columns.source} is expecting "
        f"{len(wanted)} features as input, and they share no column names to join by."
    )


def _match_names(wanted: list[str], owner: str, names: list[str], source: str) -> list[int]:
    start = len(names) - len(wanted)
    if start >= 0 and names[start:] == wanted:
        return list(range(start, len(names)))
    for listed, holder in ((names, source), (wanted, owner)):
        if repeated := {name for name, count in Counter(listed).items() if count > 1} & {*wanted}:
            raise InputError(f"{holder}: cannot join on repeated names {examples(repeated)}.")
    # Letter case is forgiven, but not by lending a column that is wanted under its own name.
    exact, spare = set(names), {name.casefold() for name in set(names) - set(wanted)}
    if absent := [name for name in wanted if name not in exact and name.casefold() not in spare]:
        raise InputError(
            f"{source} lacks {counted(len(absent), 'column')} of {owner}: {examples(absent)}.",
            command="Add them, or fit with --exclude.",
        )
    return find_columns(wanted, names, source)


def same_table(frame: Frame, used: list[int], columns: Columns) -> tuple[Table, list[str]]:
    """The ``used`` columns with Study 1's names and codes; and the categories that it lacks."""
    levels = {k: known for k, known in enumerate(columns.levels) if known is not None}
    cells, unseen = list(frame.columns), []
    for k, known in levels.items():
        own, words = categories(frame, used[k], is_asked=True)
        code = {category_key(level): c for c, level in enumerate(known)}
        recoded = np.array([*(code.get(category_key(word), np.nan) for word in words), np.nan])
        codes = recoded[np.nan_to_num(own, nan=-1).astype(int)]
        lacking = [word for word in words if category_key(word) not in code]
        if 2 * np.sum(np.isnan(codes) & ~np.isnan(own)) > max(len(codes), 2):
            raise InputError(
                f"{frame.source}: most rows have a category that Study 1 lacks in "
                f"{columns.names[k]!r}: {examples(lacking)}. Spell them alike, or leave it out."
            )
        unseen += [f"{columns.names[k]}={word}" for word in lacking]
        cells[used[k]] = Column(codes)
    table = to_table(replace(frame, columns=cells), used)
    return replace(table, labels=columns.names, levels=levels), unseen
