"""The compiled passes over a network against dense algebra and SciPy."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ngcs.networks.adjacency import as_adjacency, components, normalized


def small_networks():
    """Directed, symmetric, and symmetric but for one entry; with loops and isolated nodes."""
    rng = np.random.default_rng(0)
    for kind in np.arange(300) % 3:
        n = rng.integers(3, 30)
        A = rng.integers(1, 4, (n, n)) * (rng.random((n, n)) < rng.random() ** 3)
        A[1, 2] = 4
        A = np.maximum(A, A.T) if kind else A
        if kind == 2:
            A[0, rng.integers(n)] = rng.integers(3)
        yield A


@pytest.mark.parametrize("symmetrize", [True, False])
def test_against_dense_algebra(symmetrize):
    for A in small_networks():
        expected = np.maximum(A, A.T * symmetrize) * (1 - np.eye(len(A)))
        adjacency = as_adjacency(sparse.csr_array(A), symmetrize=symmetrize)
        np.testing.assert_array_equal(adjacency.toarray(), expected)
        assert adjacency.nnz == np.count_nonzero(expected)
        labels = connected_components(adjacency, directed=False)[1]
        np.testing.assert_array_equal(components(adjacency), labels)
        degrees = np.outer(expected.sum(axis=1) + 0.5, expected.sum(axis=0) + 0.5)
        np.testing.assert_allclose(normalized(adjacency, 0.5).toarray(), expected / degrees**0.5)
