"""Walk down the λ grid in all folds together, holding the solver's state."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ngcs._compute.simd import padded_copy, padded_zeros
from ngcs.penalized import kernels
from ngcs.penalized.kernels import Design, Fits, Problem

_MCP_GAMMA, _SCAD_GAMMA = 3.0, 3.7
# A penalty is the slope and the offset per unit λ of the steepest part of its thresholding rule.
# The offset also bounds how fast a gradient grows as λ falls, which gives the strong rule.
_SHAPES = {
    "lasso": (1.0, 1.0),
    "mcp": (_MCP_GAMMA / (_MCP_GAMMA - 1), _MCP_GAMMA / (_MCP_GAMMA - 1)),
    "scad": ((_SCAD_GAMMA - 1) / (_SCAD_GAMMA - 2), _SCAD_GAMMA / (_SCAD_GAMMA - 2)),
}
PENALTIES = tuple(_SHAPES)
# A column whose spread shrinks by more than this in some fold loses digits to cancellation.
_SAFE_FACTOR = 30


class Path(ABC):
    """One penalty's progress, on the standardised scale."""

    def __init__(self, design: Design, penalty: str, lambdas: NDArray, tol: float) -> None:
        real = design.data.dtype.type
        slope, offset = _SHAPES[penalty]
        entry = lambdas + 32 * np.finfo(real).eps  # rounding alone must not let a column in
        strong = [lambdas[0], *(lambdas[1:] + offset * np.diff(lambdas)), np.inf]
        grids = (np.array(grid, real) for grid in (lambdas, offset * lambdas, entry, strong))
        self.problem = Problem._make([*grids, real(slope), real(tol)])
        self.design = design
        self.errors: list[float] = []  # pooled held-out error at each λ finished in all folds
        self.betas = np.zeros((len(lambdas), len(design.data) - 1), real)  # the fit to all rows
        self.training_error = np.inf  # of that fit at the last of those λ, where it is tracked
        self.stalled = False

    @abstractmethod
    def advance(self) -> None:
        """Do one round of work, which finishes at most one more λ."""


class WidePath(Path):
    """Keeps residuals, and Gram matrices of the active columns only."""

    def __init__(self, design: Design, penalty: str, lambdas: NDArray, tol: float) -> None:
        super().__init__(design, penalty, lambdas, tol)
        (n_folds, n), p, real = design.train.shape, len(design.data) - 1, design.data.dtype
        step, size, known = np.zeros((3, n_folds), np.int64)
        unchecked, stalled = np.zeros((2, n_folds), bool)
        column, order = np.empty((2, n_folds, p), np.uint32)
        waiting = np.empty((n_folds, p + 1), np.int32)
        waiting[:, 0] = -1
        beta, gradient = padded_zeros((2, n_folds, p), real)
        residual, weighted = padded_zeros((2, n_folds, n), real)
        tier, errors = np.zeros((n_folds, p), np.int8), np.zeros((n_folds, len(lambdas)))
        self.fits = Fits(
            *(step, size, known, unchecked, stalled, tier, column, order),
            *(beta, gradient, waiting, residual, weighted, errors),
        )
        self.grams = np.empty((n_folds, 0, 0), real)
        self.scratch = padded_zeros((12, n), real)
        self.products = padded_zeros((n_folds, p + 1), real)

    def advance(self) -> None:
        design, problem, fits = self.design, self.problem, self.fits
        while not kernels.solve_strong_sets(design, problem, fits, self.grams, self.scratch):
            capacity = min(int(1.4 * fits.size.max()) + 64, len(design.data))
            self.grams = padded_copy(self.grams, (len(self.grams), capacity, capacity))
        kernels.multiply(design.data, fits.weighted, fits.unchecked.nonzero()[0], self.products)
        kernels.check_rest(design, problem, fits, self.products, self.betas)
        if min(fits.step.tolist()) > len(self.errors):
            *held_out, self.training_error = fits.errors[:, len(self.errors)].tolist()
            self.errors.append(sum(held_out))
            self.stalled = any(fits.stalled.tolist())


class TallPath(Path):
    """Works on the Gram matrices of all columns, so that a step's cost does not depend on n."""

    def __init__(
        self, design: Design, penalty: str, lambdas: NDArray, tol: float, grams: NDArray
    ) -> None:
        super().__init__(design, penalty, lambdas, tol)
        self.grams, self.test_grams = grams
        n_folds, width = self.grams.shape[:2]
        self.gradients, self.fold_betas = padded_zeros((2, n_folds, width), float)
        self.gradients[:] = self.grams[:, -1]
        self.tiers = np.zeros((n_folds, width - 1), np.int8)
        self.order = np.empty(width, np.uint32)

    def advance(self) -> None:
        step, state = len(self.errors), (self.gradients, self.fold_betas, self.tiers, self.order)
        self.stalled |= not kernels.step_on_gram(self.problem, step, self.grams, *state)
        self.betas[step] = self.fold_betas[-1, : self.betas.shape[1]]
        self.errors.append(kernels.held_out_error(self.test_grams, self.fold_betas[:-1]))


def path_starter(design: Design, n: int, lambdas: NDArray, tol: float) -> Callable[[str], Path]:
    """Do the work that all penalties share; return a function that starts one penalty's path."""
    p = len(design.data) - 1
    # Gram matrices of all columns pay off for tall data, while they take little memory beside it.
    if n > p and len(design.train) * p**2 <= max(2 * n * p, 2**24):
        return partial(TallPath, design, lambdas=lambdas, tol=tol, grams=_fold_grams(design))
    # Single precision halves the work, where its rounding is far below the tolerance.
    if tol >= 5e-5 and design.factor.max() < _SAFE_FACTOR:
        design = Design._make(padded_copy(part, part.shape, np.float32) for part in design)
    return partial(WidePath, design, lambdas=lambdas, tol=tol)


def _fold_grams(design: Design) -> NDArray:
    """Gram matrices of the standardised columns and y, on each fold's training and test rows."""
    data, width = design.data, len(design.data)
    whole = data @ data.T
    grams = padded_zeros((2, len(design.train), width, width), float)
    for f, (train, test, center, factor) in enumerate(zip(*design[1:], strict=True)):
        if factor.max() < _SAFE_FACTOR:  # subtracting the few rows left out is quicker
            weight = train.max()
            moments = weight * whole - _gram(data, weight - train, 0) - np.outer(center, center)
        else:
            moments = _gram(data, train, center[:, None])
        grams[0, f, :, :width] = moments
        if f < len(design.train) - 1:
            grams[1, f, :, :width] = _gram(data, test, center[:, None])
        grams[:, f, :, :width] *= np.outer(factor, factor)
    return grams


def _gram(data: NDArray, weights: NDArray, center: NDArray | float) -> NDArray:
    """Weighted inner products of the centred rows, skipping the subjects of weight zero."""
    kept = np.flatnonzero(weights)
    rows = data.take(kept, axis=1)
    rows -= center
    rows *= np.sqrt(weights[kept])
    return rows @ rows.T
