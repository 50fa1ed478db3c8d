"""Tell the analyst what a model does, and whether the network helped it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from ngcs._compute.arrays import as_covariates
from ngcs._compute.progress import stage
from ngcs.networks.adjacency import as_adjacency
from ngcs.transfer.clustering import Clusters, fit_clusters
from ngcs.transfer.design import Design
from ngcs.transfer.linked import LinkedStudy
from ngcs.transfer.mixture import edge_agreement
from ngcs.transfer.prediction import Model, fit_classifier, fit_regression, repeats
from ngcs.transfer.scaling import linear_scaling

_FOLDS = 5
# Beyond these sizes a score is taken on a sample, or on one fold.
_MOST_ROWS, _ROWS_FOR_ALL_FOLDS = 20_000, 2500
_FALSE_MARKER_RATE = 0.05


class Comparison(NamedTuple):
    """A held-out score, larger for better, beside that of the same model without the network."""

    measure: str
    with_network: float
    without_network: float
    standard_error: float  # of their difference


class Marker(NamedTuple):
    """A column, or one category of it, whose mean in a group differs from the other rows'."""

    column: int
    level: int | None
    difference: float  # in standard deviations of the scaled column


def compare_predictions(
    study: LinkedStudy, X: Any, y: np.ndarray, *, classify: bool, random_state: Any = 0
) -> Comparison | None:
    """Cross-validated accuracy or R², with everything that sees `y` refitted in each fold."""
    rows = np.random.default_rng(random_state).permutation(len(y))[:_MOST_ROWS]
    if len(rows) < 2 * _FOLDS or np.ptp(y[rows]) == 0:
        return None
    X, y = as_covariates(X)[rows], y[rows] if classify else y[rows] / np.abs(y).max()
    # Dealing the rows out class by class gives every fold its share of each.
    first, subject = repeats(study.embedding.scaling.apply(X)[0])
    order = np.argsort(y[first], kind="stable") if classify else np.arange(len(first))
    folds = np.argsort(order)[subject] % _FOLDS
    if len(first) < 2 * _FOLDS:
        return None
    plain = study.embedding.without_network()
    n_folds = _FOLDS if len(y) <= _ROWS_FOR_ALL_FOLDS else 1
    scores = []
    with stage("Cross-validating", n_folds) as advance:
        for fold in range(n_folds):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            if classify:
                classes, codes = np.unique(y[train], return_inverse=True)
                models = study.classifier(X[train], codes), fit_classifier(plain, X[train], codes)
            else:
                labelled = X[train], y[train]
                models = study.regression(*labelled), fit_regression(plain, *labelled)
            # Rows of Study 1 are scored as new subjects would be, without their own edges' help.
            if classify or study.selection.method != "paper":
                unaided = replace(
                    models[0].embedding, own_edges=study.embedding.unaided().own_edges
                )
                models = replace(models[0], embedding=unaided), models[1]
            found = np.array([model.scores(X[test]) for model in models])
            if classify:
                scores.append(classes[found.argmax(axis=2)] == y[test])
            else:
                scores.append(1 - (found[:, :, 0] - y[test]) ** 2 / y.var())
            advance(1)
    ours, theirs = np.hstack(scores, dtype=float)
    measure = "accuracy" if classify else "R²"
    error = float(np.std(ours - theirs, ddof=1) / np.sqrt(len(ours)))
    return Comparison(measure, ours.mean(), theirs.mean(), error)


def compare_clusters(study: LinkedStudy, clusters: Clusters, random_state: Any = 0) -> Comparison:
    """How much a node's cluster, told from its covariates, says of its neighbours', from 0 to 1."""
    adjacency = as_adjacency(study.network).sign()
    n_clusters = len(clusters.model.offset)
    blind = replace(study.selection, embedding=study.selection.embedding[:, :0], taming=None)
    # A ring of strangers stands in for no network: its edges carry no evidence.
    ring = np.random.default_rng(random_state).permutation(adjacency.shape[0])
    strangers = sparse.csr_array((np.ones(len(ring)), (ring, np.roll(ring, 1))))
    plain = fit_clusters(
        study.embedding.without_network(),
        study.X,
        strangers,
        blind,
        n_clusters,
        random_state=random_state,
    ).model
    ours = clusters.model
    if study.selection.method != "paper":
        ours = replace(ours, embedding=study.embedding.unaided())
    shares = []
    for model in (ours, plain):
        labels = model.scores(study.X).argmax(axis=1)
        entropy = special.entr(np.bincount(labels, adjacency.sum(axis=1)) / adjacency.nnz).sum()
        shares.append(edge_agreement(adjacency, labels) / max(entropy, 1e-9))
    # Each edge counts at both its ends, so only half the nodes' parts are independent.
    error = float(np.std(shares[0] - shares[1]) * np.sqrt(2 * adjacency.shape[0]))
    return Comparison("agreement across edges", shares[0].sum(), shares[1].sum(), error)


def markers(
    X: Any, labels: np.ndarray, n_levels: np.ndarray, n_markers: int = 5
) -> list[list[Marker]]:
    """For each label from 0, the columns that set its rows apart most, if any clearly do."""
    scaling = linear_scaling(X, n_levels)
    design = Design(scaling.apply(X, dtype=np.float32)[0])
    first_level = np.searchsorted(scaling.source[len(n_levels) :], scaling.source) + len(n_levels)
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    shares = members.mean(axis=0)
    balance = np.maximum(design.n_rows * shares * (1 - shares), 1e-9)
    differences = design.transposed_times(members - shares) / balance
    differences /= np.sqrt(np.where(design.variances > 1e-12, design.variances, np.inf))[:, None]
    # That one category is rarer in a group only repeats that another is commoner.
    differences[len(n_levels) :] = np.maximum(differences[len(n_levels) :], 0)
    cut = -special.ndtri(_FALSE_MARKER_RATE / (2 * differences.size))
    found = []
    for difference, information in zip(differences.T, balance, strict=True):
        best = np.argsort(-np.abs(difference), kind="stable")[:n_markers]
        clear = best[np.abs(difference[best]) * np.sqrt(information) > cut]
        levels = [None if j < len(n_levels) else int(j - first_level[j]) for j in clear]
        columns = scaling.source[clear].tolist()
        found.append([*map(Marker, columns, levels, difference[clear].tolist())])
    return found


def linear_coefficients(model: Model, X: Any) -> tuple[np.ndarray, float]:
    """A regression's slope on each column, and its intercept.

    They are exact unless the table is a bag; then they are the linear function closest to the
    predictions on `X`. A categorical column has no one slope, and gets NaN.
    """
    embedding, scaling = model.embedding, model.embedding.scaling
    if scaling.in_bag.any():
        X = as_covariates(X)
        X = X[:: X.shape[0] // _MOST_ROWS + 1]
        predictions, scaling = model.scores(X), linear_scaling(X, scaling.n_levels)
        design, unit = (
            Design(scaling.apply(X, dtype=np.float32)[0]),
            np.abs(predictions).max() or 1.0,
        )
        slopes = design.ridge(predictions / unit, 0.1 * design.variances.sum() + 1e-9, 30)[:, 0]
        slopes = unit * slopes.astype(np.float64)
        intercept = predictions.mean() - design.mean @ slopes
    else:
        slopes, of_features = np.split(model.coefficients[:, 0], [len(scaling.unit)])
        slopes = slopes + embedding.loadings[:-1] @ of_features
        intercept = model.offset[0] - embedding.centre @ of_features
    slopes = slopes * scaling.scale
    numeric = (slopes / scaling.unit)[: len(scaling.n_levels)]
    return np.where(scaling.n_levels, np.nan, numeric), float(intercept - scaling.centre @ slopes)
