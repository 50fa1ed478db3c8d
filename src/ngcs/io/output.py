"""Write results whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from ngcs.inputs.errors import InputError


def to_csv(table: pl.DataFrame, path: Path) -> str:
    """CSV, or TSV by the extension, in which no text can run as a spreadsheet formula."""
    text = pl.col(pl.String)
    is_number = text.str.contains(r"^[-+]?\d+(\.\d+)?$")
    guarded = pl.when(is_number).then(text).otherwise(text.str.replace(r"^([=+\-@\t\r])", "'$1"))
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    return table.with_columns(guarded.replace("", None)).write_csv(separator=separator)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, outputs that cannot be written or that would destroy something."""
    inputs, seen = list(inputs), set()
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


def write_files(contents: dict[Path, str]) -> None:
    """Write every file under a temporary name, then move them all into place."""
    targets = [path.resolve() for path in contents]
    drafts = [path.with_name(f".ngcs-{os.getpid()}-{k}.part") for k, path in enumerate(targets)]
    try:
        for draft, target, text in zip(drafts, targets, contents.values(), strict=True):
            with draft.open("x", encoding="utf-8", errors="replace", newline="") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(text)
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
