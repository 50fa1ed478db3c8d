"""Graphs and tables unlike those of the other suites, at two sizes."""

import subprocess
import sys
from contextlib import chdir
from tempfile import TemporaryDirectory

import networkx
import numpy as np
from measure import sized, table, timed
from scipy import sparse
from scipy.spatial.distance import cdist
from studies import communities, tissue

from ngcs import NGCS, NGClu
from ngcs.networks.neighbours import nearest_neighbor_network


def _graph(build, *settings):
    return lambda n, rng: networkx.to_scipy_sparse_array(build(n, *settings), format="csr")


def _weighted(n, rng):
    network = sparse.triu(communities(n, rng)[0], format="csr")
    network.data = rng.lognormal(0, 1.5, network.nnz)
    return network


def _households(n, rng):
    return sparse.kron(sparse.eye_array(n // 4), 1 - np.eye(4), format="csr")


def _two_modes(n, rng):
    """Nine tenths are users, with ten ties each to items of very unequal popularity."""
    users, items = n - n // 10, (n // 10 * rng.random(10 * n) ** 3).astype(int)
    ends = rng.integers(users, size=10 * n), users + items
    return sparse.csr_array((np.ones(10 * n), ends), (n, n)).sign()


def _weighted_neighbours(n, rng):
    points = rng.normal(size=(n, 6)) + 3 * rng.normal(size=(5, 6))[rng.integers(5, size=n)]
    network = sparse.coo_array(nearest_neighbor_network(points, 15))
    network.data = np.exp(-np.sum((points[network.row] - points[network.col]) ** 2, axis=1) / 2)
    return network


def _kernel(n, rng):
    points = rng.random((n, 2))
    return np.exp(-100 * cdist(points, points, "sqeuclidean"))


def _with_gaps(n, rng):
    return np.where(rng.random((n, 200)) < 0.1, np.nan, rng.normal(size=(n, 200)))


def _words(n, rng):
    words = np.minimum(rng.zipf(1.3, 30 * n), 30_000) - 1
    return sparse.csr_array((np.ones(30 * n), (np.arange(30 * n) // 30, words)), (n, 30_000)).sign()


def _normal(p):
    return lambda n, rng: rng.normal(size=(n, p)).astype(np.float32)


# Nodes at the smaller size, the network, and the table.
SHAPES = {
    "Ring, 5 columns": (20_000, _graph(networkx.cycle_graph), _normal(5)),
    "Tree, survey scales": (
        5000,
        _graph(networkx.random_labeled_tree),
        lambda n, rng: rng.integers(1, 6, (n, 60)),
    ),
    "Star, 100 columns": (
        2000,
        lambda n, rng: _graph(networkx.star_graph)(n - 1, rng),
        _normal(100),
    ),
    "Scale-free, Zipf words": (5000, _graph(networkx.barabasi_albert_graph, 3), _words),
    "Small world, genotypes": (
        1000,
        _graph(networkx.watts_strogatz_graph, 10, 0.05),
        lambda n, rng: rng.binomial(2, rng.uniform(0.02, 0.5, 3000), (n, 3000)).astype(np.int8),
    ),
    "Households, gaps": (2000, _households, _with_gaps),
    "Weighted, 300 columns": (3000, _weighted, _normal(300)),
    "All pairs, 300 columns": (300, lambda n, rng: rng.beta(2, 2, (n, n)), _normal(300)),
    "Gaussian kernel, 200 columns": (300, _kernel, _normal(200)),
    "Two modes, 100 columns": (5000, _two_modes, _normal(100)),
    "Weighted neighbours, 50 columns": (5000, _weighted_neighbours, _normal(50)),
    "Few nodes, 30,000 columns": (80, lambda n, rng: communities(n, rng, 8)[0], _normal(30_000)),
    "Map, deep counts": (
        2000,
        lambda n, rng: tissue(n, rng)[1],
        lambda n, rng: rng.poisson(np.outer(rng.lognormal(0, 0.5, n), rng.lognormal(3, 1, 400))),
    ),
}


def shapes(rng):
    """Seconds for NGCS, NGClu(3) and `ngcs select`, at N nodes and at ten times as many."""
    _row("Map, deep counts", 300, rng)  # compiles
    table(_row(name, sized(k * n), rng) for name, (n, *_) in SHAPES.items() for k in (1, 10))


def _row(name, n, rng):
    network, X = (draw(n, rng) for draw in SHAPES[name][1:])
    row = {"Shape": name, "N": f"{n:,}"}
    for model in (NGCS(), NGClu(3)):
        row[type(model).__name__] = timed(model.fit, X, network=network, patience=0.3)[0]
    with TemporaryDirectory() as folder, chdir(folder):
        sparse.save_npz("network.npz", sparse.csr_array(network), compressed=False)
        file = "X.npz" if sparse.issparse(X) else "X.npy"
        (sparse.save_npz if sparse.issparse(X) else np.save)(file, X)
        words = f"-m ngcs select --network network.npz --covariates {file} --weights similarities"
        command = [sys.executable, *words.split()]
        row["Command"] = timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)[0]
    return row
