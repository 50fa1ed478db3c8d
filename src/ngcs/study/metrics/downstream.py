"""Errors of clustering and regression, and the slides' bounds on them."""

import numpy as np

from ngcs.study.data import Data, Result
from ngcs.study.generators.simulated import RESPONSE_SD


def error(data: Data, result: Result) -> float:
    """Share misclassified."""
    return _misclassified(data, result).mean()


def error_linked(data: Data, result: Result) -> float:
    """Share misclassified, Study 1."""
    return _misclassified(data, result)[: data.X.shape[0]].mean()


def error_unlinked(data: Data, result: Result) -> float | None:
    """Share misclassified, Study 2."""
    wrong = _misclassified(data, result)[data.X.shape[0] :]
    return wrong.mean() if len(wrong) else None


def accuracy(data: Data, result: Result) -> float:
    """Accuracy."""
    return 1 - error(data, result)


def clustering_bound(data: Data, result: Result) -> float | None:
    """The slides' bound."""
    strength = _total_signal(data)
    if result.support is None or not strength:
        return None
    subjects = len(data.labels)
    return (result.support.sum() + subjects) / (2 * subjects * strength**2)


def rmse(data: Data, result: Result) -> float:
    """Root mean squared error."""
    return np.sqrt(np.mean((result.prediction - data.target) ** 2))


def regression_bound(data: Data, result: Result) -> float | None:
    """The slides' rate, with C = 1."""
    strength = _total_signal(data)
    if result.support is None or not strength:
        return None
    n = len(data.z)
    estimation = (1 + np.sqrt(result.support.sum() / n)) / strength
    return estimation + RESPONSE_SD * (1 / np.sqrt(n) + 1 / strength)


def _total_signal(data: Data) -> float:
    """κ √s, with κ the shortest M_j; zero if it is unknown."""
    if data.loadings is None or not data.loadings.size:
        return 0
    return np.linalg.norm(data.loadings, axis=0).min() * np.sqrt(data.loadings.shape[1])


def _misclassified(data: Data, result: Result) -> np.ndarray:
    """Who is in the wrong cluster, under the one matching that is best for both studies."""
    from scipy.optimize import linear_sum_assignment

    true, found = (np.unique(x, return_inverse=True)[1] for x in (data.labels, result.labels))
    counts = np.zeros((found.max() + 1, true.max() + 1))
    np.add.at(counts, (found, true), 1)
    clusters, classes = linear_sum_assignment(counts, maximize=True)
    match = np.full(len(counts), -1)
    match[clusters] = classes
    return match[found] != true
