"""The solver against R's ncvreg and glmnet, and against python-glmnet."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ngcs.penalized import cross_validate, fold_labels, lambda_grid

PROBLEMS = [
    Path(__file__).parent / "reference" / name
    for name in ("tall_60x20", "wide_corr_50x120", "low_snr_80x200")
]


def read(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


@pytest.mark.parametrize("folder", PROBLEMS, ids=lambda folder: folder.name)
def test_matches_ncvreg_and_glmnet(folder):
    X = np.loadtxt(folder / "X.csv", delimiter=",")
    rows, cv = read(folder / "y_fold.csv"), read(folder / "cv.csv")
    assert_allclose(lambda_grid(X, rows["y"])[[0, -1]], cv["lambda"][[0, -1]], rtol=1e-10)
    shared = {"folds": rows["fold"], "lambdas": None if len(cv) == 100 else cv["lambda"]}
    tight = cross_validate(X, rows["y"], tol=1e-10, **shared)
    default = cross_validate(X, rows["y"], **shared)

    for summary in read(folder / "summary.csv"):
        package, penalty = summary["fit"].split("_")
        entries = read(folder / f"path_{summary['fit']}.csv")
        expected = np.zeros((len(cv), 1 + X.shape[1]))
        expected[entries["k"] - 1, entries["j"]] = entries["beta"]
        fit = tight[penalty]
        # Visiting columns in ncvreg's order reaches its local minima beyond the convex region too.
        assert_allclose(np.c_[fit.intercept_path, fit.coef_path], expected, atol=1e-5)
        errors = cv["cve_glmnet" if package == "glmnet" else f"cve_{penalty}"]
        assert_allclose(fit.cv_errors, errors, rtol=1e-6)
        for chosen in (fit, default[penalty]):
            assert chosen.lambda_ == pytest.approx(summary["lambda_min"], rel=1e-10)
            assert np.count_nonzero(chosen.coef) == summary["n_nonzero"]


@pytest.mark.parametrize("shape", [(120, 30), (60, 250)])
def test_lasso_matches_python_glmnet(shape, rng):
    glmnet = pytest.importorskip("glmnet", reason="needs the glmnet extra")
    X = rng.normal(3, rng.uniform(0.5, 4, shape[1]), shape)
    y = X[:, :4] @ [1, -1, 0.5, 0.5] + 2 * rng.normal(size=len(X))
    folds = fold_labels(len(X), 5)
    fit = cross_validate(X, y, "lasso", folds=folds, tol=1e-10)["lasso"]

    def peer(rows):
        return glmnet.ElasticNet(lambda_path=fit.lambdas, n_splits=0, tol=1e-16).fit(
            X[rows], y[rows]
        )

    assert_allclose(fit.coef_path, peer(folds >= 0).coef_path_.T, atol=1e-5)
    errors = 0
    for fold in range(5):
        path, test = peer(folds != fold), folds == fold
        errors += ((y[test, None] - X[test] @ path.coef_path_ - path.intercept_path_) ** 2).sum(0)
    assert_allclose(fit.cv_errors, errors / len(X), rtol=1e-5)
