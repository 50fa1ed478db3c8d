"""Moran's I, and a plain permutation test for any statistic: what the default is compared with."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from ngcs._compute.arrays import Matrix, as_covariates
from ngcs.networks.adjacency import as_adjacency
from ngcs.study.arrays import column_moments, column_products


def morans_i(X: Any, network: Any) -> tuple[np.ndarray, np.ndarray]:
    """Moran's I of each column, and its one-sided log p-value under the usual normal null.

    Constant columns get NaN.
    """
    A = as_adjacency(network)
    scores = moran_statistic(A)(as_covariates(X).astype(np.float64, copy=False))
    n, degrees = A.shape[0], A.sum(axis=1)
    s0, s1, s2 = degrees.sum(), 2 * A.data @ A.data, 4 * degrees @ degrees
    mean = -1 / (n - 1)
    variance = (n * n * s1 - n * s2 + 3 * s0**2) / ((n * n - 1) * s0**2) - mean**2
    return scores, special.log_ndtr((mean - scores) / np.sqrt(variance))


def moran_statistic(network: Any) -> Callable[[Matrix], np.ndarray]:
    """The function from a float matrix to its columns' Moran's I on `network`."""
    A = as_adjacency(network)
    degrees = A.sum(axis=1)

    def statistic(X: Matrix) -> np.ndarray:
        mean, variance = column_moments(X)
        agreement = (column_products(X, A @ X) - 2 * mean * (X.T @ degrees)) / degrees.sum()
        return (agreement + mean**2) / variance

    return statistic


def permutation_log_pvalues(
    statistic: Callable[[Matrix], np.ndarray],
    X: Any,
    n_permutations: int = 999,
    random_state: Any = 0,
) -> np.ndarray:
    """Log p-values of large values of `statistic`, each column against its own shuffles.

    A column stops once 20 shuffles reach it (Besag and Clifford, 1991). No p-value is below
    1 / (n_permutations + 1).
    """
    enough = 20
    rng = np.random.default_rng(random_state)
    X = as_covariates(X).astype(np.float64)
    observed = statistic(X)
    reached, tried = np.zeros((2, len(observed)))
    columns, part = np.arange(len(observed)), X
    for number in range(n_permutations):
        if number % enough == 0:
            columns = np.flatnonzero((reached < enough) & ~np.isnan(observed))
            if len(columns) == 0:
                break
            part = X[:, columns]
        shuffled = statistic(part[rng.permutation(X.shape[0])])
        running = reached[columns] < enough
        tolerance = 1e-9 * (1 + np.abs(observed[columns]))
        reached[columns] += running & (shuffled >= observed[columns] - tolerance)
        tried[columns] += running
    unfinished = reached < enough
    return np.where(
        np.isnan(observed), np.nan, np.log((reached + unfinished) / (tried + unfinished))
    )
