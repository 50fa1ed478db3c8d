"""What is read off a network before any column is seen."""

import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.spatial.distance import cdist

from ngcs.networks.adjacency import as_adjacency
from ngcs.networks.generators import sbm
from ngcs.networks.maps import is_map, slow_waves
from ngcs.networks.weights import tame_weights
from ngcs.selection import select_covariates

IRRELEVANT = {
    "stray": lambda rng, inside: np.r_[1e6, np.ones(len(inside) - 1)],
    "uniform": lambda rng, inside: rng.random(len(inside)),
    "lognormal": lambda rng, inside: rng.lognormal(0, 2, len(inside)),
    "extreme": lambda rng, inside: 10.0 ** rng.uniform(-200, 200, len(inside)),
}
INFORMATIVE = {
    "two values": lambda rng, inside: 1 + 4.0 * inside,
    "heavy tail": lambda rng, inside: (1 + rng.pareto(1.2, len(inside))) * (1 + 4 * inside),
}


@pytest.mark.parametrize("law", IRRELEVANT | INFORMATIVE)
def test_weights_never_cost_power_and_add_it_if_they_can(rng, draw_network, draw_signal, law):
    network, positions = draw_network("sbm", 1000, degree=12)
    X = 0.22 * draw_signal(positions, 400, 400) + rng.normal(size=(1000, 400))
    edges = sparse.triu(network, format="coo")
    inside = np.sum(positions[edges.row] * positions[edges.col], axis=1)
    weighted = sparse.coo_array(
        ((IRRELEVANT | INFORMATIVE)[law](rng, inside), edges.coords), edges.shape
    )
    plain, found = (select_covariates(X, A).log_pvalues < np.log(0.01) for A in (network, weighted))
    assert 0.2 < plain.mean() < 0.9
    if law in IRRELEVANT:
        assert found.mean() >= 0.9 * plain.mean()
    else:
        assert found.sum() - plain.sum() > 2 * np.sqrt(np.sum(found != plain))


def test_a_kernel_keeps_its_weights_and_a_map_drops_random_ones(rng, draw_map):
    network, points = draw_map(400)
    kernel = as_adjacency(np.exp(-((cdist(points, points) / 0.08) ** 2)))
    assert np.median(tame_weights(kernel).data) < 1e-3
    assert np.all(tame_weights(as_adjacency(network * rng.lognormal(size=(400, 400)))).data == 1)


def lattice(side):
    path = sparse.eye_array(side, k=1)
    return as_adjacency(sparse.kronsum(path, path))


def test_maps_are_told_from_other_networks(draw_map, draw_network):
    sections = sparse.block_diag([draw_map(400)[0] for _ in range(3)])
    assert all(is_map(as_adjacency(A)) for A in (lattice(30), draw_map(2000)[0], sections))
    for kind in ("sbm", "hubs", "rdpg", "disconnected"):
        assert not is_map(as_adjacency(draw_network(kind, 2000, degree=6)[0]))


def test_slow_waves_span_the_leading_eigenvectors(draw_map):
    adjacency = as_adjacency(draw_map(1200)[0])
    exact = linalg.eigh(adjacency.toarray(), np.diag(adjacency.sum(axis=1)))[1][:, -10:]
    values, waves = slow_waves(adjacency, 30)
    np.testing.assert_allclose(waves.T @ waves, np.eye(30), atol=1e-3)
    assert np.all(np.diff(values) <= 0)
    assert np.sum((waves.T @ exact) ** 2) > 0.95 * np.sum(exact**2)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_slow_waves_ignore_the_weights_unit(draw_map, unit):
    adjacency = as_adjacency(draw_map(600)[0])
    found, expected = (slow_waves(A, 10)[0] for A in (unit * adjacency, adjacency))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("n_sections", [250, 400, 700, 1500])
def test_a_map_may_have_hundreds_of_sections(n_sections):
    sections = sparse.kron(sparse.eye_array(n_sections), sparse.eye_array(120, k=1))
    values, waves = slow_waves(as_adjacency(sections), 30)
    np.testing.assert_allclose(values, 1, atol=1e-5)
    np.testing.assert_allclose(waves.T @ waves, np.eye(30), atol=1e-2)


def test_a_large_map_is_reordered_without_mixing_up_its_rows(rng, draw_map):
    network, points = draw_map(12_000)
    totals, batch = rng.lognormal(0, 0.5, 12_000), points[:, 0] < 0.5
    means = np.outer(0.2 * totals * (1 + batch), np.ones(20))
    means[:, 0] *= 1 + (points[:, 1] < 0.5)
    found = select_covariates(
        sparse.csr_array(rng.poisson(means)), network, nuisance=batch, totals=totals
    )
    assert found.log_pvalues[0] < -8 < np.median(found.log_pvalues[1:])
    assert found.support.sum() <= 4
    np.testing.assert_array_equal(found.depth.totals, totals)
    assert np.sum((found.embedding.T @ (points[:, 0] - 0.5)) ** 2) > 0.9 * 12_000 / 12


def test_a_few_strong_ties_stand_out_among_many_weak_ones(rng):
    labels = np.arange(900) % 3
    strong = sbm(labels, np.eye(3), 2.5, rng)
    weak = sbm(labels, np.ones((3, 3)), 30, rng)
    X = rng.normal(size=(900, 100)) + np.outer(labels == 0, np.arange(100) < 20)
    assert select_covariates(X, weak.maximum(50 * strong)).support[:20].mean() > 0.8
