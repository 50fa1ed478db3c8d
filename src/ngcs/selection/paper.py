"""The test statistics of Shen and Wang (arXiv 2504.04866), with their χ² null laws."""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse, special

from ngcs._compute.arrays import Matrix, as_covariates, dense_columns, missing_cells
from ngcs.networks.spectrum import (
    laplacian_eigenpairs,
    leading_eigenpairs,
    leading_left_singular_pairs,
)
from ngcs.selection.outcome import ColumnTests, Selection
from ngcs.selection.projection import Projection, project


class PaperTests(NamedTuple):
    """For each column: t_j, its share of the column's squared length, and its log p-value."""

    scores: np.ndarray
    effects: np.ndarray
    log_pvalues: np.ndarray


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
    tests = paper_tests(X, project(X, basis, standardize=standardize), categorical)
    notes = np.where(np.isnan(tests.scores), "constant column", "")
    return Selection.of(
        ColumnTests(tests.log_pvalues, tests.effects, np.full(len(notes), ""), notes),
        threshold,
        fdr,
        method="paper",
        scores=tests.scores,
        eigenvalues=eigenvalues,
        embedding=basis,
        standardized=standardize,
    )


def paper_tests(
    X: Matrix, projection: Projection, categorical: np.ndarray | None = None
) -> PaperTests:
    """Test each column, given the `projection` of `X`. One projection serves a sweep over K̂.

    Examples
    --------
    >>> X = np.array([[3.0], [4.0], [0.0]])
    >>> projection = project(X, np.eye(3), standardize=False)
    >>> [float(paper_tests(X, projection.leading(k)).scores[0]) for k in (1, 2)]
    [9.0, 25.0]
    """
    scores, effects = projection.scores()
    log_pvalues = chi2_log_sf(scores, projection.basis.shape[1])
    categorical = np.zeros(len(scores), bool) if categorical is None else categorical
    irregular = categorical.copy()
    if len(unscored := np.flatnonzero(np.isnan(scores))):
        irregular[unscored[missing_cells(X[:, unscored])[1]]] = True
    X = X.tocsc() if irregular.any() and not isinstance(X, np.ndarray) else X
    for column in np.flatnonzero(irregular):
        values = dense_columns(X, [column])[:, 0]
        scores[column], effects[column], log_pvalues[column] = _irregular_test(
            values, projection.basis, categorical[column], projection.standardized
        )
    return PaperTests(scores, effects, log_pvalues)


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
    tail = _few_degrees_tail(int(df), x) if df in range(1, 41) else special.gammaincc(a, x)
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


def _few_degrees_tail(df: int, x: np.ndarray) -> np.ndarray:
    """P(χ²_df > 2x) as a finite sum (Abramowitz and Stegun, 26.4.4 and 26.4.5)."""
    x = np.minimum(x, 1000)  # by here the tail has underflowed
    series = np.zeros_like(x)
    for order in range(df, 1, -2):
        series = 1 + series * x * (2 / order)
    if df % 2:
        root = np.sqrt(x)
        series = special.erfcx(root) + series * root * (2 / np.sqrt(np.pi))
    return np.minimum(np.exp(-x) * series, 1)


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
    return project(as_covariates(X), basis, standardize=standardize).scores()
