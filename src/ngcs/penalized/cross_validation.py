"""Choose λ by cross-validation, for several penalties at once."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ngcs._compute.progress import stage
from ngcs._compute.simd import padded_copy
from ngcs._compute.threads import parallel_map, stop_if_abandoned
from ngcs.penalized.design import (
    SAFE_FACTOR,
    Design,
    Scaling,
    fold_design,
    refuse_masked,
    standardize,
)
from ngcs.penalized.folds import Seed, fold_counts
from ngcs.penalized.paths import PENALTIES, Path, penalty_problem
from ngcs.penalized.tall import TallPath, fold_grams
from ngcs.penalized.wide import WidePath, column_panels

_N_LAMBDAS = 100
_CELLS_PER_CALL = 2**20  # small problems fit several λ between two looks at Ctrl-C


@dataclass(frozen=True)
class PenalizedFit:
    """One penalty's cross-validated fit, on the scale of the data.

    Attributes
    ----------
    coef, intercept, lambda_
        The fit to all rows at the first minimum of `cv_errors`, and its λ.
    lambdas : ndarray
        The λ visited, from the largest down.
    cv_errors : ndarray
        Pooled held-out mean squared error at each of `lambdas`.
    coef_path, intercept_path : ndarray
        The fit to all rows at each of `lambdas`, one row each.
    """

    coef: NDArray
    intercept: float
    lambda_: float
    lambdas: NDArray
    cv_errors: NDArray
    coef_path: NDArray
    intercept_path: NDArray

    def predict(self, X: ArrayLike) -> NDArray:
        """Predict the response for the rows of X."""
        refuse_masked(X=X)
        return np.asarray(X) @ self.coef + self.intercept


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    penalties: Sequence[str] = PENALTIES,
    *,
    folds: int | Iterable = 10,
    lambdas: ArrayLike | None = None,
    tol: float = 1e-4,
    early_stop: bool = False,
    random_state: Seed = 0,
) -> dict[str, PenalizedFit]:
    """Fit penalised linear regressions with an intercept, choosing λ on shared folds.

    Each minimises ‖y - b₀ - Xb‖² / 2n + Σ penalty(b_j), with columns standardised anew in each
    fold. One call for several penalties is faster than one call each, and gives the same fits.

    Parameters
    ----------
    X : array, shape (n, p)
        Dense and finite. Constant columns get a zero coefficient.
    y : array, shape (n,)
    penalties : sequence of {"lasso", "mcp", "scad"}
        MCP has γ = 3 and SCAD γ = 3.7.
    folds : int, array of shape (n,), or iterable of (train, test)
        A number of random folds, each row's fold label, or pairs of row indices.
    lambdas : array, optional
        The values to try; by default :func:`lambda_grid`.
    tol : float
        A fit has converged when no standardised coefficient moves by ``tol * sd(y)`` in a sweep.
    early_stop : bool
        When n <= p, end a path once it seems to overfit. This is quicker, but can miss the best λ.
    random_state : int, Generator or None
        Deals the rows into folds when `folds` is a number.

    Returns
    -------
    dict
        A :class:`PenalizedFit` for each penalty.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 300))
    >>> fits = cross_validate(X, 2 * X[:, 7] + rng.normal(size=100))
    >>> {penalty: int(fit.coef.argmax()) for penalty, fit in fits.items()}
    {'lasso': 7, 'mcp': 7, 'scad': 7}
    """
    penalties = [penalties] if isinstance(penalties, str) else penalties
    for penalty in penalties:
        if penalty not in PENALTIES:
            raise ValueError(f"penalty must be one of {PENALTIES}, not {penalty!r}.")
    if not 1e-15 <= tol < np.inf:
        raise ValueError(f"tol must be finite and at least 1e-15, not {tol}.")
    data, scaling = standardize(X, y)
    n = scaling.n
    grid = _default_grid(data, scaling) if lambdas is None else _checked_grid(lambdas)
    design = fold_design(data, *fold_counts(folds, n, random_state))
    start_path = _path_starter(design, n, grid * scaling.factor[-1], tol)
    may_stop = early_stop and n <= len(data) - 1  # on tall data the error often falls again
    stride = 1 if may_stop else max(1, _CELLS_PER_CALL // data.size)

    def follow(penalty: str) -> tuple[PenalizedFit, bool]:
        path = start_path(penalty)
        while len(path.errors) < len(grid) and not (may_stop and _overfitted(path, n)):
            stop_if_abandoned()
            count = min(stride, len(grid) - len(path.errors))
            path.advance(count)
            report(count)
        return _original_scale(path, grid, scaling), path.stalled

    names = sorted(set(penalties), reverse=True)  # SCAD, the slowest, starts first
    with stage("Penalised paths", len(names) * len(grid)) as report:
        results = dict(zip(names, parallel_map(follow, names), strict=True))
    for penalty, (_, stalled) in results.items():
        if stalled:
            message = f"{penalty} did not converge at some λ; raise tol or the smallest λ."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
    return {penalty: results[penalty][0] for penalty in penalties}


def lambda_grid(X: ArrayLike, y: ArrayLike) -> NDArray:
    """The default grid: 100 log-spaced λ, down from the smallest that keeps no column.

    It ends at 0.001 of its start if X has more rows than columns, and at 0.05 otherwise.

    Examples
    --------
    >>> lambda_grid([[-1], [1]], [0, 4])[[0, -1]]
    array([2.   , 0.002])
    """
    return _default_grid(*standardize(X, y))


def _path_starter(design: Design, n: int, lambdas: NDArray, tol: float) -> Callable[[str], Path]:
    """Do the work that all penalties share; return a function that starts one penalty's path."""
    p = len(design.data) - 1
    # Single precision halves the work, where its rounding is far below the tolerance.
    real = np.float32 if tol >= 5e-5 and design.factor.max() < SAFE_FACTOR else np.float64
    # Gram matrices of all columns pay off for tall data, while they take little memory beside it.
    if n > p and len(design.train) * p**2 <= max(2 * n * p, 2**24):
        grams = fold_grams(design, real)
        return lambda penalty: TallPath(penalty_problem(penalty, lambdas, tol, real), *grams)
    if real is np.float32:
        design = Design._make(padded_copy(part, part.shape, real) for part in design)
    panels = column_panels(design.data, n)
    return lambda penalty: WidePath(penalty_problem(penalty, lambdas, tol, real), design, panels)


def _overfitted(path: Path, n: int) -> bool:
    """Whether a lower held-out error further down the path is out of the question in practice.

    A rise alone is not enough: small samples give rough curves, and with correlated columns the
    error can rise and fall again while the model still underfits.
    """
    best, margin = min(path.errors, default=0), max(0.15, 4 / n**0.5)
    return path.training_error < 0.4 * best and min(path.errors[-10:]) > (1 + margin) * best


def _default_grid(data: NDArray, scaling: Scaling) -> NDArray:
    p, n = len(data) - 1, scaling.n
    largest = np.abs(data[:-1] @ data[-1]).max() / n / (scaling.factor[-1] or 1)
    return largest * np.geomspace(1, 0.001 if n > p else 0.05, _N_LAMBDAS)


def _checked_grid(lambdas: ArrayLike) -> NDArray:
    grid = np.asarray(lambdas, float)
    if grid.ndim != 1 or grid.size == 0 or not np.all(np.isfinite(grid) & (grid >= 0)):
        raise ValueError("lambdas must be a non-empty list of finite, non-negative numbers.")
    return np.unique(grid)[::-1]


def _original_scale(path: Path, grid: NDArray, scaling: Scaling) -> PenalizedFit:
    y_factor = scaling.factor[-1] or 1
    coefs = path.betas[: len(path.errors)] * (scaling.factor[:-1] / y_factor)
    intercepts = scaling.center[-1] - coefs @ scaling.center[:-1]
    best = int(np.argmin(path.errors))
    return PenalizedFit(
        coef=coefs[best].copy(),
        intercept=float(intercepts[best]),
        lambda_=float(grid[best]),
        lambdas=grid[: len(coefs)].copy(),
        cv_errors=np.array(path.errors) / y_factor / y_factor,
        coef_path=coefs,
        intercept_path=intercepts,
    )
