"""From a selection to labels or predictions, so that any selector can enter any experiment."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.data import Data, Result
from ngcs.transfer.components import selected_columns, stack


def stacked(data: Data, support: Any = None) -> Any:
    """Study 1's rows above Study 2's, on the selected columns or on all."""
    studies = {name: X for name, X in (("X", data.X), ("X2", data.X2)) if X is not None}
    return stack([*studies.values()] if support is None else selected_columns(studies, support))


def cluster(data: Data, result: Result, seed: int) -> Result:
    """Steps 2 to 4 of NG-Clu on the selected columns; one cluster if there are none."""
    from ngcs.transfer.clustering import cluster_subjects, spectral_kmeans

    if result.labels is not None:
        return result
    if result.selection is not None:
        labels = cluster_subjects(
            data.X,
            data.network,
            result.selection,
            data.rank(),
            X_unlinked=data.X2,
            random_state=seed,
        )
    elif result.support.any():
        labels = spectral_kmeans(
            stacked(data, result.support),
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
    from ngcs.transfer.regression import fit_response, principal_component_regression

    if result.prediction is not None:
        return result
    coef, intercept = np.zeros(data.X.shape[1]), data.z.mean()
    if result.selection is not None:
        coef, intercept = fit_response(data.X2, data.z, data.X, result.selection)
    elif result.support.any():
        coef[result.support], intercept = principal_component_regression(
            selected_columns({"X2": data.X2}, result.support)[0],
            data.z,
            _rank(data, result),
            standardize=_standardize(data, result),
        )
    return replace(result, prediction=predict(data.X, coef, intercept))


def predict(X: Any, coef: np.ndarray, intercept: float) -> np.ndarray:
    used = np.flatnonzero(coef)
    # Picking columns out of a wide matrix pays only when they are few.
    return intercept + (X[:, used] @ coef[used] if 20 * len(used) < len(coef) else X @ coef)


def dense(X: Any) -> np.ndarray:
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)


def _standardize(data: Data, result: Result) -> bool:
    return not data.unit_noise if result.standardized is None else result.standardized


def _rank(data: Data, result: Result) -> int:
    return data.rank() if result.basis is None else result.basis.shape[1]
