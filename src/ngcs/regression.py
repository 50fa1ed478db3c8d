"""NG-Reg: predict a response from the selected covariates."""

from typing import Any

import numpy as np

from ngcs.components import leading_axes
from ngcs.covariates import as_covariates, dense_columns
from ngcs.selection import Selection


def principal_component_regression(
    X: np.ndarray, z: np.ndarray, rank: int
) -> tuple[np.ndarray, float]:
    """Coefficients and intercept of least squares on the leading `rank` components of `X`."""
    centre = X.mean(axis=0)
    X = X - centre
    values, axes = leading_axes(X, rank)
    coef = axes @ (axes.T @ (X.T @ (z - z.mean())) / values)
    return coef, float(z.mean() - centre @ coef)


def fit_response(X: Any, z: Any, X_linked: Any, selection: Selection) -> tuple[np.ndarray, float]:
    """Coefficients over all columns, and the intercept."""
    coef = np.zeros(len(selection.support))
    coef[selection.support], intercept = principal_component_regression(
        dense_columns(as_covariates(X), selection.support), np.asarray(z), selection.n_components
    )
    return coef, intercept
