"""Counts on a map, where each spot's total follows the anatomy."""

import numpy as np

from ngcs.networks.neighbours import nearest_neighbor_network
from ngcs.shuffle import shuffled_columns
from ngcs.study.data import Data
from ngcs.study.generators.observed import dataset_by_name

# The negative binomial's variance is mean + mean² / size.
_SIZE = 10
_FOCI, _FOCUS_AREA = 3, 0.015
_DETECTED_IN = 0.1
# The number of eigenvectors for methods that ask for K; a map has no true one.
_RANK = 10


def spots(
    rng: np.random.Generator,
    N: int = 1000,
    p: int = 400,
    s: int = 40,
    pattern: str = "domain",
    fold: float = 2,
    confounding: float = 0.5,
    nulls: str = "depth",
    logged: bool = False,
) -> Data:
    """Negative binomial counts at random places, each joined to its six nearest.

    An influential gene is raised `fold` times in a half of the map or in three small discs, which
    are its own. Log depth is a smooth wave with standard deviation `confounding`, plus noise.
    """
    places = rng.random((N, 2))
    wave = np.sin(2 * np.pi * (places + rng.random(2))).sum(axis=1)
    depth = np.exp(confounding * wave + rng.normal(0, 0.3, N))
    mean = np.outer(depth, rng.lognormal(0, 1, p))
    influential = rng.permutation(p) < s
    for gene in np.flatnonzero(influential):
        mean[_region(rng, places, pattern), gene] *= fold
    X = _counts(rng, mean)
    if nulls == "shuffled":
        # A third of the null genes: the rest keep the totals following the map.
        decoys = np.flatnonzero(~influential)[::3]
        X[:, decoys] = shuffled_columns(X[:, decoys], rng)
    return _tissue(X, places, influential, logged)


def olfactory_bulb(
    rng: np.random.Generator, null_genes: int = 1000, nulls: str = "depth", logged: bool = False
) -> Data:
    """The bulb's genes seen in a tenth of its spots, counted as influential, beside null genes.

    A null gene is a real one redrawn in proportion to each spot's total, or shuffled.
    """
    bulb = dataset_by_name("olfactory_bulb")
    real = bulb.covariates[:, (bulb.covariates > 0).mean(axis=0) >= _DETECTED_IN]
    models = real[:, rng.choice(real.shape[1], null_genes)]
    if nulls == "shuffled":
        decoys = shuffled_columns(models, rng)
    else:
        decoys = _counts(rng, bulb.nuisance / bulb.nuisance.sum() * models.sum(axis=0))
    order = rng.permutation(real.shape[1] + null_genes)
    X = np.hstack([real, decoys])[:, order]
    return _tissue(X, bulb.coordinates, order < real.shape[1], logged)


def _region(rng: np.random.Generator, places: np.ndarray, pattern: str) -> np.ndarray:
    if pattern == "domain":
        return (places - 0.5) @ rng.standard_normal(2) > 0
    centres = rng.uniform(0.1, 0.9, (_FOCI, 1, 2))
    return np.pi * ((places - centres) ** 2).sum(axis=2).min(axis=0) < _FOCUS_AREA


def _counts(rng: np.random.Generator, mean: np.ndarray) -> np.ndarray:
    return rng.negative_binomial(_SIZE, _SIZE / (_SIZE + mean)).astype(float)


def _tissue(X: np.ndarray, places: np.ndarray, influential: np.ndarray, logged: bool) -> Data:
    totals = X.sum(axis=1, keepdims=True)
    return Data(
        np.log1p(1e4 * X / np.maximum(totals, 1)) if logged else X,
        nearest_neighbor_network(places),
        _RANK,
        influential,
        nuisance=totals,
        coordinates=places,
    )
