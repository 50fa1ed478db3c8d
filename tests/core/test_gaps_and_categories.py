"""Columns with missing cells, and columns of category codes."""

import numpy as np
import pytest
from scipy import sparse, stats

from ngcs.selection import select_covariates
from ngcs.selection.paper import paper_selection
from ngcs.selection.select import METHODS


@pytest.mark.parametrize(
    "cause", ["region", "own region", "community", "high degree", "low degree"]
)
def test_gaps_that_follow_the_network_make_no_discoveries(
    rng, assert_calibrated, draw_map, draw_network, cause
):
    network, positions = draw_map(600) if "region" in cause else draw_network("hubs")
    degrees = network.sum(axis=1)[:, None]
    missing = {
        "region": positions[:, :1] < 0.4,
        "own region": np.abs(positions[:, :1] - rng.random(1500)) < 0.4 * rng.random(1500),
        "community": positions[:, rng.integers(2, size=1500)] > 0,
        "high degree": degrees > np.quantile(degrees, 0.7),
        "low degree": rng.random((600, 1500)) > degrees / 30,
    }[cause]
    X = np.where(missing, np.nan, rng.lognormal(size=(600, 1500)))
    assert_calibrated(select_covariates(X, network).log_pvalues)


def test_gaps_beside_a_nuisance(rng, assert_calibrated, draw_map):
    network, points = draw_map(800)
    X = np.where(
        points[:, 1:] < 0.4, np.nan, rng.normal(size=(800, 1500)) + np.sin(7 * points[:, :1])
    )
    assert_calibrated(select_covariates(X, network, nuisance=points[:, 0]).log_pvalues)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_signal_is_found_on_the_rows_that_have_it(rng, draw_network, method, store):
    network, positions = draw_network("sbm", degree=30)
    X = rng.normal(size=(600, 40)) + 1.5 * positions[:, :1] * (np.arange(40) < 5)
    X[rng.random(X.shape) < 0.4] = np.nan
    X[:, -1], X[1:, -2], X[:, -3] = np.nan, np.nan, 0 * X[:, -3] + 1
    found = select_covariates(store(X), network, method=method, threshold="bh", fdr=0.001)
    assert found.support[:5].all()
    assert found.support.sum() <= 6
    assert np.all(found.effects[:5] > 0.1)
    assert np.isnan(found.log_pvalues[-3:]).all()
    assert all(found.notes[-3:])


@pytest.mark.parametrize("trouble", ["none", "gaps", "nuisance"])
def test_categorical_columns_are_calibrated(rng, assert_calibrated, draw_network, trouble):
    network, positions = draw_network("hubs", 400)
    laws = [rng.dirichlet(np.ones(n_levels)) for n_levels in rng.choice([2, 3, 8], 1200)]
    X = np.column_stack([rng.choice(len(law), 400, p=law) for law in laws]).astype(float)
    first = positions[:, 0] > 0
    if trouble != "none":
        X[first] = np.nan if trouble == "gaps" else X[first] // 2
    nuisance = first if trouble == "nuisance" else None
    found = select_covariates(X, network, categorical=np.ones(1200, bool), nuisance=nuisance)
    assert_calibrated(found.log_pvalues)


@pytest.mark.parametrize("method", METHODS)
def test_a_category_is_tested_whole_whatever_its_codes(rng, draw_network, method):
    network, positions = draw_network("sbm", degree=30)
    # Read as a number, the column has the same mean in every community.
    codes = np.where(positions[:, 0] > 0, 1, 2 * rng.integers(2, size=600))
    many = 40 * positions.argmax(axis=1) + rng.integers(40, size=600)
    X = np.column_stack([codes, (codes + 1) % 3, many, rng.integers(5, size=600)])
    found = select_covariates(X, network, method=method, categorical=np.ones(4, bool))
    assert np.all(found.log_pvalues[:3] < -8)
    assert found.log_pvalues[3] > -12
    assert found.effects[0] == pytest.approx(found.effects[1], abs=1e-5)
    assert found.effects[0] > 0.3 > 0.05 > found.effects[3]


def test_the_papers_law_for_a_category(rng):
    contrasts = np.linalg.qr(stats.zscore(rng.normal(size=(500, 3))))[0]
    X, mask = rng.integers(4, size=(500, 500)), np.ones(500, bool)
    found = paper_selection(X, np.ones(3), contrasts, categorical=mask)
    assert stats.kstest(np.exp(found.log_pvalues), "uniform").pvalue > 1e-5
