"""The default method's statistical claims, by seeded simulation."""

import numpy as np
import pytest
from scipy import sparse, stats

from ngcs.selection import select_covariates

LAWS = {
    "gaussian": lambda rng, size: rng.normal(size=size),
    "student": lambda rng, size: rng.standard_t(3, size),
    "lognormal": lambda rng, size: rng.lognormal(size=size),
    "poisson": lambda rng, size: rng.poisson(rng.lognormal(-1, 1, size[1]), size),
    "rare": lambda rng, size: sparse.csc_array(rng.random(size) < 0.002),
}


def assert_calibrated(log_pvalues):
    pvalues = np.exp(log_pvalues[~np.isnan(log_pvalues)])
    for level, slack in ((0.01, 1.3), (0.001, 1.5), (0.0001, 1.5)):
        assert np.sum(pvalues <= level) <= stats.binom.isf(0.005, len(pvalues), slack * level)


def misses(selection, n_signals):
    return np.mean(np.argsort(selection.log_pvalues)[:n_signals] >= n_signals)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(("kind", "n_nodes"), [("sbm", 50), ("hubs", 500), ("disconnected", 200)])
def test_pvalues_are_calibrated(rng, draw_network, law, kind, n_nodes):
    X = LAWS[law](rng, (n_nodes, 20_000))
    found = select_covariates(X, draw_network(kind, n_nodes, degree=6)[0])
    assert_calibrated(found.log_pvalues)
    if law == "gaussian":
        assert np.mean(found.log_pvalues <= np.log(0.05)) > 0.03


def test_pure_noise_rarely_selects_anything(rng, draw_network):
    network = draw_network("hubs", 100, degree=6)[0]
    alarms = [
        select_covariates(rng.lognormal(size=(100, 50)), network, random_state=seed).support.any()
        for seed in range(200)
    ]
    assert sum(alarms) <= stats.binom.isf(0.005, 200, 0.05)


def test_false_discovery_rate_holds_with_correlated_columns(rng, draw_network, draw_signal):
    proportions = []
    for seed in range(40):
        network, positions = draw_network("sbm", 200, degree=20)
        # Blocks of ten share a factor, and each block holds one real column.
        noise = np.tile(rng.normal(size=(200, 20)), 10) + 0.7 * rng.normal(size=(200, 200))
        X = 1.2 * draw_signal(positions, 200, 20) + noise
        kept = select_covariates(X, network, random_state=seed).support
        assert kept[:20].sum() >= 10
        proportions.append(kept[20:].sum() / kept.sum())
    assert np.mean(proportions) < 0.05 + 2 * stats.sem(proportions)


def test_selection_is_not_capped_at_half(rng, draw_network, draw_signal):
    network, positions = draw_network("sbm", degree=20)
    X = draw_signal(positions, 100, 90) + rng.normal(size=(600, 100))
    assert select_covariates(X, network).support[:90].all()


@pytest.mark.parametrize(
    ("kind", "strength", "ratio"),
    [("sbm", 0.28, 0.6), ("dcsbm", 0.6, 0.5), ("disassortative", 0.35, 1), ("rdpg", 0.34, 1)],
)
def test_misses_fewer_than_the_paper_on_its_models(
    rng, draw_network, draw_signal, kind, strength, ratio
):
    missed = []
    for _ in range(8):
        network, positions = draw_network(kind, 1000, degree=13)
        X = strength * draw_signal(positions, 1200, 50) + rng.normal(size=(1000, 1200))
        paper = select_covariates(X, network, method="paper", n_components=3)
        missed.append([misses(select_covariates(X, network), 50), misses(paper, 50)])
    ours, paper = np.mean(missed, axis=0)
    assert 0.1 < paper < 0.4
    assert ours <= ratio * paper


@pytest.mark.parametrize("sign", [1, -1])
def test_finds_agreement_and_disagreement_along_a_ring(rng, sign):
    ring = sparse.eye_array(500, k=1) + sparse.eye_array(500, k=-499)
    X = rng.normal(size=(500, 100))
    X[:, :10] += sign * 0.5 * np.roll(X[:, :10], 1, axis=0)
    assert select_covariates(X, ring).support[:10].all()


@pytest.mark.parametrize("given", ["depth", "log depth", "depth and batch", "several"])
def test_nuisance_that_follows_the_communities_is_adjusted_for(rng, draw_network, given):
    network, positions = draw_network("sbm", degree=25)
    depth = np.exp(positions @ [0, 0.5, 1] + 0.4 * rng.normal(size=600))
    others = np.empty((600, 0))
    if given == "depth and batch":
        others = np.where(rng.random((600, 1)) < 0.5, positions, rng.permutation(positions))
    if given == "several":
        others = positions + rng.normal(size=(600, 3))
    log_rates = rng.normal(0, 2, 3000) + 0.3 * others @ rng.normal(size=(others.shape[1], 3000))
    log_rates[:, :30] = 1 + np.outer(positions[:, 1], np.full(30, 0.6))
    X = rng.poisson(depth[:, None] * np.exp(log_rates))
    nuisance = np.column_stack([np.log(depth) if given == "log depth" else depth, others])
    found = select_covariates(X, network, nuisance=nuisance)
    assert_calibrated(found.log_pvalues[30:])
    assert found.support[:30].all()
    assert select_covariates(X[:, 30:300], network, totals=None).support.mean() > 0.5


def test_a_column_that_is_the_nuisance_is_untested(rng, draw_network):
    network, positions = draw_network("sbm")
    depth = rng.lognormal(positions[:, 0])
    X = np.column_stack([3 - 2 * depth, positions[:, 1], np.ones(600), rng.normal(size=600)])
    notes = select_covariates(X, network, nuisance=np.column_stack([depth, positions])).notes
    assert notes.tolist() == ["explained by the nuisance covariates"] * 2 + ["constant column", ""]


@pytest.mark.parametrize("name", ["sinanet", "cora", "chameleon", "olfactory_bulb"])
def test_shuffled_real_columns_are_calibrated(rng, real_data, name):
    data = real_data(name)
    X = data.covariates[:, rng.integers(data.covariates.shape[1], size=5000)]
    decoys = rng.permuted(X.toarray() if sparse.issparse(X) else X, axis=0)
    assert_calibrated(select_covariates(decoys, data.network).log_pvalues)


@pytest.mark.parametrize(
    "nuisance",
    [lambda rng: rng.lognormal(size=1000), lambda rng: np.arange(1000) < 500],
    ids=["skewed number", "equal batches"],
)
def test_rare_columns_stay_calibrated_beside_a_nuisance(rng, draw_network, nuisance):
    network = draw_network("hubs", 1000, degree=6)[0]
    by_degree = np.argsort(network.sum(axis=1))
    X = rng.random((1000, 6000)) < 0.0015
    found = select_covariates(X, network[by_degree][:, by_degree], nuisance=nuisance(rng))
    assert_calibrated(found.log_pvalues)
    assert not found.support.any()


def test_variance_that_grows_with_degree_is_adjusted_for(rng, draw_network):
    network = draw_network("hubs", 1000, degree=6, k=1)[0]
    degrees = network.sum(axis=1)
    X = rng.normal(size=(1000, 3000)) * (degrees[:, None] + 1)
    assert_calibrated(select_covariates(X, network, nuisance=degrees).log_pvalues)


def test_rounding_is_not_taken_for_signal_where_a_statistic_cannot_vary(rng):
    pairs = sparse.coo_array((np.ones(500), np.arange(1000).reshape(-1, 2).T), shape=(5000, 5000))
    assert not select_covariates(rng.random((5000, 1000)) < 3 / 5000, pairs).support.any()
