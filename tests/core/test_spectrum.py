import numpy as np
import pytest
from scipy import sparse

from ngcs.networks import spectrum
from ngcs.networks.adjacency import as_adjacency, normalized
from ngcs.networks.spectrum import leading_eigenpairs, leading_left_singular_pairs, noise_edge


def by_magnitude(matrix):
    values = np.linalg.eigvalsh(matrix.toarray())
    return values[np.argsort(-np.abs(values))]


@pytest.mark.parametrize("kind", ["sbm", "hubs", "disassortative", "disconnected"])
@pytest.mark.parametrize("form", [lambda A: A, normalized])
@pytest.mark.parametrize("k", [1, 3, 20])
def test_agrees_with_a_dense_decomposition(draw_network, kind, form, k):
    matrix = form(as_adjacency(draw_network(kind, 300)[0]))
    values, vectors = leading_eigenpairs(matrix, k)
    np.testing.assert_allclose(np.abs(values), np.abs(by_magnitude(matrix)[:k]), atol=1e-8)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-5)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(k), atol=1e-10)


def test_finds_every_copy_of_a_repeated_eigenvalue(draw_network):
    piece = draw_network("sbm", 60, degree=8)[0]
    values, _ = leading_eigenpairs(as_adjacency(sparse.block_diag([piece] * 5)), 5)
    np.testing.assert_allclose(values, by_magnitude(piece)[0])


def test_left_singular_vectors(rng):
    matrix = as_adjacency(rng.random((200, 200)) < 0.05, symmetrize=False)
    left, expected, _ = np.linalg.svd(matrix.toarray())
    values, vectors = leading_left_singular_pairs(matrix, 4)
    np.testing.assert_allclose(values, expected[:4])
    np.testing.assert_allclose(np.abs(vectors.T @ left[:, :4]), np.eye(4), atol=1e-6)


def test_large_networks_converge_the_signal_and_keep_the_noise_orthonormal(
    draw_network, monkeypatch
):
    matrix = as_adjacency(draw_network("sbm", 2000, degree=20)[0])
    exact = leading_eigenpairs(matrix, 3)[1]
    monkeypatch.setattr(spectrum, "EXACT_NODES", 100)
    vectors = leading_eigenpairs(matrix, 10)[1]
    assert np.linalg.svd(exact.T @ vectors[:, :3])[1].min() > 0.9999
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(10), atol=1e-5)


def test_noise_edge_is_where_a_structureless_spectrum_ends(draw_network):
    matrix = normalized(as_adjacency(draw_network("sbm", 1000, k=1)[0]), 12)
    assert 0.95 < abs(by_magnitude(matrix)[1]) / noise_edge(matrix) < 1
