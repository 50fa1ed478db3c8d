"""Several columns that could be the ids, and tables of categories."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

from ngcs import NGCS
from ngcs.io.reader import read_study

ORDER, OTHER_ORDER = (np.random.default_rng(seed).permutation(60) for seed in (1, 2))
SITES = np.repeat(["north", "south", "west"], 20)


@pytest.fixture
def numbered(study):
    """Nodes 0 to 59, and a table in another order whose ids are under a given name."""
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    return lambda name: study.table.set_axis(pd.RangeIndex(60, name=name)).iloc[ORDER].reset_index()


def scores(X, network):
    return NGCS("paper", n_components=2).fit(X, network=network).scores_


@pytest.mark.parametrize("counter", ["index", "Unnamed: 0"])
@pytest.mark.parametrize("name", ["user_id", "UserID", "userId"])
def test_named_ids_beat_a_row_counter(study, numbered, load, counter, name):
    table = numbered(name).rename_axis(counter).reset_index()
    table.to_csv("table.csv", index=False)
    assert (load().network != study.A[ORDER][:, ORDER]).nnz == 0
    for X in (table, pl.from_pandas(table)):
        found = scores(X, nx.Graph(study.pairs.tolist()))
        np.testing.assert_allclose(found, scores(study.X, study.A))


@pytest.mark.parametrize(
    ("counter", "name"),
    [("index", "pupil"), ("Unnamed: 0", "pupil"), ("rank", "pupil"), ("row_id", "user_id")],
)
def test_two_columns_of_node_numbers(study, numbered, load, refusal, counter, name):
    table = numbered(name).rename_axis(counter).reset_index()
    table.to_csv("table.csv", index=False)
    assert f"--id-column '{name}'" in refusal()
    assert (load(f"--id-column {name}").network != study.A[ORDER][:, ORDER]).nnz == 0
    with pytest.raises(ValueError, match=r"holds? the same numbers"):
        scores(table, nx.Graph(study.pairs.tolist()))


def test_ids_beside_the_index_of_shuffled_rows(study, numbered):
    with pytest.raises(ValueError, match="column 'pupil' holds the same numbers"):
        scores(numbered("pupil").iloc[OTHER_ORDER], nx.Graph(study.pairs.tolist()))


@pytest.mark.parametrize("has_counter", [False, True])
@pytest.mark.parametrize(("own", "name"), [("id", "user_id"), ("pupil", "pupil")])
def test_ids_of_the_nuisance(study, numbered, load, own, name, has_counter):
    X = numbered(own).set_index(own)
    nuisance = pd.DataFrame({name: OTHER_ORDER, "depth": study.X[OTHER_ORDER, 1]})
    nuisance = nuisance.reset_index(drop=not has_counter)
    expected = study.X[ORDER, 1:2]
    np.testing.assert_array_equal(
        read_study(X, study.A, nuisance=nuisance).nuisance.numbers, expected
    )
    X.to_csv("table.csv")
    nuisance.to_csv("depth.csv", index=False)
    for source in ("depth.csv", "depth.csv:depth"):
        np.testing.assert_array_equal(load(f"--nuisance {source}").nuisance.numbers, expected)


@pytest.mark.parametrize("name", ["pupil", "index"])
def test_nuisance_that_may_hold_the_ids(study, numbered, name):
    X = numbered("id")
    nuisance = pd.DataFrame({name: range(60), "depth": study.X[:, 1]})
    with pytest.raises(ValueError, match=r"nuisance: .* 'id'"):
        read_study(X, study.A, nuisance=nuisance)


@pytest.mark.parametrize("source", ["sites.csv", "sites.csv:site", "only.csv", "bare.csv"])
def test_header_above_nothing_but_text(study, load, source):
    sites = pd.Series(SITES, study.table.index.rename("pupil"), name="site")
    sites.iloc[ORDER].to_csv("sites.csv")
    sites.to_csv("only.csv", index=False)
    sites.to_csv("bare.csv", header=False)
    np.testing.assert_array_equal(
        load(f"--nuisance {source}").nuisance.categories.T, [np.arange(60) // 20]
    )


def test_covariates_of_nothing_but_text(study, load):
    pd.Series(SITES, study.table.index.rename("pupil"), name="site").to_csv("table.csv")
    linked = load("--text encode").linked
    assert (linked.n_rows, linked.levels) == (60, {0: ["north", "south", "west"]})


def test_categories_of_new_rows(study, ngcs, refusal):
    table = study.table.assign(signal=np.where(study.labels, "north", "south"))
    table.to_csv("table.csv")
    options = "--text encode --response y.csv --predict new.csv"
    pd.Series(study.labels, table.index, name="y").to_csv("y.csv")

    def write(*categories):
        new = table[: len(categories)].assign(signal=categories)
        new.rename(index=str.upper).to_csv("new.csv")

    write("South", "NORTH", "east")
    result = ngcs(options, "regress")
    for node in ("n0", "n1"):
        assert result.rows[node.upper()]["prediction"] == result.rows[node]["prediction"]
    assert "categories that Study 1 lacks: 'signal=east'" in result.summary
    write("S", "N", "south")
    assert "most rows have a category that Study 1 lacks" in refusal(options, "regress")


def test_response_of_text(study, refusal):
    study.table.assign(y=SITES).to_csv("table.csv")
    assert "It must be a number" in refusal("--response y", "regress")


@pytest.mark.parametrize("n", [60, 200])
@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_attributes_that_networkx_writes(make_study, load, delimiter, n):
    study = make_study(n)
    graph = nx.from_pandas_edgelist(study.edges.assign(kind="a, b", weight=2.5), edge_attr=True)
    nx.write_edgelist(graph, Path("edges.csv"), delimiter=delimiter)
    assert (load().network != 2.5 * study.A).nnz == 0
    pd.DataFrame(graph.edges(data=True)).to_csv(
        "edges.csv", sep=delimiter, header=False, index=False
    )
    assert (load().network != 2.5 * study.A).nnz == 0
