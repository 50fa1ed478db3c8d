"""The default method's statistical claims, by seeded simulation."""

import numpy as np
import pytest
from scipy import sparse, stats

from ngcs._compute.arrays import Nuisance
from ngcs.selection import select_covariates
from ngcs.selection.calibrated.dense import DenseColumns

LAWS = {
    "gaussian": lambda rng, size: rng.normal(size=size),
    "student": lambda rng, size: rng.standard_t(3, size),
    "lognormal": lambda rng, size: rng.lognormal(size=size),
    "poisson": lambda rng, size: rng.poisson(rng.lognormal(-1, 1, size[1]), size),
    "rare": lambda rng, size: sparse.csc_array(rng.random(size) < 0.002),
}


@pytest.mark.parametrize("pvalues", [np.ones(5000), np.linspace(1e-4, 0.5, 5000)])
def test_the_calibration_check_can_fail(assert_calibrated, pvalues):
    with pytest.raises(AssertionError):
        assert_calibrated(np.log(pvalues))


def misses(selection, n_signals):
    return np.mean(np.argsort(selection.log_pvalues)[:n_signals] >= n_signals)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(("kind", "n_nodes"), [("sbm", 50), ("hubs", 500), ("disconnected", 200)])
def test_pvalues_are_calibrated(rng, assert_calibrated, draw_network, law, kind, n_nodes):
    X = LAWS[law](rng, (n_nodes, 10_000))
    found = select_covariates(X, draw_network(kind, n_nodes, degree=6)[0])
    # With one or two entries, most arrangements tie.
    assert_calibrated(found.log_pvalues, below_half=0 if law == "rare" else 0.2)
    if law == "gaussian":
        assert np.mean(found.log_pvalues <= np.log(0.05)) > 0.03


def test_pure_noise_rarely_selects_anything(rng, draw_network):
    network = draw_network("hubs", 100, degree=6)[0]
    alarms = [
        select_covariates(rng.lognormal(size=(100, 50)), network, random_state=seed).support.any()
        for seed in range(200)
    ]
    assert sum(alarms) <= stats.binom.isf(1e-4, 200, 0.05)


def test_false_discovery_rate_holds_with_correlated_columns(rng, draw_network, draw_signal):
    proportions, found = [], 0
    for seed in range(40):
        network, positions = draw_network("sbm", 200, degree=20)
        # Blocks of ten share a factor, and each block holds one real column.
        noise = np.tile(rng.normal(size=(200, 20)), 10) + 0.7 * rng.normal(size=(200, 200))
        X = 1.2 * draw_signal(positions, 200, 20) + noise
        kept = select_covariates(X, network, random_state=seed).support
        proportions.append(kept[20:].sum() / max(kept.sum(), 1))
        found += kept[:20].sum()
    assert found > 400
    assert np.mean(proportions) < 0.05 + 4 * stats.sem(proportions)


def test_selection_is_not_capped_at_half(rng, draw_network, draw_signal):
    network, positions = draw_network("sbm", degree=20)
    X = draw_signal(positions, 100, 90) + rng.normal(size=(600, 100))
    assert select_covariates(X, network).support[:90].mean() > 0.9


@pytest.mark.parametrize(
    ("kind", "strength", "ratio"),
    [("sbm", 0.28, 0.6), ("dcsbm", 0.6, 0.5), ("disassortative", 0.35, 1), ("rdpg", 0.34, 1)],
)
def test_misses_fewer_than_the_paper_on_its_models(
    rng, draw_network, draw_signal, kind, strength, ratio
):
    missed = []
    for _ in range(6):
        network, positions = draw_network(kind, 1000, degree=13)
        X = strength * draw_signal(positions, 1200, 50) + rng.normal(size=(1000, 1200))
        paper = select_covariates(X, network, method="paper", n_components=3)
        missed.append([misses(select_covariates(X, network), 50), misses(paper, 50)])
    ours, paper = np.transpose(missed)
    assert 0.05 < paper.mean() < 0.6
    assert np.mean(ours - ratio * paper) < 4 * stats.sem(ours - ratio * paper)


@pytest.mark.parametrize("sign", [1, -1])
def test_finds_agreement_and_disagreement_along_a_ring(rng, sign):
    ring = sparse.eye_array(500, k=1) + sparse.eye_array(500, k=-499)
    X = rng.normal(size=(500, 100))
    X[:, :10] += sign * 0.5 * np.roll(X[:, :10], 1, axis=0)
    found = select_covariates(X, ring)
    assert found.support[:10].all()
    assert set(found.pattern[:10]) == {"agree" if sign > 0 else "disagree"}


def test_disagreement_on_a_map_is_found_as_readily_as_agreement(rng, draw_map):
    network = draw_map(1500)[0]
    powers = []
    for sign in (1, -1):
        X = rng.normal(size=(1500, 600))
        X[:, :300] += sign * 0.02 * network @ X[:, :300]
        powers.append(np.mean(select_covariates(X, network).log_pvalues[:300] < np.log(0.01)))
    assert 0.3 < powers[0] < 0.95
    assert powers[1] > powers[0] - 4 * np.sqrt(2 * 0.25 / 300)


@pytest.mark.parametrize(("kind", "pattern"), [("sbm", "agree"), ("disassortative", "disagree")])
def test_a_weak_pattern_takes_its_sign_from_the_communities(
    rng, draw_network, draw_signal, kind, pattern
):
    network, positions = draw_network(kind, degree=30)
    found = select_covariates(
        0.4 * draw_signal(positions, 100, 100) + rng.normal(size=(600, 100)), network
    )
    assert np.mean(found.pattern == pattern) > 0.9


@pytest.mark.parametrize("kind", ["similarity", "complete", "cliques"])
def test_noise_has_no_effect_on_a_dense_network(rng, kind):
    labels = np.arange(300) % 2
    series = (
        rng.normal(size=(300, 800)) + rng.normal(size=800) + 0.2 * rng.normal(size=(2, 800))[labels]
    )
    network = {
        "similarity": np.corrcoef(series),
        "complete": np.ones((300, 300)),
        "cliques": labels[:, None] == labels,
    }[kind]
    X = rng.normal(size=(300, 210)) + np.outer(1.5 * labels, np.arange(210) < 10)
    effects = select_covariates(X, network).effects
    assert effects[10:].max() < 0.15
    assert np.median(effects[10:]) < 0.02
    assert kind == "complete" or effects[:10].min() > 0.15


@pytest.mark.parametrize("given", ["depth", "log depth", "depth and batch", "several"])
def test_nuisance_that_follows_the_communities_is_adjusted_for(
    rng, assert_calibrated, draw_network, given
):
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
    assert found.support[:30].mean() > 0.8
    assert select_covariates(X[:, 30:300], network, totals=None).support.mean() > 0.5


def test_a_column_that_is_the_nuisance_is_untested(rng, draw_network):
    network, positions = draw_network("sbm")
    depth = rng.lognormal(positions[:, 0])
    X = np.column_stack([3 - 2 * depth, positions[:, 1], np.ones(600), rng.normal(size=600)])
    notes = select_covariates(X, network, nuisance=np.column_stack([depth, positions])).notes
    assert notes.tolist() == ["explained by the nuisance covariates"] * 2 + ["constant column", ""]


def test_any_power_of_the_nuisance_is_untested(rng, draw_network):
    size = rng.lognormal(0, 0.4, 600)
    X = size[:, None] ** np.geomspace(0.1, 5, 60)
    notes = select_covariates(X, draw_network("sbm")[0], nuisance=size).notes
    assert set(notes) == {"explained by the nuisance covariates"}


@pytest.mark.parametrize("name", ["sinanet", "cora", "chameleon", "olfactory_bulb"])
def test_shuffled_real_columns_are_calibrated(rng, assert_calibrated, real_data, name):
    data = real_data(name)
    X = data.covariates[:, rng.integers(data.covariates.shape[1], size=2000)]
    decoys = rng.permuted(X.toarray() if sparse.issparse(X) else X, axis=0)
    assert_calibrated(select_covariates(decoys, data.network).log_pvalues)


@pytest.mark.parametrize(
    "nuisance",
    [lambda rng: rng.lognormal(size=1000), lambda rng: np.arange(1000) < 500],
    ids=["skewed number", "equal batches"],
)
def test_rare_columns_stay_calibrated_beside_a_nuisance(
    rng, assert_calibrated, draw_network, nuisance
):
    network = draw_network("hubs", 1000, degree=6)[0]
    by_degree = np.argsort(network.sum(axis=1))
    X = rng.random((1000, 6000)) < 0.0015
    found = select_covariates(X, network[by_degree][:, by_degree], nuisance=nuisance(rng))
    assert_calibrated(found.log_pvalues, below_half=0)
    assert found.support.sum() <= 3


def test_variance_that_grows_with_degree_is_adjusted_for(rng, assert_calibrated, draw_network):
    network = draw_network("hubs", 1000, degree=6, k=1)[0]
    degrees = network.sum(axis=1)
    X = rng.normal(size=(1000, 3000)) * (degrees[:, None] + 1)
    assert_calibrated(select_covariates(X, network, nuisance=degrees).log_pvalues)


def test_rounding_is_not_taken_for_signal_where_a_statistic_cannot_vary(rng):
    pairs = sparse.coo_array((np.ones(500), np.arange(1000).reshape(-1, 2).T), shape=(5000, 5000))
    assert select_covariates(rng.random((5000, 1000)) < 3 / 5000, pairs).support.sum() <= 3


@pytest.mark.parametrize("n_levels", [3, 160, 700])
@pytest.mark.parametrize("as_indicators", [False, True])
def test_an_irrelevant_batch_does_not_undo_an_adjustment(
    rng, assert_calibrated, draw_map, n_levels, as_indicators
):
    network, points = draw_map(1500)
    age, batch = 20 + 60 * points[:, :1], rng.integers(n_levels, size=(1500, 1))
    X = rng.normal(size=(1500, 500)) + 2 * np.sin(age / 8)
    X[:, :10] += points[:, 1:] > 0.5
    indicators = np.hstack([age, batch == np.arange(n_levels)])
    found = select_covariates(
        X, network, nuisance=indicators if as_indicators else Nuisance(age, batch)
    )
    assert_calibrated(found.log_pvalues[10:])
    assert found.support[:10].all()


def test_a_factor_that_takes_half_the_freedom_shifts_no_statistic(rng, assert_calibrated, draw_map):
    for _ in range(4):
        network, points = draw_map(600)
        nuisance = Nuisance(points[:, :1], rng.integers(400, size=(600, 1)))
        noise = rng.normal(size=(600, 4000))
        assert_calibrated(select_covariates(noise, network, nuisance=nuisance).log_pvalues)


def test_two_batches_of_many_levels_that_follow_the_map(rng, assert_calibrated, draw_map):
    network, points = draw_map(1500)
    batches = np.column_stack(
        [(15 * points).astype(int) @ [15, 1], (100 * points[:, 1]).astype(int)]
    )
    X = rng.normal(size=(1500, 1500)) + sum(
        rng.normal(size=(225, 1500))[codes] for codes in batches.T
    )
    found = select_covariates(X, network, nuisance=Nuisance(np.empty((1500, 0)), batches))
    assert_calibrated(found.log_pvalues)


@pytest.mark.parametrize("cause", ["degree", "community"])
def test_sparse_columns_that_follow_a_nuisance(rng, assert_calibrated, draw_network, cause):
    network, positions = draw_network("hubs", 1500)
    nuisance = network.sum(axis=1) if cause == "degree" else positions[:, 0]
    X = sparse.csc_array(
        rng.random((1500, 3000)) < 0.002 + 0.03 * nuisance[:, None] / nuisance.mean()
    )
    assert_calibrated(select_covariates(X, network, nuisance=nuisance).log_pvalues)
    assert np.mean(select_covariates(X, network).log_pvalues < np.log(0.01)) > 0.05


@pytest.mark.parametrize("n_levels", [150, 1000])
def test_sparse_columns_stay_sparse_and_calibrated_beside_many_batches(
    rng, assert_calibrated, draw_network, monkeypatch, n_levels
):
    network, positions = draw_network("sbm", 3000, degree=20)
    batch = rng.integers(n_levels, size=(3000, 1))
    # The columns favour the batches that happen to hold more of one community.
    lean = stats.zscore(np.bincount(batch[:, 0], positions[:, 0] - 1 / 3))[batch]
    rates = np.geomspace(0.0008, 0.025, 3000) * np.exp(lean) / np.exp(lean).mean()
    rates[:, -20:] = 0.08 * positions[:, 1:2]
    X = sparse.csc_array(rng.random(rates.shape) < rates)
    X = sparse.hstack([batch == 0, X], format="csc")
    monkeypatch.delattr(DenseColumns, "observe")
    found = select_covariates(X, network, nuisance=Nuisance(rng.normal(size=(3000, 1)), batch))
    assert found.notes[0] in ("explained by the nuisance covariates", "constant column")
    assert_calibrated(found.log_pvalues[1:-20], below_half=0.1)
    assert found.support[-20:].all()
