"""The compiled parts of the default test, against plain references."""

import numpy as np
import pytest
from scipy import sparse, stats

from ngcs.networks.adjacency import as_adjacency
from ngcs.selection import select_covariates
from ngcs.selection.calibrated.columns import as_block, observe
from ngcs.selection.calibrated.embedding import embed, network_spectrum
from ngcs.selection.calibrated.nuisance import Strata
from ngcs.selection.calibrated.null import tail_probability
from ngcs.selection.calibrated.statistics import Statistics


def plain_scores(column):
    scores = stats.norm.ppf((stats.rankdata(column, "ordinal") - 0.5) / len(column))
    return stats.zscore([scores[column == value].mean() for value in column])


def plain_statistics(L, embedding, x):
    n = len(x)
    two_hop = L @ L - np.diag(np.diag(L @ L))
    # The mean of x'Wx over all orders of a standardised x, for W with a zero diagonal.
    one, two = (np.sum((x @ W) * x) + W.sum() / (n - 1) for W in (L, two_hop))
    paths = np.sum(np.sum(L**2, axis=1) ** 2) - np.sum(L**4)
    one, two = one / np.sqrt(2 * np.sum(L**2)), two / np.sqrt(2 * paths)
    along = np.sum((x @ embedding) ** 2) / np.sum(embedding**2) - 1
    return along * np.sqrt(embedding.shape[1] / 2), one, abs(one) + two


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_statistics_match_their_definition(rng, draw_network, store):
    adjacency = as_adjacency(draw_network("dcsbm", 250, degree=20)[0] * rng.random((250, 250)))
    density = np.linspace(0.02, 1, 70) ** 1.2
    X = rng.normal(size=(250, 70)).round(1) * (rng.random((250, 70)) < density)
    X[0] = 1
    spectrum = network_spectrum(adjacency)
    embedding = embed(adjacency, spectrum)
    observed = observe(store(X), Statistics(spectrum.laplacian, embedding, Strata(250)))
    scores = np.array([plain_scores(column) for column in X.T])
    expected = [plain_statistics(spectrum.laplacian.toarray(), embedding, x) for x in scores]
    assert 0 < np.count_nonzero(observed.n_entries) < 70
    np.testing.assert_allclose(observed.statistics[:3].T, expected, atol=1e-4)
    np.testing.assert_allclose(observed.skewness, stats.skew(scores, axis=1), atol=1e-9)
    np.testing.assert_allclose(observed.kurtosis, stats.kurtosis(scores, axis=1) + 3)


def test_statistics_of_shuffles_match_their_definition(rng, draw_network):
    adjacency = as_adjacency(draw_network("dcsbm", 250, degree=20)[0])
    spectrum, strata = network_spectrum(adjacency), Strata(250)
    embedding, L = embed(adjacency, spectrum), spectrum.laplacian
    scores, orders = stats.zscore(rng.normal(size=(64, 250)), axis=1), strata.shuffles(rng, 3)
    found = Statistics(L, embedding, strata).of_shuffles(as_block(scores), orders)
    expected = [
        plain_statistics(L.toarray(), embedding, x[order]) for order in orders for x in scores
    ]
    np.testing.assert_allclose(found[:3].T, expected, atol=1e-4)


def test_tail_probability_is_monotone_and_never_below_the_plain_one(rng):
    draws = np.sort(rng.chisquare(3, 4096).round(1))
    observed = np.linspace(0, 60, 601)
    count, log_p = tail_probability(draws, observed)
    np.testing.assert_array_equal(count, [np.sum(draws >= t - 1e-9) for t in observed])
    assert np.all(np.diff(log_p) <= 0)
    assert np.all(log_p[count > 0] >= np.log((count[count > 0] + 1) / 4097) - 1e-12)


@pytest.mark.parametrize("df", [1, 3, 30])
def test_extrapolated_tail_errs_on_the_safe_side(rng, df):
    for level in (1e-5, 1e-8):
        observed = np.array([stats.chi2.isf(level, df) / df])
        batches = np.sort(rng.chisquare(df, (100, 2048)) / df)
        log_p = [tail_probability(draws, observed)[1][0] for draws in batches]
        assert np.mean(log_p) > np.log(level)


@pytest.mark.parametrize("n_columns", [1, 1000])
def test_a_rare_pair_gets_no_smaller_pvalue_than_chance_allows(rng, n_columns):
    """Two ones on neighbours of a ring: by counting, that has probability 2 / (N - 1)."""
    n = 20_000
    ring = sparse.eye_array(n, k=1) + sparse.eye_array(n, k=1 - n)
    first = rng.integers(n, size=n_columns)
    rows = np.column_stack([first, (first + np.r_[1, rng.integers(9, n - 9, n_columns - 1)]) % n])
    X = sparse.coo_array(
        (np.ones(rows.size), (rows.ravel(), np.arange(rows.size) // 2)), (n, n_columns)
    )
    ratio = np.exp(select_covariates(X, ring).log_pvalues[0]) / (2 / (n - 1))
    assert 0.6 < ratio < 4


def test_shuffles_stay_inside_strata_and_are_uniform(rng):
    batch = rng.integers(3, size=200)
    strata = Strata(200, np.column_stack([np.eye(3)[batch], rng.normal(size=200)]))
    orders = strata.shuffles(rng, 2500)
    assert np.all(batch[orders] == batch)
    assert np.all(strata.labels[orders] == strata.labels)
    assert np.all(np.sort(orders) == np.arange(200))
    stays = np.mean(orders == np.arange(200), axis=0)
    np.testing.assert_allclose(stays, 1 / strata.sizes[strata.labels], atol=0.05)


@pytest.mark.parametrize("kind", ["sbm", "dcsbm", "disassortative"])
@pytest.mark.parametrize("k", [1, 2, 3])
def test_the_number_of_communities_is_read_off_the_network(draw_network, kind, k):
    network = draw_network(kind, 800, degree=30, k=k)[0]
    assert network_spectrum(as_adjacency(network)).vectors.shape[1] == k


def test_unequal_degrees_add_no_components_to_a_large_network(draw_network):
    network = draw_network("dcsbm", 20_000, degree=20)[0]
    assert network_spectrum(as_adjacency(network)).vectors.shape[1] == 3
