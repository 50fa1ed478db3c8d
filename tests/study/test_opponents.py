"""The methods we compare with, against their definitions or another implementation."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import RidgeCV

from ngcs.study.data import Data, Result
from ngcs.study.generators.noise import standard_normal
from ngcs.study.generators.simulated import draw_network, simulated
from ngcs.study.generators.tissue import spots
from ngcs.study.methods import baselines, communities, features, if_pca, paper, spatial, supervised
from ngcs.study.metrics import downstream, selection

REFERENCE = Path(__file__).parent / "reference"


@pytest.fixture
def data(rng, seed):
    return simulated(draw_network(rng, "sbm", N=300, n=90), seed, p=60, s=20, signal=1.5)


@pytest.mark.parametrize("name", ["nac", "casc", "score", "network_only"])
def test_clusterings_agree_with_the_r_package(name, seed):
    X = np.loadtxt(REFERENCE / "X.csv", delimiter=",")
    edges = np.loadtxt(REFERENCE / "edges.csv", delimiter=",", skiprows=1, dtype=int)
    theirs = np.genfromtxt(REFERENCE / "labels.csv", delimiter=",", names=True)
    network = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(240, 240))
    result = getattr(communities, name)(Data(X, network, K=3, unit_noise=True), seed)
    assert downstream.accuracy(Data(X, labels=theirs[name]), result) >= 0.97
    ours, reference = (
        downstream.accuracy(Data(X, labels=theirs["truth"]), one)
        for one in (result, Result(labels=theirs[name]))
    )
    assert ours >= reference - 0.01


@pytest.mark.parametrize("method", [communities.kmeans, communities.smoothed_kmeans])
def test_k_means_finds_clear_clusters_in_both_studies(data, method):
    result = method(data, 0)
    assert downstream.error_linked(data, result) < 0.1
    assert downstream.error_unlinked(data, result) < 0.15


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_anova_is_the_f_test_between_spectral_clusters(data, store):
    groups = communities.spectral_communities(data, None, 0)
    expected = stats.f_oneway(*(data.X[groups == k] for k in range(3))).pvalue
    result = baselines.anova(replace(data, X=store(data.X)), 0)
    np.testing.assert_allclose(result.log_pvalues, np.log(expected), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_the_laplacian_score_matches_its_definition(data, store):
    A, X = data.network.toarray(), data.X + 3
    D = np.diag(A.sum(axis=1))
    F = X - D.diagonal() @ X / D.sum()
    expected = np.diag(F.T @ (D - A) @ F) / np.diag(F.T @ D @ F)
    X[:, 0] = 1
    scores = baselines.laplacian_score(replace(data, X=store(X))).scores
    np.testing.assert_allclose(1 - scores[1:], expected[1:])
    assert scores[0] == -np.inf


def test_normalised_weights_keep_morans_i_calibrated_among_hubs(rng, seed):
    data = simulated(draw_network(rng, N=400, degree=8, heterogeneity=20), seed, p=4000, s=0)
    result = baselines.moran(data, by_degree=True)
    assert selection.null_rate(data, result, 0.05) == pytest.approx(0.05, abs=0.016)
    assert not np.allclose(result.log_pvalues, baselines.moran(data).log_pvalues)


@pytest.mark.parametrize("name", ["sparkx", "hotspot"])
def test_spatial_methods_find_domains_and_hold_their_level(rng, name):
    if name == "hotspot":
        pytest.importorskip("hotspot")
    # A tissue's genes share its totals, so their p-values move together: take several tissues.
    rates = []
    for _ in range(7):
        data = spots(rng, N=400, p=1500, s=30, fold=4, confounding=0)
        result = getattr(spatial, name)(data)
        rates.append([selection.power(data, result), selection.null_rate(data, result, 0.05)])
    power, null_rate = np.median(rates, axis=0)
    assert power > 0.7
    assert 0.01 < null_rate < 0.1


def test_sparkx_takes_depth_for_a_pattern_unless_it_is_given_shares(rng):
    data = spots(rng, N=400, p=600, s=0)
    assert selection.null_rate(data, spatial.sparkx(data), 0.05) > 0.5
    assert selection.null_rate(data, spatial.sparkx(data, per_total=True), 0.05) < 0.15


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_ridge_is_scikit_learns(data, store):
    data = replace(data, X2=data.X2 + 2)
    size = np.sum((data.X2 - data.X2.mean(axis=0)) ** 2) / len(data.X2)
    expected = RidgeCV(supervised._PENALTIES * size).fit(data.X2, data.z).predict(data.X)
    stored = replace(data, X2=store(data.X2), X_test=store(data.X))
    result = supervised.ridge(stored, "regression", scale=False)
    np.testing.assert_allclose(result.prediction, expected, atol=1e-8)


def test_sparse_columns_are_scaled_as_tf_idf_by_study_1_alone(rng):
    X, X2 = (sparse.csr_array(rng.poisson(0.2, (rows, 30)) * 1.0) for rows in (50, 20))
    expected = TfidfTransformer().fit(X).transform(X2).toarray()
    np.testing.assert_allclose(features.scaled(Data(X), X2).toarray(), expected)


@pytest.mark.parametrize("svd", [None, 3])
def test_classifiers_keep_the_names_of_the_classes(data, svd):
    names = np.array(["fir", "elm", "ash"])[data.labels]
    data = replace(data, z=names[300:], target=names[:300])
    for result in supervised.ridge(data, "classification", svd=svd), supervised.logistic(data, svd):
        assert downstream.accuracy(data, result) > 0.85


def test_normal_draws_are_numpys(seed):
    ours, theirs = np.random.default_rng(seed), np.random.default_rng(seed)
    np.testing.assert_allclose(standard_normal(ours, (500, 400)), theirs.normal(size=(500, 400)))
    assert ours.random() == theirs.random()


@pytest.mark.parametrize("N", [50, 51])
def test_robust_screening_follows_its_definition(rng, N):
    X = rng.lognormal(size=(N, 70)) * rng.choice([-1, 1], 70)
    gaps = X - np.sort(X, axis=0)[N // 2]
    scale = np.sort(np.abs(gaps), axis=0)[N // 2] / stats.norm.ppf(0.75)
    z = np.log(np.mean(gaps**2, axis=0) / scale**2) / np.sqrt(3.44 / N)
    np.testing.assert_allclose(paper.chi2_mad(Data(X)).log_pvalues, stats.norm.logsf(z))


def test_if_pca_scores_are_kolmogorov_smirnov_distances(rng):
    X = rng.standard_t(2, (200, 70))
    distances = stats.ks_1samp(stats.zscore(X, ddof=1), stats.norm.cdf).statistic
    scores = if_pca._normalized_ks(if_pca._standardized(X))
    np.testing.assert_allclose(scores, stats.zscore(distances), atol=1e-4)
