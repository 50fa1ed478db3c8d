import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from ngcs.networks import spectrum
from ngcs.networks.adjacency import as_adjacency, normalized
from ngcs.networks.generators import sbm
from ngcs.networks.spectrum import (
    UnconvergedWarning,
    laplacian_eigenpairs,
    leading_eigenpairs,
    leading_left_singular_pairs,
    noise_edge,
    rough_eigenpairs,
)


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
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-7)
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
    with pytest.warns(UnconvergedWarning, match="last 7 eigenvalues"):
        vectors = leading_eigenpairs(matrix, 10)[1]
    assert np.linalg.svd(exact.T @ vectors[:, :3])[1].min() > 0.9999
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(10), atol=1e-5)


def test_noise_edge_is_where_a_structureless_spectrum_ends(draw_network):
    matrices = [normalized(as_adjacency(draw_network("sbm", 1000, k=1)[0]), 12) for _ in range(9)]
    ratios = [abs(leading_eigenpairs(matrix, 2)[0][1]) / noise_edge(matrix) for matrix in matrices]
    assert 0.95 < np.median(ratios) < 1


def spider(n_legs):
    """Legs of two nodes on a hub: 1 and -1 each repeat more often than a block can hold."""
    legs = [(0, leg) for leg in range(1, n_legs + 1)]
    return nx.Graph(legs + [(leg, -leg) for _, leg in legs])


SYMMETRIC = {
    "ring": nx.cycle_graph(400),
    "lattice": nx.grid_2d_graph(20, 20),
    "star": nx.star_graph(300),
    "spider": spider(150),
    "caves": nx.connected_caveman_graph(60, 5),
    "pairs": nx.Graph([(i, -i) for i in range(1, 200)]),
}


@pytest.mark.parametrize("name", SYMMETRIC)
@pytest.mark.parametrize("k", [3, 20])
def test_ties_are_converged_and_do_not_depend_on_rounding(name, k, rng):
    matrix = normalized(as_adjacency(nx.to_scipy_sparse_array(SYMMETRIC[name])))
    values, vectors = leading_eigenpairs(matrix, k)
    exact = by_magnitude(matrix)
    exact = exact[np.lexsort((-exact, -np.abs(exact).round(9)))]
    np.testing.assert_allclose(values, exact[:k], atol=1e-8)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-8)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(k), atol=1e-10)
    nudge = sparse.diags_array(1 + 2e-16 * rng.integers(-2, 3, matrix.shape[0]))
    nudged = sparse.csr_array(nudge @ matrix @ nudge)
    np.testing.assert_allclose(leading_eigenpairs(nudged, k)[1], vectors, atol=1e-5)


def test_a_spectrum_that_falls_off_steeply(rng, monkeypatch):
    monkeypatch.setattr(spectrum, "_DENSE_NODES", 0)
    monkeypatch.setattr(spectrum, "_ATTEMPTS", ((1, 100),))
    positions = rng.random(300)
    matrix = sparse.csr_array(np.exp(-10 * np.subtract.outer(positions, positions) ** 2))
    values, vectors = leading_eigenpairs(matrix, 12)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-9 * values[0])


def test_running_out_of_products_is_an_error_or_a_dense_decomposition(monkeypatch):
    ring = as_adjacency(nx.to_scipy_sparse_array(SYMMETRIC["ring"]))
    expected = leading_eigenpairs(ring, 4)[1]
    monkeypatch.setattr(spectrum, "_ATTEMPTS", ((1, 10), (2, 10)))
    np.testing.assert_allclose(leading_eigenpairs(ring, 4)[1], expected, atol=1e-5)
    monkeypatch.setattr(spectrum, "_DENSE_NODES", 0)
    with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
        leading_eigenpairs(ring, 4)


@pytest.mark.parametrize("directed", [False, True])
def test_tiny_components_leave_the_laplacian_basis_as_it_was(draw_network, directed):
    core = as_adjacency(draw_network("sbm", 300, degree=20)[0])
    whole = as_adjacency(sparse.block_diag([core, *[1 - np.eye(2), 1 - np.eye(3)] * 30, [[0]]]))
    values, vectors = laplacian_eigenpairs(whole, 4, directed)
    expected = leading_eigenpairs(normalized(core), 4)
    np.testing.assert_allclose(np.abs(values), np.abs(expected[0]))
    np.testing.assert_allclose(np.abs(expected[1].T @ vectors[:300]), np.eye(4), atol=1e-6)


def test_tiny_components_fill_the_places_that_are_left():
    matrix = as_adjacency(sparse.block_diag([1 - np.eye(2), 1 - np.eye(5)]))
    np.testing.assert_allclose(laplacian_eigenpairs(matrix, 6)[0], [1, *[-0.25] * 4, 1])


@pytest.mark.parametrize("decompose", [leading_eigenpairs, laplacian_eigenpairs])
def test_node_order_does_not_matter_among_components(rng, decompose):
    pieces = [rng.random((size, size)) for size in (2, 2, 3, 20, 20, 25, 150, 150)]
    matrix = as_adjacency(sparse.block_diag(pieces))
    order = rng.permutation(matrix.shape[0])
    for k in (1, 4, 12):
        reordered = decompose(as_adjacency(matrix[order][:, order]), k)[1]
        np.testing.assert_allclose(reordered, decompose(matrix, k)[1][order], atol=1e-6)


@pytest.mark.parametrize(("dtype", "count"), [(np.uint8, 256), (np.int8, 130)])
def test_repeated_entries_add_up_in_any_type(dtype, count):
    edges = sparse.coo_array((np.ones(count, dtype), ([0] * count, [1] * count)), shape=(2, 2))
    assert as_adjacency(edges)[0, 1] == count
    assert edges.nnz == count


@pytest.mark.parametrize(("k", "n_returned"), [(4, 14), (20, 30)])
def test_the_rough_search_widens_only_while_it_finds_structure(rng, k, n_returned):
    network = sbm(np.arange(1500) % k, 0.02 + np.eye(k), 25, rng)
    matrix = normalized(as_adjacency(network), 25)
    values, vectors, edge = rough_eigenpairs(matrix, 30, 0.005, until_noise=True)
    exact_values, exact = leading_eigenpairs(matrix, k)
    assert len(values) == n_returned
    assert exact_values[-1] > edge
    np.testing.assert_allclose(values[:k], exact_values, rtol=1e-3)
    assert np.linalg.svd(exact.T @ vectors[:, :k])[1].min() > 0.999
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(n_returned), atol=1e-4)
