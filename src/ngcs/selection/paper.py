"""The test statistics of Shen and Wang (arXiv 2504.04866), with their χ² null laws."""

from typing import Any

import numpy as np
from scipy import sparse, special

from ngcs._compute.arrays import as_covariates
from ngcs.networks.adjacency import normalized
from ngcs.networks.spectrum import leading_eigenpairs, leading_left_singular_pairs
from ngcs.selection.outcome import ColumnTests, Selection
from ngcs.selection.projection import project


def paper_spectrum(
    adjacency: sparse.csr_array,
    n_components: int,
    matrix: str = "adjacency",
    directed: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and vectors. The first k of them serve any smaller K̂."""
    decompose = leading_left_singular_pairs if directed else leading_eigenpairs
    return decompose(normalized(adjacency) if matrix == "laplacian" else adjacency, n_components)


def paper_selection(
    X: Any,
    eigenvalues: np.ndarray,
    basis: np.ndarray,
    *,
    threshold: str = "hc+",
    fdr: float = 0.05,
    standardize: bool = True,
) -> Selection:
    """The paper's method on the output of `paper_spectrum`, or on any orthonormal `basis`."""
    scores, effects = projection_scores(X, basis, standardize=standardize)
    notes = np.where(np.isnan(scores), "constant column", "")
    tests = ColumnTests(
        chi2_log_sf(scores, basis.shape[1]), effects, np.full(len(notes), ""), notes
    )
    return Selection.of(
        tests,
        threshold,
        fdr,
        method="paper",
        scores=scores,
        eigenvalues=eigenvalues,
        embedding=basis,
        standardized=standardize,
    )


def chi2_log_sf(statistic: np.ndarray, df: float) -> np.ndarray:
    """log P(χ²_df > statistic), finite long after the probability itself underflows."""
    a, x = df / 2, np.asarray(statistic, dtype=np.float64) / 2
    tail = special.gammaincc(a, x)
    far = tail < 1e-280
    log_tail = np.log(np.where(far, 1.0, tail))
    if far.any():
        x = np.minimum(x[far], 1e300)
        # Legendre's continued fraction for the incomplete gamma function; far out it is short.
        fraction = np.zeros_like(x)
        for depth in range(20, 0, -1):
            fraction = depth * (depth - a) / (x + 2 * depth + 1 - a - fraction)
        log_tail[far] = a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a - fraction)
    return log_tail


def chi2_screening(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each raw column's sum of squares, and its log p-value against χ² with N degrees.

    The null law needs noise of mean 0 and variance 1; on standardised columns the statistic is
    constant. Constant columns get NaN.
    """
    X = as_covariates(X)
    projection = project(X, np.empty((X.shape[0], 0)), standardize=False)
    scores = np.where(projection.constant, np.nan, projection.sum_of_squares)
    return scores, chi2_log_sf(scores, X.shape[0])


def projection_test(
    X: Any, basis: np.ndarray, *, standardize: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's squared length t_j on an orthonormal `basis`, and its χ² log p-value.

    Constant columns get NaN.

    Examples
    --------
    >>> basis = np.array([[1.0], [0.0], [0.0]])
    >>> projection_test([[3, 1], [0, 1], [0, 1]], basis, standardize=False)[0]
    array([ 9., nan])
    """
    scores, _ = projection_scores(X, basis, standardize=standardize)
    return scores, chi2_log_sf(scores, basis.shape[1])


def projection_scores(
    X: Any, basis: np.ndarray, *, standardize: bool
) -> tuple[np.ndarray, np.ndarray]:
    """t_j, and the share of the column's sum of squares that it makes up."""
    projection = project(as_covariates(X), basis, standardize=standardize)
    with np.errstate(all="ignore"):
        scores = np.where(projection.constant, np.nan, np.sum(projection.coordinates**2, axis=0))
        return scores, scores / projection.sum_of_squares
