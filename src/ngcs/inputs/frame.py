"""Columns of mixed type, and their conversion to numbers."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

import polars as pl

from ngcs._compute.memory import require_memory
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.table import Table, as_ids, describe_row

MISSING_WORDS = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-", "?"]
FORMATTED_NUMBER = r"[-($€£]*\d+([.,\s]\d+)+[-)%]?|[($€£]\d+\)?|\d+[-%]"


def parse_numbers(cells: pl.Series, decimal_comma: bool = False) -> tuple[pl.Series, pl.Series]:
    """Read text cells as numbers, null where that fails, and mark the cells that are words."""
    if decimal_comma:
        # Swapped, so that a point between thousands fails instead of passing for a decimal.
        cells = cells.str.replace_many([",", "."], [".", ","])
    numbers = cells.cast(pl.Float64, strict=False)
    if not numbers.has_nulls():
        return numbers, numbers.is_null()
    respelled = cells.str.to_lowercase().str.replace_many(["−", "true", "false"], ["-", "1", "0"])
    numbers = respelled.cast(pl.Float64, strict=False)
    return numbers, numbers.is_null() & ~respelled.fill_null("").is_in(MISSING_WORDS)


@dataclass(frozen=True)
class Frame:
    """Named columns as they were read. A list, since a file may repeat a name."""

    columns: list[pl.Series]
    source: str
    has_header: bool = True
    decimal_comma: bool = False
    ids: pl.Series | None = None
    skipped: list[tuple[str, str]] = field(default_factory=list)  # (name, why it was left out)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def take(self, positions: Iterable[int]) -> "Frame":
        return replace(self, columns=[self.columns[j] for j in positions], skipped=[])

    def skip(self, positions: Collection[int], why: str) -> "Frame":
        skipped = self.skipped + [(self.columns[j].name, why) for j in positions]
        kept = self.take(sorted(set(range(len(self.columns))) - set(positions)))
        return replace(kept, skipped=skipped)

    def id_values(self, position: int) -> pl.Series:
        """One column as ids, none of which may be empty."""
        ids = as_ids(self.columns[position]).fill_null("")
        if (ids == "").any():
            row = describe_row(None, (ids == "").arg_true()[0])
            raise InputError(
                f"{self.source}: {row} has no id in column {ids.name!r}. "
                "Fill it in, or remove the row if it holds units or totals."
            )
        return ids

    def with_ids(self, position: int) -> "Frame":
        """Move one column from the data to the ids."""
        columns = self.columns[:position] + self.columns[position + 1 :]
        return replace(self, ids=self.id_values(position), columns=columns)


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
    frame: Frame,
    text: str = "error",
    categorical: Collection[str] = (),
    remedy: str = "Leave it out with --exclude or --text drop, or use --text encode.",
) -> Table:
    """Convert to numbers. Text columns are an "error", or we "drop" or "encode" them.

    A column that is mostly numbers is never encoded unless it is listed in ``categorical``:
    its words are typing errors, not categories.
    """
    columns: list[pl.Series] = []
    skipped = list(frame.skipped)
    for column in frame.columns:
        if column.name in categorical:
            columns += _indicators(column, frame.source)
            continue
        numbers, words = _split_words(column, frame.decimal_comma)
        if words is None:
            columns.append(numbers)
        elif text == "drop":
            skipped.append((column.name, "text column"))
        elif text == "encode" and words.sum() >= numbers.count():
            columns += _indicators(column, frame.source)
        else:
            row = words.arg_true()[0]
            if words.sum() < numbers.count():
                remedy = "Correct that cell, or empty it to mark it as missing."
            elif re.fullmatch(FORMATTED_NUMBER, str(column[row])):
                remedy = "Write numbers as -1234.5, with no grouping, brackets or units."
            raise InputError(
                f"{frame.source}: column {column.name!r}, {describe_row(frame.ids, row)} holds "
                f"{examples([column[row]])}, which is text, not a plain number.",
                "Drop the column, make it the index if it holds ids, or encode it with "
                "sklearn.preprocessing.OneHotEncoder.",
                remedy,
            )
    if not columns:
        raise InputError(f"{frame.source}: no numeric column is left to use.")
    require_memory(8 * len(columns) * len(columns[0]), f"the numbers of {frame.source}")
    values = pl.DataFrame({str(j): column for j, column in enumerate(columns)}).to_numpy()
    names = [column.name for column in columns]
    return Table(values, frame.source, names if frame.has_header else None, frame.ids, skipped)


def _split_words(column: pl.Series, decimal_comma: bool) -> tuple[pl.Series, pl.Series | None]:
    """A column's numbers, and which of its cells are words (None when none is)."""
    dtype = column.dtype
    if dtype == pl.Float64:
        return column, None
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return column.cast(pl.Float64), None
    if dtype != pl.String:
        no_numbers = pl.Series(column.name, dtype=pl.Float64).clear(len(column))
        return no_numbers, column.is_not_null() if column.count() else None
    numbers, words = parse_numbers(column, decimal_comma)
    return numbers, words if words.any() else None


def _indicators(column: pl.Series, source: str) -> list[pl.Series]:
    """One 0/1 column per category, null where the category is missing."""
    cells = column.fill_nan(None) if column.dtype.is_float() else column
    cells = cells.cast(pl.String).str.replace(r"\.0$", "")
    if column.dtype == pl.String:  # a file's text; in a frame's categories, NA may be a region
        cells = cells.replace(["", "NA", "NaN"], None)
    levels = cells.drop_nulls().unique().sort()
    if len(levels) > max(len(cells) / 2, 20):
        raise InputError(
            f"{source}: column {column.name!r} has {len(levels):,} different values "
            f"({examples(levels)}) in {len(cells):,} rows, too many to be categories."
        )
    require_memory(16 * len(levels) * len(cells), f"the categories of {column.name!r}")
    return [(cells == level).cast(pl.Float64).alias(f"{column.name}={level}") for level in levels]
