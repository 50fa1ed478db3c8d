"""NG-Reg and its classifier: thin models on the embedding."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from ngcs._compute.arrays import Matrix, as_covariates, require_finite, unmasked
from ngcs._compute.threads import own_threads
from ngcs.transfer.embedding import Embedding, Rows, columns_only, fingerprints
from ngcs.transfer.evidence import fit_ridge

# Leaving a row out does not undo its part in choosing the prior, worth about this many parameters.
_OPTIMISM = 3
_SPECIFIC_CELLS = 10
# Priors of the calibration; the last two are relative to the slope.
_LOG_SLOPE_SD, _MIXING_SD, _BIAS_SD = 1.0, 0.15, 0.04


@dataclass(frozen=True)
class Spread:
    """What the standard deviation of a new response is made from."""

    noise: float
    column_variances: np.ndarray  # of the coefficients, in units of the noise's variance
    feature_covariance: np.ndarray
    feature_mean: np.ndarray

    def leverage(self, rows: Rows) -> np.ndarray:
        features = rows.features - self.feature_mean
        along_features = np.einsum("ij,ij->i", features @ self.feature_covariance, features)
        return along_features + (rows.columns * rows.columns) @ self.column_variances


@dataclass(frozen=True)
class Model:
    """Scores that are linear in a row's scaled columns and features.

    A regression has one score, its prediction. Classes and clusters have one each, their log odds.
    """

    embedding: Embedding
    coefficients: np.ndarray
    offset: np.ndarray
    spread: Spread | None = None

    def scores(self, X: Any) -> np.ndarray:
        return self.embedding.by_block(X, lambda rows: rows.times(self.coefficients) + self.offset)

    def probabilities(self, X: Any) -> np.ndarray:
        return special.softmax(self.scores(X), axis=1)

    def standard_deviations(self, X: Any) -> np.ndarray:
        assert self.spread is not None
        return self.spread.noise * np.sqrt(1 + self.embedding.by_block(X, self.spread.leverage))


class _Fit(NamedTuple):
    """A ridge regression on distinct subjects, with its honest scores."""

    model: Model
    rows: Rows
    prior: np.ndarray
    held_out: np.ndarray
    checked: np.ndarray  # the targets that `held_out` predicts
    scatter: float  # the mean square of repeats about their subjects' means


@own_threads()
def fit_regression(embedding: Embedding, X: Any, response: Any) -> Model:
    response = checked_response(X, response)
    # In its own units the response's squares could overflow.
    unit = np.abs(response).max() or 1.0
    candidates = [embedding]
    if embedding.scaling.in_bag.any():
        # A bag's logarithms and row lengths would bend a response that just adds its columns up.
        candidates.append(columns_only(X, embedding.scaling.n_levels))
    fits = [_fit(candidate, X, response[:, None] / unit) for candidate in candidates]
    errors = [np.sqrt(np.mean((fit.held_out - fit.checked) ** 2) + fit.scatter) for fit in fits]
    # Held-out errors are noisy, so the plain ridge must win by about a standard error.
    best = int(errors[-1] * (1 + 0.5 / np.sqrt(len(fits[0].checked))) < errors[0])
    model, rows, prior, *_ = fits[best]
    spread = response_spread(model.embedding, rows, prior, unit * errors[best])
    return Model(model.embedding, unit * model.coefficients, unit * model.offset, spread)


def checked_response(X: Any, response: Any) -> np.ndarray:
    response = unmasked(response).astype(np.float64)
    if response.shape != np.shape(X)[:1]:
        raise ValueError(
            f"X has {np.shape(X)[0]} rows, but the response has shape {response.shape}."
        )
    require_finite(response[:, None], name="The response")
    return response


def response_spread(embedding: Embedding, rows: Rows, prior: np.ndarray, error: float) -> Spread:
    """Share the held-out `error` out among rows, more to those unlike the labelled ones."""
    n_rows, n_columns = rows.columns.shape
    mean = rows.features.mean(axis=0)
    scale = np.sqrt(prior[n_columns:])
    features = (rows.features - mean) * scale
    covariance = np.linalg.inv(features.T @ features + np.eye(len(mean))) * np.outer(scale, scale)
    variances = prior[:n_columns] / (1 + n_rows * embedding.variances * prior[:n_columns])
    spread = Spread(1, variances, covariance, mean)
    typical = 1 + spread.leverage(rows.take(np.s_[:: n_rows // 5000 + 1])).mean()
    return replace(spread, noise=error * np.sqrt((1 + 2 * _OPTIMISM / n_rows) / typical))


@own_threads()
def fit_classifier(embedding: Embedding, X: Any, codes: np.ndarray) -> Model:
    """`codes` number the classes from 0. Their indicators are regressed, then calibrated."""
    fit = _fit(embedding, X, np.eye(codes.max() + 1)[codes])
    # With a class's only member left out, the model has never seen that class.
    sizes = np.count_nonzero(fit.checked, axis=0)
    usable = sizes[fit.checked.argmax(axis=1)] > 1
    mixing, bias = _calibration(fit.held_out[usable], fit.checked[usable], sizes > 1)
    model = fit.model
    return Model(model.embedding, model.coefficients @ mixing, model.offset @ mixing + bias)


def repeats(columns: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct subject, and each row's subject.

    Equal rows with many cells filled are one subject measured again, or copied. With few cells,
    different subjects are often equal.
    """
    prints = fingerprints(columns)
    order = np.argsort(prints, kind="stable")
    is_specific = (columns != 0).sum(axis=1)[order] >= _SPECIFIC_CELLS
    is_new = (np.diff(prints[order], prepend=-np.inf) > 1e-11) | ~is_specific
    firsts = np.minimum.reduceat(order, np.flatnonzero(is_new))
    return np.unique(firsts[np.cumsum(is_new) - 1][np.argsort(order)], return_inverse=True)


def _fit(embedding: Embedding, X: Any, targets: np.ndarray) -> _Fit:
    embedding = replace(embedding, scaling=embedding.scaling.completed(X))
    rows = embedding.apply(X)
    # A copy of the left-out row would give its target away, and suggest that there is no noise.
    first, subject = repeats(rows.columns)
    scatter = 0.0
    if len(first) < len(subject):
        means = np.zeros((len(first), targets.shape[1]))
        np.add.at(means, subject, targets / np.bincount(subject)[subject, None])
        rows, targets, scatter = rows.take(first), means, np.mean((targets - means[subject]) ** 2)
    coefficients, prior, checked, held_out = fit_ridge(embedding, rows, targets)
    if embedding.own_edges is not None and not embedding.own_edges.undone:
        unaided = embedding.unaided().apply(as_covariates(X)[first[checked]])
        held_out = held_out + unaided.times(coefficients) - rows.take(checked).times(coefficients)
    offset = targets.mean(axis=0) - rows.mean() @ coefficients
    model = Model(replace(embedding, own_edges=None), coefficients, offset)
    return _Fit(model, rows, prior, held_out, targets[checked], scatter)


def _calibration(
    scores: np.ndarray, targets: np.ndarray, is_seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A multinomial regression on held-out scores, shrunk towards a single temperature.

    The full matrix is needed when a class lies between others, where its own score is flat. Classes
    that are not seen among the `targets` get the temperature alone.
    """
    n_classes = targets.shape[1]
    design = np.column_stack([scores, np.ones(len(scores))])
    identity = np.eye(n_classes + 1, n_classes)
    prior_sd = np.outer(np.r_[_MIXING_SD * is_seen, _BIAS_SD], is_seen)

    def weights(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        # Weak scores are differences in probability, for which K is the right inverse temperature.
        slope = n_classes * np.exp(_LOG_SLOPE_SD * parameters[0])
        return slope, slope * (identity + prior_sd * parameters[1:].reshape(-1, n_classes))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, matrix = weights(parameters)
        log_probabilities = special.log_softmax(design @ matrix, axis=1)
        gradient = design.T @ (np.exp(log_probabilities) - targets)
        value = parameters @ parameters / 2 - np.sum(targets * log_probabilities)
        along_slope = _LOG_SLOPE_SD * np.sum(matrix * gradient)
        return value, parameters + np.r_[along_slope, (slope * prior_sd * gradient).ravel()]

    start = np.zeros(1 + (n_classes + 1) * n_classes)
    bounds = [(-10, 10)] + [(None, None)] * (len(start) - 1)
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
    # A fit flatters itself by its effective parameters, which the penalty paid estimates.
    optimism = (2 * _OPTIMISM + found.x[1:] @ found.x[1:]) / max(len(scores), 2 * _OPTIMISM)
    matrix = weights(found.x)[1] / (1 + optimism * (len(scores) > 0))
    return matrix[:-1], matrix[-1]
