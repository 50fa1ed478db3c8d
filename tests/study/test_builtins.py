"""The built-in generators, methods and metrics, against the library or a plain calculation."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats

from ngcs import NGCS, NGClu, NGReg
from ngcs.selection import select_covariates
from ngcs.study import arrays
from ngcs.study.config.catalog import METHODS
from ngcs.study.data import Data, Result
from ngcs.study.generators import observed, weibo
from ngcs.study.generators.simulated import NOISE_LAWS, draw_network, simulated
from ngcs.study.loading import arguments_of, load
from ngcs.study.methods import paper, penalized
from ngcs.study.methods.if_pca import if_pca
from ngcs.study.metrics import downstream, selection
from ngcs.study.run import tasks


def population(**settings):
    return draw_network(np.random.default_rng(0), **{"N": 300, "n": 80} | settings)


@pytest.fixture(scope="module")
def data():
    return simulated(population(), 1, p=120, s=12, signal=1)


@pytest.mark.parametrize("model", ["sbm", "dcsbm", "rdpg"])
def test_the_model_is_the_papers(model):
    data = simulated(population(model=model, N=2000, n=2000), 0, p=100, beta=0.5, signal_rate=900)
    assert data.influential.sum() == 10
    assert data.network.sum() / 2000 == pytest.approx(20, rel=0.03)
    assert (data.loadings**2).sum(axis=0) == pytest.approx(900 * np.log(100) / 2000)
    noise = data.X.copy()
    noise[:, data.influential] -= data.latent @ data.loadings
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.001
    assert data.target.std() == pytest.approx(1)
    assert data.z.var() == pytest.approx(1.25, rel=0.1)


@pytest.mark.parametrize("law", NOISE_LAWS)
def test_noise_has_unit_scale_and_the_given_correlation(law):
    X = simulated(population(N=20_000, n=0), 0, p=20, s=0, noise=law, correlation=0.5).X
    assert (X.mean(), X.var()) == pytest.approx((0, 1), abs=0.15)
    within = np.corrcoef(X.T)[:10]
    assert (np.median(within[:, :10]), within[:, 10:].mean()) == pytest.approx((0.5, 0), abs=0.1)


def test_rewiring_dilutes_the_communities():
    rewired = population(model="sbm", N=1000, K=2, mixing=0, rewired=0.4)
    i, j = rewired.network.nonzero()
    assert np.mean(rewired.latent[i, 0] != rewired.latent[j, 0]) == pytest.approx(0.2, abs=0.02)
    assert (i != j).all()


def test_weibo_hides_the_response_topic_and_nests_study_2():
    users = weibo.simulate_users(np.random.default_rng(0), N=500)
    small, large = (weibo.weibo(users, 0, p=30, topic=6, n2=n2) for n2 in (100, 700))
    np.testing.assert_allclose(
        1 - small.X[:, small.influential].sum(axis=1), small.target, atol=1e-12
    )
    assert np.std(large.z - 1 + large.X2[:, large.influential].sum(axis=1)) == pytest.approx(
        0.5, rel=0.1
    )
    for part, whole in ((small.X, large.X), (small.X2, large.X2), (small.z, large.z)):
        np.testing.assert_array_equal(part, whole[: len(part)])


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_decoys_are_shuffled_apart_and_rows_stay_aligned(storage):
    nodes = np.arange(50)
    source = Data(
        storage(np.tile(nodes[:, None], 3)), sparse.diags_array(nodes * 1.0).tocsr(), labels=nodes
    )
    data = observed._with_decoys(np.random.default_rng(0), source, 2, 2, unlinked=0.2)
    X = arrays.dense(arrays.stacked(data))
    assert (data.X.shape, data.influential.sum()) == ((40, 6), 2)
    assert (np.sort(X, axis=0) == nodes[:, None]).all()
    assert (X[:, data.influential] == data.labels[:, None]).all()
    assert (data.network.diagonal() == data.labels[:40]).all()
    assert np.unique(X, axis=1).shape[1] == 5


@pytest.mark.parametrize("matrix", ["adjacency", "laplacian"])
@pytest.mark.parametrize("K_hat", [2, 3, 7])
def test_the_shared_steps_are_the_librarys_method(data, matrix, K_hat):
    result = paper.ngcs_paper(data, K_hat, matrix)
    expected = select_covariates(
        data.X, data.network, method="paper", n_components=K_hat, matrix=matrix, standardize=False
    )
    np.testing.assert_allclose(result.log_pvalues, expected.log_pvalues, atol=1e-6)
    np.testing.assert_array_equal(result.support, expected.support)


@pytest.mark.parametrize("standardize", [False, True])
def test_the_downstream_steps_are_the_librarys_estimators(data, standardize):
    selector = NGCS(method="paper", n_components=3, standardize=standardize)
    result = paper.ngcs_paper(data, standardize=standardize)
    result = tasks.regress(data, tasks.cluster(data, result, 0), 0)
    regression = NGReg(selector=selector).fit(
        data.X2, data.z, X_linked=data.X, network=data.network
    )
    np.testing.assert_allclose(result.prediction, regression.predict(data.X), atol=1e-8)
    clustering = NGClu(3, selector=selector).fit(data.X, network=data.network, X_unlinked=data.X2)
    assert downstream.error(Data(data.X, labels=clustering.labels_), result) == 0


@pytest.mark.parametrize("name", [name for name, one in METHODS.items() if not one.requires])
def test_no_builtin_changes_the_data_it_shares(data, name):
    method = METHODS[name]
    task = (*method.tasks, "regression")[0]
    z = data.labels[300:] if task == "classification" else data.z
    data = replace(data, z=z, coordinates=data.X[:, :2])
    before = copy.deepcopy(data)
    supplied = {k: v for k, v in {"seed": 0, "task": task}.items() if k in arguments_of(method.use)}
    result = load(method.use)(data, **supplied, **method.settings)
    if not method.tasks:
        tasks.regress(data, tasks.cluster(data, result, 0), 0)
    for field in ("X", "X2", "z", "latent", "influential", "labels"):
        np.testing.assert_array_equal(getattr(data, field), getattr(before, field))
    assert (data.network != before.network).nnz == 0


def test_glmnet_agrees_with_our_lasso(data):
    pytest.importorskip("glmnet")
    ours, theirs = penalized.penalized(data, 0, "lasso"), penalized.glmnet(data, 0)
    np.testing.assert_allclose(ours.prediction, theirs.prediction, atol=0.01)


def test_the_robust_chi2_is_calibrated_at_any_scale():
    rng = np.random.default_rng(0)
    X = rng.normal(5, rng.uniform(0.1, 10, 4000), (1000, 4000))
    assert np.mean(paper.chi2_mad(Data(X)).log_pvalues < np.log(0.05)) == pytest.approx(
        0.05, abs=0.015
    )


def test_if_pca_succeeds_where_columns_are_visibly_mixtures():
    data = simulated(population(), 0, p=400, s=30, signal=4)
    result = if_pca(data, 0)
    assert selection.fdp(data, result) < 0.2
    assert downstream.error(data, result) < 0.01


def test_metrics_on_a_worked_example():
    X = np.arange(12.0).reshape(2, 6)
    data = Data(X, influential=np.arange(6) < 3, labels=np.array([0, 0, 1, 1, 2]))
    pvalues = np.array([0.001, 0.01, 0.3, 0.05, 0.3, 1])
    result = Result(np.array([1, 1, 0, 1, 1, 0], bool), np.log(pvalues), np.array([7, 5, 5, 5, 9]))
    expected = {
        selection.fdp: 1 / 2,
        selection.recall: 2 / 3,
        selection.f1: 4 / 7,
        selection.n_extra: 2,
        selection.all_kept: 0,
        selection.perfect_ranking: 0,
        selection.missed_from_top: 1 / 3,
        selection.power: 2 / 3,
        selection.average_precision: (1 + 1 + 3 / 5) / 3,
        downstream.error: 1 / 5,
        downstream.error_linked: 1 / 2,
        downstream.error_unlinked: 0,
    }
    assert {metric: metric(data, result) for metric in expected} == pytest.approx(expected)
    assert selection.true_in_top(data, result, kept=4) == 2  # The tie at 0.3 is lost.
    histogram = selection.null_density(data, result)
    assert len(histogram) == 20
    filled = {edge: density for edge, density in histogram.items() if density}
    assert filled == pytest.approx(dict.fromkeys([0, 0.25, 0.95], 20 / 3))
    assert [selection.null_density(data, result, edge) for edge in histogram] == [
        *histogram.values()
    ]


@pytest.mark.parametrize(
    ("task", "use", "metric", "worst"),
    [
        ("selection", "ngcs.NGCS", "fdp", 0.3),
        ("clustering", "ngcs.NGClu", "error", 0.1),
        ("clustering", "sklearn.cluster.KMeans", "error", 0.3),
        ("clustering", "ngcs.NGCS", "error", 0.1),
        ("regression", "ngcs.NGReg", "rmse", 0.6),
        ("regression", "sklearn.linear_model.LassoCV", "rmse", 0.6),
    ],
)
def test_an_estimator_can_be_named(small, table, task, use, metric, worst):
    [row] = table(small({"n": 80, "s": 10, "signal": 2}, [use], task=task, metrics=[metric]))
    assert (row["metric"], row["n_reps"]) == (metric, 3)
    assert row["mean"] < worst
