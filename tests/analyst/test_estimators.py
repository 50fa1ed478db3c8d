import pickle

import anndata
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ngcs import NGCS, NGClu, NGReg
from ngcs.inputs import AlignedNetwork, nearest_neighbor_network
from ngcs.selection import select_covariates

PAPER = NGCS("paper", n_components=2)


class OwnNetwork:
    """scikit-learn's checks pass no network, so link the rows that resemble each other."""

    def fit(self, X, y=None):
        try:
            points = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)
            network = nearest_neighbor_network(
                np.nan_to_num(points, posinf=0), min(5, len(points) - 1)
            )
        except (ValueError, TypeError):
            network = None  # the estimator itself must refuse this X
        return super().fit(X, y, network=network)


class CheckedNGCS(OwnNetwork, NGCS):
    pass


class CheckedNGClu(OwnNetwork, NGClu):
    pass


class CheckedNGReg(OwnNetwork, NGReg):
    pass


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([CheckedNGCS(), CheckedNGClu(), CheckedNGReg()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_attributes_and_names(study):
    table = study.table.assign(flat=1.0)
    selector = NGCS().fit(table, network=study.A)
    expected = select_covariates(table.values, study.A)
    np.testing.assert_array_equal(selector.log_pvalues_, expected.log_pvalues)
    for values in (selector.pvalues_, selector.qvalues_, selector.scores_, selector.effects_):
        assert np.isnan(values).tolist() == [False] * 4 + [True]
    assert selector.results_["covariate"].gather([0, -1]).to_list() == ["signal", "flat"]
    assert selector.get_feature_names_out().tolist() == ["signal"]
    restored = pickle.loads(pickle.dumps(selector)).set_output(transform="pandas")
    pd.testing.assert_frame_equal(restored.transform(table.iloc[:, ::-1]), table[["signal"]])
    assert selector.set_output(transform="polars").transform(table).columns == ["signal"]


def as_networkx(study):
    return nx.from_pandas_edgelist(study.edges)


def as_anndata(study):
    return anndata.AnnData(study.table, obsp={"connectivities": study.A, "distances": study.A**2})


CONTAINERS = {
    "lists": lambda s: (s.X.tolist(), s.A.toarray().tolist()),
    "sparse": lambda s: (sparse.lil_matrix(s.X), sparse.coo_matrix(s.A)),
    "pandas, networkx": lambda s: (s.table.iloc[::-1], as_networkx(s)),
    "id column": lambda s: (s.table.reset_index(), as_networkx(s)),
    "nullable": lambda s: (s.table.astype("Float64"), s.A),
    "sparse pandas": lambda s: (s.table.astype(pd.SparseDtype(float, 0)), s.A),
    "polars, igraph": lambda s: (
        pl.from_pandas(s.table.reset_index()),
        igraph.Graph.TupleList(s.edges.values),
    ),
    "numbered igraph": lambda s: (s.X, igraph.Graph(s.pairs.tolist())),
    "numbered networkx": lambda s: (s.X, nx.MultiDiGraph(2 * s.pairs.tolist())),
    "labelled matrix": lambda s: (s.table, nx.to_pandas_adjacency(as_networkx(s)).iloc[::-1]),
    "numbered matrix": lambda s: (s.X, nx.to_pandas_adjacency(nx.Graph(s.pairs.tolist()))),
    "shuffled default index": lambda s: (pd.DataFrame(s.X)[::-1], pd.DataFrame(s.A.toarray())),
    "anndata": lambda s: (as_anndata(s), None),
    "anndata key": lambda s: (as_anndata(s), "connectivities"),
    "anndata, networkx": lambda s: (as_anndata(s)[::-1], as_networkx(s)),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_containers_give_one_answer(study, kind):
    X, network = CONTAINERS[kind](study)
    selector = clone(PAPER).fit(X, network=network)
    np.testing.assert_allclose(selector.scores_, clone(PAPER).fit(study.X, network=study.A).scores_)
    assert selector.transform(X).shape == (60, selector.get_support().sum())


def test_reordered_default_column_labels_are_names(study):
    table = pd.DataFrame(study.X)
    for fitted, new in ((table, table.iloc[:, ::-1]), (table.iloc[:, ::-1], table)):
        kept = NGCS().fit(fitted, network=study.A).transform(new)
        np.testing.assert_array_equal(kept, study.X[:, :1])


def test_a_counted_word_named_id_is_a_covariate(study, load):
    table = study.table.assign(id=study.labels).rename_axis("document")
    assert NGCS().fit(table, network=study.A).get_feature_names_out()[-1] == "id"
    table.to_csv("table.csv")
    assert load().linked.labels[-1] == "id"


def test_nuisance_containers_give_one_answer(study):
    batch = np.array(["x", "y", "z"])[np.arange(60) % 3]
    depth = np.linspace(1, 2, 60)
    frame = pd.DataFrame({"depth": depth, "batch": batch}, study.table.index)
    encoded = np.c_[depth, np.eye(3)[np.arange(60) % 3]]
    expected = select_covariates(study.X, study.A, nuisance=encoded).log_pvalues
    adata = as_anndata(study)
    adata.obs = frame
    for X, nuisance in [
        (study.table, frame.iloc[::-1]),
        (study.table, frame.assign(batch=pd.Categorical(np.arange(60) % 3))),
        (study.X, pl.from_pandas(frame)),
        (study.X, frame.values.tolist()),
        (study.X, encoded),
        (adata, ["depth", "batch"]),
    ]:
        selector = NGCS().fit(X, network=study.A, nuisance=nuisance)
        np.testing.assert_allclose(selector.log_pvalues_, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: (s.X, None), "network is needed"),
        (lambda s: (s.X, as_networkx(s)), "X has no ids"),
        (lambda s: (s.table[1:], as_networkx(s)), "1 node id of 60 missing from X: 'n0'"),
        (lambda s: (s.table.rename({"n1": "n0"}), as_networkx(s)), "1 duplicate id"),
        (lambda s: (np.where(s.X < -2, np.inf, s.X), s.A), "is infinite"),
        (lambda s: (s.X.T, s.A), "transposed"),
        (lambda s: (s.X[:40], s.A[:40]), "AlignedNetwork"),
        (lambda s: (s.table.assign(team=["red"] + 59 * ["1.5"]), s.A), "column 'team', row 1"),
        (lambda s: (s.table.replace(s.X[2, 1], np.inf), s.A), r"column 'a', row 3 \(id 'n2'\)"),
    ],
)
def test_bad_input_names_its_cause(study, change, message):
    X, network = change(study)
    with pytest.raises(ValueError, match=message):
        NGCS().fit(X, network=network)


@pytest.mark.parametrize("selector", [None, PAPER])
def test_second_study_is_joined_by_name(study, selector):
    second = study.table.iloc[:30] + 0.1
    z, reordered = study.labels[:30], second.iloc[:, ::-1]
    labels = [
        NGClu(selector=selector).fit(study.table, network=study.A, X_unlinked=X).labels_
        for X in (second.values, reordered)
    ]
    np.testing.assert_array_equal(*labels)
    models = [
        NGReg(selector=selector).fit(X, z, X_linked=study.table, network=study.A)
        for X in (second.values, reordered)
    ]
    np.testing.assert_allclose(models[0].predict(study.X), models[1].predict(study.table))
    assert not hasattr(PAPER, "selection_")


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array, sparse.csc_array])
def test_inputs_are_not_modified(study, storage):
    inputs = (
        storage(study.X),
        sparse.triu(study.A, format="csr") + sparse.eye_array(60),
        study.X[:, 3],
    )
    X, network, nuisance = inputs
    before = pickle.dumps([getattr(part, "toarray", part.copy)() for part in inputs])
    NGClu().fit(X, network=network, nuisance=nuisance, X_unlinked=X)
    NGReg().fit(X, study.labels, network=network)
    assert pickle.dumps([getattr(part, "toarray", part.copy)() for part in inputs]) == before


def test_each_fold_uses_the_induced_network(study):
    pipeline = make_pipeline(StandardScaler(), clone(PAPER), LogisticRegression())
    params = {"ngcs__network": AlignedNetwork(as_networkx(study), study.table)}
    folds = KFold(3, shuffle=True, random_state=0)
    fitted = cross_validate(
        pipeline, study.table, study.labels, cv=folds, params=params, return_estimator=True
    )
    for model, (train, _) in zip(fitted["estimator"], folds.split(study.X), strict=True):
        expected = clone(PAPER).fit(study.X[train], network=study.A[train][:, train])
        np.testing.assert_allclose(model["ngcs"].scores_, expected.scores_)
    search = GridSearchCV(pipeline, {"ngcs__n_components": [2, 3]}, cv=folds, error_score="raise")
    assert search.fit(study.table, study.labels, **params).best_score_ > 0.8
