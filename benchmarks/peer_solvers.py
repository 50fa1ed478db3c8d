"""Other packages' Lasso, MCP and SCAD, on given folds and a given grid."""

import numpy as np
import pycasso
from glmnet import ElasticNet
from skglm import datafits, penalties, solvers

GAMMA = {"lasso": 3.0, "mcp": 3.0, "scad": 3.7}


def pycasso_errors(X, y, folds, grid, penalty, threads):
    name = "l1" if penalty == "lasso" else penalty
    solver = pycasso.Solver(X, y, lambdas=grid, penalty=name, gamma=GAMMA[penalty])
    return solver.cross_validate(foldid=folds, type_measure="mse", n_jobs=threads)["cvm"]


def glmnet_fit(X, y, folds, grid):
    """Cross-validated errors and the chosen fit. This loop is faster than the package's own."""

    def path(rows):
        fit = ElasticNet(lambda_path=grid, n_splits=0).fit(X[rows], y[rows])
        return fit.coef_path_, fit.intercept_path_

    errors = np.zeros(len(grid))
    for fold in np.unique(folds):
        test, (coefs, intercepts) = folds == fold, path(folds != fold)
        errors += np.sum((y[test, None] - X[test] @ coefs - intercepts) ** 2, axis=0) / len(y)
    coefs, intercepts = path(slice(None))
    return errors, coefs[:, errors.argmin()], intercepts[errors.argmin()]


def skglm_path(X, y, grid, penalty):
    """The warm-started path of one fit, a row per λ, on the scale of X."""
    shape = {"lasso": penalties.L1, "mcp": penalties.MCPenalty, "scad": penalties.SCAD}[penalty]
    shape = shape(1.0) if penalty == "lasso" else shape(1.0, GAMMA[penalty])
    solver = solvers.AndersonCD(tol=1e-4 * y.std(), fit_intercept=False)
    scaled = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0))
    return solver.path(scaled, y - y.mean(), datafits.Quadratic(), shape, grid)[1].T / X.std(axis=0)
