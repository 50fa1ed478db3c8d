"""Other packages' Lasso, MCP and SCAD, on given folds and a given grid."""

import numpy as np
import pycasso
from glmnet import ElasticNet

GAMMA = {"lasso": 3.0, "mcp": 3.0, "scad": 3.7}


def cv_errors(path, X, y, folds, grid, penalty="lasso"):
    """Fit all rows and each fold, and return the held-out errors at the λ that all folds reach.

    python-glmnet's own loop is slower than this, and pycasso's fails when a path ends early.
    """
    errors = np.zeros(len(grid))
    for fold in np.unique(folds):
        test = folds == fold
        coefs, intercepts = path(X[~test], y[~test], grid, penalty)
        squares = np.sum((y[test, None] - X[test] @ coefs - intercepts) ** 2, axis=0)
        errors = errors[: len(squares)] + squares[: len(errors)]
    path(X, y, grid, penalty)
    return errors / len(y)


def pycasso_path(X, y, grid, penalty):
    name = "l1" if penalty == "lasso" else penalty
    solver = pycasso.Solver(X, y, lambdas=grid, penalty=name, gamma=GAMMA[penalty])
    solver.train()
    return solver.result["beta"].T, solver.result["intercept"]


def glmnet_path(X, y, grid, _):
    fit = ElasticNet(lambda_path=grid, n_splits=0).fit(X, y)
    return fit.coef_path_, fit.intercept_path_
