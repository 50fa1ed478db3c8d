"""Other packages' Lasso, MCP and SCAD, on given folds and a given grid."""

import numpy as np
import pycasso
from glmnet import ElasticNet
from skglm import datafits, penalties, solvers

GAMMA = {"lasso": 3.0, "mcp": 3.0, "scad": 3.7}


def cv_errors(path, X, y, folds, grid, penalty="lasso"):
    """Fit all rows and each fold, and return the held-out errors.

    python-glmnet's own loop is slower than this, and pycasso's fails when a path ends early.
    """
    errors = np.zeros(len(grid))
    for fold in np.unique(folds):
        test = folds == fold
        coefs, intercepts = path(X[~test], y[~test], grid, penalty)
        squares = np.sum((y[test, None] - X[test] @ coefs - intercepts) ** 2, axis=0)
        errors += np.pad(squares, (0, len(grid) - len(squares)), "edge")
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


def skglm_path(X, y, grid, penalty):
    """The warm-started path of one fit, a row per λ, on the scale of X."""
    shape = {"lasso": penalties.L1, "mcp": penalties.MCPenalty, "scad": penalties.SCAD}[penalty]
    shape = shape(1.0) if penalty == "lasso" else shape(1.0, GAMMA[penalty])
    solver = solvers.AndersonCD(tol=1e-4 * y.std(), fit_intercept=False)
    scaled = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0))
    return solver.path(scaled, y - y.mean(), datafits.Quadratic(), shape, grid)[1].T / X.std(axis=0)
