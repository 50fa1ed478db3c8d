"""Named columns of any type, from a file or an object, and their conversion to a table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import compressed
from ngcs._compute.memory import require_memory
from ngcs.inputs.column import FORMATTED_NUMBER, MISSING_CATEGORIES, Column, category_key
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.table import Table, describe_row


@dataclass(frozen=True)
class Frame:
    """What every file and container of rows is turned into. A name may be repeated."""

    names: list[str]
    columns: Sequence[Column | int]  # a number is a column of ``matrix``, which is never split up
    source: str
    matrix: Any = None
    has_header: bool = True
    is_file: bool = False  # of text cells, where nothing marks ids, categories or gaps
    has_index: bool = False  # the first column is its container's row labels
    index: Any = None  # pandas' own, even if it is the default
    ids: list[str] | None = None
    id_columns: tuple[int, ...] = ()
    obs: "Frame | None" = None  # an AnnData's further columns
    spatial: Any = None  # and its map, to draw on
    blank: Sequence[int] = ()  # before which rows a file had rows of empty cells

    @classmethod
    def of_matrix(cls, matrix: Any, source: str, names: list[str] | None = None) -> "Frame":
        if matrix.ndim != 2:
            raise InputError(
                f"{source}: expected a 2D table, got shape {matrix.shape}. "
                "Reshape your data to one row per subject."
            )
        columns = range(matrix.shape[1])
        labels = names or [f"column_{j + 1}" for j in columns]
        matrix = compressed(matrix) if sparse.issparse(matrix) else matrix
        return cls(labels, columns, source, matrix, has_header=bool(names))

    @property
    def n_rows(self) -> int:
        return len(self.column(0)) if self.matrix is None else self.matrix.shape[0]

    @property
    def is_matrix(self) -> bool:
        """Nothing but numbers, so that its ids are never among its columns."""
        return isinstance(self.columns, range)

    @property
    def id_name(self) -> str:
        return ",".join(self.names[j] for j in self.id_columns)

    def column(self, position: int) -> Column:
        cells = self.columns[position]
        if isinstance(cells, Column):
            return cells
        part = self.matrix[:, [cells]] if sparse.issparse(self.matrix) else self.matrix[:, cells]
        return Column(part.toarray()[:, 0] if sparse.issparse(part) else part)

    def find(self, wanted: Iterable[str]) -> list[int]:
        """Positions of the wanted columns. A,B is two names, unless it is itself a column's."""
        names = [n for text in wanted for n in ([text] if text in self.names else text.split(","))]
        return find_columns(names, self.names, self.source) if names else []

    def filled(self, position: int) -> tuple[np.ndarray, list[str]]:
        """A column of ids, none of which may be empty, as codes and the distinct ids."""
        codes, words = self.column(position).coded()
        if (codes < 0).any():
            raise InputError(
                f"{self.source}: {describe_row(None, int(codes.argmin()))} has no id in column "
                f"{self.names[position]!r}. Fill it in, or remove a row of units or totals."
            )
        return codes, words

    def with_blank_rows(self, n_needed: int = 0) -> "Frame":
        """Without ids, an empty row is a subject with nothing observed, whose loss would shift
        all below it. It is mere spacing only if the other rows are just as many as needed."""
        if self.ids is not None or not self.blank or self.n_rows == n_needed:
            return self
        n_inner = sum(row < self.n_rows for row in self.blank)
        rows = list(self.blank[: max(n_inner, n_needed - self.n_rows)])
        matrix = None if self.matrix is None else np.insert(self.matrix, rows, np.nan, axis=0)
        columns = [c if isinstance(c, int) else c.with_gaps(rows) for c in self.columns]
        return replace(self, columns=columns, matrix=matrix, blank=())

    def with_ids(self, positions: Sequence[int]) -> "Frame":
        """Take the ids from one column, or from several joined by an underscore."""
        parts = [np.array(words, object)[codes] for codes, words in map(self.filled, positions)]
        ids = list(map("_".join, zip(*parts, strict=True))) if parts else None
        return replace(self, ids=ids, id_columns=tuple(positions))


def find_columns(
    wanted: Iterable[str], names: list[str], source: str, noun: str = "column"
) -> list[int]:
    """Positions of the wanted columns; letter case matters only where it tells names apart."""
    exact = {name: j for j, name in enumerate(names)}
    folded = {name.casefold(): j for j, name in enumerate(names)}
    positions = []
    for name in wanted:
        position = exact.get(name, folded.get(name.casefold()))
        if position is None:
            raise InputError(f"{source}: no {noun} {name!r} among {examples(names, 8)}.")
        positions.append(position)
    return positions


def to_table(
    frame: Frame, positions: Sequence[int], text: str = "error", categorical: Collection[int] = ()
) -> Table:
    """Some columns as numbers. We "drop" or "encode" text columns, or else refuse them."""
    if frame.is_matrix and not categorical and positions == list(frame.columns) != []:
        return Table(frame.matrix, frame.source, frame.names, frame.ids)
    columns: list[np.ndarray | int] = []
    labels, levels, skipped = [], {}, []
    for j in positions:
        cells = frame.columns[j]
        if isinstance(cells, int) and j not in categorical:
            columns.append(cells)
        elif j not in categorical and (numbers := _numbers(frame, j, text)) is not None:
            columns.append(numbers)
        elif j not in categorical and text == "drop":
            skipped.append((frame.names[j], "text column"))
            continue
        else:
            codes, levels[len(columns)] = categories(frame, j, is_asked=j in categorical)
            columns.append(codes)
        labels.append(frame.names[j])
    if not columns:
        raise InputError(f"{frame.source}: no column is left to use.")
    return Table(_side_by_side(frame, columns), frame.source, labels, frame.ids, levels, skipped)


def _numbers(frame: Frame, position: int, text: str) -> np.ndarray | None:
    """The column's numbers, or None if it holds categories. Words among numbers are typos."""
    column = frame.column(position)
    if column.words is None:
        return column.values
    numbers, is_word = column.numbers()
    if not is_word.any() and not (column.is_category and text in ("drop", "encode")):
        return numbers
    seen = numbers[~np.isnan(numbers)]
    is_typo = is_word.sum() < len(seen) or 2 * len(np.unique(seen)) > len(column.words) + 5
    if text == "drop" or (text == "encode" and column.is_category):
        return None
    row = int(is_word.argmax())
    word = column.words[column.values[row]]
    if FORMATTED_NUMBER.fullmatch(word):
        python = command = "Write numbers as -1234.5, with no grouping, brackets or units."
    elif is_typo:
        remedy = "Correct that cell, or empty it to mark it as missing. For categories, "
        python, command = remedy + "use a categorical dtype.", remedy + "use --categorical."
    elif text == "encode":
        return None
    else:
        python = "It must be a number."
        command = python + " A response of classes needs `ngcs classify`." * (text == "response")
    raise InputError(
        f"{frame.source}: column {frame.names[position]!r}, {describe_row(frame.ids, row)} holds "
        f"{examples([word])}, which is text, not a plain number.",
        python,
        command,
    )


def categories(frame: Frame, position: int, is_asked: bool) -> tuple[np.ndarray, list[str]]:
    """Codes, NaN where the category is missing, and the first spelling of each category."""
    codes, words = frame.column(position).coded()
    gaps = MISSING_CATEGORIES if frame.is_file else ("",)  # in a frame, NA may be a region
    spellings = {category_key(w): w for w in reversed(words) if w not in gaps}
    keys = {key: k for k, key in enumerate(sorted(spellings))}
    if len(keys) > max(len(codes) / 2, 20) and not is_asked:
        raise InputError(
            f"{frame.source}: column {frame.names[position]!r} has {len(keys):,} different values "
            f"({examples(words)}) in {len(codes):,} rows, too many to be categories.",
            "Drop it, or make it the index if it holds ids.",
            "Leave it out with --exclude or --text drop.",
        )
    recoded = [np.nan if word in gaps else keys[category_key(word)] for word in words]
    return np.array([*recoded, np.nan])[codes], [spellings[key] for key in keys]


def _side_by_side(frame: Frame, columns: list[np.ndarray | int]) -> Any:
    """One matrix. The frame's own is not copied if it is all there is, and stays sparse."""
    own = {k: column for k, column in enumerate(columns) if isinstance(column, int)}
    loose = {k: column for k, column in enumerate(columns) if not isinstance(column, int)}
    block, picked = frame.matrix, list(own.values())
    is_by_row = isinstance(block, np.ndarray) and block.flags.c_contiguous and len(own) > len(loose)
    if not loose:
        if picked == list(range(block.shape[1])):
            return block
        return block.take(picked, axis=1) if is_by_row else block[:, picked]
    if picked and sparse.issparse(block):
        parts = [block[:, picked], sparse.csc_array(np.column_stack([*loose.values()]))]
        return sparse.hstack(parts, "csc")[:, np.argsort([*own, *loose])]
    require_memory(8 * len(columns) * frame.n_rows, f"the numbers of {frame.source}")
    values = np.empty((frame.n_rows, len(columns)), order="C" if is_by_row else "F")
    starts = [k for k, j in own.items() if own.get(k - 1) != j - 1]
    lasts = [k for k, j in own.items() if own.get(k + 1) != j + 1]
    for start, last in zip(starts, lasts, strict=True):  # neighbours are copied as one slice
        values[:, start : last + 1] = block[:, own[start] : own[last] + 1]
    for k, column in loose.items():
        values[:, k] = column
    return values
