"""NG-Reg and its classifier: thin models on the embedding."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize, special

from ngcs.transfer.embedding import Embedding, Rows
from ngcs.transfer.evidence import fit_ridge

# Leaving a row out does not undo its part in choosing the prior, worth about this many parameters.
_OPTIMISM = 3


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


def fit_regression(embedding: Embedding, X: Any, response: Any) -> Model:
    response = checked_response(X, response)
    embedding, rows = _labelled(embedding, X)
    # In its own units the response's squares could overflow.
    unit = np.abs(response).max() or 1.0
    targets = response[:, None] / unit
    fit = fit_ridge(embedding, rows, targets)
    offset = targets.mean(axis=0) - rows.mean() @ fit.coefficients
    error = np.sqrt(np.mean((fit.held_out - targets[fit.checked]) ** 2))
    spread = response_spread(embedding, rows, fit.prior, unit * error)
    return Model(embedding, unit * fit.coefficients, unit * offset, spread)


def checked_response(X: Any, response: Any) -> np.ndarray:
    response = np.ma.filled(np.ma.asarray(response, dtype=np.float64), np.nan)
    if response.shape != np.shape(X)[:1]:
        raise ValueError(
            f"X has {np.shape(X)[0]} rows, but the response has shape {response.shape}."
        )
    if not np.isfinite(response).all():
        row = np.argmin(np.isfinite(response))
        raise ValueError(f"The response is missing or infinite in row {row} (counting from 0).")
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


def fit_classifier(embedding: Embedding, X: Any, codes: np.ndarray) -> Model:
    """`codes` number the classes from 0. Their indicators are regressed, then calibrated."""
    embedding, rows = _labelled(embedding, X)
    targets = np.eye(codes.max() + 1)[codes]
    fit = fit_ridge(embedding, rows, targets)
    offset = targets.mean(axis=0) - rows.mean() @ fit.coefficients
    mixing, bias = _calibration(fit.held_out, targets[fit.checked])
    return Model(embedding, fit.coefficients @ mixing, offset @ mixing + bias)


def _labelled(embedding: Embedding, X: Any) -> tuple[Embedding, Rows]:
    embedding = replace(embedding, scaling=embedding.scaling.completed(X))
    return replace(embedding, own_edges=None), embedding.apply(X)


def _calibration(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A multinomial regression on held-out scores, shrunk towards a single temperature.

    The full matrix is needed when a class lies between others, where its own score is flat.
    """
    n_classes = targets.shape[1]
    design = np.column_stack([scores, np.ones(len(scores))])
    prior_sd = np.r_[np.full(n_classes, 2.0), 0.5][:, None]

    def weights(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        # Weak scores are differences in probability, for which K is the right inverse temperature.
        slope = n_classes * np.exp(parameters[0])
        departures = prior_sd * parameters[1:].reshape(-1, n_classes)
        return slope, slope * np.eye(n_classes + 1, n_classes) + departures

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, matrix = weights(parameters)
        log_probabilities = special.log_softmax(design @ matrix, axis=1)
        gradient = design.T @ (np.exp(log_probabilities) - targets)
        value = parameters @ parameters / 2 - np.sum(targets * log_probabilities)
        return value, parameters + np.r_[slope * np.trace(gradient), (prior_sd * gradient).ravel()]

    start = np.zeros(1 + (n_classes + 1) * n_classes)
    bounds = [(-10, 10)] + [(None, None)] * (len(start) - 1)
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
    matrix = weights(found.x)[1]
    return matrix[:-1], matrix[-1]
