"""The compiled loops of the coordinate descent solver (Breheny and Huang 2011).

At each λ a fit cycles, in column order, over the columns that have ever been non-zero (the active
set) until it converges. It then tries the columns that passed the strong rule (Tibshirani et al.
2012) and, once none of those enters, the rest. For MCP and SCAD this order decides which local
minimum is reached.

The loops allocate nothing and call no NumPy function, which keeps compilation short.
"""

from math import copysign
from typing import NamedTuple

from numba import njit
from numpy.typing import NDArray

from ngcs._compute import compiler
from ngcs._compute.simd import dots, subtract_multiple

REST, STRONG, ACTIVE = range(3)  # a column's tier in one fit
MAX_SWEEPS = 100_000

_OPTIONS: dict = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no reference counting on each row taken from a matrix
}
kernel = compiler.kernel(**_OPTIONS)
helper = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)  # type: ignore[call-overload]


class Design(NamedTuple):
    """In fold f, column j is (data[j] - center[f, j]) * factor[f, j]; the last column is y."""

    data: NDArray
    train: NDArray  # folds x n weights, summing to 1 in each fold
    test: NDArray  # folds x n weights, summing to 1 over all folds but the last
    center: NDArray
    factor: NDArray


class Problem(NamedTuple):
    """One penalty's path, with y scaled to unit variance."""

    lambdas: NDArray
    offsets: NDArray  # with `slope`, the penalty: see `_threshold`
    entry_cutoffs: NDArray  # the gradient that makes a column active
    strong_cutoffs: NDArray  # the gradient at the previous λ that makes a column strong
    slope: float
    tol: float


class Fits(NamedTuple):
    """One penalty's state, a row per fold. A slot is a place in the order of becoming active."""

    step: NDArray  # index of the λ being fitted
    size: NDArray  # active columns
    known: NDArray  # active columns that the Gram matrix holds
    unchecked: NDArray  # whether the fit has converged on its strong set and awaits the rest
    stalled: NDArray  # whether descent ever ran out of sweeps
    tier: NDArray  # by column
    column: NDArray  # by slot
    order: NDArray  # slots in column order
    beta: NDArray  # by slot
    gradient: NDArray  # by slot
    waiting: NDArray  # strong columns in order, ended by -1
    residual: NDArray  # on all rows
    weighted: NDArray  # residual times training weights
    errors: NDArray  # by step: the fold's share of the pooled test error


@helper
def dot(x: NDArray, y: NDArray) -> float:
    return dots((x,), (y,))[0]


@kernel
def standardize_rows(data: NDArray, n: int, center: NDArray, factor: NDArray) -> None:
    """Give each row's n entries mean 0 and variance 1; rows constant up to rounding become 0."""
    for j in range(len(data)):
        row = data[j]
        first, mean, spread = row[0], 0.0, 0.0
        for i in range(n):
            row[i] -= first
            mean += row[i]
            spread += abs(row[i])
        mean /= n
        center[j] = first + mean
        # Dividing by the spread first keeps the squares from overflowing or vanishing.
        scale = n / spread if spread > 4e-16 * n * abs(first) else 0.0
        for i in range(n):
            row[i] = (row[i] - mean) * scale
        rescale = (n / dot(row, row)) ** 0.5 if scale else 0.0
        for i in range(n):
            row[i] *= rescale
        factor[j] = scale * rescale


@kernel
def fold_moments(data: NDArray, train: NDArray, center: NDArray, factor: NDArray) -> None:
    """Fill in each row's mean and inverse standard deviation (0 if constant) in each fold."""
    for j in range(len(data)):
        for f in range(len(train)):
            mean, variance = dot(data[j], train[f]), 0.0
            for i in range(data.shape[1]):
                deviation = data[j, i] - mean
                variance += train[f, i] * deviation * deviation
            center[f, j] = mean
            factor[f, j] = 1 / variance**0.5 if variance > 1e-26 * mean * mean else 0.0


@helper
def _threshold(z: float, lam: float, slope: float, offset: float) -> float:
    """Minimise (b - z)² / 2 + penalty(b) over b, given |z| >= λ.

    For all three penalties |b| is |z| - λ or the line slope |z| - offset, whichever is larger,
    and never more than |z|.
    """
    return copysign(min(max(abs(z) - lam, slope * abs(z) - offset), abs(z)), z)


@helper
def _sweep(
    gram: NDArray, gradient: NDArray, beta: NDArray, order: NDArray, step: int, problem: Problem
) -> bool:
    """Minimise over each slot of `order` in turn; True if none moves by the tolerance."""
    lam, slope, offset = problem.lambdas[step], problem.slope, problem.offsets[step]
    converged = True
    for k in range(len(order)):
        slot = order[k]
        z, old = gradient[slot] + beta[slot], beta[slot]
        if abs(z) > lam:
            beta[slot] = _threshold(z, lam, slope, offset)
        elif old != 0:
            beta[slot] = 0
        else:
            continue
        move = beta[slot] - old
        subtract_multiple(move, gram[slot], gradient)
        converged &= abs(move) < problem.tol
    return converged


@helper
def _descend(
    gram: NDArray, gradient: NDArray, beta: NDArray, order: NDArray, step: int, problem: Problem
) -> bool:
    """Sweep until convergence; False if the sweeps run out first."""
    for _ in range(MAX_SWEEPS):  # noqa: SIM110 (Numba has no generator expressions)
        if _sweep(gram, gradient, beta, order, step, problem):
            return True
    return False


@kernel
def step_on_gram(
    problem: Problem,
    step: int,
    grams: NDArray,
    gradients: NDArray,
    betas: NDArray,
    tiers: NDArray,
    order: NDArray,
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
                    _sweep(gram, gradient, beta, order[:1], step, problem)
                    tier[j], entered = ACTIVE, True
            converged &= _descend(gram, gradient, beta, order[:size], step, problem)
            trying = ACTIVE if entered else trying - 1
    return converged


@kernel
def held_out_error(test_grams: NDArray, betas: NDArray) -> float:
    """Sum ‖y - Xβ‖² over the folds, from their test rows' Gram matrices, in which y comes last."""
    total = 0.0
    for f in range(len(betas)):
        gram, beta, y = test_grams[f], betas[f], test_grams.shape[1] - 1
        total += gram[y, y]
        for j in range(y):
            if beta[j] != 0:
                total += beta[j] * (dot(gram[j], beta) - 2 * gram[y, j])
    return max(total, 0.0)


@helper
def _try_column(design: Design, problem: Problem, fits: Fits, f: int, j: int) -> None:
    """Make column j active, and move its coefficient, if zero is not optimal for it."""
    x, step, residual = design.data[j], fits.step[f], fits.residual[f]
    gradient = dot(x, fits.weighted[f]) * design.factor[f, j]
    if abs(gradient) <= problem.entry_cutoffs[step]:
        return
    slot = place = fits.size[f]
    column, order = fits.column[f], fits.order[f]
    while place and column[order[place - 1]] > j:
        order[place] = order[place - 1]
        place -= 1
    order[place], column[slot], fits.tier[f, j] = slot, j, ACTIVE
    fits.size[f] += 1
    beta = _threshold(gradient, problem.lambdas[step], problem.slope, problem.offsets[step])
    fits.beta[f, slot] = beta
    subtract_multiple(beta * design.factor[f, j], x, residual)
    _center_residual(residual, design.train[f], fits.weighted[f])


@helper
def _center_residual(residual: NDArray, train: NDArray, weighted: NDArray) -> None:
    intercept = dot(residual, train)
    for i in range(len(residual)):
        residual[i] -= intercept
        weighted[i] = residual[i] * train[i]


@helper
def _extend_gram(design: Design, fits: Fits, f: int, gram: NDArray, scratch: NDArray) -> None:
    """Add newly active columns to the Gram matrix, as many as `scratch` has rows, in one pass."""
    column, factor, train, first = fits.column[f], design.factor[f], design.train[f], fits.known[f]
    count = min(fits.size[f] - first, len(scratch))
    for k in range(count):
        j = column[first + k]
        x, center, scale, row = design.data[j], design.center[f, j], factor[j], scratch[k]
        for i in range(len(x)):
            row[i] = (x[i] - center) * scale * train[i]
    for slot in range(first + count):
        x, scale = design.data[column[slot]], factor[column[slot]]
        fits.gradient[f, slot] = dot(x, fits.weighted[f]) * scale
        for k in range(count):
            gram[first + k, slot] = gram[slot, first + k] = dot(x, scratch[k]) * scale
    fits.known[f] += count


@helper
def _refresh_residual(design: Design, fits: Fits, f: int) -> None:
    residual, y = fits.residual[f], design.data[-1]
    for i in range(len(y)):
        residual[i] = y[i]
    for slot in range(fits.size[f]):
        if fits.beta[f, slot] != 0:
            j = fits.column[f, slot]
            subtract_multiple(fits.beta[f, slot] * design.factor[f, j], design.data[j], residual)
    _center_residual(residual, design.train[f], fits.weighted[f])


@kernel
def solve_strong_sets(
    design: Design, problem: Problem, fits: Fits, grams: NDArray, scratch: NDArray
) -> bool:
    """Fit each fold on its strong set. False if `grams` must grow first; then call again."""
    for f in range(len(grams)):
        while fits.step[f] < len(problem.lambdas) and not fits.unchecked[f]:
            size = fits.size[f]
            if size > grams.shape[1]:
                return False
            while fits.known[f] < size:
                _extend_gram(design, fits, f, grams[f], scratch)
            gradient, order = fits.gradient[f][:size], fits.order[f][:size]
            if not _descend(grams[f], gradient, fits.beta[f], order, fits.step[f], problem):
                fits.stalled[f] = True
            _refresh_residual(design, fits, f)
            for j in fits.waiting[f]:
                if j < 0:
                    break
                if fits.tier[f, j] == STRONG:
                    _try_column(design, problem, fits, f, j)
            fits.unchecked[f] = fits.size[f] == size
    return True


@kernel
def multiply(data: NDArray, weighted: NDArray, folds: NDArray, products: NDArray) -> None:
    """Set products[f, j] = weighted[f]'data[j] for f in `folds`, in tiles of 4 by 4.

    For so few rows this beats BLAS, which spends most of its time repacking `data`.
    """
    last_row, last_fold = len(data) - 1, len(folds) - 1
    for j in range(0, len(data), 4):
        j1, j2, j3 = min(j + 1, last_row), min(j + 2, last_row), min(j + 3, last_row)
        for k in range(0, len(folds), 4):
            f0, f1 = folds[k], folds[min(k + 1, last_fold)]
            f2, f3 = folds[min(k + 2, last_fold)], folds[min(k + 3, last_fold)]
            tile = dots(
                (weighted[f0], weighted[f1], weighted[f2], weighted[f3]),
                (data[j], data[j1], data[j2], data[j3]),
            )
            products[f0, j], products[f0, j1], products[f0, j2], products[f0, j3] = tile[:4]
            products[f1, j], products[f1, j1], products[f1, j2], products[f1, j3] = tile[4:8]
            products[f2, j], products[f2, j1], products[f2, j2], products[f2, j3] = tile[8:12]
            products[f3, j], products[f3, j1], products[f3, j2], products[f3, j3] = tile[12:]


@kernel
def check_rest(
    design: Design, problem: Problem, fits: Fits, products: NDArray, path: NDArray
) -> None:
    """Try the columns outside the strong set; a fold in which none enters moves to the next λ.

    `products` holds every column's inner product with each fold's weighted residual.
    """
    for f in range(len(products)):
        if not fits.unchecked[f]:
            continue
        fits.unchecked[f] = False
        step, size, tier, gradient = fits.step[f], fits.size[f], fits.tier[f], products[f]
        lam, factor, violated = problem.lambdas[step], design.factor[f], False
        for j in range(len(tier)):  # free of branches, so that it vectorises
            gradient[j] = abs(gradient[j]) * factor[j]
            violated |= (gradient[j] > lam) & (tier[j] == REST)
        for j in range(len(tier) if violated else 0):
            if gradient[j] > lam and tier[j] == REST:
                _try_column(design, problem, fits, f, j)
        if fits.size[f] > size:
            continue
        residual, test, error = fits.residual[f], design.test[f], 0.0
        for i in range(len(residual)):
            error += test[i] * residual[i] * residual[i]
        fits.errors[f, step] = error
        if f == len(products) - 1:
            for slot in range(size):
                path[step, fits.column[f, slot]] = fits.beta[f, slot]
        fits.step[f] += 1
        cutoff, waiting, count = problem.strong_cutoffs[step + 1], fits.waiting[f], 0
        for j in range(len(tier)):
            tier[j] = max(tier[j], STRONG * (gradient[j] > cutoff))
        for j in range(len(tier)):
            if tier[j] == STRONG:
                waiting[count] = j
                count += 1
        waiting[count] = -1
