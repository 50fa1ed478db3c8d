"""Shen and Wang's NG-Clu and NG-Reg: k-means and least squares on K̂ principal components."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse, special

from ngcs._compute.arrays import Matrix, as_covariates
from ngcs.networks.adjacency import as_adjacency
from ngcs.selection import EmptySelectionWarning, Selection
from ngcs.transfer.clustering import Clusters, by_size, check_n_clusters
from ngcs.transfer.components import principal_components, stack
from ngcs.transfer.embedding import Embedding, unit_rows
from ngcs.transfer.kmeans import kmeans
from ngcs.transfer.mixture import discriminant, fit_mixture
from ngcs.transfer.prediction import Model, checked_response, response_spread
from ngcs.transfer.scaling import linear_scaling


def spectral_kmeans(
    X: Matrix, n_clusters: int, rank: int, random_state: Any = 0, *, standardize: bool = False
) -> np.ndarray:
    """k-means on UΛ of the rank-`rank` singular value decomposition of `X`."""
    parts = principal_components(X, rank, centre=standardize, standardize=standardize, single=True)
    return kmeans(parts.scores, n_clusters, np.random.default_rng(random_state))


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
    coef = parts.loadings @ _least_squares(parts.scores, z)
    return coef, float(z.mean() - parts.centre @ coef)


def paper_regression(X: Any, response: Any, selection: Selection, n_levels: np.ndarray) -> Model:
    """NG-Reg on Study 2's selected columns; the mean if there are none."""
    response = checked_response(X, response)
    if not selection.support.any():
        _warn("every prediction is the mean response")
    embedding = _components(as_covariates(X), selection, n_levels, centre=True)
    rows = embedding.apply(X)
    slopes = _least_squares(rows.features, response)
    unit = np.abs(response).max() or 1.0
    residuals = (response - response.mean() - rows.features @ slopes) / unit
    # Leaving a row out would enlarge its residual by about this much.
    error = unit * residuals.std() * len(response) / max(len(response) - len(slopes) - 1, 1)
    on_columns = np.zeros(len(embedding.variances))
    flat_prior = np.r_[on_columns, 1e6 / np.mean(rows.features**2, axis=0)]
    spread = response_spread(embedding, rows, flat_prior, error)
    return Model(embedding, np.r_[on_columns, slopes][:, None], np.array([response.mean()]), spread)


def paper_clusters(
    X: Any,
    network: Any,
    selection: Selection,
    n_clusters: Any,
    n_levels: np.ndarray,
    X_unlinked: Any = None,
    random_state: Any = 0,
) -> Clusters:
    """NG-Clu on both studies' selected columns. ``"auto"`` takes K̂ as the number of clusters."""
    check_n_clusters(n_clusters, len(selection.embedding))
    n_clusters = selection.n_components if n_clusters == "auto" else int(n_clusters)
    both = stack([as_covariates(study) for study in (X, X_unlinked) if study is not None])
    embedding = _components(both, selection, n_levels, centre=selection.standardized, single=True)
    points, rng = embedding.features(both), np.random.default_rng(random_state)
    if selection.support.any():
        labels = kmeans(points, n_clusters, rng)
        total, members = points.T @ points / len(points), np.eye(n_clusters)[labels]
        slopes, offset, _ = discriminant(points, total, members, spherical=True)
        members = special.softmax(points @ slopes + offset, axis=1)
    else:
        _warn("the network alone clusters its subjects, and the others join the largest cluster")
        start = kmeans(unit_rows(selection.embedding[:, :n_clusters]), n_clusters, rng)
        fit = fit_mixture(points, as_adjacency(network).sign(), start, n_clusters)
        labels, (members, slopes, offset, _) = fit.labels, fit
    on_columns = np.zeros((len(embedding.variances), n_clusters))
    return by_size(labels, members, Model(embedding, np.vstack([on_columns, slopes]), offset))


def _components(
    X: Matrix, selection: Selection, n_levels: np.ndarray, centre: bool, single: bool = False
) -> Embedding:
    """The leading K̂ components of the selected columns, as an embedding of one view."""
    width = X.shape[1] + n_levels.sum()
    scaling = linear_scaling(X, n_levels)
    ones, zeros = np.ones(width), np.zeros(width)
    # Standardising undoes each column's unit, and the components do not depend on a common one.
    unit = scaling.unit if selection.standardized else ones * scaling.unit.max()
    scaling = replace(scaling, unit=unit, centre=zeros, scale=ones, is_sparse=sparse.issparse(X))
    selected = np.flatnonzero(selection.support[scaling.source])
    parts = principal_components(
        scaling.apply(X)[0][:, selected],
        selection.n_components,
        centre=centre,
        standardize=selection.standardized,
        single=single,
    )
    loadings = np.zeros((width + 1, len(parts.variances)))
    loadings[selected] = parts.loadings
    widths, middle = np.array(loadings.shape[1:]), parts.centre @ parts.loadings
    return Embedding(scaling, zeros, zeros, ("components",), widths, loadings, middle)


def _least_squares(scores: np.ndarray, z: np.ndarray) -> np.ndarray:
    """For centred, orthogonal `scores`."""
    return scores.T @ (z - z.mean()) / np.sum(scores**2, axis=0)


def _warn(consequence: str) -> None:
    warnings.warn(f"No covariate was selected, so {consequence}.", EmptySelectionWarning, 3)
