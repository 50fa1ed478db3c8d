"""Results as CSV, and the check that they overwrite no input."""

import os
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from ngcs.inputs.errors import InputError
from ngcs.io.matrices import beside_10x
from ngcs.io.writing import as_text


def to_csv(table: pl.DataFrame, path: Path) -> str:
    """CSV, or TSV by the extension, in which no text can run as a spreadsheet formula."""
    guarded = [
        pl.Series(column.name, [as_text(cell) if cell else None for cell in column], pl.String)
        for column in table.select(pl.col(pl.String))
    ]
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    return table.with_columns(guarded).rename(as_text).write_csv(separator=separator)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, outputs that cannot be written or that would destroy something."""
    inputs, seen = [path for one in inputs for path in (one, *beside_10x(one).values())], set()
    for path in outputs:
        target = path.resolve()
        if path.exists() and any(path.samefile(other) for other in inputs):
            raise InputError(f"{path}: this is an input, and would be overwritten.")
        if path.suffix.lower() in (".xlsx", ".parquet", ".h5ad", ".gz", ".pdf"):
            raise InputError(f"{path}: tables are written as .csv or .tsv, and reports as .html.")
        if target in seen:
            raise InputError(f"{path}: named for two outputs.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file. Name a file to write.")
        if not target.parent.is_dir():
            raise InputError(f"{path}: the folder {path.parent} does not exist.")
        if not os.access(target.parent, os.W_OK) or (
            path.exists() and not os.access(path, os.W_OK)
        ):
            raise InputError(f"{path}: no permission to write there.")
        seen.add(target)
