"""The path on wide data: Gram matrices of the active columns, and passes over X for the rest."""

from typing import NamedTuple

import numpy as np
from numpy import uintp
from numpy.typing import NDArray

from ngcs._compute.simd import (
    PANEL_BYTES,
    combine_rows,
    dots,
    padded_copy,
    padded_zeros,
    subtract_multiples,
)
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
    threshold,
)
from ngcs.penalized.design import Design
from ngcs.penalized.paths import Path

# In single precision, an active set above this size sheds columns whose gradient is below this
# share of λ. A tighter tolerance keeps them, and with them ncvreg's order of visits.
_CROWDED, _FAR = 200, 0.7


class Fits(NamedTuple):
    """One penalty's state, a row per fold. A slot is an active column's place in the Gram."""

    step: NDArray  # index of the λ being fitted
    size: NDArray  # active columns
    known: NDArray  # active columns that the Gram matrix holds
    unchecked: NDArray  # whether the fit has converged on its strong set and awaits the rest
    stalled: NDArray  # whether descent ever ran out of sweeps
    tier: NDArray  # by column
    column: NDArray  # by slot
    order: NDArray  # slots in column order
    beta: NDArray  # by slot
    earlier: NDArray  # `beta` at the λ before the last
    gradient: NDArray  # by slot
    waiting: NDArray  # strong columns in order, ended by -1
    residual: NDArray  # on all rows
    weighted: NDArray  # residual times training weights
    errors: NDArray  # by step: the fold's share of the pooled test error


class Workspace(NamedTuple):
    """What the folds take turns to use."""

    panels: NDArray  # from `column_panels`
    columns: NDArray  # a weighted residual, then the columns that are joining a Gram matrix
    descent: Room
    folds: NDArray  # those in this pass over X
    products: NDArray  # the outcome of the pass


def column_panels(data: NDArray, n: int) -> NDArray:
    """X again, cut into narrow strips of columns, each of which is stored row by row."""
    width = PANEL_BYTES // data.itemsize
    n_full, left = divmod(len(data), width)
    panels = padded_zeros((n_full + 1, n, width), data.dtype)
    panels[:-1] = data[: n_full * width, :n].reshape(n_full, width, n).swapaxes(1, 2)
    panels[-1, :, :left] = data[n_full * width :, :n].T
    return panels


class WidePath(Path):
    """Keeps each fold's residual, and the gradient of its active columns."""

    def __init__(self, problem: Problem, design: Design, panels: NDArray) -> None:
        (n_folds, n), p, real = design.train.shape, len(design.data) - 1, design.data.dtype
        super().__init__(problem, p)
        step, size, known = np.zeros((3, n_folds), np.int64)
        unchecked, stalled = np.zeros((2, n_folds), bool)
        column, order = np.empty((2, n_folds, p), np.uint32)
        waiting = np.empty((n_folds, p + 1), np.int32)
        waiting[:, 0] = -1
        beta, earlier, gradient = padded_zeros((3, n_folds, p), real)
        residual, weighted = padded_zeros((2, n_folds, n), real)
        tier, errors = np.zeros((n_folds, p), np.int8), np.zeros((n_folds, len(self.betas)))
        self.fits = Fits(
            *(step, size, known, unchecked, stalled, tier, column, order),
            *(beta, earlier, gradient, waiting, residual, weighted, errors),
        )
        self.grams = padded_zeros((n_folds, min(p, 96), min(p, 96)), real)
        self.design = design
        self.room = Workspace(
            panels,
            columns=padded_zeros((12, n), real),
            descent=room_for(p, real),
            folds=np.empty(n_folds, np.int64),
            products=padded_zeros((n_folds, len(panels) * panels.shape[2]), real),
        )

    def advance(self, count: int) -> None:
        start, fits = len(self.errors), self.fits
        while not _fit_until(
            start + count, self.design, self.problem, fits, self.grams, self.room, self.betas
        ):
            capacity = min(int(1.4 * fits.size.max()) + 64, len(self.design.data))
            self.grams = padded_copy(self.grams, (len(self.grams), capacity, capacity))
        errors = fits.errors[:, start : start + count]
        self.errors += errors[:-1].cumsum(axis=0)[-1].tolist()
        self.training_error, self.stalled = errors[-1, -1], bool(fits.stalled.any())


@helper
def _whole_lines(fits: Fits, f: int) -> int:
    """The slots in use, rounded up so that vector loops leave no remainder. Spare β are 0."""
    return fits.size[f] + -fits.size[f] % (PANEL_BYTES // 2 // fits.beta.itemsize)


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
    beta = threshold(gradient, problem.lambdas[step], problem.slope, problem.offsets[step])
    fits.beta[f, slot] = beta
    subtract_multiples((beta * design.factor[f, j],), (x,), residual)
    _center_residual(residual, design.train[f], fits.weighted[f])


@helper
def _center_residual(residual: NDArray, train: NDArray, weighted: NDArray) -> None:
    intercept = dot(residual, train)
    for i in range(len(residual)):
        residual[i] -= intercept
        weighted[i] = residual[i] * train[i]


@helper
def _extend_gram(design: Design, fits: Fits, f: int, gram: NDArray, scratch: NDArray) -> None:
    """Add newly active columns to the Gram matrix, and renew the gradient, in one pass over X."""
    column, factor, train, first = fits.column[f], design.factor[f], design.train[f], fits.known[f]
    count = min(fits.size[f] - first, len(scratch) - 1)
    for i in range(len(train)):
        scratch[0, i] = fits.weighted[f, i]
    for k in range(count):
        j = column[first + k]
        x, center, scale, row = design.data[j], design.center[f, j], factor[j], scratch[k + 1]
        for i in range(len(x)):
            row[i] = (x[i] - center) * scale * train[i]
    last = first + count - 1
    for a in range(0, last + 1, 2):
        b = min(a + 1, last)
        pair = design.data[column[a]], design.data[column[b]]
        for k in range(0, count + 1, 4):
            tile = dots((scratch[k], scratch[k + 1], scratch[k + 2], scratch[k + 3]), pair)
            for place in range(min(4, count + 1 - k)):
                new = first + k + place - 1
                with_a = tile[2 * place] * factor[column[a]]
                with_b = tile[2 * place + 1] * factor[column[b]]
                if new < first:
                    fits.gradient[f, a], fits.gradient[f, b] = with_a, with_b
                else:
                    gram[new, a] = gram[a, new] = with_a
                    gram[new, b] = gram[b, new] = with_b
    fits.known[f] += count


@helper
def _refresh_residual(design: Design, fits: Fits, f: int) -> None:
    residual, y = fits.residual[f], design.data[-1]
    for i in range(len(y)):
        residual[i] = y[i]
    zero = residual.dtype.type(0)  # four columns go into each pass over the residual
    scales, columns, waiting = (zero, zero, zero, zero), (y, y, y, y), 0
    for slot in range(fits.size[f]):
        if fits.beta[f, slot] != 0:
            j = fits.column[f, slot]
            scales = (scales[1], scales[2], scales[3], fits.beta[f, slot] * design.factor[f, j])
            columns, waiting = (columns[1], columns[2], columns[3], design.data[j]), waiting + 1
            if waiting == 4:
                subtract_multiples(scales, columns, residual)
                scales, waiting = (zero, zero, zero, zero), 0
    subtract_multiples(scales, columns, residual)
    _center_residual(residual, design.train[f], fits.weighted[f])


@helper
def _solve_strong_set(
    design: Design, problem: Problem, fits: Fits, f: int, gram: NDArray, room: Workspace
) -> bool:
    """Fit a fold on its strong set. False if the Gram matrix must grow first; then call again."""
    while not fits.unchecked[f]:
        size = fits.size[f]
        if size > len(gram):
            return False
        while fits.known[f] < size:
            _extend_gram(design, fits, f, gram, room.columns)
        gradient, order = fits.gradient[f][: _whole_lines(fits, f)], fits.order[f][:size]
        if not descend(gram, gradient, fits.beta[f], order, fits.step[f], problem, room.descent):
            fits.stalled[f] = True
        _refresh_residual(design, fits, f)
        for j in fits.waiting[f]:
            if j < 0:
                break
            if fits.tier[f, j] == STRONG:
                _try_column(design, problem, fits, f, j)
        fits.unchecked[f] = fits.size[f] == size
    return True


@helper
def _multiply(panels: NDArray, weighted: NDArray, folds: NDArray, products: NDArray) -> None:
    """Set products[f] = weighted[f] @ X for f in `folds`, four at a time.

    For so few rows this beats BLAS, which spends most of its time repacking X.
    """
    last = len(folds) - 1
    for index in range(len(panels)):
        j = index * panels.shape[2]
        for k in range(0, len(folds), 4):
            a, b = folds[k], folds[min(k + 1, last)]
            c, d = folds[min(k + 2, last)], folds[min(k + 3, last)]
            combine_rows(
                (weighted[a], weighted[b], weighted[c], weighted[d]),
                panels[index],
                (products[a][j:], products[b][j:], products[c][j:], products[d][j:]),
            )


@helper
def _check_rest(design: Design, problem: Problem, fits: Fits, f: int, products: NDArray) -> bool:
    """Try the columns outside the strong set; True if none enters.

    `products`, each column's inner product with the weighted residual, becomes |gradient|.
    """
    size, tier, factor = fits.size[f], fits.tier[f], design.factor[f]
    lam, violated = problem.lambdas[fits.step[f]], False
    for j in range(len(tier)):  # free of branches, so that it vectorises
        products[j] = abs(products[j]) * factor[j]
        violated |= (products[j] > lam) & (tier[j] == REST)
    for j in range(len(tier) if violated else 0):
        if products[j] > lam and tier[j] == REST:
            _try_column(design, problem, fits, f, j)
    return fits.size[f] == size


@helper
def _retire(problem: Problem, fits: Fits, f: int, gram: NDArray, new_slot: NDArray) -> None:
    """Take columns that rest at zero, far from entering, out of the active set.

    MCP and SCAD let most of their columns go again, which would fill the Gram matrix.
    """
    size, column, order, tier = fits.size[f], fits.column[f], fits.order[f], fits.tier[f]
    beta, earlier, gradient = fits.beta[f], fits.earlier[f], fits.gradient[f]
    cutoff, left, count = _FAR * problem.lambdas[fits.step[f]], size, 0
    for slot in range(size):
        new_slot[slot] = slot
        if (beta[slot] == 0) & (earlier[slot] == 0) & (abs(gradient[slot]) < cutoff):
            tier[column[slot]] = REST
            left -= 1
    for slot in order[:size]:
        order[count] = slot
        count += tier[column[slot]] == ACTIVE
    last = size
    for slot in range(left):
        if tier[column[slot]] == ACTIVE:
            continue
        last -= 1
        while tier[column[last]] != ACTIVE:
            last -= 1
        new_slot[last], column[slot], gradient[slot] = slot, column[last], gradient[last]
        beta[slot], earlier[slot], beta[last], earlier[last] = beta[last], earlier[last], 0, 0
        for other in range(size):
            gram[slot, other] = gram[last, other]
        for other in range(size):
            gram[other, slot] = gram[other, last]
    for place in range(left):
        order[place] = new_slot[order[place]]
    fits.size[f] = fits.known[f] = left


@helper
def _next_lambda(design: Design, problem: Problem, fits: Fits, f: int, gradient: NDArray) -> None:
    """Record a fold's held-out error, and apply the strong rule for its next λ."""
    residual, test, tier, error = fits.residual[f], design.test[f], fits.tier[f], 0.0
    for i in range(len(residual)):
        error += test[i] * residual[i] * residual[i]
    fits.errors[f, fits.step[f]] = error
    fits.step[f] += 1
    cutoff, waiting, changed = problem.strong_cutoffs[fits.step[f]], fits.waiting[f], False
    for j in range(len(tier)):  # free of branches, so that it vectorises
        joins = (gradient[j] > cutoff) & (tier[j] == REST)
        tier[j] += STRONG * joins
        changed |= joins
    if changed:
        count = 0
        for j in range(len(tier)):
            waiting[uintp(count)] = j
            count += tier[j] == STRONG
        waiting[count] = -1


@kernel
def _fit_until(
    stop: int,
    design: Design,
    problem: Problem,
    fits: Fits,
    grams: NDArray,
    room: Workspace,
    path: NDArray,
) -> bool:
    """Take every fold through the first `stop` λ. False if `grams` must grow first.

    Folds that get there early go on, so that each pass over X serves as many as it can.
    """
    while True:
        count, slowest = 0, stop
        for f in range(len(grams)):
            slowest = min(slowest, fits.step[f])
        if slowest == stop:
            return True
        for f in range(len(grams)):
            if fits.step[f] < len(problem.lambdas):
                if not _solve_strong_set(design, problem, fits, f, grams[f], room):
                    return False
                room.folds[count] = f
                count += 1
        _multiply(room.panels, fits.weighted, room.folds[:count], room.products)
        for f in room.folds[:count]:
            fits.unchecked[f] = False
            if not _check_rest(design, problem, fits, f, room.products[f]):
                continue
            for slot in range(fits.size[f] if f == len(grams) - 1 else 0):
                path[fits.step[f], fits.column[f, slot]] = fits.beta[f, slot]
            if fits.size[f] > _CROWDED and grams.itemsize == 4:
                _retire(problem, fits, f, grams[f], room.descent.moving)
            _next_lambda(design, problem, fits, f, room.products[f])
            if fits.step[f] < len(problem.lambdas):
                state = fits.gradient[f][: _whole_lines(fits, f)], fits.beta[f], fits.earlier[f]
                anticipate(grams[f], *state, fits.step[f], problem, room.descent)
