import warnings

import numpy as np
import pytest

from ngcs.networks.generators import ClippedProbabilityWarning, dcsbm, rdpg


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
