import tracemalloc
import warnings

import numpy as np
import pytest
from scipy import stats

from ngcs.networks import generators
from ngcs.networks.generators import ClippedProbabilityWarning, dcsbm, rdpg, sbm

N = 60
B = np.array([[1.0, 0.3, 0.0], [0.3, 0.6, 0.2], [0.0, 0.2, 1.5]])
SETUP = np.random.default_rng(0)
LABELS = SETUP.integers(3, size=N)
THETA = np.append(1 + SETUP.pareto(1.5, N - 1), 0)
SIMPLEX = SETUP.dirichlet(np.full(4, 0.3), N)[:, :3]
ROTATED = SIMPLEX @ np.linalg.qr(SETUP.normal(size=(3, 3)))[0]

# Each model's sampler, and its edge probabilities up to a factor.
MODELS = {
    "sbm": (lambda *rest: sbm(LABELS, B, *rest), B[LABELS][:, LABELS]),
    "dcsbm": (
        lambda *rest: dcsbm(LABELS, B, THETA, *rest),
        np.outer(THETA, THETA) * B[LABELS][:, LABELS],
    ),
    "rdpg": (lambda *rest: rdpg(SIMPLEX, *rest), SIMPLEX @ SIMPLEX.T),
    "rdpg with negative coordinates": (lambda *rest: rdpg(ROTATED, *rest), ROTATED @ ROTATED.T),
}


@pytest.mark.filterwarnings("ignore::ngcs.networks.generators.ClippedProbabilityWarning")
@pytest.mark.parametrize("degree", [4, 22])
@pytest.mark.parametrize("model", MODELS)
def test_edges_are_independent_coins_with_the_model_probabilities(model, degree, monkeypatch, rng):
    monkeypatch.setattr(generators, "_CHUNK", 301)
    sample, kernel = MODELS[model]
    upper = np.triu_indices(N, 1)
    chance = np.clip(kernel[upper] * degree * N / 2 / kernel[upper].sum(), 0, 1)
    draws = 500
    edges = np.array([sample(degree, rng).toarray()[upper] for _ in range(draws)])

    hits, variance = edges.sum(axis=0), chance * (1 - chance)
    tail = np.minimum(stats.binom.cdf(hits, draws, chance), stats.binom.sf(hits - 1, draws, chance))
    assert tail.min() > 1e-4 / len(tail)
    for part in np.array_split(np.argsort(chance), 5):
        error = hits[part].sum() - draws * chance[part].sum()
        assert abs(error) <= 4.5 * np.sqrt(draws * variance[part].sum())
    assert edges.sum(axis=1).var() == pytest.approx(variance.sum(), rel=4.5 * np.sqrt(2 / draws))


@pytest.mark.filterwarnings("ignore::ngcs.networks.generators.ClippedProbabilityWarning")
@pytest.mark.parametrize("model", MODELS)
def test_result_is_a_simple_undirected_graph_fixed_by_the_seed(model):
    first, again, other = (MODELS[model][0](9, np.random.default_rng(seed)) for seed in (2, 2, 3))
    assert first.has_canonical_format
    assert set(first.data) == {1.0}
    assert not first.diagonal().any()
    assert (first != first.T).nnz == (first != again).nnz == 0 < (first != other).nnz


def test_clipping_is_announced_with_the_degree_that_results():
    sample, kernel = MODELS["dcsbm"]
    kernel = kernel - np.diag(kernel.diagonal())
    degree = np.minimum(kernel * 20 * N / kernel.sum(), 1).sum() / N
    with pytest.warns(ClippedProbabilityWarning, match=f"is {degree:.4g}, not 20"):
        sample(20, np.random.default_rng(0))


def test_complete_and_empty_graphs_need_no_warning():
    rng, labels = np.random.default_rng(0), np.zeros(7, int)
    with warnings.catch_warnings(action="error"):
        assert sbm(labels, [[0.1]], 6, rng).nnz == 42
        assert sbm(labels, [[0.1]], 1e-12, rng).nnz == 0


@pytest.mark.filterwarnings("ignore::ngcs.networks.generators.ClippedProbabilityWarning")
def test_memory_follows_the_edges_under_heavy_tails(rng):
    n = 100_000
    labels, theta = rng.integers(3, size=n), 1 + rng.pareto(1.1, n)
    tracemalloc.start()
    network = dcsbm(labels, B, theta, 10, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * network.nnz + 100 * n


@pytest.mark.parametrize(
    ("sampler", "arguments", "message"),
    [
        (sbm, (LABELS, B, N), "at most 59"),
        (sbm, (LABELS, B, 0), "above 0"),
        (sbm, (LABELS, B, np.nan), "above 0"),
        (sbm, (np.arange(N) % 3, np.eye(3), 25), "allows 19"),
        (sbm, (LABELS, 0 * B, 5), "Every edge probability is zero"),
        (sbm, (LABELS, B[:2], 5), "square"),
        (sbm, (LABELS, np.triu(B), 5), "symmetric"),
        (sbm, (LABELS + 1, B, 5), "from 0 to 2"),
        (sbm, (LABELS / 2, B, 5), "integers"),
        (dcsbm, (LABELS, B, -THETA, 5), "theta must be finite and non-negative"),
        (dcsbm, (LABELS, B, THETA[1:], 5), "one value per node"),
        (rdpg, (SIMPLEX * np.nan, 5), "finite"),
        (rdpg, (SIMPLEX - 0.1, 5), "non-negative inner products"),
    ],
)
def test_bad_input_is_refused(sampler, arguments, message):
    with pytest.raises(ValueError, match=message):
        sampler(*arguments, np.random.default_rng(0))
