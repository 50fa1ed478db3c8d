"""The built-in generators, methods and metrics, against the library or a plain calculation."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import average_precision_score

from ngcs import NGCS, NGClassifier, NGClu, NGReg
from ngcs.selection import select_covariates
from ngcs.study import arrays
from ngcs.study.config.catalog import METHODS, METRIC_SCALES, METRICS
from ngcs.study.config.parameters import PARAMETERS
from ngcs.study.data import Data, Result
from ngcs.study.dataset_readers import Dataset
from ngcs.study.generators import observed, tissue, weibo
from ngcs.study.generators.noise import NOISE_LAWS
from ngcs.study.generators.simulated import draw_network, simulated
from ngcs.study.loading import arguments_of, load
from ngcs.study.methods import extension, paper, penalized
from ngcs.study.methods.if_pca import if_pca
from ngcs.study.metrics import downstream, selection
from ngcs.study.run import tasks
from ngcs.study.run.answers import as_result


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


def test_average_precision_is_scikit_learns_with_ties(rng):
    data = Data(np.ones((2, 200)), influential=rng.permutation(200) < 30)
    scores = np.round(rng.normal(size=200) + data.influential)
    assert selection.average_precision(data, Result(scores=scores)) == pytest.approx(
        average_precision_score(data.influential, scores)
    )


def test_scores_alone_are_ranked_and_go_on_with_their_top_s(data):
    result = as_result({"scores": data.influential + 0.0}, data, "regression")
    assert (selection.missed_from_top(data, result), selection.f1(data, result)) == (0, None)
    np.testing.assert_array_equal(
        tasks.regress(data, result, 0).prediction,
        tasks.regress(data, paper.true_support(data), 0).prediction,
    )


def test_labels_of_study_1_alone_are_carried_over():
    data = simulated(population(), 1, p=60, s=30, signal=1.5)
    result = as_result({"labels": 7 - data.labels[:300]}, data, "clustering")
    result = tasks.cluster(data, result, 0)
    assert downstream.error_linked(data, result) == 0
    assert downstream.error_unlinked(data, result) < 0.05
    assert min(downstream.ari(data, result), downstream.nmi(data, result)) > 0.9
    assert downstream.found_k(data, result)


def test_prediction_metrics_on_a_worked_example():
    data = Data(np.ones((9, 2)), X_test=np.ones((4, 2)), target=np.array([0, 0, 2, 2]))
    result = Result(prediction=np.array([0, 1, 2, 2]), sd=np.full(4, 0.5), confidence=np.ones(4))
    expected = {"r2": 0.75, "coverage": 0.75, "accuracy": 0.75, "overconfidence": 0.25}
    assert {name: getattr(downstream, name)(data, result) for name in expected} == expected
    assert downstream.coverage(data, result, interval=0.96) == 1


def test_a_labelled_split_keeps_its_three_parts_apart(monkeypatch):
    nodes = np.arange(1000.0)
    source = Dataset(sparse.diags_array(nodes).tocsr(), nodes[:, None], response=nodes)
    monkeypatch.setattr(observed, "dataset_by_name", lambda name: source)
    small, large = (observed.labelled(0, "numbered", n) for n in (50, 200))
    assert small.X is large.X
    assert sorted(np.r_[large.X[:, 0], large.z, large.target]) == nodes.tolist()
    assert (len(large.X), len(large.z)) == (700, 200)
    np.testing.assert_array_equal(large.network.diagonal(), large.X[:, 0])
    np.testing.assert_array_equal(large.X_test[:, 0], large.target)
    np.testing.assert_array_equal(large.X2[:50, 0], small.z)


def test_the_sphere_joins_nearby_points_at_the_given_degree(rng):
    sphere = draw_network(rng, "sphere", N=2000, degree=10)
    i, j = sphere.network.nonzero()
    assert len(i) / 2000 == pytest.approx(10, rel=0.05)
    assert np.sum(sphere.latent[i] * sphere.latent[j], axis=1).min() > 0.94


@pytest.mark.parametrize("law", ["stray", "lognormal", "pareto", "informative"])
def test_weights_leave_the_edges_as_they_were(law):
    plain, weighted = population(), population(edge_weights=law)
    assert (weighted.network.sign() != plain.network).nnz == 0
    assert (weighted.network != weighted.network.T).nnz == 0
    assert weighted.network.max() >= 3


def test_gaps_follow_a_community():
    data = simulated(population(), 0, p=200, missing="position")
    gaps = np.isnan(data.X).mean(axis=1)
    assert gaps[data.labels[:300] == 0].mean() == pytest.approx(0.8, abs=0.02)
    assert not gaps[data.labels[:300] != 0].any()


def test_null_genes_follow_the_totals_unless_shuffled(rng):
    for nulls, share in ("depth", 0), ("shuffled", 1 / 3):
        data = tissue.spots(rng, N=3000, p=90, s=0, nulls=nulls)
        with_depth = np.corrcoef(data.nuisance.T, data.X.T)[0, 1:]
        assert np.mean(with_depth < 0.1) == pytest.approx(share, abs=0.08)


def test_every_metric_has_a_scale_and_every_parameter_a_meaning():
    assert METRIC_SCALES.keys() == METRICS.keys()
    used = {name for method in METHODS.values() for name in arguments_of(method.use)}
    assert used - PARAMETERS.keys() == {"data", "seed", "task"}


@pytest.mark.parametrize("law", NOISE_LAWS)
def test_a_table_does_not_depend_on_those_drawn_before_it(law):
    def draw(seed, p):
        return simulated(population(), seed, p=p, s=5, noise=law, correlation=0.3).X

    alone = draw(5, 50)
    for before in 20, 90:
        draw(6, 20), draw(5, before)
        np.testing.assert_array_equal(draw(5, 50), alone)


def test_the_default_methods_are_the_librarys_estimators(data):
    linked = {"X_linked": data.X, "network": data.network}
    result = extension.ngcs(data, 0)
    expected = NGReg(random_state=0).fit(data.X2, data.z, **linked).predict(data.X)
    np.testing.assert_allclose(tasks.regress(data, result, 0).prediction, expected, atol=1e-3)

    classes = replace(data, z=data.labels[300:])
    expected = NGClassifier(random_state=0).fit(data.X2, classes.z, **linked).predict_proba(data.X)
    confidence = tasks.classify(classes, result, 0).confidence
    np.testing.assert_allclose(confidence, expected.max(axis=1), atol=1e-3)

    clustering = NGClu(3, random_state=0).fit(data.X, network=data.network, X_unlinked=data.X2)
    np.testing.assert_array_equal(tasks.cluster(data, result, 0).labels, clustering.labels_)
