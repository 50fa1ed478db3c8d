"""Tell columns that label the rows from columns of data, in files and frames alike."""

import re

import numpy as np
import polars as pl

from ngcs.inputs.errors import InputError
from ngcs.inputs.join import first_of_run, whole_numbers
from ngcs.inputs.table import as_ids

ID_NAMES = ("id", "node", "node_id")
# As R, readr and pandas head their row labels.
ROW_NAMES = ("", "...1", "unnamed: 0", "unnamed: 0.1", "__index_level_0__")
LIKELY_ID = re.compile(
    r"(.*[_. ])?id|name|index|spot|cell|barcode|sample|subject|user|person|vertex"
)
UNNAMED, LIKELY, SURE = 1, 2, 3


def id_rank(name: str) -> int:
    """How surely a name means ids. Row labels come last: they often merely count the rows."""
    name = re.sub(r"(?<=[a-z])(?=I[dD]$)", "_", name).casefold()  # userId is user_id
    if name in ID_NAMES:
        return SURE
    return LIKELY if LIKELY_ID.fullmatch(name) else UNNAMED if name in ROW_NAMES else 0


def id_priority(name: str) -> int:
    """The same, for choosing among columns: pandas and polars name row numbers 'index'."""
    return UNNAMED if name.casefold() == "index" else id_rank(name)


def shared_id_name(ids: pl.Series | None) -> str:
    """The name under which another table would hold these ids; empty for mere row labels."""
    return "" if ids is None or id_priority(ids.name) == UNNAMED else ids.name


def holds_most(column: pl.Series, ids: pl.Series) -> bool:
    n_found = ids.is_in(as_ids(column).implode()).sum()
    return 2 * n_found > min(len(ids), len(column))


def is_id_column(column: pl.Series, position: int) -> bool:
    """Named as ids are, and first or mostly distinct: 'id' may also be a word that is counted."""
    if column.name.casefold() not in ID_NAMES:
        return False
    return 2 * column.n_unique() > len(column) or (position == 0 and not column.dtype.is_numeric())


def is_whole(column: pl.Series) -> bool:
    """Nearly all whole numbers: one damaged id must not turn the others into a covariate."""
    numbers = column.cast(pl.String).cast(pl.Float64, strict=False)
    return (numbers % 1 == 0).sum() >= 0.9 * len(column)


def is_distinct(column: pl.Series) -> bool:
    return not column.dtype.is_nested() and column.n_unique() >= 0.9 * len(column)


def is_counter(column: pl.Series, in_order: bool = False) -> bool:
    """The numbers from 0 or 1, each once."""
    numbers = whole_numbers(as_ids(column))
    if numbers is None or first_of_run(numbers) is None:
        return False
    return not in_order or bool(np.all(np.diff(numbers) > 0))


def is_numbered_label(column: pl.Series) -> bool:
    """Distinct whole numbers under a name for ids. R's read.csv names row numbers X."""
    if re.fullmatch(r"X(\.\d)?", column.name):
        return is_distinct(column) and is_counter(column)
    return id_rank(column.name) > 0 and is_distinct(column) and is_whole(column)


def joining_ids(ids: pl.Series | None, source: str, own: pl.Series | None) -> pl.Series | None:
    """Another table's ids, unless they are the row numbers that R and pandas add unasked."""
    if ids is None or own is None or id_priority(ids.name) != UNNAMED:
        return ids
    if ids.equals(own) or not is_counter(ids, in_order=True):
        return ids
    if not own.is_in(ids.implode()).all():
        return None
    if id_priority(own.name) != UNNAMED:
        raise InputError(
            f"{source}: its first column may be the covariates' ids, or only count the rows. "
            "Name that column 'id', or remove it to join by position."
        )
    return ids
