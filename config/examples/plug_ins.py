"""One plug-in of each kind, used by plug_ins.yaml and extends.yaml."""

import numpy as np
from scipy import sparse, special

from ngcs.study.data import Data, Result


def ring(
    rng: np.random.Generator, amplitude: float, waves: int, N: int = 300, p: int = 100
) -> dict:
    """Nodes on a circle, each joined to six neighbours; ten columns are waves around it."""
    nodes = np.arange(N)
    network = sparse.csr_array(sum(np.roll(np.eye(N), step, axis=1) for step in (1, 2, 3)))
    X = rng.standard_normal((N, p))
    X[:, :10] += amplitude * np.sin(2 * np.pi * (waves * nodes[:, None] / N + rng.random(10)))
    return {"X": X, "network": network + network.T, "influential": np.arange(p) < 10, "K": 3}


def caves(rng: np.random.Generator, bridges: int, N: int = 300, n: int = 0, K: int = 4) -> dict:
    """A network model: K sparse groups, and `bridges` edges between nodes drawn at random."""
    labels = rng.integers(K, size=N + n)
    edges = (labels[:N, None] == labels[:N]) & (rng.random((N, N)) < 0.1)
    edges[rng.integers(N, size=bridges), rng.integers(N, size=bridges)] = True
    edges = np.triu(edges, 1)
    return {"network": edges + edges.T, "labels": labels}


def neighbour_correlation(data: Data) -> dict:
    """Correlate each column with its sum over neighbours."""
    X = (data.X - data.X.mean(axis=0)) / data.X.std(axis=0)
    z = (X * (data.network @ X)).sum(axis=0) / np.sqrt(2 * data.network.sum())
    return {"pvalues": special.ndtr(-z)}


def precision(data: Data, result: Result) -> float:
    return data.influential[result.support].mean() if result.support.any() else 1.0
