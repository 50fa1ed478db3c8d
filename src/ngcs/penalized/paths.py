"""Walk down the λ grid in all folds together, holding the solver's state."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ngcs.penalized import kernels
from ngcs.penalized.kernels import MCP_GAMMA, SCAD_GAMMA, Design, Fits, Problem

PENALTIES = ("lasso", "mcp", "scad")  # in the order of the kernels' codes
# How fast a gradient may grow as λ falls, by the strong rule (Lee and Breheny 2015).
_GRADIENT_SLOPES = (1.0, MCP_GAMMA / (MCP_GAMMA - 1), SCAD_GAMMA / (SCAD_GAMMA - 2))


class Path:
    """One penalty's progress, on the standardised scale."""

    def __init__(self, design: Design, penalty: str, lambdas: NDArray, tol: float) -> None:
        code = PENALTIES.index(penalty)
        cutoffs = lambdas + _GRADIENT_SLOPES[code] * np.diff(lambdas, prepend=np.inf)
        cutoffs[0] = lambdas[0]
        self.problem = Problem(code, lambdas, np.append(cutoffs, np.inf), tol)
        self.design = design
        self.errors: list[float] = []  # pooled held-out error at each λ finished in all folds
        self.betas = np.zeros((len(lambdas), len(design.data) - 1))  # the fit to all rows
        self.stalled = False


class WidePath(Path):
    """Keeps residuals, and Gram matrices of the active columns only."""

    def __init__(self, design: Design, penalty: str, lambdas: NDArray, tol: float) -> None:
        super().__init__(design, penalty, lambdas, tol)
        (n_folds, n), p = design.train.shape, len(design.data) - 1
        step, size, known = np.zeros((3, n_folds), np.int64)
        unchecked, stalled = np.zeros((2, n_folds), bool)
        column, order, waiting = np.empty((3, n_folds, p + 1), np.int32)
        waiting[:, 0] = -1
        beta, gradient = np.empty((2, n_folds, p))
        residual, weighted = np.empty((2, n_folds, n))
        tier, errors = np.zeros((n_folds, p), np.int8), np.zeros((n_folds, len(lambdas)))
        self.fits = Fits(
            *(step, size, known, unchecked, stalled, tier, column, order),
            *(beta, gradient, waiting, residual, weighted, errors),
        )
        self.grams = np.empty((n_folds, 0, 0))
        self.scratch = np.empty(n)

    def solve(self) -> NDArray:
        """Fit every fold on its strong set; return the weighted residuals."""
        fits = self.fits
        while not kernels.solve_strong_sets(
            self.design, self.problem, fits, self.grams, self.scratch
        ):
            old, capacity = self.grams, int(1.5 * fits.size.max()) + 64
            self.grams = np.empty((len(old), capacity, capacity))
            self.grams[:, : old.shape[1], : old.shape[1]] = old
        return fits.weighted

    def check(self, products: NDArray) -> None:
        fits = self.fits
        kernels.check_rest(self.design, self.problem, fits, products, self.betas)
        if fits.step.min() > len(self.errors):
            self.errors.append(fits.errors[:, len(self.errors)].sum())
            self.stalled = bool(fits.stalled.any())


class WideSolver:
    """Checks all folds and penalties against all columns in one single-precision product."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.columns = design.data[:-1].astype(np.float32)

    def start(self, penalty: str, lambdas: NDArray, tol: float) -> WidePath:
        return WidePath(self.design, penalty, lambdas, tol)

    def advance(self, paths: Sequence[WidePath]) -> None:
        """Take each fold one λ further, unless its check sends it back."""
        residuals = np.concatenate([path.solve() for path in paths], dtype=np.float32)
        products = (residuals @ self.columns.T).reshape(len(paths), -1, len(self.columns))
        for path, product in zip(paths, products, strict=True):
            path.check(product)


class TallPath(Path):
    """Keeps every column's gradient, so that a step's cost does not depend on n."""

    def __init__(
        self, design: Design, penalty: str, lambdas: NDArray, tol: float, gradients: NDArray
    ) -> None:
        super().__init__(design, penalty, lambdas, tol)
        self.gradients = gradients.copy()
        self.fold_betas = np.zeros(gradients.shape)
        self.tiers = np.zeros(gradients.shape, np.int8)


class TallSolver:
    """Reduces each fold's training and test rows to their Gram matrices, once for all penalties."""

    def __init__(self, design: Design) -> None:
        self.design = design
        data, n = design.data, design.data.shape[1]
        whole = data @ data.T
        self.grams, self.test_grams = np.empty((2, len(design.train), len(data), len(data)))
        for f, (train, test) in enumerate(zip(design.train, design.test, strict=True)):
            center, factor, weight = design.center[f], design.factor[f], train.max()
            # Subtracting the few rows left out is quick, unless they held most of a variance.
            if factor.max() < 100:
                moments = weight * whole - _gram(data, weight - train) - np.outer(center, center)
            else:
                moments = _gram(data - center[:, None], train)
            self.grams[f] = moments * np.outer(factor, factor)
            rows = np.flatnonzero(test)
            tested = (data[:, rows] - center[:, None]) * factor[:, None]
            self.test_grams[f] = _gram(tested, test[rows])
        self.order = np.empty(n, np.int32)

    def start(self, penalty: str, lambdas: NDArray, tol: float) -> TallPath:
        return TallPath(self.design, penalty, lambdas, tol, self.grams[:, -1, :-1])

    def advance(self, paths: Sequence[TallPath]) -> None:
        """Take each fold one λ further."""
        contrasts = np.full((len(self.grams), len(paths), self.grams.shape[1]), -1.0)
        for k, path in enumerate(paths):
            step, state = len(path.errors), (path.gradients, path.fold_betas, path.tiers)
            converged = kernels.step_on_gram(path.problem, step, self.grams, *state, self.order)
            path.stalled |= not converged
            path.betas[step] = path.fold_betas[-1]
            contrasts[:, k, :-1] = path.fold_betas
        errors = np.einsum("fkj,fkj->k", contrasts @ self.test_grams, contrasts)
        for path, error in zip(paths, errors, strict=True):
            path.errors.append(max(error, 0.0))


def _gram(data: NDArray, weights: NDArray) -> NDArray:
    """Weighted inner products of the rows, skipping the subjects of weight zero."""
    kept = np.flatnonzero(weights)
    scaled = data.take(kept, axis=1) * np.sqrt(weights[kept])
    return scaled @ scaled.T
