"""Penalised regressions of z on Study 2 alone, tuned by ten-fold cross-validation."""

from typing import Any

import numpy as np

from ngcs.penalized import cross_validate, fold_labels, lambda_grid
from ngcs.study.arrays import dense, predict
from ngcs.study.data import Data, Result
from ngcs.study.sharing import shared

_FOLDS = 10


def penalized(data: Data, seed: int, penalty: str, early_stop: bool = False) -> Result:
    """Cross-validated penalised regression on Study 2. The three penalties are fitted together."""
    fit = _fit_together(data.X2, data.z, early_stop, seed)[penalty]
    return Result(fit.coef != 0, prediction=predict(data.X_test, fit.coef, fit.intercept))


def glmnet(data: Data, seed: int) -> Result:
    """python-glmnet's Lasso on the same folds and grid as `lasso`. Needs the `glmnet` extra."""
    from glmnet import ElasticNet

    X, z = dense(data.X2), data.z
    lambdas, folds = lambda_grid(X, z), fold_labels(len(z), _FOLDS, seed)

    def path(rows: np.ndarray) -> Any:
        return ElasticNet(lambda_path=lambdas, n_splits=0).fit(X[rows], z[rows])

    errors = np.zeros(len(lambdas))
    for fold in np.unique(folds):
        held_out = folds == fold
        fit = path(~held_out)
        residuals = z[held_out, None] - X[held_out] @ fit.coef_path_ - fit.intercept_path_
        errors += (residuals**2).sum(axis=0)
    fit, best = path(np.ones(len(z), bool)), errors.argmin()
    coef = fit.coef_path_[:, best]
    return Result(coef != 0, prediction=predict(data.X_test, coef, fit.intercept_path_[best]))


@shared
def _fit_together(X: np.ndarray, z: np.ndarray, early_stop: bool, seed: int) -> dict:
    return cross_validate(dense(X), z, folds=_FOLDS, early_stop=early_stop, random_state=seed)
