"""One replicate's data as CSV files, for any other program."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.io.writing import write_files
from ngcs.study.data import Data

# The other arrays have a row for each subject of Study 1, and then perhaps of Study 2.
_OF_STUDY_2 = ("X2", "z")


def export_data(data: Data, folder: Path) -> list[Path]:
    """Write each array as `<field>.csv`. Subjects and columns are counted from 1."""
    N = data.X.shape[0]
    tables = {}
    for name, value in vars(data).items():
        if name == "network" and value is not None:
            tables["edges"] = _edges(value)
        elif name == "influential" and value is not None:
            tables[name] = pl.DataFrame({"covariate": _names("x", len(value)), name: value})
        elif name == "loadings" and value is not None:
            names = np.array(_names("x", data.X.shape[1]))[data.influential]
            tables[name] = pl.DataFrame({"covariate": names}).hstack(_frame(name, value.T))
        elif np.ndim(value):
            frame = _frame("x" if name in ("X", "X2") else name, value)
            tables[name] = frame.with_row_index("id", 1 + N * (name in _OF_STUDY_2))
    folder.mkdir(parents=True, exist_ok=True)
    files = {folder / f"{name}.csv": table for name, table in tables.items() if table.height}
    write_files({path: table.write_csv() for path, table in files.items()})
    return list(files)


def _edges(network: Any) -> pl.DataFrame:
    A = sparse.csr_array(network)
    entries = sparse.coo_array(A if (A != A.T).nnz else sparse.triu(A))
    return pl.DataFrame(
        {"source": entries.row + 1, "target": entries.col + 1, "weight": entries.data}
    )


def _frame(name: str, value: Any) -> pl.DataFrame:
    value = value.toarray() if sparse.issparse(value) else value
    if value.ndim == 1:
        return pl.DataFrame({name: value})
    return pl.DataFrame(value, schema=_names(name, value.shape[1]), orient="row")


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, count + 1)]
