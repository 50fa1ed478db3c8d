"""NG-Reg: predict a response from the selected covariates."""

import warnings
from typing import Any

import numpy as np

from ngcs._compute.arrays import Matrix
from ngcs.selection import EmptySelectionWarning, Selection
from ngcs.transfer.components import Components, principal_components, selected_columns, stack

# Components kept: twice the labelled rows, within these bounds.
_RANK_BOUNDS = (200, 2000)
# Study 1 only shapes the prior, for which this many of its rows are plenty.
_LINKED_ROWS = 25_000
# Ratios of explained to unexplained variance, averaged over under a uniform prior on R².
_SIGNAL_TO_NOISE = np.exp(np.linspace(-8, 16, 49))


def principal_component_regression(
    X: Matrix, z: np.ndarray, rank: int, *, standardize: bool = False
) -> tuple[np.ndarray, float]:
    """Coefficients and intercept of least squares on the leading `rank` components of `X`.

    Examples
    --------
    >>> X = np.array([[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]])
    >>> principal_component_regression(X, np.array([1.0, 3.0, 5.0]), 2)[0].round(6)
    array([1., 1.])
    """
    parts = principal_components(X, rank, standardize=standardize)
    coef = parts.loadings @ (parts.scores.T @ (z - z.mean()) / (len(z) * parts.variances))
    return coef, float(z.mean() - parts.centre @ coef)


def fit_response(X: Any, z: Any, X_linked: Any, selection: Selection) -> tuple[np.ndarray, float]:
    """Regress `z` on Study 2's selected columns; return all p coefficients and the intercept.

    After the paper's selection this is its principal component regression of rank K̂. Otherwise it
    is a ridge regression whose prior Study 1 helps to shape. With no column selected, the
    prediction is the mean of `z`.
    """
    labelled, linked = selected_columns({"X": X, "X_linked": X_linked}, selection.support)
    z = np.asarray(z, dtype=np.float64)
    if z.shape != labelled.shape[:1]:
        raise ValueError(f"X has {labelled.shape[0]} rows, but the response has shape {z.shape}.")
    if not np.isfinite(z).all():
        row = np.argmin(np.isfinite(z))
        raise ValueError(f"The response is missing or infinite in row {row} (counting from 0).")
    coef = np.zeros(len(selection.support))
    if not selection.support.any():
        warnings.warn(
            "No covariate was selected, so every prediction is the mean response.",
            EmptySelectionWarning,
            stacklevel=2,
        )
        return coef, float(z.mean())
    if selection.method == "paper":
        coef[selection.support] = principal_component_regression(
            labelled, z, selection.n_components, standardize=selection.standardized
        )[0]
    elif np.ptp(z) > 0:
        rows = slice(None, None, -(-linked.shape[0] // _LINKED_ROWS))
        rank = int(np.clip(2 * len(z), *_RANK_BOUNDS))
        parts = principal_components(stack([labelled, linked[rows]]), rank, standardize=True)
        embedding = np.linalg.qr(selection.embedding[rows])[0]
        coef[selection.support] = _guided_ridge(parts, z, embedding)
    return coef, float(z.mean() - labelled.mean(axis=0) @ coef[selection.support])


def _guided_ridge(parts: Components, z: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    """The posterior mean over several Gaussian priors and every strength of shrinkage.

    `parts` holds the labelled rows, then Study 1's. Each prior is a factor F: the coefficients
    of the whitened components are F times standard normals.
    """
    sizes = np.sqrt(parts.variances)
    labelled, linked = np.split(parts.scores / sizes, [len(z)])
    labelled = labelled - labelled.mean(axis=0)
    # Independent noise in the standardised columns reaches no further (Marchenko and Pastur).
    noise = np.median(parts.variances) * (1 + np.sqrt(len(sizes) / len(parts.scores))) ** 2
    factors = np.diag(np.sqrt(np.maximum(1 - noise / parts.variances, 0)))
    network = (linked - linked.mean(axis=0)).T @ embedding / np.sqrt(len(linked))
    priors = [
        np.eye(len(sizes)),  # any direction, however little the covariates vary along it
        np.diag(sizes),  # plain ridge
        np.hstack(
            [factors, network]
        ),  # the hidden positions, as the covariates and edges show them
    ]
    z = z - z.mean()
    fits, log_weights = [], []
    for factor in priors:
        factor = factor / max(np.linalg.norm(factor), 1e-12)
        design = labelled @ factor
        squares, axes = np.linalg.eigh(design.T @ design)
        alignment = axes.T @ (design.T @ z)
        gain = 1 + np.outer(_SIGNAL_TO_NOISE, np.maximum(squares, 0))
        shrunk = alignment * _SIGNAL_TO_NOISE[:, None] / gain
        residual = np.maximum(1 - shrunk @ alignment / (z @ z), 1e-15)
        log_prior = np.log(_SIGNAL_TO_NOISE) - 2 * np.log1p(_SIGNAL_TO_NOISE)
        log_weights.append(
            log_prior - 0.5 * (np.log(gain).sum(axis=1) + (len(z) - 1) * np.log(residual))
        )
        fits.append(shrunk @ (factor @ axes).T)
    weights = np.exp(np.ravel(log_weights) - np.max(log_weights))
    return parts.loadings @ (weights @ np.vstack(fits) / weights.sum() / sizes)
