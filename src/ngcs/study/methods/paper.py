"""The paper's method, and the screening rules and oracles it is compared with."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from ngcs._compute.arrays import as_covariates
from ngcs._compute.threads import spans
from ngcs.networks.adjacency import as_adjacency, normalized
from ngcs.selection.paper import chi2_screening, paper_spectrum, paper_tests
from ngcs.selection.projection import Projection, project
from ngcs.selection.thresholds import apply_threshold
from ngcs.study.arrays import adjacency, dense
from ngcs.study.data import Data, Result
from ngcs.study.sharing import shared

_EIGENVECTOR_BATCH = 10
_CACHED_COLUMNS = 32
_chi2_screening = shared(chi2_screening)
_orthonormal = shared(lambda Y: np.linalg.qr(Y)[0])


def from_pvalues(log_pvalues: np.ndarray, threshold: str, basis: Any = None) -> Result:
    """Cut by `threshold`. A column that could not be tested ranks last."""
    return Result(apply_threshold(log_pvalues, threshold), np.fmin(log_pvalues, 0), basis=basis)


def ngcs_paper(
    data: Data,
    K_hat: int | None = None,
    matrix: str = "adjacency",
    threshold: str = "hc+",
    standardize: bool | None = None,
    directed: bool = False,
) -> Result:
    """The paper's NGCS, from the steps of `select_covariates(method="paper")`."""
    K_hat = data.rank(K_hat)
    batch = _batch(data, K_hat, matrix, directed)
    standardize = not data.unit_noise if standardize is None else standardize
    log_pvalues = _log_pvalues(data.X, batch, K_hat, standardize)
    result = from_pvalues(log_pvalues, threshold, _first_columns(batch, K_hat))
    return replace(result, standardized=standardize)


def chi2(data: Data, threshold: str = "hc+") -> Result:
    """χ²_N screening: each raw column's sum of squares, without the network."""
    return from_pvalues(_chi2_screening(data.X)[1], threshold)


def chi2_mad(data: Data, threshold: str = "hc+") -> Result:
    """χ²_N screening with each column's scale estimated by its median absolute deviation."""
    X = dense(data.X)
    N, middle = len(X), len(X) // 2
    mean_square, deviation = np.empty((2, X.shape[1]))
    for part in spans(X.shape[1], _CACHED_COLUMNS):
        columns = np.array(X[:, part].T, order="C")
        columns.partition(middle, axis=1)
        columns -= columns[:, [middle]]
        mean_square[part] = np.einsum("ij,ij->i", columns, columns) / N
        np.abs(columns, out=columns).partition(middle, axis=1)
        deviation[part] = columns[:, middle]
    scale = deviation / special.ndtri(0.75)
    # Under normality, log(mean square / scale²) has variance 3.44 / N, not χ²_N's 2 / N.
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.log(mean_square / scale**2) / np.sqrt(3.44 / N)
    return from_pvalues(special.log_ndtr(-z), threshold)


def oracle(data: Data, threshold: str = "hc+") -> Result:
    """The supervised test: the paper's statistic with Y itself in place of the eigenvectors."""
    if data.latent is None:
        raise ValueError("The oracle needs Y, and this generator gives no `latent`.")
    basis = _orthonormal(data.latent)
    log_pvalues = _log_pvalues(data.X, basis, basis.shape[1], not data.unit_noise)
    return from_pvalues(log_pvalues, threshold, basis)


def true_support(data: Data) -> Result:
    """The oracle that is told S."""
    return Result(data.influential)


def all_columns(data: Data) -> Result:
    """No selection: spectral clustering, or principal component regression, on every column."""
    return Result(np.ones(data.X.shape[1], bool))


def mean(data: Data) -> Result:
    """No columns: Study 2's mean response, or a single cluster."""
    return Result(np.zeros(data.X.shape[1], bool))


@shared
def _eigenvectors(network: Any, matrix: str, directed: bool, count: int) -> np.ndarray:
    A = as_adjacency(network, symmetrize=False) if directed else adjacency(network)
    if matrix == "regularized":
        A, matrix = regularized_laplacian(A), "adjacency"
    return paper_spectrum(A, count, matrix, directed)[1]


def regularized_laplacian(A: Any) -> Any:
    """(D + τI)^(-1/2) A (D + τI)^(-1/2), with the mean degree as τ (Qin and Rohe, 2013)."""
    return normalized(A, A.sum() / A.shape[0])


@shared
def _first_columns(vectors: np.ndarray, count: int) -> np.ndarray:
    return vectors[:, :count].copy()


def leading_vectors(data: Data, K_hat: int | None, matrix: str) -> np.ndarray:
    K_hat = data.rank(K_hat)
    return _first_columns(_batch(data, K_hat, matrix), K_hat)


def _batch(data: Data, K_hat: int, matrix: str, directed: bool = False) -> np.ndarray:
    """At least K̂ eigenvectors. A sweep over K̂ shares them, and the columns' projection on them.

    The batch depends on K̂ and K alone, so that a longer sweep leaves old numbers as they were.
    """
    size = -(-K_hat // _EIGENVECTOR_BATCH) * _EIGENVECTOR_BATCH
    if data.K is not None and K_hat <= data.K:
        size = data.K
    return _eigenvectors(data.network, matrix, directed, min(size, data.X.shape[0]))


@shared
def _log_pvalues(X: Any, vectors: np.ndarray, count: int, standardize: bool) -> np.ndarray:
    projection = _projection(X, vectors, standardize).leading(count)
    return paper_tests(as_covariates(X), projection).log_pvalues


@shared
def _projection(X: Any, vectors: np.ndarray, standardize: bool) -> Projection:
    return project(as_covariates(X), vectors, standardize=standardize)
