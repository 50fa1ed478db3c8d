"""A scikit-learn estimator as a method."""

import inspect
from typing import Any

import numpy as np

from ngcs.study.arrays import stacked
from ngcs.study.data import Data, Result


def fit_estimator(estimator: type, settings: dict, data: Data, task: str, seed: int) -> Result:
    """Fit a selector to Study 1, a clusterer to both studies or a predictor to Study 2.

    In a prediction, a selector without a network is fitted to Study 2 and its response.
    An estimator whose `fit` takes a `network` is called as the library's own estimators are.
    """
    accepted = inspect.signature(estimator).parameters
    defaults: dict[str, Any] = {"random_state": seed, "n_clusters": data.K}
    # Its default would take each response for a class.
    if "score_func" in accepted and task != "classification":
        from sklearn.feature_selection import f_regression

        defaults["score_func"] = f_regression
    model: Any = estimator(**{k: v for k, v in defaults.items() if k in accepted} | settings)
    uses_network = "network" in inspect.signature(model.fit).parameters
    supervised = task in ("regression", "classification")
    if supervised and hasattr(model, "predict"):
        linked = {"X_linked": data.X, "network": data.network} if uses_network else {}
        model.fit(data.X2, data.z, **linked)
        coef = np.ravel(getattr(model, "coef_", []))
        support = coef != 0 if len(coef) == data.X.shape[1] else None
        prediction, confidence = np.ravel(model.predict(data.X_test)), None
        if task == "classification" and hasattr(model, "predict_proba"):
            confidence = model.predict_proba(data.X_test).max(axis=1)
        return Result(support, prediction=prediction, confidence=confidence)
    if task == "clustering" and hasattr(model, "fit_predict"):
        if uses_network:
            return Result(
                labels=model.fit(data.X, network=data.network, X_unlinked=data.X2).labels_
            )
        return Result(labels=model.fit_predict(stacked(data)))
    if uses_network:
        model.fit(data.X, network=data.network)
    else:
        model.fit(*((data.X2, data.z) if supervised else (data.X,)))
    log_pvalues = getattr(model, "log_pvalues_", None)
    return Result(model.get_support(), None if log_pvalues is None else np.fmin(log_pvalues, 0))
