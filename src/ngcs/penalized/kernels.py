"""The compiled loops of the coordinate descent solver (Breheny and Huang 2011).

They share one file because Numba's cache notices changes only in a function's own file. They
allocate nothing and call no NumPy function, which keeps compilation short.

At each λ a fit cycles, in column order, over the columns that have ever been non-zero (the active
set) until it converges. It then tries the columns that passed the strong rule (Tibshirani et al.
2012) and, once none of those enters, the rest. For MCP and SCAD this order decides which local
minimum is reached.
"""

from typing import NamedTuple

from numba import njit
from numpy.typing import NDArray

LASSO, MCP, SCAD = range(3)
MCP_GAMMA, SCAD_GAMMA = 3.0, 3.7
REST, STRONG, ACTIVE = range(3)  # a column's tier in one fit
MAX_SWEEPS = 100_000
ENTRY = 1 + 1e-12  # a gradient must pass λ by more than rounding for its column to enter
FLOAT32_ERROR = 2e-5  # allowed for in a single-precision inner product, relative to the two norms

_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
kernel = njit(cache=True, nogil=True, no_cfunc_wrapper=True, _nrt=False, **_OPTIONS)
helper = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False, **_OPTIONS)


class Design(NamedTuple):
    """In fold f, column j is (data[j] - center[f, j]) * factor[f, j]; the last column is y."""

    data: NDArray
    train: NDArray  # folds x n weights, summing to 1 in each fold
    test: NDArray  # folds x n weights, summing to 1 over all folds
    center: NDArray
    factor: NDArray


class Problem(NamedTuple):
    """One penalty's path, with y scaled to unit variance."""

    penalty: int
    lambdas: NDArray
    strong_cutoffs: NDArray  # the gradient at the previous λ that makes a column strong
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
    errors: NDArray  # by step: the fold's share of the pooled held-out error


@helper
def _dot(a: NDArray, b: NDArray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def standardize_rows(data: NDArray, center: NDArray, factor: NDArray) -> None:
    """Give each row mean 0 and variance 1 in place; rows constant up to rounding become 0."""
    n = data.shape[1]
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
        rescale = (n / _dot(row, row)) ** 0.5 if scale else 0.0
        for i in range(n):
            row[i] *= rescale
        factor[j] = scale * rescale


@kernel
def fold_moments(data: NDArray, train: NDArray, center: NDArray, factor: NDArray) -> None:
    """Fill in each row's mean and inverse standard deviation (0 if constant) in each fold."""
    for j in range(len(data)):
        for f in range(len(train)):
            mean, variance = _dot(data[j], train[f]), 0.0
            for i in range(data.shape[1]):
                deviation = data[j, i] - mean
                variance += train[f, i] * deviation * deviation
            center[f, j] = mean
            factor[f, j] = 1 / variance**0.5 if variance > 1e-26 * mean * mean else 0.0


@helper
def _threshold(z: float, lam: float, penalty: int) -> float:
    """Minimise (b - z)² / 2 + penalty(b) over b."""
    size = abs(z)
    shrunk = max(size - lam, 0.0)
    if penalty == MCP:
        shrunk = min(shrunk * (MCP_GAMMA / (MCP_GAMMA - 1)), size)
    elif penalty == SCAD:
        middle = ((SCAD_GAMMA - 1) * size - SCAD_GAMMA * lam) * (1 / (SCAD_GAMMA - 2))
        shrunk = min(max(shrunk, middle), size)
    return shrunk if z > 0 else -shrunk


@helper
def _update(
    gram: NDArray, gradient: NDArray, beta: NDArray, slot: int, lam: float, penalty: int
) -> float:
    """Minimise over one coefficient; return how far it moved."""
    new = _threshold(gradient[slot] + beta[slot], lam, penalty)
    move = new - beta[slot]
    if move != 0:
        beta[slot] = new
        for other in range(len(gradient)):
            gradient[other] -= move * gram[slot, other]
    return abs(move)


@helper
def _descend(
    gram: NDArray, gradient: NDArray, beta: NDArray, order: NDArray, step: int, problem: Problem
) -> bool:
    """Cycle over the slots in `order` until none moves by the tolerance; False if that fails."""
    lam = problem.lambdas[step]
    for _ in range(MAX_SWEEPS):
        largest = 0.0
        for k in range(len(order)):
            largest = max(largest, _update(gram, gradient, beta, order[k], lam, problem.penalty))
        if largest < problem.tol:
            return True
    return False


@kernel
def step_on_gram(
    problem: Problem, step: int, grams: NDArray, gradients: NDArray, betas: NDArray, tiers: NDArray,
    order: NDArray,
) -> bool:  # fmt: skip
    """Fit one λ in every fold, given the Gram matrices of all columns; False if descent stalls."""
    lam, converged = problem.lambdas[step], True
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
                if trying == ACTIVE:
                    order[size] = j
                    size += 1
                elif abs(gradient[j]) > lam * ENTRY:
                    _update(gram, gradient, beta, j, lam, problem.penalty)
                    tier[j], entered = ACTIVE, True
            converged &= _descend(gram, gradient, beta, order[:size], step, problem)
            trying = ACTIVE if entered else trying - 1
    return converged


@helper
def _try_column(design: Design, problem: Problem, fits: Fits, f: int, j: int) -> None:
    """Make column j active, and move its coefficient, if zero is not optimal for it."""
    x, lam = design.data[j], problem.lambdas[fits.step[f]]
    gradient = _dot(x, fits.weighted[f]) * design.factor[f, j]
    if abs(gradient) <= lam * ENTRY:
        return
    slot = place = fits.size[f]
    while place and fits.column[f, fits.order[f, place - 1]] > j:
        fits.order[f, place] = fits.order[f, place - 1]
        place -= 1
    fits.order[f, place], fits.column[f, slot], fits.tier[f, j] = slot, j, ACTIVE
    fits.size[f] += 1
    fits.beta[f, slot] = _threshold(gradient, lam, problem.penalty)
    move, center = fits.beta[f, slot] * design.factor[f, j], design.center[f, j]
    for i in range(len(x)):
        fits.residual[f, i] -= move * (x[i] - center)
        fits.weighted[f, i] = fits.residual[f, i] * design.train[f, i]


@helper
def _extend_gram(design: Design, fits: Fits, f: int, gram: NDArray, scratch: NDArray) -> None:
    """Add the newly active columns to the Gram matrix, and bring the gradient up to date."""
    column, factor = fits.column[f], design.factor[f]
    for new in range(fits.known[f], fits.size[f]):
        j = column[new]
        center = design.center[f, j]
        for i in range(design.data.shape[1]):
            scratch[i] = (design.data[j, i] - center) * design.train[f, i]
        for slot in range(new + 1):
            product = _dot(design.data[column[slot]], scratch[: design.data.shape[1]])
            gram[new, slot] = gram[slot, new] = product * factor[j] * factor[column[slot]]
    for slot in range(fits.size[f]):
        j = column[slot]
        fits.gradient[f, slot] = _dot(design.data[j], fits.weighted[f]) * factor[j]
    fits.known[f] = fits.size[f]


@helper
def _refresh_residual(design: Design, fits: Fits, f: int) -> None:
    residual, y = fits.residual[f], design.data[-1]
    for i in range(len(y)):
        residual[i] = y[i]
    for slot in range(fits.size[f]):
        j = fits.column[f, slot]
        coefficient = fits.beta[f, slot] * design.factor[f, j]
        if coefficient != 0:
            for i in range(len(y)):
                residual[i] -= coefficient * design.data[j, i]
    intercept = _dot(residual, design.train[f])
    for i in range(len(y)):
        residual[i] -= intercept
        fits.weighted[f, i] = residual[i] * design.train[f, i]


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
            if size > fits.known[f]:
                _extend_gram(design, fits, f, grams[f], scratch)
            gradient, order = fits.gradient[f, :size], fits.order[f, :size]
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
def check_rest(
    design: Design, problem: Problem, fits: Fits, products: NDArray, path: NDArray
) -> None:
    """Try the columns outside the strong set; a fold in which none enters moves to the next λ.

    `products` holds, in single precision, every column times each fold's weighted residual. It only
    rules columns out: those within its error of entering are tried in double precision.
    """
    for f in range(len(products)):
        if not fits.unchecked[f]:
            continue
        fits.unchecked[f] = False
        step, size, tier, factor = fits.step[f], fits.size[f], fits.tier[f], design.factor[f]
        weighted, residual, lam = fits.weighted[f], fits.residual[f], problem.lambdas[step]
        slack = FLOAT32_ERROR * (len(weighted) * _dot(weighted, weighted)) ** 0.5
        for j in range(len(tier)):
            if (abs(products[f, j]) + slack) * factor[j] > lam and tier[j] == REST:
                _try_column(design, problem, fits, f, j)
        if fits.size[f] > size:
            continue
        for i in range(len(residual)):
            fits.errors[f, step] += design.test[f, i] * residual[i] * residual[i]
        if f == len(products) - 1:
            for slot in range(size):
                path[step, fits.column[f, slot]] = fits.beta[f, slot]
        fits.step[f] += 1
        cutoff, count = problem.strong_cutoffs[step + 1], 0
        for j in range(len(tier)):
            if abs(products[f, j]) * factor[j] > cutoff and tier[j] == REST:
                tier[j] = STRONG
            if tier[j] == STRONG:
                fits.waiting[f, count] = j
                count += 1
        fits.waiting[f, count] = -1
