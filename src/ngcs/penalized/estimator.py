"""The scikit-learn estimator over :func:`cross_validate`."""

from typing import Any, Self

from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted, validate_data

from ngcs.penalized.cross_validation import cross_validate
from ngcs.penalized.design import refuse_masked
from ngcs.penalized.folds import Seed


class PenalizedCV(RegressorMixin, BaseEstimator):
    """Lasso, MCP or SCAD regression, with λ chosen by cross-validation.

    Parameters
    ----------
    penalty : {"lasso", "mcp", "scad"}
    cv : int, splitter, iterable of (train, test), each row's fold label, or None
        As in scikit-learn, except that a number of folds deals the rows at random, so that a
        sorted table does no harm. Pass ``KFold(10)`` for consecutive blocks.
    lambdas, tol, early_stop, random_state
        As in :func:`cross_validate`.

    Attributes
    ----------
    coef_, intercept_, lambda_, lambdas_, cv_errors_, coef_path_, intercept_path_
        As in :class:`PenalizedFit`.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 300))
    >>> fit = PenalizedCV(penalty="mcp").fit(X, 2 * X[:, 7] + rng.normal(size=100))
    >>> int(fit.coef_.argmax()), round(fit.coef_[7])
    (7, 2)
    """

    def __init__(
        self,
        penalty: str = "lasso",
        *,
        cv: Any = 10,
        lambdas: ArrayLike | None = None,
        tol: float = 1e-4,
        early_stop: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.penalty = penalty
        self.cv = cv
        self.lambdas = lambdas
        self.tol = tol
        self.early_stop = early_stop
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the path and choose λ. `groups` goes to a splitter such as ``GroupKFold``."""
        refuse_masked(X=X, y=y)
        X, y = validate_data(self, X, y, y_numeric=True)
        folds = check_cv().get_n_splits() if self.cv is None else self.cv
        if groups is not None and not hasattr(folds, "split"):
            raise ValueError("groups needs a splitter that uses them, such as cv=GroupKFold(10).")
        if hasattr(folds, "split") and not isinstance(folds, str):
            folds = folds.split(X, y, groups)
        fit = cross_validate(
            X,
            y,
            [self.penalty],
            folds=folds,
            lambdas=self.lambdas,
            tol=self.tol,
            early_stop=self.early_stop,
            random_state=self.random_state,
        )[self.penalty]
        self.coef_, self.intercept_, self.lambda_ = fit.coef, fit.intercept, fit.lambda_
        self.lambdas_, self.cv_errors_ = fit.lambdas, fit.cv_errors
        self.coef_path_, self.intercept_path_ = fit.coef_path, fit.intercept_path
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        """Predict the response for the rows of X."""
        check_is_fitted(self)
        refuse_masked(X=X)
        return validate_data(self, X, reset=False) @ self.coef_ + self.intercept_
