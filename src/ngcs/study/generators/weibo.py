"""The slides' Weibo design: ten topic shares hidden among fake columns."""

from functools import lru_cache

import numpy as np

from ngcs.generators import rdpg
from ngcs.study.data import Data, Population
from ngcs.study.generators.observed import dataset_by_name
from ngcs.study.generators.simulated import RESPONSE_SD

USERS, TOPICS = 3490, 10


def sample_sinanet(rng: np.random.Generator, N: int = 2000) -> Population:
    """Sinanet users, with the network among them."""
    sinanet = dataset_by_name("sinanet")
    users = rng.permutation(USERS)
    return Population(sinanet.network[users[:N]][:, users[:N]], sinanet.covariates[users])


def simulate_users(
    rng: np.random.Generator, N: int = 2000, degree: float = 9.4, concentration: float = 0.15
) -> Population:
    """Simulated users, with Dirichlet topic shares and an RDPG network."""
    # The defaults match Sinanet's mean degree among 2,000 users and the spread of its larger topics.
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
    X, influential = _study_1(population, seed, p, topic)
    shares = population.latent[N : N + n2]
    z = target = None
    if topic is not None:
        target = population.latent[:N, topic - 1]
        z = shares[:, topic - 1] + np.random.default_rng([seed, 1]).normal(0, RESPONSE_SD, n2)
    # Rows are drawn in order, so a larger Study 2 extends a smaller one.
    X2 = _with_topics(np.random.default_rng([seed, 2]), shares, topic, influential)
    return Data(X, population.network, TOPICS, influential, X2=X2, z=z, target=target)


@lru_cache(maxsize=1)
def _study_1(
    population: Population, seed: int, p: int, topic: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The same arrays for every n2, so that each method selects once."""
    rng = np.random.default_rng([seed, 3])
    influential = rng.permutation(p) < TOPICS - (topic is not None)
    shares = population.latent[: population.network.shape[0]]
    return _with_topics(rng, shares, topic, influential), influential


def _with_topics(
    rng: np.random.Generator, shares: np.ndarray, topic: int | None, influential: np.ndarray
) -> np.ndarray:
    X = rng.standard_normal((len(shares), len(influential)))
    X[:, influential] = shares if topic is None else np.delete(shares, topic - 1, axis=1)
    return X
