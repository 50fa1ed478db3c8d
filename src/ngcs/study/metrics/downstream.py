"""Errors of clustering, regression and classification, and the slides' bounds on them."""

import numpy as np
from scipy import special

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
    if result.labels is None:
        return np.mean(result.prediction == data.target)
    return 1 - error(data, result)


def ari(data: Data, result: Result) -> float:
    """Adjusted Rand index."""
    from sklearn.metrics import adjusted_rand_score

    return adjusted_rand_score(data.labels, result.labels)


def nmi(data: Data, result: Result) -> float:
    """Normalised mutual information."""
    from sklearn.metrics import normalized_mutual_info_score

    return normalized_mutual_info_score(data.labels, result.labels)


def n_clusters(data: Data, result: Result) -> float:
    """Clusters found."""
    return len(np.unique(result.labels))


def found_k(data: Data, result: Result) -> float:
    """Share of runs that find the true K."""
    return n_clusters(data, result) == len(np.unique(data.labels))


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


def r2(data: Data, result: Result) -> float:
    """Share of variance explained, R²."""
    return 1 - rmse(data, result) ** 2 / np.var(data.target)


def coverage(data: Data, result: Result, interval: float = 0.9) -> float | None:
    """Coverage of prediction intervals."""
    # Study 1's target is free of noise, so an interval for a new response is not about it.
    if result.sd is None or data.X_test is data.X:
        return None
    half_width = special.ndtri((1 + interval) / 2) * result.sd
    return np.mean(np.abs(result.prediction - data.target) <= half_width)


def confidence(data: Data, result: Result) -> float | None:
    """Mean confidence."""
    return None if result.confidence is None else result.confidence.mean()


def overconfidence(data: Data, result: Result) -> float | None:
    """Mean confidence less accuracy."""
    mean = confidence(data, result)
    return None if mean is None else mean - accuracy(data, result)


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
