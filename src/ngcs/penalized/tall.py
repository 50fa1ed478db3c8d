"""The path on tall data: each fold is reduced to its Gram matrix, so a step does not read X."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ngcs._compute.simd import padded_zeros
from ngcs.penalized.descent import ACTIVE, REST, STRONG, Problem, descend, dot, kernel, sweep
from ngcs.penalized.design import SAFE_FACTOR, Design
from ngcs.penalized.paths import Path


class TallPath(Path):
    """Keeps every column's gradient in each fold."""

    def __init__(self, problem: Problem, grams: NDArray, test_grams: NDArray) -> None:
        n_folds, width = grams.shape[:2]
        super().__init__(problem, width - 1)
        self.grams, self.test_grams = grams, test_grams
        self.gradients, self.fold_betas = padded_zeros((2, n_folds, width), grams.dtype)
        self.gradients[:] = grams[:, -1]
        self.precise_betas = padded_zeros((n_folds - 1, width), float)
        self.tiers = np.zeros((n_folds, width - 1), np.int8)
        self.order = np.empty(width, np.uint32)
        self.history = padded_zeros((2, 2, width), grams.dtype)

    def advance(self, count: int) -> None:
        state = self.gradients, self.fold_betas, self.tiers, self.order, self.history
        for step in range(len(self.errors), len(self.errors) + count):
            self.stalled |= not _fit_folds(self.problem, step, self.grams, *state)
            self.betas[step] = self.fold_betas[-1, : self.betas.shape[1]]
            self.precise_betas[:] = self.fold_betas[:-1, : self.precise_betas.shape[1]]
            self.errors.append(_held_out_error(self.test_grams, self.precise_betas))


def fold_grams(design: Design, dtype: DTypeLike) -> tuple[NDArray, NDArray]:
    """Gram matrices of the standardised columns and y, on each fold's training and test rows.

    The latter stay in double precision, since a held-out error is a small difference of them.
    """
    data, width, n_folds = design.data, len(design.data), len(design.train)
    grams = padded_zeros((n_folds, width, width), dtype)
    test_grams = padded_zeros((n_folds - 1, width, width), float)
    whole = data @ data.T
    for f, (train, test, center, factor) in enumerate(zip(*design[1:], strict=True)):
        scales, weight = np.outer(factor, factor), train.max()
        if f < n_folds - 1:
            test_grams[f, :, :width] = _gram(data, test, center[:, None]) * scales
        if factor.max() < SAFE_FACTOR:  # subtracting the few rows left out is quicker
            left_out = (weight - train) * (design.train[-1] > 0)
            moments = weight * whole - _gram(data, left_out, 0) - np.outer(center, center)
        else:
            moments = _gram(data, train, center[:, None])
        grams[f, :, :width] = moments * scales
    return grams, test_grams


def _gram(data: NDArray, weights: NDArray, center: NDArray | float) -> NDArray:
    """Weighted inner products of the centred rows, skipping the subjects of weight zero."""
    kept = np.flatnonzero(weights)
    rows = data.take(kept, axis=1)
    rows -= center
    rows *= np.sqrt(weights[kept])
    return rows @ rows.T


@kernel
def _fit_folds(
    problem: Problem,
    step: int,
    grams: NDArray,
    gradients: NDArray,
    betas: NDArray,
    tiers: NDArray,
    order: NDArray,
    history: NDArray,
) -> bool:
    """Fit one λ in every fold, given the Gram matrices of all columns; False if descent stalls."""
    converged = True
    for f in range(len(grams)):
        gram, gradient, beta, tier = grams[f], gradients[f], betas[f], tiers[f]
        for j in range(len(tier)):
            if tier[j] == REST and abs(gradient[j]) > problem.strong_cutoffs[step]:
                tier[j] = STRONG
        trying = ACTIVE
        while trying >= REST:
            size, entered = 0, False
            for j in range(len(tier)):
                if tier[j] != trying:
                    continue
                order[size] = j
                if trying == ACTIVE:
                    size += 1
                elif abs(gradient[j]) > problem.entry_cutoffs[step]:
                    sweep(gram, gradient, beta, order[:1], step, problem)
                    tier[j], entered = ACTIVE, True
            converged &= descend(gram, gradient, beta, order[:size], step, problem, history)
            trying = ACTIVE if entered else trying - 1
    return converged


@kernel
def _held_out_error(test_grams: NDArray, betas: NDArray) -> float:
    """Sum ‖y - Xβ‖² over the folds, from their test rows' Gram matrices, in which y comes last."""
    total = 0.0
    for f in range(len(betas)):
        gram, beta, y = test_grams[f], betas[f], test_grams.shape[1] - 1
        total += gram[y, y]
        for j in range(y):
            if beta[j] != 0:
                total += beta[j] * (dot(gram[j], beta) - 2 * gram[y, j])
    return max(total, 0.0)
