import warnings

import numpy as np
import pytest
from scipy import stats

from ngcs.networks.generators import ClippedProbabilityWarning, dcsbm, rdpg
from ngcs.networks.neighbours import nearest_neighbor_network


@pytest.fixture
def draw_network(rng):
    """Draw a network of a named kind, with the subjects' hidden positions."""

    def draw(kind, n_nodes=600, degree=12, k=3):
        if kind == "rdpg":
            positions = rng.dirichlet(np.full(k + 1, 0.3), n_nodes)[:, :k]
            return rdpg(positions, degree, rng), positions
        if kind == "disconnected":
            k, degree = n_nodes // 10, 2
        labels = rng.permutation(n_nodes) % k
        between = {"disassortative": 6, "disconnected": 0}.get(kind, 0.3)
        tail = {"dcsbm": 2.5, "hubs": 1.3}.get(kind)
        theta = 1 + rng.pareto(tail, n_nodes) if tail else np.ones(n_nodes)
        with warnings.catch_warnings(action="ignore", category=ClippedProbabilityWarning):
            network = dcsbm(labels, np.where(np.eye(k), 1, between), theta, degree, rng)
        return network, np.eye(k)[labels]

    return draw


@pytest.fixture
def draw_signal(rng):
    """Column means: the first `n_signals` load on the positions with length 1, the rest are 0."""

    def draw(positions, n_columns, n_signals):
        loadings = rng.normal(size=(positions.shape[1], n_signals))
        loadings -= loadings.mean(axis=0)
        means = positions @ (loadings / np.linalg.norm(loadings, axis=0))
        return np.pad(means, [(0, 0), (0, n_columns - n_signals)])

    return draw


@pytest.fixture
def draw_map(rng):
    """Draw random points in the unit square, with their 6-nearest-neighbour network."""

    def draw(n_nodes):
        points = rng.random((n_nodes, 2))
        return nearest_neighbor_network(points), points

    return draw


@pytest.fixture
def assert_calibrated():
    """Fail if null p-values are too often small, or so seldom that the test could find nothing."""

    def check(log_pvalues, below_half=0.2):
        pvalues = np.exp(log_pvalues[~np.isnan(log_pvalues)])
        # The slack covers the variance that shared shuffles add to the binomial.
        for level, slack in ((0.05, 1.15), (0.01, 1.3), (0.001, 1.5), (0.0001, 1.5)):
            assert np.sum(pvalues <= level) <= stats.binom.isf(1e-5, len(pvalues), slack * level)
        assert np.mean(pvalues <= 0.5) > below_half

    return check
