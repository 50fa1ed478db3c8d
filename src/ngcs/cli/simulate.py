"""Write the example studies as files."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from ngcs.example import simulate_example
from ngcs.inputs.errors import InputError
from ngcs.io.output import to_csv
from ngcs.io.writing import write_files


def write_example(folder: Path, seed: int) -> str:
    data = simulate_example(seed)
    ids = pl.Series("id", [f"s{k + 1:03}" for k in range(len(data.communities))])
    names = [f"{'signal' if real else 'noise'}_{j + 1}" for j, real in enumerate(data.influential)]
    X = np.vstack([data.X_linked, data.X_unlinked, data.X_new]).round(3)
    rows = pl.DataFrame(X, names, orient="row").insert_column(0, ids)
    n_linked, n_new = len(data.X_linked), len(data.X_new)
    edges = sparse.triu(data.network)
    tables = {
        "edges.csv": pl.DataFrame({"source": ids[edges.row], "target": ids[edges.col]}),
        "study1.csv": rows[:n_linked],
        "study2.csv": rows[n_linked:-n_new].with_columns(response=data.response.round(3)),
        "new.csv": rows[-n_new:],
        "communities.csv": pl.DataFrame({"id": ids, "community": data.communities}),
    }
    contents = {folder / name: to_csv(table, folder / name) for name, table in tables.items()}
    for path, text in contents.items():
        # These are common names, and the folder may hold the user's own data.
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError(f"{path}: already exists with other contents. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    write_files(contents)
    return f"Wrote {', '.join(tables)} in {folder}"
