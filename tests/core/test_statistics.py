"""The compiled parts of the default test, against plain references."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats

from ngcs._compute.lanes import as_block
from ngcs.networks.adjacency import as_adjacency, normalized
from ngcs.selection import select_covariates
from ngcs.selection.calibrated import shuffling
from ngcs.selection.calibrated.adjustment import pearson_scores
from ngcs.selection.calibrated.columns import census, observe, sort_columns
from ngcs.selection.calibrated.embedding import embed, network_spectrum
from ngcs.selection.calibrated.levels import Levels
from ngcs.selection.calibrated.statistics import Statistics
from ngcs.selection.calibrated.strata import Strata
from ngcs.selection.depth import count_table


def plain_scores(column):
    scores = stats.norm.ppf((stats.rankdata(column, "ordinal") - 0.5) / len(column))
    return stats.zscore([scores[column == value].mean() for value in column])


def plain_statistics(L, embedding, x):
    n = len(x)
    two_hop = L @ L - np.diag(np.diag(L @ L))
    # The mean of x'Wx over all orders of a standardised x, for W with a zero diagonal.
    one, two = (np.sum((x @ W) * x) + W.sum() / (n - 1) for W in (L, two_hop))
    paths = np.sum(np.sum(L**2, axis=1) ** 2) - np.sum(L**4)
    one, two = one / np.sqrt(2 * (np.sum(L**2) - (L.sum() / n) ** 2)), two / np.sqrt(2 * paths)
    along = np.sum((x @ embedding) ** 2) / np.sum(embedding**2) - 1
    return along * np.sqrt(embedding.shape[1] / 2), one, two


def observed_in(X, adjacency, totals=None):
    """What the test sees of X, with L and the embedding."""
    spectrum, numeric = network_spectrum(adjacency), np.zeros(X.shape[1], bool)
    embedding = embed(adjacency, spectrum)
    statistics = Statistics(spectrum.laplacian, embedding, Strata(np.zeros(X.shape[0], int)))
    counts, n_missing = census(X)
    table = count_table(totals, X, numeric)
    kinds = sort_columns(X, counts, n_missing > 0, numeric, table, statistics)
    return observe(kinds, X.shape[1]), spectrum.laplacian.toarray(), embedding


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_statistics_match_their_definition(rng, draw_network, store):
    adjacency = as_adjacency(draw_network("dcsbm", 250, degree=20)[0] * rng.random((250, 250)))
    density = np.linspace(0.02, 1, 70) ** 1.2
    X = rng.normal(size=(250, 70)).round(1) * (rng.random((250, 70)) < density)
    X[0] = 1
    observed, L, embedding = observed_in(store(X), adjacency)
    scores = np.array([plain_scores(column) for column in X.T])
    expected = [plain_statistics(L, embedding, x) for x in scores]
    np.testing.assert_allclose(np.transpose(observed[:3]), expected, atol=1e-3)
    np.testing.assert_allclose(observed.skewness, stats.skew(scores, axis=1), atol=1e-9)
    np.testing.assert_allclose(observed.kurtosis, stats.kurtosis(scores, axis=1) + 3)


def test_a_column_with_gaps_is_scored_on_the_network_of_its_rows(rng, draw_network):
    adjacency = as_adjacency(draw_network("dcsbm", 250, degree=20)[0])
    X = np.where(rng.random((250, 10)) < 0.3, np.nan, rng.normal(size=(250, 10)))
    observed, L, _ = observed_in(X, adjacency)
    for column, found in zip(X.T, observed.agreement, strict=True):
        rows = ~np.isnan(column)
        expected = plain_statistics(
            L[rows][:, rows], np.ones((rows.sum(), 1)), plain_scores(column[rows])
        )
        assert found == pytest.approx(expected[1], rel=0.02, abs=0.01)


def test_pearson_residuals_match_their_definition(rng):
    totals = rng.lognormal(size=400)
    X = rng.poisson(np.outer(totals, [0.2, 3, 50]) * rng.gamma(2, 0.5, (400, 3)))
    means = np.outer(totals, X.sum(axis=0)) / totals.sum()
    excess = np.sum((X - means) ** 2, axis=0) * 400 / 399 - X.sum(axis=0)
    dispersion = np.maximum(excess, 0) / np.sum(means**2, axis=0)
    expected = stats.zscore((X - means) / np.sqrt(means + dispersion * means**2))
    found = pearson_scores(as_block(X), Strata(np.zeros(400, int)), totals)[0]
    np.testing.assert_allclose(found[:, :3], expected, atol=1e-4)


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
    assert 0.4 < ratio < 6


def assert_uniform(counts):
    assert stats.chisquare(counts).pvalue > 1e-6


def test_shuffles_stay_inside_strata_and_off_gaps_and_are_uniform(rng):
    labels = rng.permutation(60) % 3
    members = Strata(labels).members
    values = np.where(np.arange(60) % 5 == 4, np.nan, np.arange(60)).astype(np.float32)
    present, strata = ~np.isnan(values), (members.indices, members.indptr)
    each = np.tile(values[:, None], 2000)
    shuffling.shuffle_each(each, *strata, shuffling.seeds(rng, 2000))
    # With the identity for directions, the projections are the shuffled column itself.
    no_edges = np.zeros(61, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32)
    network = (*no_edges, np.zeros(60, np.float32), np.eye(60, dtype=np.float32))
    block = as_block(values[:, None])
    sums = shuffling.shuffled_sums(network, block, True, *strata, shuffling.seeds(rng, 1), 2000)
    for shuffled in (np.nan_to_num(each.T), sums[4:, ::64].T):
        assert not shuffled[:, ~present].any()
        origins = shuffled[:, present].astype(int)
        assert np.all(np.sort(origins) == np.flatnonzero(present))
        assert np.all(labels[origins] == labels[present])
        assert_uniform(np.bincount(origins[:, 0], minlength=60)[present & (labels == labels[0])])


def test_mixing_keeps_values_in_their_lane_and_stratum_and_parts_the_copies(rng):
    labels = rng.permutation(3000) % 3
    members, block = Strata(labels).members, as_block(np.tile(np.arange(3000)[:, None], 64))
    coins = as_block(rng.normal(size=(64, 32)).repeat(2, axis=1))
    shuffling.mix(block, members.indices, members.indptr, shuffling.seeds(rng, 1), coins)
    origins = block.astype(int)
    assert np.all(np.arange(3000) == np.sort(origins, axis=0).T)
    assert np.all(labels == labels[origins].T)
    np.testing.assert_array_equal(origins[:, ::2], origins[:, 1::2])
    assert np.mean(origins[:, 2:] == origins[:, :-2]) < 0.06


def test_entries_fall_on_distinct_rows_in_proportion_to_their_slots(rng):
    slots, bounds = np.array([0, 1, 1, 1, 2, 3, 4], np.int32), np.array([0, 4, 7])
    columns = np.array([0, 1, 4]), np.int32([1, 0, 1, 1]), np.float32([5, 6, 7, 8])
    starts, rows, values = shuffling.scatter(
        *columns, np.ones(4000, int), slots, bounds, shuffling.seeds(rng, 1)
    )
    np.testing.assert_array_equal(starts, 3 * np.arange(4001))
    np.testing.assert_array_equal(values, np.tile([6, 7, 8], 4000))
    rows = rows.reshape(-1, 3)
    assert np.all(rows[:, 1] != rows[:, 2])
    assert stats.binomtest(int(rows[:, 0].sum()), 4000, 0.75).pvalue > 1e-6
    assert_uniform(np.bincount(rows[:, 2] - 2))


@pytest.mark.parametrize("kind", ["sbm", "dcsbm", "disassortative"])
@pytest.mark.parametrize("k", [1, 2, 3])
def test_the_number_of_communities_is_read_off_the_network(draw_network, kind, k):
    # Now and then the largest eigenvalue of noise passes the edge.
    networks = [as_adjacency(draw_network(kind, 800, degree=30, k=k)[0]) for _ in range(7)]
    assert np.median([network_spectrum(A).vectors.shape[1] for A in networks]) == k


def test_unequal_degrees_add_no_components_to_a_large_network(draw_network):
    network = draw_network("dcsbm", 20_000, degree=20)[0]
    assert network_spectrum(as_adjacency(network)).vectors.shape[1] in (3, 4)


@pytest.mark.parametrize(("n_levels", "degree"), [(5, 15), (700, 15), (700, 1)])
def test_level_means_add_what_their_dense_column_would(rng, draw_network, n_levels, degree):
    spectrum = network_spectrum(as_adjacency(draw_network("dcsbm", 1400, degree=degree)[0]))
    strata, L = Strata(rng.permutation(1400) % n_levels), spectrum.laplacian.toarray()
    statistics = Statistics(spectrum.laplacian, np.empty((1400, 0)), strata)
    X = rng.normal(1, 1, (1400, 4)) * (rng.random((1400, 4)) < 0.03)
    shifts = Levels(strata, statistics, np.ones(1400)).split(sparse.csc_array(X))[1]
    means = X - strata.centred(X) - X.mean(axis=0)
    for found, W in zip(shifts, (L, L @ L - np.diag(np.diag(L @ L))), strict=True):
        np.testing.assert_allclose(found, np.sum(means * (W @ means), axis=0), atol=1e-4)


def test_a_hub_does_not_make_a_table_of_all_pairs_of_levels():
    n, n_levels = 6000, 3000
    star = sparse.coo_array((np.ones(n), (np.zeros(n, int), np.arange(n))), (n, n))
    strata = Strata(np.arange(n) % n_levels)
    statistics = Statistics(normalized(as_adjacency(star), 2), np.empty((n, 0)), strata)
    tracemalloc.start()
    Levels(strata, statistics, np.ones(n))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n_levels**2


@pytest.mark.parametrize("form", [sparse.csc_array, sparse.csr_array])
def test_a_sparse_table_may_be_built_on_strided_arrays(rng, draw_network, form):
    network = draw_network("sbm", 400)[0]
    X = form(rng.poisson(rng.lognormal(-1, 1, (400, 1)), (400, 40)).astype(np.float32))
    views = [np.column_stack([x, 0 * x])[:, 0] for x in (X.data, X.indices, X.indptr)]
    found, expected = (select_covariates(Y, network) for Y in (form(tuple(views), X.shape), X))
    assert found.depth is not None
    np.testing.assert_array_equal(found.log_pvalues, expected.log_pvalues)


def test_centring_on_several_factors_is_least_squares(rng):
    codes, X = rng.integers(6, size=(3, 900)), rng.normal(size=(900, 70))
    design = np.hstack([np.eye(6)[factor] for factor in codes])
    expected = X - design @ np.linalg.lstsq(design, X)[0]
    np.testing.assert_allclose(Strata(codes[0], list(codes[1:])).centred(X), expected, atol=1e-7)
