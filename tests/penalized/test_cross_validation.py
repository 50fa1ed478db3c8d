import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ngcs.penalized import PENALTIES, cross_validate, fold_labels, lambda_grid

SHAPES = [(90, 25), (53, 141)]  # one for each way of keeping gradients
TIGHT = {"tol": 1e-11}
DERIVATIVES = {
    "lasso": lambda b, lam: lam + 0 * b,
    "mcp": lambda b, lam: np.maximum(lam - b / 3, 0),
    "scad": lambda b, lam: np.where(b <= lam, lam, np.maximum(3.7 * lam - b, 0) / 2.7),
}


@pytest.fixture
def problem(rng):
    return partial(draw_problem, rng)


def draw_problem(rng, n, p, shared=0.7):
    X = rng.normal(size=(n, p)) + shared * rng.normal(size=(n, 1))
    y = 5 + X[:, :4] @ [2, -1, 1, -0.5] + rng.normal(size=n)
    return X * rng.uniform(0.1, 10, p) + rng.normal(size=p), y


def violation(X, y, penalty, fit):
    """The largest breach of the optimality conditions along the path, over sd(y)."""
    residuals = y - fit.intercept_path[:, None] - fit.coef_path @ X.T
    gradient = residuals @ ((X - X.mean(0)) / X.std(0)) / len(y)
    beta = fit.coef_path * X.std(0)
    pull = DERIVATIVES[penalty](abs(beta), fit.lambdas[:, None])
    breaches = np.where(beta == 0, abs(gradient) - pull, abs(gradient - pull * np.sign(beta)))
    return breaches.max() / y.std()


@pytest.mark.parametrize(("tol", "slack"), [(1e-4, 2e-3), (1e-11, 1e-9)])
@pytest.mark.parametrize("shared", [0, 3])
@pytest.mark.parametrize("shape", [*SHAPES, (150, 700), (20, 20), (30, 4)])
def test_every_fit_on_the_path_is_stationary(problem, shape, shared, tol, slack):
    X, y = problem(*shape, shared=shared)
    for penalty, fit in cross_validate(X, y, folds=3, tol=tol).items():
        assert violation(X, y, penalty, fit) < slack
        assert abs(y.mean() - fit.intercept_path - fit.coef_path @ X.mean(0)).max() < 1e-9
        assert not fit.coef_path[0].any()
        assert fit.coef_path[1].any()


def test_fits_stay_stationary_when_a_large_active_set_sheds_columns(rng):
    X, y = rng.normal(size=(300, 1500)), rng.normal(size=300)
    fits = cross_validate(X, y, folds=2)
    assert fits["scad"].coef_path.any(axis=0).sum() > 300
    assert max(violation(X, y, *item) for item in fits.items()) < 2e-3


def test_long_descents_on_nearly_collinear_columns_do_not_drift(rng):
    X, y = rng.normal(size=(60, 40)).cumsum(axis=1).cumsum(axis=1), rng.normal(size=60)
    fits = cross_validate(X, y, folds=3, lambdas=[0.1, 1e-3, 1e-5, 0])
    assert max(violation(X, y, *item) for item in fits.items()) < 0.02


@pytest.mark.parametrize("outlier", [0, 1e7])
@pytest.mark.parametrize("shape", SHAPES)
def test_cv_errors_are_those_of_separate_fits_to_the_training_rows(problem, shape, outlier):
    X, y = problem(*shape)
    n = len(y)
    X[:, 5] = np.arange(n) == n - 1  # constant in two training sets
    X[0, 0] += outlier  # all of this column's variance, and in neither part of the last split
    splits = [
        (np.arange(n - 10), np.arange(n - 10, n)),
        (np.r_[0, 12:n, 12:20], np.arange(1, 12)),  # repeated rows, as in a bootstrap
        (np.arange(1, 35), np.arange(35, 45)),
    ]
    grid = np.geomspace(2, 0.2, 15)
    for penalty, fit in cross_validate(X, y, folds=splits, lambdas=grid, **TIGHT).items():
        residuals = []
        for train, test in splits:
            part = cross_validate(X[train], y[train], penalty, lambdas=grid, **TIGHT)[penalty]
            residuals.append(y[test, None] - X[test] @ part.coef_path.T - part.intercept_path)
        # Beside the outlier, the column's other values have 1e-14 of its variance: two digits.
        expected = np.mean(np.vstack(residuals) ** 2, axis=0)
        assert_allclose(fit.cv_errors, expected, rtol=1e-4 if outlier else 1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_units_row_order_and_constant_columns_change_nothing(problem, rng, shape):
    X, y = problem(*shape)
    folds = fold_labels(len(y), 5)
    rows, units = rng.permutation(len(y)), 10.0 ** rng.integers(-170, 170, X.shape[1])
    constants = np.c_[np.full(len(y), 0.1), np.resize([0.3, 0.1 + 0.2], len(y))]
    moved = np.c_[(X + 100) * units, constants][rows]
    others = cross_validate(moved, -1e6 * y[rows], folds=folds[rows])
    for penalty, fit in cross_validate(X, y, folds=folds).items():
        other = others[penalty]
        assert other.lambda_ == pytest.approx(1e6 * fit.lambda_)
        assert_allclose(other.coef[:-2] * units / -1e6, fit.coef, atol=1e-3)
        assert not other.coef[-2:].any()


@pytest.mark.parametrize("shape", SHAPES)
def test_penalties_fitted_together_equal_those_fitted_alone(problem, shape):
    X, y = problem(*shape)
    X, before = X.astype(np.float32), y.copy()
    together = cross_validate(X, y)
    assert tuple(together) == PENALTIES
    for penalty, fit in together.items():
        alone = cross_validate(np.asfortranarray(X, float), y, [penalty])[penalty]
        assert_array_equal(alone.coef_path, fit.coef_path)
    assert_array_equal(y, before)


def test_early_stop_gives_the_start_of_the_default_whole_path(problem, rng):
    visited = []
    for draw in range(10):
        X, y = problem(100, 200, shared=draw % 3)
        y += rng.normal(0, 4, 100)
        whole = cross_validate(X, y)
        for penalty, fit in cross_validate(X, y, early_stop=True).items():
            visited.append(len(fit.lambdas))
            assert len(whole[penalty].lambdas) == 100
            assert_array_equal(fit.cv_errors, whole[penalty].cv_errors[: visited[-1]])
    assert np.mean(np.less(visited, 100)) > 0.25


def test_the_default_on_skewed_columns_is_the_best_of_all_lambdas(rng):
    X = np.exp(1.5 * rng.normal(size=(40, 200)))
    y = X[:, :6] @ (1 / X[:, :6].std(axis=0)) + 0.2 * rng.normal(size=40)
    for fit in cross_validate(X, y).values():
        assert fit.lambda_ == lambda_grid(X, y)[fit.cv_errors.argmin()]
        assert len(fit.cv_errors) == 100


def test_early_stop_waits_for_an_error_that_rises_and_falls_again():
    late_falls = 0
    for seed in range(60):  # fixed examples: the rule does not hold on every problem
        rng = np.random.default_rng(seed)
        X = np.cumsum(rng.normal(size=(30, 40)), axis=1) + 4 * rng.normal(size=(30, 1))
        y = X[:, :10] @ np.resize([1, -1], 10) + rng.normal(size=30)
        whole = cross_validate(X, y)
        for penalty, fit in cross_validate(X, y, early_stop=True).items():
            assert fit.lambda_ == whole[penalty].lambda_
            errors = whole[penalty].cv_errors
            late_falls += any(
                errors[k - 10 : k].min() > 1.15 * errors[:k].min()
                for k in range(10, errors.argmin())
            )
    assert late_falls, "these problems no longer tempt a plain rule to stop too soon"


@pytest.mark.parametrize("shape", SHAPES)
def test_nothing_to_explain_gives_the_mean(problem, shape):
    X, y = problem(*shape)
    for columns, response in [(X, np.full(len(y), 0.1)), (np.ones(shape), y)]:
        for fit in cross_validate(columns, response).values():
            assert not fit.coef.any()
            assert_allclose(fit.predict(columns), response.mean())


def test_zero_lambda_is_least_squares(problem):
    X, y = problem(80, 6)
    expected = np.linalg.lstsq(np.c_[np.ones(80), X], y)[0]
    for fit in cross_validate(X, y, lambdas=[0], **TIGHT).values():
        assert_allclose(np.r_[fit.intercept, fit.coef], expected, atol=1e-8)


def test_failure_to_converge_is_announced():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 1)) + 1e-10 * rng.normal(size=(30, 5)), rng.normal(size=30)
    with pytest.warns(RuntimeWarning, match="lasso did not converge"):
        cross_validate(X, y, "lasso", lambdas=[0], tol=1e-15)


X, Y = draw_problem(np.random.default_rng(0), 12, 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(np.arange(4) == 2, np.nan, X)}, "Column 2 of X holds NaN"),
        ({"y": np.r_[np.inf, Y[1:]]}, "y holds NaN or infinity"),
        ({"X": np.ma.masked_greater(X, X.mean())}, "masked"),
        ({"y": Y[1:]}, "one value per row"),
        ({"X": X[:, :0]}, "non-empty"),
        ({"X": X.astype(str)}, "real numbers"),
        ({"X": X + 1j}, "real numbers"),
        ({"X": sparse.csr_array(X)}, "dense"),
        ({"X": np.broadcast_to(1.0, (12, 10**11))}, "GB of memory"),
        ({"penalties": ["ridge"]}, "penalty must be one of"),
        ({"tol": 0}, "tol"),
        ({"lambdas": [1, -1]}, "non-negative"),
        ({"lambdas": []}, "non-empty"),
        ({"lambdas": 100}, "list"),
        ({"folds": 1}, "from 2 to"),
        ({"folds": 13}, "from 2 to"),
        ({"folds": 2.5}, "folds must be a count"),
        ({"folds": [0, 1] * 5}, "folds must be a count"),
        ({"folds": [([0, 1], [99])]}, "folds must be a count"),
        ({"folds": [0] * 12}, "at least one training row"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        cross_validate(**{"X": X, "y": Y} | change)


def test_a_new_process_neither_compiles_nor_imports_scikit_learn():
    cross_validate(np.eye(12), Y)
    script = """
import sys, numpy as np
from ngcs.penalized import cross_validate, wide
cross_validate(np.eye(12), np.arange(12))
stats = wide._fit_until.stats
assert stats.cache_hits and not stats.cache_misses and "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
