"""The paper's models, and departures from them."""

from copy import deepcopy
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ngcs._compute.compiler import kernel
from ngcs.networks.generators import dcsbm, rdpg
from ngcs.study.data import Data, Population
from ngcs.study.generators.noise import noise_table

RESPONSE_SD = 0.5
_PARETO_SHAPE = 1.5
# On the sphere, one in this many of the pairs that are near enough is joined.
_NEAR_PAIRS_PER_EDGE = 5
_MISSING_SHARE = 0.8


def draw_network(
    rng: np.random.Generator,
    model: str = "dcsbm",
    N: int = 1000,
    n: int = 0,
    K: int = 3,
    degree: float = 20,
    degree_rate: float | None = None,
    mixing: float = 0.3,
    heterogeneity: float = 5,
    concentration: float = 0.1,
    rewired: float = 0,
    edge_weights: str = "none",
) -> Population:
    """An SBM, DCSBM or RDPG network, or one that joins nearby points on a sphere."""
    linked_rng, unlinked_rng, theta_rng, edge_rng = rng.spawn(4)

    def traits(rng: np.random.Generator, count: int) -> np.ndarray:
        if model == "rdpg":
            return rng.dirichlet(np.full(K + 1, concentration), count)[:, :K]
        if model == "sphere":
            directions = rng.standard_normal((count, K))
            return directions / np.linalg.norm(directions, axis=1, keepdims=True)
        return np.eye(K)[rng.integers(K, size=count)]

    Y = traits(linked_rng, N)
    if degree_rate is not None:
        degree = degree_rate * np.log(N)
    if model == "rdpg":
        network = rdpg(Y, degree, edge_rng)
    elif model == "sphere":
        network = _join_nearby(Y, degree, edge_rng)
    else:
        # Pareto quantiles, cut off where max θ / min θ reaches `heterogeneity`.
        tail = 1 - (heterogeneity if model == "dcsbm" else 1) ** -_PARETO_SHAPE
        theta = (1 - tail * theta_rng.random(N)) ** (-1 / _PARETO_SHAPE)
        B = np.where(np.eye(K, dtype=bool), 1.0, mixing)
        network = dcsbm(Y.argmax(axis=1), B, theta, degree, edge_rng)
    if rewired:
        network = _rewire(network, rewired, edge_rng)
    if edge_weights != "none":
        network = _weigh(network, Y, edge_weights, edge_rng)
    return Population(network, np.vstack([Y, traits(unlinked_rng, n)]))


def simulated(
    population: Population,
    seed: int,
    p: int = 1200,
    noise: str = "gaussian",
    correlation: float = 0,
    s: int = 50,
    beta: float | None = None,
    centred: bool = True,
    signal: float = 0.3,
    signal_rate: float | None = None,
    missing: str = "none",
) -> Data:
    """The paper's covariates: column j is Y M_j plus noise."""
    Y, N = population.latent, population.network.shape[0]
    if beta is not None:
        s = round(p ** (1 - beta))
    if signal_rate is not None:
        signal = np.sqrt(signal_rate * np.log(p) / N)
    fixed = _fixed_draws(population, seed, p)
    influential = fixed.ranks < s
    M = _loadings(fixed.directions[:s], signal, centred)
    X = np.empty((len(Y), p))
    draws = noise_table(seed, noise, len(Y), p, correlation)
    _add_columns(draws, np.flatnonzero(influential), Y @ M, X)
    if missing != "none":
        rows = _rows_with_gaps(population, missing)
        gaps = deepcopy(fixed.gap_rng).random((len(rows), p)) < _MISSING_SHARE
        X[rows] = np.where(gaps, np.nan, X[rows])
    return Data(
        X=X[:N],
        network=population.network,
        K=Y.shape[1],
        influential=influential,
        X2=X[N:],
        z=fixed.z,
        labels=Y.argmax(axis=1),
        target=fixed.target,
        latent=Y[:N],
        loadings=M,
        unit_noise=True,
    )


class _FixedDraws(NamedTuple):
    """What a sweep over the number and strength of the influential columns leaves as it is."""

    ranks: np.ndarray  # the order in which columns become influential
    directions: np.ndarray  # of their loadings
    target: np.ndarray
    z: np.ndarray
    gap_rng: np.random.Generator


@lru_cache(maxsize=1)
def _fixed_draws(population: Population, seed: int, p: int) -> _FixedDraws:
    Y, N = population.latent, population.network.shape[0]
    column_rng, loading_rng, response_rng = np.random.default_rng(seed).spawn(3)
    response = Y @ response_rng.standard_normal(Y.shape[1])
    response /= response[:N].std()
    z = response[N:] + response_rng.normal(0, RESPONSE_SD, len(Y) - N)
    directions = loading_rng.standard_normal((p, Y.shape[1]))
    return _FixedDraws(column_rng.permutation(p), directions, response[:N], z, column_rng)


def counts(
    population: Population,
    rng: np.random.Generator,
    p: int = 500,
    s: int = 50,
    signal: float = 0.3,
    confounding: float = 0.5,
) -> Data:
    """Poisson counts whose sequencing depth follows the communities; log depth is the nuisance."""
    N = population.network.shape[0]
    Y = population.latent[:N]
    K = Y.shape[1]
    log_depth = confounding * Y @ np.linspace(-1, 1, K) + rng.normal(0, 0.3, N)
    influential = rng.permutation(p) < s
    log_rate = log_depth[:, None] + rng.normal(0, 0.5, p)
    log_rate[:, influential] += Y @ _loadings(rng.standard_normal((s, K)), signal, centred=True)
    return Data(
        X=rng.poisson(np.exp(log_rate)).astype(float),
        network=population.network,
        K=K,
        influential=influential,
        latent=Y,
        nuisance=np.column_stack([log_depth, np.exp(log_depth)]),
    )


def _loadings(directions: np.ndarray, length: float, centred: bool) -> np.ndarray:
    M = np.ascontiguousarray(directions.T)
    if centred:
        M = M - M.mean(axis=0)
    return M * (length / np.linalg.norm(M, axis=0))


@kernel
def _add_columns(noise: np.ndarray, columns: np.ndarray, signal: np.ndarray, X: np.ndarray) -> None:
    """X = noise, with `signal` added to `columns` while each row is in the cache."""
    for i in range(len(X)):
        for j in range(X.shape[1]):
            X[i, j] = noise[i, j]
        for k, j in enumerate(columns):
            X[i, j] += signal[i, k]


def _rewire(network: sparse.csr_array, share: float, rng: np.random.Generator) -> sparse.csr_array:
    """Move each edge, with probability `share`, to a pair drawn uniformly."""
    N = network.shape[0]
    i, j = sparse.triu(network).nonzero()
    moved = rng.random(len(i)) < share
    i[moved] = rng.integers(N, size=moved.sum())
    j[moved] = (i[moved] + rng.integers(1, N, size=moved.sum())) % N
    return _undirected(i, j, np.ones(len(i)), N).sign()


def _join_nearby(points: np.ndarray, degree: float, rng: np.random.Generator) -> sparse.csr_array:
    """A soft random geometric graph on the unit sphere."""
    from scipy.spatial import KDTree

    N, K = points.shape
    near = min(1, _NEAR_PAIRS_PER_EDGE * degree / (N - 1))
    # A quarter of the squared distance between uniform points has this beta law.
    radius = 2 * np.sqrt(special.betaincinv((K - 1) / 2, (K - 1) / 2, near))
    pairs = KDTree(points).query_pairs(radius, output_type="ndarray")
    i, j = pairs[rng.random(len(pairs)) < degree / (near * (N - 1))].T
    return _undirected(i, j, np.ones(len(i)), N)


def _weigh(
    network: sparse.csr_array, Y: np.ndarray, law: str, rng: np.random.Generator
) -> sparse.csr_array:
    i, j = sparse.triu(network).nonzero()
    if law == "stray":
        weights = np.where(rng.permutation(len(i)) == 0, 1e6, 1.0)
    elif law == "lognormal":
        weights = rng.lognormal(0, 2, len(i))
    elif law == "pareto":
        weights = 1 + rng.pareto(1, len(i))
    else:
        weights = 1 + 2 * np.maximum(np.einsum("ik,ik->i", Y[i], Y[j]), 0)
    return _undirected(i, j, weights, len(Y))


def _undirected(i: np.ndarray, j: np.ndarray, weights: np.ndarray, N: int) -> sparse.csr_array:
    edges = sparse.csr_array((weights, (i, j)), shape=(N, N))
    return edges + edges.T


def _rows_with_gaps(population: Population, pattern: str) -> np.ndarray:
    degrees = population.network.count_nonzero(axis=1)
    if pattern == "degree":
        return np.argsort(-degrees, kind="stable")[: len(degrees) // 3]
    # The first community, or a cap of the sphere.
    return np.flatnonzero(population.latent[: len(degrees), 0] > 0.5)
