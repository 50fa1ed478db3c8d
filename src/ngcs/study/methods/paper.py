"""The paper's method, and the screening rules and oracles it is compared with."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from ngcs.networks.adjacency import as_adjacency, normalized
from ngcs.selection.paper import chi2_screening, paper_selection, paper_spectrum
from ngcs.selection.thresholds import apply_threshold
from ngcs.study.arrays import adjacency, dense
from ngcs.study.data import Data, Result
from ngcs.study.sharing import shared

_EIGENVECTOR_BATCH = 10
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
    basis = leading_vectors(data, K_hat, matrix, directed)
    standardize = not data.unit_noise if standardize is None else standardize
    result = from_pvalues(_project(data.X, basis, standardize), threshold, basis)
    return replace(result, standardized=standardize)


def chi2(data: Data, threshold: str = "hc+") -> Result:
    """χ²_N screening: each raw column's sum of squares, without the network."""
    return from_pvalues(_chi2_screening(data.X)[1], threshold)


def chi2_mad(data: Data, threshold: str = "hc+") -> Result:
    """χ²_N screening with each column's scale estimated by its median absolute deviation."""
    columns = np.array(dense(data.X).T, order="C")
    N = columns.shape[1]
    columns.sort(axis=1)
    columns -= columns[:, [N // 2]]
    mean_square = np.einsum("ij,ij->i", columns, columns) / N
    np.abs(columns, out=columns).sort(axis=1)
    scale = columns[:, N // 2] / special.ndtri(0.75)
    # Under normality, log(mean square / scale²) has variance 3.44 / N, not χ²_N's 2 / N.
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.log(mean_square / scale**2) / np.sqrt(3.44 / N)
    return from_pvalues(special.log_ndtr(-z), threshold)


def oracle(data: Data, threshold: str = "hc+") -> Result:
    """The supervised test: the paper's statistic with Y itself in place of the eigenvectors."""
    if data.latent is None:
        raise ValueError("The oracle needs Y, and this generator gives no `latent`.")
    basis = _orthonormal(data.latent)
    return from_pvalues(_project(data.X, basis, not data.unit_noise), threshold, basis)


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


def leading_vectors(
    data: Data, K_hat: int | None, matrix: str, directed: bool = False
) -> np.ndarray:
    """K̂ eigenvectors, cut from a batch that a sweep over K̂ shares.

    The batch depends on K̂ and K alone, so that a longer sweep leaves old numbers as they were.
    """
    K_hat = data.rank(K_hat)
    batch = -(-K_hat // _EIGENVECTOR_BATCH) * _EIGENVECTOR_BATCH
    if data.K is not None and K_hat <= data.K:
        batch = data.K
    vectors = _eigenvectors(data.network, matrix, directed, min(batch, data.X.shape[0]))
    return _first_columns(vectors, K_hat)


@shared
def _project(X: Any, basis: np.ndarray, standardize: bool) -> np.ndarray:
    return paper_selection(X, np.ones(basis.shape[1]), basis, standardize=standardize).log_pvalues
