import numpy as np
import pytest
from scipy import sparse, stats

from ngcs.selection import select_covariates
from ngcs.study.methods.autocorrelation import moran_statistic, morans_i, permutation_log_pvalues


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_morans_i_matches_its_definition(rng, draw_network, store):
    A = draw_network("dcsbm", 100)[0].toarray()
    X = rng.poisson(1, (100, 20))
    Z = X - X.mean(axis=0)
    expected = 100 / A.sum() * np.sum(Z * (A @ Z), axis=0) / np.sum(Z * Z, axis=0)
    np.testing.assert_allclose(morans_i(store(X), A)[0], expected, atol=1e-14)


def test_both_nulls_hold_for_normal_columns(rng, draw_network):
    network = draw_network("sbm", 300, degree=6)[0]
    X = rng.normal(size=(300, 2000))
    assert stats.norm.isf(np.exp(morans_i(X, network)[1])).std() == pytest.approx(1, abs=0.05)
    pvalues = np.exp(permutation_log_pvalues(moran_statistic(network), X, 199))
    assert np.mean(pvalues <= 0.05) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("name", ["cora", "chameleon", "olfactory_bulb"])
def test_the_default_keeps_up_with_morans_i_on_real_networks(real_data, name):
    data = real_data(name)
    X = data.covariates[:, :: data.covariates.shape[1] // 600]
    moran = permutation_log_pvalues(moran_statistic(data.network), X, 299)
    # Moran's I counts a pattern in the totals as the gene's own, so like is compared with like.
    ours = select_covariates(X, data.network, totals=None).log_pvalues
    assert np.sum(ours <= np.log(0.01)) >= 0.95 * np.sum(moran <= np.log(0.01) + 1e-9) > 50


def test_the_default_keeps_up_with_morans_i_in_its_best_case(rng, draw_network):
    network = draw_network("sbm", 1000, degree=6, k=1)[0]
    X = rng.normal(size=(1000, 10_000))
    X[:, :2000] += 0.022 * network @ X[:, :2000]
    moran, ours = morans_i(X, network)[1], select_covariates(X, network).log_pvalues
    assert np.sum(ours[:2000] <= np.log(0.01)) >= 0.9 * np.sum(moran[:2000] <= np.log(0.01)) > 500
