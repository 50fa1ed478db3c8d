"""The ngcs command and its readers."""

import gzip
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import anndata
import networkx
import numpy as np
import pandas as pd
import polars as pl
from measure import agree, ratio, sized, table, timed
from scipy import io, sparse
from studies import PLANTED, communities, dense_columns

from ngcs.io.reader import read_study


def _write_study(n, p, rng):
    network, labels = communities(n, rng)
    X = dense_columns(labels, p, rng).round(6)
    pl.DataFrame(X, schema=[f"x{j}" for j in range(p)], orient="row").write_csv("table.csv")
    sources, targets = sparse.triu(network).nonzero()
    pl.DataFrame({"source": sources, "target": targets}).write_csv("edges.csv")
    return X, network


def _select(**environment):
    command = [sys.executable, "-m", "ngcs", "select", "--out", "selected.csv"]
    command += ["--network", "edges.csv", "--covariates", "table.csv"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def command(rng):
    """Seconds for `ngcs select` as a new process, and for the call to pandas.read_csv alone."""

    def row(n, p):
        _write_study(n, p, rng)
        cache = {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
        first = None if Path("cache").exists() else timed(_select, patience=0, **cache)[0]
        ours = timed(_select, patience=5, **cache)[0]
        kept = set(pl.read_csv("selected.csv").filter("selected")["covariate"])
        agree(kept >= {f"x{j}" for j in range(PLANTED)}, f"ngcs select, {n} x {p}")
        peer = timed(pd.read_csv, "table.csv", patience=4)[0]
        return {
            "Table": f"{n:,} x {p:,}, {Path('table.csv').stat().st_size / 1e6:.0f} MB",
            "First run": first,
            "Compiled": ours,
            "read_csv": peer,
            "Ratio": ratio(peer / ours),
        }

    with TemporaryDirectory() as folder, chdir(folder):
        table(row(*size) for size in ((1000, 300), (sized(25_000), 2100), (sized(200_000), 265)))


def readers(rng):
    """Seconds to load, join and check a study, with its table or its network in each format."""
    sizes, times = ((500, 100), (10_000, 200)), {}
    for n, p in sizes:
        with TemporaryDirectory() as folder, chdir(folder):
            X, network = _write_study(n, p, rng)
            _convert(X, network)
            for name in sorted(path.name for path in Path().iterdir()):
                role = "covariates" if name.startswith("table") else "network"
                files = {"network": "edges.npz", "covariates": "table.npy", role: name}
                seconds, studies = timed(read_study, **files, patience=0.5)
                values = sparse.csr_array(studies.linked.values).toarray()
                agree(np.allclose(values, X) and (studies.adjacency() != network).nnz == 0, name)
                times.setdefault(name, {})[f"{n:,} x {p}, {network.nnz // 2:,} edges"] = seconds
    table({"File": name, **row} for name, row in times.items())


def _convert(X, network):
    frame = pl.read_csv("table.csv")
    frame.write_csv("table.tsv", separator="\t")
    frame.write_csv("table.txt", separator=" ")
    frame.write_parquet("table.parquet")
    frame.write_excel("table.xlsx")
    Path("table.csv.gz").write_bytes(gzip.compress(Path("table.csv").read_bytes(), 1))
    np.save("table.npy", X)
    anndata.AnnData(X).write_h5ad("table.h5ad")
    for name, matrix in (("table", sparse.csr_array(X)), ("edges", network)):
        sparse.save_npz(f"{name}.npz", matrix, compressed=False)
        io.mmwrite(f"{name}.mtx", matrix)
    networkx.write_graphml(networkx.from_scipy_sparse_array(network), "edges.graphml")
