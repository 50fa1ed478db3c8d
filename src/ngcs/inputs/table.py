"""A numeric table with its names and ids, and what to do about its missing cells."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.inputs.errors import InputError, counted, examples


def as_ids(values: Any) -> pl.Series:
    """Spell ids as text, so that those of different sources can be compared."""
    if not isinstance(values, pl.Series):
        values = pl.Series([str(value) for value in values], dtype=pl.String)
    ids = values.cast(pl.String)
    # pandas and NumPy write whole numbers as 7.0 or 7.0e+00; 007 and 1e5 are left as they are.
    as_float = r"^\d+(\.0+|(\.\d+)?[eE][-+]\d+)$"
    if ids.head(1).str.contains(as_float).any() and ids.str.contains(as_float).all():
        numbers = ids.cast(pl.Float64, strict=False)
        if ((numbers % 1 == 0) & (numbers < 2**53)).all():
            return numbers.cast(pl.Int64).cast(pl.String)
    is_ascii = ids.str.len_bytes().equals(ids.str.len_chars())
    return ids if is_ascii else ids.str.normalize("NFC")


def describe_row(ids: pl.Series | None, row: int) -> str:
    """Name a row in a message, counting from 1 below the header."""
    return f"row {row + 1}" + ("" if ids is None else f" (id {ids[int(row)]!r})")


@dataclass(frozen=True)
class Table:
    """A dense or sparse matrix, with one row per subject."""

    values: Any
    source: str
    names: list[str] | None = None
    ids: pl.Series | None = None
    skipped: list[tuple[str, str]] = field(default_factory=list)  # (name, why it was left out)

    def __post_init__(self) -> None:
        if self.values.ndim != 2:
            raise InputError(
                f"{self.source}: expected a 2D table, got shape {self.values.shape}. "
                "Reshape your data to one row per subject."
            )

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_columns(self) -> int:
        return self.values.shape[1]

    @property
    def labels(self) -> list[str]:
        """The column names, or their numbers from 1 when the source has none."""
        return self.names or [f"column_{j + 1}" for j in range(self.n_columns)]

    def take_rows(self, rows: np.ndarray) -> "Table":
        if np.array_equal(rows, np.arange(self.n_rows)):
            return self
        ids = None if self.ids is None else self.ids.gather(rows)
        return replace(self, values=self._indexable()[rows], ids=ids)

    def take_columns(self, columns: np.ndarray) -> "Table":
        if np.array_equal(columns, np.arange(self.n_columns)):
            return self
        labels = self.labels
        names = [labels[j] for j in columns]
        return replace(self, values=self._indexable()[:, columns], names=names)

    def skip_columns(self, mask: np.ndarray, why: str) -> "Table":
        labels = self.labels
        skipped = self.skipped + [(labels[j], why) for j in np.flatnonzero(mask)]
        return replace(self.take_columns(np.flatnonzero(~mask)), skipped=skipped)

    def _indexable(self) -> Any:
        is_unindexable = getattr(self.values, "format", "csr") not in ("csr", "csc")
        return self.values.tocsr() if is_unindexable else self.values


def missing_cells(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of the cells that are NaN or infinite."""
    # A finite sum clears a table in one pass, with no temporary of its size.
    with np.errstate(all="ignore"):
        if values.dtype.kind != "f" or np.isfinite(values.sum()):
            return np.empty(0, int), np.empty(0, int)
    if sparse.issparse(values):
        cells = values.tocoo()
        missing = ~np.isfinite(cells.data)
        return cells.row[missing], cells.col[missing]
    rows, columns = np.nonzero(~np.isfinite(values))
    return rows, columns


def require_finite(table: Table, command: str = "Fill those cells in.") -> Table:
    """Refuse a table with a missing or infinite cell, naming its column and row."""
    rows, columns = missing_cells(table.values)
    if rows.size:
        labels = table.labels
        raise InputError(
            f"{table.source}: column {labels[columns[0]]!r}, {describe_row(table.ids, rows[0])} "
            f"is missing (NaN) or infinite. In all: {counted(rows.size, 'such cell')}, "
            f"in {examples(labels[j] for j in np.unique(columns))}.",
            f"The first is at index [{rows[0]}, {columns[0]}]. "
            "Drop those rows or columns, or fill them with sklearn.impute.SimpleImputer.",
            command,
        )
    return table


def fill_missing(table: Table, fill: np.ndarray) -> Table:
    """Copy the table with each missing cell replaced by its column's entry of ``fill``."""
    if not missing_cells(table.values)[0].size:
        return table
    if not sparse.issparse(table.values):
        return replace(table, values=np.where(np.isfinite(table.values), table.values, fill))
    values = table.values.tocsr(copy=True)
    missing = ~np.isfinite(values.data)
    values.data[missing] = fill[values.indices[missing]]
    return replace(table, values=values)


def observed_means(table: Table) -> np.ndarray:
    """Each column's mean over its finite cells; zero when it has none."""
    n_missing = np.bincount(missing_cells(table.values)[1], minlength=table.n_columns)
    totals = fill_missing(table, np.zeros(table.n_columns)).values.sum(axis=0, dtype=np.float64)
    return np.asarray(totals).ravel() / np.maximum(table.n_rows - n_missing, 1)
