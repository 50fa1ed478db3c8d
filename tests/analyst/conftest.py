import csv
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ngcs.cli import main
from ngcs.cli.arguments import build_parser
from ngcs.cli.commands import load as load_study
from ngcs.networks.generators import sbm


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make_study():
    """Two communities, which 'signal' follows; written as edges.csv and table.csv."""

    def make(n=60):
        rng = np.random.default_rng(0)
        labels = np.arange(n) % 2
        A = sbm(labels, np.array([[1, 0.1], [0.1, 1]]), 12, rng)
        X = rng.normal(size=(n, 4)).round(4)
        X[:, 0] = (X[:, 0] + 3 * labels).round(4)
        ids = pd.Index([f"n{k}" for k in range(n)], name="id")
        table = pd.DataFrame(X, ids, ["signal", "a", "b", "c"])
        upper = sparse.triu(A)
        order = rng.permutation(upper.nnz)
        pairs = np.column_stack([upper.row, upper.col])[order]
        edges = pd.DataFrame({"source": ids[pairs[:, 0]], "target": ids[pairs[:, 1]]})
        edges.to_csv("edges.csv", index=False)
        table.to_csv("table.csv")
        return SimpleNamespace(A=A, X=X, labels=labels, table=table, edges=edges, pairs=pairs)

    return make


@pytest.fixture
def study(make_study):
    return make_study()


@pytest.fixture
def ngcs(capsys):
    """Run the command in this process; give its summary and out.csv's rows by first cell."""

    def run(options="", command="select"):
        assert main(f"{command} {_with_inputs(options)}".split()) == 0, capsys.readouterr().err
        with Path("out.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        by_name = {next(iter(row.values())): row for row in rows}
        return SimpleNamespace(summary=capsys.readouterr().out, rows=by_name)

    return run


@pytest.fixture
def refusal(capsys):
    """Run the command, which must fail and leave the folder as it was; give its message."""

    def run(options="", command="select"):
        before = {path: path.read_bytes() for path in Path().iterdir()}
        assert main(f"{command} {_with_inputs(options)}".split()) == 1
        assert {path: path.read_bytes() for path in Path().iterdir()} == before
        return capsys.readouterr().err

    return run


@pytest.fixture
def load():
    """The arrays that the command would analyse."""

    def run(options=""):
        study = load_study(build_parser().parse_args(f"select {_with_inputs(options)}".split()))
        return SimpleNamespace(**vars(study), linked=study.linked, network=study.adjacency())

    return run


def _with_inputs(options):
    network = "" if "--coordinates" in options else "--network edges.csv"
    return f"{network} --covariates table.csv --out out.csv {options}"
