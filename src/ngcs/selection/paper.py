"""The test statistics of Shen and Wang (arXiv 2504.04866), with their χ² null laws."""

from typing import Any

import numpy as np
from scipy import linalg, sparse, special

from ngcs._compute.arrays import as_covariates, dense_columns, missing_cells
from ngcs.networks.spectrum import (
    laplacian_eigenpairs,
    leading_eigenpairs,
    leading_left_singular_pairs,
)
from ngcs.selection.outcome import ColumnTests, Selection
from ngcs.selection.projection import project


def paper_spectrum(
    adjacency: sparse.csr_array,
    n_components: int,
    matrix: str = "adjacency",
    directed: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and vectors. The first k of them serve any smaller K̂."""
    if matrix == "laplacian":
        return laplacian_eigenpairs(adjacency, n_components, directed)
    decompose = leading_left_singular_pairs if directed else leading_eigenpairs
    return decompose(adjacency, n_components)


def paper_selection(
    X: Any,
    eigenvalues: np.ndarray,
    basis: np.ndarray,
    *,
    threshold: str = "hc+",
    fdr: float = 0.05,
    standardize: bool = True,
    categorical: np.ndarray | None = None,
) -> Selection:
    """The paper's method on the output of `paper_spectrum`, or on any orthonormal `basis`."""
    X = as_covariates(X)
    scores, effects = projection_scores(X, basis, standardize=standardize)
    log_pvalues = chi2_log_sf(scores, basis.shape[1])
    categorical = np.zeros(len(scores), bool) if categorical is None else categorical
    unscored = np.flatnonzero(np.isnan(scores))
    irregular = np.union1d(np.flatnonzero(categorical), unscored[missing_cells(X[:, unscored])[1]])
    X = X.tocsc() if len(irregular) and sparse.issparse(X) else X
    for column in irregular:
        scores[column], effects[column], log_pvalues[column] = _irregular_test(
            dense_columns(X, [column])[:, 0], basis, categorical[column], standardize
        )
    notes = np.where(np.isnan(scores), "constant column", "")
    tests = ColumnTests(log_pvalues, effects, np.full(len(notes), ""), notes)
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


def _irregular_test(
    values: np.ndarray, basis: np.ndarray, is_categorical: bool, standardize: bool
) -> tuple[float, float, float]:
    """t_j, its share and its log p-value on the observed rows, summed over a category's levels."""
    present = ~np.isnan(values)
    values, basis = values[present], linalg.orth(basis[present]) if present.any() else basis[:0]
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(sizes) < 2 or not basis.size:
        return np.nan, np.nan, np.nan
    n_contrasts = len(sizes) - 1 if is_categorical else 1
    if is_categorical:
        sums = np.array([np.bincount(codes, vector) for vector in (basis - basis.mean(axis=0)).T])
        score = len(values) * np.sum(sums**2 / sizes)
        share = score / (len(values) * n_contrasts)
    else:
        [score], [share] = projection_scores(values[:, None], basis, standardize=standardize)
    return score, share, chi2_log_sf(np.array([score]), basis.shape[1] * n_contrasts)[0]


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


def projection_scores(
    X: Any, basis: np.ndarray, *, standardize: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's squared length t_j on an orthonormal `basis`, and its share of the whole.

    Constant columns, and those with missing cells, get NaN.

    Examples
    --------
    >>> basis = np.array([[1.0], [0.0], [0.0]])
    >>> projection_scores([[3, 1], [0, 1], [0, 1]], basis, standardize=False)[0]
    array([ 9., nan])
    """
    projection = project(as_covariates(X), basis, standardize=standardize)
    with np.errstate(all="ignore"):
        scores = np.where(projection.constant, np.nan, np.sum(projection.coordinates**2, axis=0))
        return scores, scores / projection.sum_of_squares
