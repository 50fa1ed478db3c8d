"""Textbook selectors that use the network, and permutation tests that give them an exact null."""

from typing import Any

import numpy as np
from scipy import special

from ngcs.networks.adjacency import normalized
from ngcs.selection.paper import projection_scores
from ngcs.study.arrays import adjacency, column_moments, column_products, mean_filled
from ngcs.study.data import Data, Result
from ngcs.study.methods.autocorrelation import moran_statistic, morans_i, permutation_log_pvalues
from ngcs.study.methods.communities import spectral_communities
from ngcs.study.methods.paper import from_pvalues, leading_vectors
from ngcs.study.sharing import shared

_morans_i = shared(morans_i)
_normalized = shared(normalized)
_permutation_test = shared(
    lambda X, weights, count, seed: permutation_log_pvalues(
        moran_statistic(weights), X, count, seed
    )
)


def moran(data: Data, threshold: str = "bh", by_degree: bool = False) -> Result:
    """Moran's I with its usual normal null, one-sided. Missing cells get the column's mean."""
    log_pvalues = _morans_i(mean_filled(data.X), _weights(data, by_degree))[1]
    return from_pvalues(log_pvalues, threshold)


def moran_permuted(
    data: Data, seed: int, permutations: int = 199, threshold: str = "bh", by_degree: bool = False
) -> Result:
    """Moran's I against shuffles of each column."""
    weights = _weights(data, by_degree)
    return from_pvalues(_permutation_test(data.X, weights, permutations, seed), threshold)


def paper_permuted(
    data: Data,
    seed: int,
    K_hat: int | None = None,
    matrix: str = "adjacency",
    permutations: int = 199,
    threshold: str = "bh",
) -> Result:
    """The paper's statistic, on standardised columns, against shuffles of each column."""
    basis = leading_vectors(data, K_hat, matrix)
    log_pvalues = permutation_log_pvalues(
        lambda X: projection_scores(X, basis, standardize=True)[0], data.X, permutations, seed
    )
    return from_pvalues(log_pvalues, threshold, basis)


def anova(data: Data, seed: int, K_hat: int | None = None, threshold: str = "bh") -> Result:
    """Regularised spectral clustering into K̂ groups, then a one-way F test of each column."""
    groups = spectral_communities(data, K_hat, seed)
    return from_pvalues(_f_test(mean_filled(data.X), groups), threshold)


def laplacian_score(data: Data) -> Result:
    """The Laplacian score (He, Cai and Niyogi, 2005). It ranks the columns, and has no cut-off."""
    A, X = adjacency(data.network), mean_filled(data.X)
    degrees = A.sum(axis=1)
    at_the_mean = (X.T @ degrees) ** 2 / degrees.sum()
    squares = (X * X).T @ degrees
    spread = squares - at_the_mean
    # One minus f'Lf / f'Df, where f is the column less its degree-weighted mean.
    agreement = column_products(X, A @ X) - at_the_mean
    varies = spread > 1e-12 * squares
    return Result(scores=np.divide(agreement, spread, np.full(len(spread), -np.inf), where=varies))


def _weights(data: Data, by_degree: bool) -> Any:
    A = adjacency(data.network)
    return _normalized(A) if by_degree else A


@shared
def _f_test(X: Any, groups: np.ndarray) -> np.ndarray:
    members = groups[:, None] == np.unique(groups)
    (N, K), sizes = members.shape, members.sum(axis=0)
    mean, variance = column_moments(X)
    between = (X.T @ (members / sizes) - mean[:, None]) ** 2 @ sizes / N
    # The F test in its beta form: the share of the variance that lies within groups.
    within = np.clip(1 - between / variance, 0, 1)
    return np.log(np.maximum(special.betainc((N - K) / 2, (K - 1) / 2, within), 1e-300))
