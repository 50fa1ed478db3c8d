"""Moran's I, and permutation tests that give it and the paper's statistic an exact null."""

from ngcs.selection.paper import projection_scores
from ngcs.study.data import Data, Result
from ngcs.study.methods.autocorrelation import moran_statistic, morans_i, permutation_log_pvalues
from ngcs.study.methods.paper import from_pvalues, leading_vectors
from ngcs.study.sharing import shared

_morans_i = shared(morans_i)


def moran(data: Data, threshold: str = "bh") -> Result:
    """Moran's I with its usual normal null, one-sided."""
    return from_pvalues(_morans_i(data.X, data.network)[1], threshold)


def moran_permuted(data: Data, seed: int, permutations: int = 199, threshold: str = "bh") -> Result:
    """Moran's I against shuffles of each column."""
    statistic = moran_statistic(data.network)
    return from_pvalues(permutation_log_pvalues(statistic, data.X, permutations, seed), threshold)


def paper_permuted(
    data: Data, seed: int, K_hat: int | None = None, permutations: int = 199, threshold: str = "bh"
) -> Result:
    """The paper's statistic, on standardised columns, against shuffles of each column."""
    basis = leading_vectors(data, K_hat, "adjacency")
    log_pvalues = permutation_log_pvalues(
        lambda X: projection_scores(X, basis, standardize=True)[0], data.X, permutations, seed
    )
    return from_pvalues(log_pvalues, threshold, basis)
