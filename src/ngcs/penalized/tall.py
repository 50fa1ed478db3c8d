"""The path on tall data: each fold is reduced to its Gram matrix, so a step does not read X."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ngcs._compute.simd import padded_zeros
from ngcs.penalized.descent import (
    ACTIVE,
    REST,
    STRONG,
    Problem,
    Room,
    anticipate,
    descend,
    dot,
    helper,
    kernel,
    room_for,
    sweep,
)
from ngcs.penalized.design import SAFE_FACTOR, Design
from ngcs.penalized.paths import Path


class Fits(NamedTuple):
    """One penalty's state, a row per fold, and what the folds take turns to use."""

    gradient: NDArray
    beta: NDArray
    earlier: NDArray  # `beta` at the λ before the last
    tier: NDArray
    order: NDArray
    room: Room
    precise: NDArray  # a fold's `beta` in double precision


class TallPath(Path):
    """Keeps every column's gradient in each fold."""

    def __init__(self, problem: Problem, grams: NDArray, test_grams: NDArray) -> None:
        n_folds, width = grams.shape[:2]
        super().__init__(problem, width - 1)
        self.grams, self.test_grams = grams, test_grams
        gradient, beta, earlier = padded_zeros((3, n_folds, width), grams.dtype)
        gradient[:] = grams[:, -1]
        self.fits = Fits(
            gradient,
            beta,
            earlier,
            tier=np.zeros((n_folds, width - 1), np.int8),
            order=np.empty(width, np.uint32),
            room=room_for(width, grams.dtype),
            precise=padded_zeros((width,), float),
        )

    def advance(self, count: int) -> None:
        errors, grams = np.zeros(count), (self.grams, self.test_grams)
        if not _fit_steps(self.problem, len(self.errors), *grams, self.fits, self.betas, errors):
            self.stalled = True
        self.errors += np.maximum(errors, 0).tolist()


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
def _fit_steps(
    problem: Problem,
    start: int,
    grams: NDArray,
    test_grams: NDArray,
    fits: Fits,
    path: NDArray,
    errors: NDArray,
) -> bool:
    """Take each fold through the λ from `start` on, and add to `errors`; False if one stalls."""
    converged = True
    for f in range(len(grams)):
        for step in range(start, start + len(errors)):
            converged &= _fit(problem, step, grams[f], fits, f)
            if f < len(test_grams):
                errors[step - start] += _held_out_error(test_grams[f], fits.beta[f], fits.precise)
            else:
                for j in range(path.shape[1]):
                    path[step, j] = fits.beta[f, j]
    return converged


@helper
def _fit(problem: Problem, step: int, gram: NDArray, fits: Fits, f: int) -> bool:
    """Fit one λ in one fold, given the Gram matrix of all columns; False if descent stalls."""
    beta, tier, order = fits.beta[f], fits.tier[f], fits.order
    gradient = fits.gradient[f][: len(tier)]
    for j in range(len(tier)):
        if tier[j] == REST and abs(gradient[j]) > problem.strong_cutoffs[step]:
            tier[j] = STRONG
    anticipate(gram, gradient, beta, fits.earlier[f], step, problem, fits.room)
    trying, converged = ACTIVE, True
    while trying >= REST:
        size, entered = 0, False
        for j in range(len(tier)):
            if tier[j] != trying:
                continue
            order[size] = j
            if trying == ACTIVE:
                size += 1
            elif abs(gradient[j]) > problem.entry_cutoffs[step]:
                sweep(gram, gradient, beta, order[:1], step, problem, False)
                tier[j], entered = ACTIVE, True
        if size:
            converged &= descend(gram, gradient, beta, order[:size], step, problem, fits.room)
        trying = ACTIVE if entered else trying - 1
    return converged


@helper
def _held_out_error(gram: NDArray, beta: NDArray, precise: NDArray) -> float:
    """‖y - Xβ‖² from the test rows' Gram matrix, in which y comes last."""
    y = len(gram) - 1
    for j in range(y):
        precise[j] = beta[j]
    total = gram[y, y]
    for j in range(y):
        if precise[j] != 0:
            total += precise[j] * (dot(gram[j], precise) - 2 * gram[y, j])
    return total
