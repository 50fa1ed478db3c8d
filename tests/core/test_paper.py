import numpy as np
import pytest
from scipy import sparse, special, stats

from ngcs.selection import select_covariates
from ngcs.selection.paper import chi2_log_sf, chi2_screening, paper_tests
from ngcs.selection.projection import project


@pytest.mark.parametrize("matrix", ["adjacency", "laplacian"])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_matches_the_printed_recipe(rng, matrix, standardize, directed, store):
    A = (rng.random((150, 150)) < 0.1) * (1 - np.eye(150))
    X = rng.poisson(1, (150, 40)) * rng.normal(size=40)
    M = A if directed else np.maximum(A, A.T)
    if matrix == "laplacian":
        M = M / np.sqrt(np.outer(M.sum(axis=1), M.sum(axis=0)))
    basis = np.linalg.svd(M)[0][:, :5]
    expected = np.sum((basis.T @ (stats.zscore(X) if standardize else X)) ** 2, axis=0)
    options = {"matrix": matrix, "standardize": standardize, "directed": directed}
    found = select_covariates(store(X), store(A), method="paper", n_components=5, **options)
    np.testing.assert_allclose(found.scores, expected, rtol=1e-6)
    near = expected < 1000  # beyond this, SciPy's tail underflows
    log_p = stats.chi2.logsf(expected[near], 5)
    np.testing.assert_allclose(found.log_pvalues[near], log_p, 1e-5, 1e-9)


def test_null_law_is_chi_squared(rng, draw_network):
    X = rng.normal(size=(600, 4000))
    found = select_covariates(
        X, draw_network("dcsbm")[0], method="paper", n_components=3, standardize=False
    )
    assert stats.kstest(np.exp(found.log_pvalues), "uniform").pvalue > 1e-5
    scores, log_p = chi2_screening(X)
    np.testing.assert_allclose(scores, np.sum(X**2, axis=0))
    assert stats.kstest(np.exp(log_p), "uniform").pvalue > 1e-5


def test_log_tail_is_right_after_underflow():
    t = np.array([1.0, 1200, 1400, 1e4, 1e8])
    np.testing.assert_allclose(chi2_log_sf(t, 2), -t / 2)
    np.testing.assert_allclose(chi2_log_sf(t, 1), np.log(2) + special.log_ndtr(-np.sqrt(t)))
    # With 2m degrees of freedom the tail is a Poisson distribution function.
    poisson = special.logsumexp(stats.poisson.logpmf(np.arange(500), 2500))
    np.testing.assert_allclose(chi2_log_sf(np.array([5000.0]), 1000), poisson)


@pytest.mark.parametrize("df", [1, 2, 3, 10, 39, 40, 41])
def test_log_tail_matches_scipy(df):
    t = np.r_[0, np.geomspace(1e-9, 1300, 200), np.nan]
    np.testing.assert_allclose(chi2_log_sf(t, df), stats.chi2.logsf(t, df), 1e-12, 1e-13)


@pytest.mark.parametrize("n_rows", [33, 34, 35, 36, 2100])
@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray])
def test_one_projection_serves_every_smaller_basis(rng, n_rows, store):
    X, basis = rng.normal(5, 1, (n_rows, 300)), np.linalg.qr(rng.normal(size=(n_rows, 8)))[0]
    X[:3, 7] = np.nan
    projection = project(store(X), basis, standardize=True)
    for k in (1, 3, 4, 8):
        scores = paper_tests(X, projection.leading(k)).scores
        expected = np.sum((basis[:, :k].T @ stats.zscore(X)) ** 2, axis=0)
        expected[7] = np.sum((np.linalg.qr(basis[3:, :k])[0].T @ stats.zscore(X[3:, 7])) ** 2)
        np.testing.assert_allclose(scores, expected, atol=1e-9)
