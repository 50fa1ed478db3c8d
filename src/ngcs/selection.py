"""Select the covariates that relate to a network."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ngcs import paper
from ngcs.covariates import as_covariates
from ngcs.network import as_adjacency, normalized
from ngcs.spectrum import leading_eigenpairs, leading_left_singular_pairs
from ngcs.thresholds import apply_threshold, check_threshold, log_qvalues

METHODS = ("calibrated", "paper")


@dataclass(frozen=True)
class Selection:
    method: str
    support: np.ndarray
    scores: np.ndarray
    log_pvalues: np.ndarray
    log_qvalues: np.ndarray
    effects: np.ndarray
    notes: np.ndarray
    n_components: int
    eigenvalues: np.ndarray
    embedding: np.ndarray


def select_covariates(
    X: Any,
    network: Any,
    *,
    method: str = "calibrated",
    n_components: int | None = None,
    threshold: str | None = None,
    fdr: float = 0.05,
    nuisance: Any = None,
    matrix: str = "adjacency",
    directed: bool = False,
    standardize: bool = True,
    random_state: Any = 0,
) -> Selection:
    """Test every column of `X` against `network`, and keep those that pass `threshold`."""
    if method != "paper":
        raise ValueError("Only method='paper' is available.")
    threshold = threshold or "hc+"
    check_threshold(threshold, fdr)
    X = as_covariates(X)
    adjacency = as_adjacency(network, symmetrize=not directed)
    if X.shape[0] != adjacency.shape[0]:
        raise ValueError(f"X has {X.shape[0]} rows but the network has {adjacency.shape[0]} nodes.")
    if not (isinstance(n_components, Integral) and 1 <= n_components < X.shape[0]):
        raise ValueError("n_components must be at least 1 and below the number of nodes.")
    operator = normalized(adjacency) if matrix == "laplacian" else adjacency
    decompose = leading_left_singular_pairs if directed else leading_eigenpairs
    eigenvalues, basis = decompose(operator, n_components)
    scores, effects = paper.projection_scores(X, basis, standardize=standardize)
    log_p = paper.chi2_log_sf(scores, n_components)
    return Selection(
        method,
        apply_threshold(log_p, threshold, fdr),
        scores,
        log_p,
        log_qvalues(log_p),
        effects,
        np.where(np.isnan(scores), "constant column", ""),
        n_components,
        eigenvalues,
        basis,
    )
