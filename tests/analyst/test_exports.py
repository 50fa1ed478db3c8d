"""What pandas, R, Gephi and igraph add of their own: numbered headers, row labels, spare ids."""

from pathlib import Path

import anndata
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone

from ngcs import NGCS, NGReg

PAPER = NGCS("paper", n_components=2)
ORDER = np.random.default_rng(1).permutation(60)


def assert_same(network, expected):
    assert (network != expected).nnz == 0


def without_first_edge(study):
    """Pairs and matrix in which nodes 0 and 1 are not linked."""
    A = study.A.tolil()
    A[0, 1] = A[1, 0] = 0
    return study.pairs[study.pairs.sum(axis=1) != 1], A.tocsr()


@pytest.mark.parametrize("has_ids", [False, True])
def test_numbered_header_above_edges_from_one(study, load, has_ids):
    pd.DataFrame(study.pairs + 1).to_csv("edges.csv", index=False)
    study.table.set_axis(pd.RangeIndex(1, 61, name="id")).to_csv("table.csv", index=has_ids)
    assert_same(load().network, study.A)


def test_numbered_header_does_not_decide_the_id_base(study, load, refusal):
    pd.DataFrame(study.pairs[study.pairs.max(axis=1) < 59] + 1).to_csv("edges.csv", index=False)
    study.table.to_csv("table.csv", index=False)
    assert "--id-base" in refusal()
    assert_same(load("--id-base 1").network[:59, :59], study.A[:59, :59])


@pytest.mark.parametrize("base", [0, 1])
def test_first_edge_from_a_leaf_is_kept(study, load, base):
    Path("edges.csv").write_text("0,1\n" + "".join(f"{k},{k + 1}\n" for k in range(1, 59)))
    study.table.set_axis(pd.RangeIndex(60, name="id")).to_csv("table.csv", index=bool(base))
    assert_same(load().network, sparse.eye_array(60, k=1) + sparse.eye_array(60, k=-1))


@pytest.mark.parametrize("weight", [1.0, 0.25])
def test_numbered_header_above_weighted_edges(study, load, weight):
    pairs, A = without_first_edge(study)
    pd.DataFrame([(*pair, weight) for pair in pairs]).to_csv("edges.csv", index=False)
    study.table.to_csv("table.csv", index=False)
    assert_same(load().network, weight * A)


def test_first_edge_that_may_be_a_header_is_pointed_out(study, load, ngcs):
    pairs, A = without_first_edge(study)
    pd.DataFrame(pairs).to_csv("edges.csv", index=False)
    study.table.to_csv("table.csv", index=False)
    assert "edges.csv:0,1" in ngcs().summary
    assert_same(load("--network edges.csv:0,1").network, A)


@pytest.mark.parametrize("width", [3, 4])
def test_numbered_header_above_counts(study, load, width):
    X = np.random.default_rng(0).poisson(5, (60, width))
    pd.DataFrame(X).to_csv("table.csv", index=False)
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    np.testing.assert_array_equal(load().linked.values, X)


@pytest.mark.parametrize("width", [1, 2])
def test_first_row_that_may_be_a_header(study, load, refusal, width):
    X = np.resize([[0, 1], [1, 1], [1, 0]], (60, 2))[:, :width]
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    np.savetxt("table.csv", X, fmt="%d", delimiter=",")
    np.testing.assert_array_equal(load().linked.values, X)
    pd.DataFrame(X).to_csv("table.csv", index=False)
    assert "--header or --no-header" in refusal()
    np.testing.assert_array_equal(load("--header").linked.values, X)
    assert load("--no-header").linked.n_rows == 61


def test_numbered_header_beside_ids(study, load, refusal):
    X = np.resize([[0, 1], [1, 2], [1, 0]], (60, 2))
    pd.DataFrame(np.column_stack([study.table.index, X])).to_csv("table.csv", index=False)
    np.testing.assert_array_equal(load().linked.values, X)
    pd.DataFrame(X, study.table.index.rename("pupil")).to_csv("table.csv")
    assert "--header or --no-header" in refusal()
    pd.DataFrame(X).rename_axis("pupil").to_csv("table.csv")
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    np.testing.assert_array_equal(load().linked.values, X)


def test_unnamed_series_as_nuisance(study, load):
    pd.Series(study.X[:, 1]).to_csv("depth.csv", index=False)
    np.testing.assert_array_equal(load("--nuisance depth.csv").nuisance.numbers, study.X[:, 1:2])


@pytest.mark.parametrize("name", ["Id", "user_id", "index", "X", "...1", "Unnamed: 0.1"])
def test_spare_ids_are_not_tested(study, ngcs, name):
    study.table.rename_axis("name").assign(**{name: range(1, 61)}).to_csv("table.csv")
    assert ngcs().rows[name]["note"] == "row labels"


def test_gephi_labels_that_repeat_the_ids(study, load):
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    nodes = pd.DataFrame({"Id": range(60), "Label": range(60)})
    nodes.join(study.table.reset_index(drop=True)).to_csv("table.csv", index=False)
    assert load().linked.labels == list(study.table)


@pytest.mark.parametrize("header", [False, ["u", "v"]])
def test_numbered_edges(study, load, header):
    study.table.set_axis(pd.RangeIndex(60, name="id")).to_csv("table.csv")
    pd.DataFrame(study.pairs).rename_axis("edge").to_csv("edges.csv", header=header)
    assert_same(load().network, study.A)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("prefix", ["", "V"])
def test_adjacency_table_with_made_up_labels(study, load, refusal, prefix, index):
    labels = pd.RangeIndex(60) + len(prefix)
    pd.DataFrame(study.A.toarray(), labels, labels).add_prefix(prefix).to_csv("a.csv", index=index)
    assert "--by-position" in refusal("--network a.csv")
    assert_same(load("--network a.csv --by-position").network, study.A)
    assert_same(load("--network a.csv --id-column none --exclude id").network, study.A)


def test_row_numbers_of_a_nuisance_file_are_not_ids(study, load, refusal):
    pd.DataFrame({"depth": study.X[:, 1]}).to_csv("depth.csv")
    np.testing.assert_array_equal(load("--nuisance depth.csv").nuisance.numbers, study.X[:, 1:2])
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    study.table.set_axis(pd.Index(ORDER, name="id")).to_csv("table.csv")
    assert "depth.csv: its first column" in refusal("--nuisance depth.csv")
    study.table.set_axis(ORDER).to_csv("table.csv")
    np.testing.assert_array_equal(
        load("--nuisance depth.csv").nuisance.numbers, study.X[ORDER, 1:2]
    )


def test_range_index_in_parquet(study, load):
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    study.table.reset_index(drop=True)[::-1].to_parquet("t.parquet")
    assert_same(load("--covariates t.parquet").network, study.A[::-1, ::-1])


def test_h5ad_layer(study, load, refusal):
    anndata.AnnData(study.table, layers={"counts": study.X + 1}).write_h5ad("a.h5ad")
    np.testing.assert_array_equal(load("--covariates a.h5ad#counts").linked.values, study.X + 1)
    assert "no layer 'absent' among 'counts'" in refusal("--covariates a.h5ad#absent")


def shuffled(study, name):
    """The table as read_csv gives it: numbered ids in a column, out of order."""
    return study.table.set_axis(pd.RangeIndex(60, name=name)).iloc[ORDER].reset_index()


FRAMES = {
    "user_id": lambda s: (shuffled(s, "user_id"), nx.Graph(s.pairs.tolist())),
    "row labels": lambda s: (shuffled(s, "Unnamed: 0"), nx.Graph(s.pairs.tolist())),
    "polars": lambda s: (pl.from_pandas(shuffled(s, "user_id")), nx.Graph(s.pairs.tolist())),
    "names": lambda s: (
        s.table.rename_axis("name").reset_index(),
        nx.Graph(s.edges.values.tolist()),
    ),
    "index and spare id": lambda s: (
        s.table.assign(user_id=ORDER),
        nx.from_pandas_edgelist(s.edges),
    ),
    "igraph from networkx": lambda s: (
        s.table,
        igraph.Graph.from_networkx(nx.from_pandas_edgelist(s.edges)),
    ),
    "polars adjacency": lambda s: (
        s.table,
        pl.from_pandas(nx.to_pandas_adjacency(nx.from_pandas_edgelist(s.edges))),
    ),
    "bare polars adjacency": lambda s: (s.table, pl.DataFrame(s.A.toarray())),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_ids_in_frames_and_graphs(study, kind):
    X, network = FRAMES[kind](study)
    selector = clone(PAPER).fit(X, network=network)
    np.testing.assert_allclose(selector.scores_, clone(PAPER).fit(study.X, network=study.A).scores_)
    assert selector.transform(X[:1]).shape == (1, selector.get_support().sum())


def test_igraph_read_from_graphml(study):
    nx.write_graphml(nx.from_pandas_edgelist(study.edges), "g.graphml")
    igraph.Graph(study.pairs.tolist()).write_graphml("bare.graphml")
    expected = clone(PAPER).fit(study.X, network=study.A).scores_
    for X, name in ((study.table, "g.graphml"), (study.X, "bare.graphml")):
        selector = clone(PAPER).fit(X, network=igraph.Graph.Read_GraphML(name))
        np.testing.assert_allclose(selector.scores_, expected)


def test_column_of_node_numbers_under_another_name(study):
    X, graph = shuffled(study, "pupil"), nx.Graph(study.pairs.tolist())
    selector = clone(PAPER).fit(X, network=graph)
    np.testing.assert_allclose(selector.scores_, clone(PAPER).fit(study.X, network=study.A).scores_)
    assert selector.results_.row(-1, named=True)["note"] == "ids"
    with pytest.raises(ValueError, match="column 'pupil' holds the same numbers"):
        NGCS().fit(X.iloc[:, ::-1], network=graph)
    assert NGCS().fit(X.rename_axis("id"), network=graph).n_features_in_ == 5


@pytest.mark.parametrize(
    "split",
    [
        lambda f: (f.drop(columns="a"), f["a"]),
        lambda f: (f.drop(columns="a")[::-1], f["a"][::-1]),
        lambda f: (f.drop(columns="a")[::-1], f["a"]),
        lambda f: (f.drop(columns="a"), f[["id", "a"]][::-1].reset_index(drop=True)),
        lambda f: (f.drop(columns="a"), f.set_index("id")["a"].sort_index()),
        lambda f: (f.drop(columns="a"), f["a"].sort_values()),
    ],
)
def test_nuisance_from_the_same_frame(study, split):
    X, nuisance = split(shuffled(study, "id"))
    graph = nx.Graph(study.pairs.tolist())
    found = NGCS().fit(X, network=graph, nuisance=nuisance).log_pvalues_
    by_position = study.X[X["id"], 1]
    expected = NGCS().fit(X, network=graph, nuisance=by_position).log_pvalues_
    np.testing.assert_array_equal(found, expected)


def test_sorted_nuisance_beside_a_default_index(study):
    X = study.table.reset_index(drop=True)
    a = X.pop("a")
    fits = [NGCS().fit(X, network=study.A, nuisance=z) for z in (a.sort_values(), a.to_numpy())]
    np.testing.assert_array_equal(fits[0].log_pvalues_, fits[1].log_pvalues_)


def test_new_rows_may_hold_other_columns(study):
    table = study.table.assign(id=study.labels).rename_axis("document")
    model = NGReg().fit(table, study.labels, network=study.A)
    new = table.assign(team="red")[:1]
    np.testing.assert_allclose(model.predict(new), model.predict(table)[:1], atol=1e-9)


def test_numbered_header_of_a_few_new_rows(study, ngcs):
    X = np.random.default_rng(0).poisson(5 + 9 * study.labels[:, None], (60, 3))
    X[1] = [3, 4, 5]
    np.savetxt("edges.csv", study.pairs, fmt="%d")
    for name, values in (("table", X), ("new", X[:2]), ("y", study.X[:, 0])):
        pd.DataFrame(values).to_csv(f"{name}.csv", index=False)
    assert "new.csv: 2 rows" in ngcs("--response y.csv --predict new.csv", "regress").summary


def test_adjacency_table_in_parquet(study, load):
    nx.to_pandas_adjacency(nx.from_pandas_edgelist(study.edges)).to_parquet("a.parquet")
    assert_same(load("--network a.parquet").network, study.A)


@pytest.mark.parametrize(
    ("name", "write"),
    [("g.gexf", nx.write_gexf), ("g.gml", nx.write_gml), ("g.net", nx.write_pajek)],
)
def test_other_graph_formats_are_refused_by_name(study, refusal, name, write):
    write(nx.from_pandas_edgelist(study.edges), name)
    assert "files are not read. Export" in refusal(f"--network {name}")


def test_category_named_na_and_repeated_index(study):
    X = study.table.set_axis(np.arange(60) % 30)  # as pandas.concat leaves it
    region = np.repeat(["NA", "EU", "NA", "AS"], [20, 20, 5, 15])
    expected = NGCS().fit(X, network=study.A, nuisance=pd.get_dummies(region).to_numpy())
    for nuisance in (pd.Series(region), pd.Series(region, X.index)):
        found = NGCS().fit(X, network=study.A, nuisance=nuisance)
        np.testing.assert_allclose(found.log_pvalues_, expected.log_pvalues_)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: {"network": s.edges.values.tolist()}, "must be square"),
        (lambda s: {"network": s.A, "nuisance": ["a", "age"]}, "no column 'age'"),
        (lambda s: {"network": s.A, "nuisance": s.table["a"].to_dict()}, "not dict"),
    ],
)
def test_near_misses_say_what_to_pass(study, change, message):
    with pytest.raises(ValueError, match=message):
        NGCS().fit(study.table, **change(study))


def test_edges_in_columns_are_refused(study, refusal):
    np.savetxt("table.csv", study.X)
    np.savetxt("edges.csv", study.pairs.T, fmt="%d")
    assert "transpose it" in refusal()


@pytest.mark.parametrize(("name", "absent"), [("label", 0), ("is_friend", 0), ("Sign", -1)])
def test_pairs_without_a_tie_are_no_edges(study, refusal, load, name, absent):
    marks = np.where(np.arange(len(study.edges)) % 3, 1, absent)
    study.edges.assign(**{name: marks}).to_csv("edges.csv", index=False)
    assert "edges.csv:source,target" in refusal()
    assert (load("--network edges.csv:source,target").network != study.A).nnz == 0
    study.edges.assign(**{name: 1}).to_csv("edges.csv", index=False)
    assert (load().network != study.A).nnz == 0


def test_arrow_table_is_joined_by_name(study):
    table = pa.Table.from_pandas(study.table)
    selector = NGCS().fit(table, network=study.edges)
    kept = selector.transform(table.select(table.column_names[::-1]))
    assert "signal" in selector.get_feature_names_out()
    np.testing.assert_array_equal(kept, study.X[:, selector.get_support()])
