"""From a selection to labels or predictions, so that any selector can enter any experiment."""

from dataclasses import replace

import numpy as np

from ngcs.study.arrays import predict, stacked
from ngcs.study.data import Data, Result
from ngcs.study.methods import learned
from ngcs.study.methods.features import scaled
from ngcs.study.methods.supervised import logistic_classes, with_study_2
from ngcs.transfer.paper import principal_component_regression, spectral_kmeans


def cluster(data: Data, result: Result, seed: int) -> Result:
    """Steps 2 to 4 of NG-Clu on the selected columns; one cluster if there are none."""
    if result.labels is not None:
        labels = with_study_2(data, result.labels)
    elif _is_calibrated(result):
        labels = learned.clusters(data, result.selection, data.rank(), seed)
    elif (support := _support(data, result)).any():
        labels = spectral_kmeans(
            stacked(data, support),
            data.rank(),
            _rank(data, result),
            seed,
            standardize=_standardize(data, result),
        )
    else:
        labels = np.zeros(len(data.labels), int)
    return replace(result, labels=labels)


def regress(data: Data, result: Result, seed: int) -> Result:
    """Steps 2 to 4 of NG-Reg on the selected columns; the mean if there are none."""
    if result.prediction is not None:
        return result
    if _is_calibrated(result):
        fit = learned.regression(data, learned.embedding_of(data, result.selection))
        return replace(result, prediction=fit.prediction, sd=fit.sd)
    coef, intercept = np.zeros(data.X.shape[1]), data.z.mean()
    if (support := _support(data, result)).any():
        coef[support], intercept = principal_component_regression(
            data.X2[:, support].astype(float),
            data.z,
            _rank(data, result),
            standardize=_standardize(data, result),
        )
    return replace(result, prediction=predict(data.X_test, coef, intercept))


def classify(data: Data, result: Result, seed: int) -> Result:
    """Logistic regression on the selected columns; the commonest class if there are none."""
    if result.prediction is not None:
        return result
    if _is_calibrated(result):
        fit = learned.classification(data, learned.embedding_of(data, result.selection))
    else:
        support = _support(data, result)
        training, test = (scaled(data, rows)[:, support] for rows in (data.X2, data.X_test))
        fit = logistic_classes(training, data.z, test)
    return replace(result, prediction=fit.prediction, confidence=fit.confidence)


def _is_calibrated(result: Result) -> bool:
    """Whether the library's default estimators take over, in place of the paper's steps."""
    return result.selection is not None and result.selection.method != "paper"


def _support(data: Data, result: Result) -> np.ndarray:
    if result.support is not None:
        return result.support
    if data.influential is None:
        raise ValueError("Scores alone cannot be cut here, where S is unknown: return a `support`.")
    support = np.zeros(len(result.scores), bool)
    support[np.argsort(-result.scores, kind="stable")[: data.influential.sum()]] = True
    return support


def _standardize(data: Data, result: Result) -> bool:
    if result.selection is not None:
        return result.selection.standardized
    return not data.unit_noise if result.standardized is None else result.standardized


def _rank(data: Data, result: Result) -> int:
    if result.selection is not None:
        return result.selection.n_components
    return data.rank() if result.basis is None else result.basis.shape[1]
