from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline

from ngcs.networks.generators import sbm
from ngcs.selection.select import METHODS, EmptySelectionWarning, select_covariates
from ngcs.transfer import components
from ngcs.transfer.clustering import cluster_subjects
from ngcs.transfer.regression import fit_response, principal_component_regression


def error(found, truth):
    table = confusion_matrix(found, truth)
    return 1 - table[linear_sum_assignment(-table)].sum() / len(truth)


@pytest.fixture
def studies(rng, draw_network, draw_signal):
    """Study 1's covariates and network, Study 2's covariates, and all labels."""

    def draw(kind="dcsbm"):
        network, linked = draw_network(kind, 800, degree=20)
        positions = np.vstack([linked, rng.permutation(linked)[:200]])
        X = 0.45 * draw_signal(positions, 300, 50) + rng.normal(size=(1000, 300))
        return X[:800], network, X[800:], positions.argmax(axis=1)

    return draw


@pytest.mark.parametrize("shape", [(60, 8), (20, 50)])
def test_pcr_matches_scikit_learn(rng, shape):
    X, z = rng.normal(3, 1, shape), rng.normal(size=shape[0])
    coef, intercept = principal_component_regression(X, z, 4)
    reference = make_pipeline(PCA(4, svd_solver="full"), LinearRegression()).fit(X, z)
    np.testing.assert_allclose(X @ coef + intercept, reference.predict(X))


def test_large_sparse_components_match_the_exact_ones(rng, monkeypatch):
    rates = np.where(rng.integers(4, size=(600, 1)) == np.arange(200) % 4, 0.4, 0.01)
    X = sparse.csr_array(rng.poisson(rates).astype(float))
    exact = np.linalg.svd(stats.zscore(X.toarray()))[1][:3] ** 2 / 600
    monkeypatch.setattr(components, "_EXACT_SIZE", 50)
    parts = components.principal_components(X, 3, standardize=True)
    np.testing.assert_allclose(parts.variances, exact, rtol=1e-4)
    np.testing.assert_allclose(parts.scores, (X - parts.centre) @ parts.loadings, atol=1e-9)


@pytest.mark.parametrize("kind", ["dcsbm", "disassortative"])
def test_edges_halve_the_error_on_study_one(studies, kind):
    errors = {method: np.zeros(2) for method in METHODS}
    for _ in range(5):
        X1, network, X2, truth = studies(kind)
        for method in METHODS:
            selection = select_covariates(X1, network, method=method, n_components=3)
            labels = cluster_subjects(X1, network, selection, 3, X_unlinked=X2)
            errors[method] += error(labels[:800], truth[:800]), error(labels[800:], truth[800:])
    assert errors["calibrated"][0] < errors["paper"][0] / 2
    assert errors["calibrated"][1] < 1.1 * errors["paper"][1]  # Study 2 has no edges to gain from


@pytest.mark.parametrize("method", METHODS)
def test_column_scale_and_storage_do_not_matter(rng, studies, method):
    X1, network, X2, truth = studies("sbm")
    selection = select_covariates(X1, network, method=method)
    z = truth[800:] + rng.normal(size=200)
    outcomes = []
    for scale, store in ((1, np.asarray), (10.0 ** rng.integers(-6, 6, 300), sparse.csr_array)):
        linked, unlinked = store(X1 * scale), store(X2 * scale)
        coef, intercept = fit_response(unlinked, z, linked, selection)
        labels = cluster_subjects(linked, network, selection, 3, X_unlinked=unlinked)
        outcomes.append(np.r_[linked @ coef + intercept, labels])
    np.testing.assert_allclose(*outcomes, atol=1e-6)


def test_regression_recovers_a_noiseless_response_and_shrinks_pure_noise(rng, studies):
    X1, network, X2, _ = studies()
    selection = select_covariates(X1, network)
    truth = rng.normal(size=300) * selection.support
    np.testing.assert_allclose(fit_response(X2, X2 @ truth, X1, selection)[0], truth, atol=1e-3)
    assert np.std(X1 @ fit_response(X2, rng.normal(size=200), X1, selection)[0]) < 0.15


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_selection_has_a_defined_result(studies, method):
    X1, network, X2, truth = studies()
    empty = replace(select_covariates(X1, network, method=method), support=np.zeros(300, bool))
    with pytest.warns(EmptySelectionWarning, match="mean response"):
        coef, intercept = fit_response(X2, truth[800:], X1, empty)
    assert not coef.any()
    assert intercept == truth[800:].mean()
    with pytest.warns(EmptySelectionWarning, match="network alone"):
        labels = cluster_subjects(X1, network, empty, 3, X_unlinked=X2)
    assert error(labels[:800], truth[:800]) < 0.2
    assert not labels[800:].any()


def test_weibo_topics_are_found_and_predict_the_one_left_out(rng, real_data):
    data = real_data("sinanet")
    found, errors = [], []
    for _ in range(5):
        users = rng.permutation(3490)
        share, topics = data.covariates[users, 5], data.covariates[users]
        network = data.network[users[:2000]][:, users[:2000]]
        X = np.hstack([np.delete(topics, 5, axis=1), rng.normal(size=(3490, 2991))])
        z = share[2000:2300] + 0.5 * rng.normal(size=300)
        paper = select_covariates(X[:2000], network, method="paper", n_components=10)
        ours = select_covariates(X[:2000], network)
        found.append([ours.support[:9].sum(), ours.support[9:].sum()])
        fits = [fit_response(X[2000:2300], z, X[:2000], selection) for selection in (ours, paper)]
        errors.append([np.mean((X[:2000] @ coef + b - share[:2000]) ** 2) for coef, b in fits])
    n_topics, n_fakes = np.mean(found, axis=0)
    assert n_topics == 9
    assert n_fakes < 1.5
    ours, paper = np.sqrt(errors).mean(axis=0)
    assert ours < 0.85 * paper


def test_a_large_cluster_is_not_split_into_its_circles_of_friends(rng, draw_signal):
    truth = rng.choice(3, 900, p=[0.6, 0.3, 0.1])
    mixing = 0.05 + np.kron(np.eye(3), 0.3 + 2 * np.eye(4))
    network = sbm(4 * truth + rng.integers(4, size=900), mixing, 20, rng)
    X = draw_signal(np.eye(3)[truth], 100, 20) + rng.normal(size=(900, 100))
    assert error(cluster_subjects(X, network, select_covariates(X, network), 3), truth) < 0.05


def test_regression_uses_every_selected_column_when_it_has_the_rows(rng, studies):
    X1, network, _, _ = studies()
    everything = replace(select_covariates(X1, network), support=np.ones(300, bool))
    X2, truth = rng.normal(size=(900, 300)), np.arange(300) % 60 == 0
    np.testing.assert_allclose(fit_response(X2, X2 @ truth, X1, everything)[0], truth, atol=0.01)
