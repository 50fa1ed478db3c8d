"""The slides' Weibo design: ten topic shares hidden among fake columns."""

from functools import lru_cache

import numpy as np

from ngcs.networks.generators import rdpg
from ngcs.study.data import Data, Population
from ngcs.study.datasets import DATASETS
from ngcs.study.generators.noise import standard_normal
from ngcs.study.generators.observed import dataset_by_name
from ngcs.study.generators.simulated import RESPONSE_SD

USERS, TOPICS = DATASETS["sinanet"].shape
_ROW_BATCH = 500


def sample_sinanet(rng: np.random.Generator, N: int = 2000) -> Population:
    """Sinanet users, with the network among them."""
    sinanet = dataset_by_name("sinanet")
    users = rng.permutation(USERS)
    return Population(sinanet.network[users[:N]][:, users[:N]], sinanet.covariates[users])


def simulate_users(
    rng: np.random.Generator, N: int = 2000, degree: float = 9.4, concentration: float = 0.15
) -> Population:
    """Simulated users, with Dirichlet topic shares and an RDPG network."""
    # The defaults match Sinanet's mean degree among 2,000 users, and its larger topics' spread.
    shares = rng.dirichlet(np.full(TOPICS, concentration), USERS)
    # Cubed shares make users follow those with the same main topic, as members of a forum do.
    return Population(
        rdpg(shares[:N] ** 3 / (shares[:N] ** 3).sum(1)[:, None], degree, rng), shares
    )


def weibo(
    population: Population, seed: int, p: int = 3000, topic: int | None = None, n2: int = 0
) -> Data:
    """Topic shares padded with standard normal columns; Study 2 is drawn from the other users."""
    N = population.network.shape[0]
    rows = N + -(-n2 // _ROW_BATCH) * _ROW_BATCH
    (X, X2), influential = _covariates(population, seed, p, topic, rows)
    z = target = None
    if topic is not None:
        share = population.latent[:, topic - 1]
        target = share[:N]
        z = share[N : N + n2] + np.random.default_rng([seed, 1]).normal(0, RESPONSE_SD, n2)
    return Data(X, population.network, TOPICS, influential, X2=X2[:n2], z=z, target=target)


@lru_cache(maxsize=1)
def _covariates(
    population: Population, seed: int, p: int, topic: int | None, rows: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Both studies' columns. A sweep over n2 gets the same arrays, so each method selects once."""
    rng = np.random.default_rng(seed)
    shares = population.latent[:rows]
    if topic is not None:
        shares = np.delete(shares, topic - 1, axis=1)
    influential = rng.permutation(p) < shares.shape[1]
    X = standard_normal(rng, (len(shares), p))
    X[:, influential] = shares
    return np.split(X, [population.network.shape[0]]), influential
