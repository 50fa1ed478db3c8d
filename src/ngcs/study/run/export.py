"""One replicate's data as CSV files, for any other program."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.io.writing import write_files
from ngcs.study.data import Data


def export_data(data: Data, folder: Path) -> list[Path]:
    """Write each array as `<field>.csv`. Subjects and columns are counted from 1."""
    N = data.X.shape[0]
    # Study 1's subjects come first, then Study 2's, then any that are held out.
    held_out = 1 if data.X_test is data.X else 1 + N + (0 if data.X2 is None else data.X2.shape[0])
    first_ids = {"X2": N + 1, "z": N + 1, "X_test": held_out, "target": held_out}
    tables = {}
    for name, value in vars(data).items():
        if name != "X" and value is data.X:
            continue
        if name == "network" and value is not None:
            tables["edges"] = _edges(value)
        elif name == "influential" and value is not None:
            tables[name] = pl.DataFrame({"covariate": _names("x", len(value)), name: value})
        elif name == "loadings" and value is not None:
            names = np.array(_names("x", data.X.shape[1]))[data.influential]
            tables[name] = pl.DataFrame({"covariate": names}).hstack(_frame(name, value.T))
        elif np.ndim(value):
            frame = _frame("x" if name.startswith("X") else name, value)
            tables[name] = frame.with_row_index("id", first_ids.get(name, 1))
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
