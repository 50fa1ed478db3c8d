"""Coordinate descent on a Gram matrix (Breheny and Huang 2011), which both solvers share.

At each λ a fit cycles, in column order, over the columns that have ever been non-zero (the active
set) until it converges. It then tries the columns that passed the strong rule (Tibshirani et al.
2012) and, once none of those enters, the rest. For MCP and SCAD this order decides which local
minimum is reached, so they depart from it only for moves within `_SETTLED` tolerances.

The compiled loops allocate nothing and call no NumPy function, which keeps compilation short.
"""

from math import copysign
from typing import NamedTuple

from numba import njit
from numpy import empty, uint32, uintp
from numpy.typing import DTypeLike, NDArray

from ngcs._compute import compiler
from ngcs._compute.simd import dots, padded_zeros, subtract_multiples

REST, STRONG, ACTIVE = range(3)  # a column's tier in one fit
MAX_SWEEPS = 100_000
# MCP and SCAD take short cuts only once their moves are below so many tolerances. Before that, a
# short cut could lead to another local minimum.
_SETTLED = 100
_DRAGGING, _RENEWAL = 8, 32  # sweeps

_OPTIONS: dict = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no reference counting on each row taken from a matrix
}
kernel = compiler.kernel(**_OPTIONS)
_INLINED = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
helper = njit(**_INLINED)
_in_written_order = njit(**_INLINED | {"fastmath": {"contract", "nsz", "nnan"}})


class Problem(NamedTuple):
    """One penalty's path, with y scaled to unit variance."""

    lambdas: NDArray
    offsets: NDArray  # with `slope`, the penalty: see `threshold`
    entry_cutoffs: NDArray  # the gradient that makes a column active
    strong_cutoffs: NDArray  # the gradient at the previous λ that makes a column strong
    slope: float
    tol: float


class Room(NamedTuple):
    """Scratch space for `descend` and `anticipate`."""

    history: NDArray  # coefficients and their gradient: after the last two sweeps, and at first
    moving: NDArray  # slots


def room_for(n_slots: int, real: DTypeLike) -> Room:
    return Room(padded_zeros((3, 2, n_slots), real), empty(n_slots + 1, uint32))


@helper
def dot(x: NDArray, y: NDArray) -> float:
    return dots((x,), (y,))[0]


@helper
def threshold(z: float, lam: float, slope: float, offset: float) -> float:
    """Minimise (b - z)² / 2 + penalty(b) over b, given |z| >= λ.

    For all three penalties |b| is |z| - λ or the line slope |z| - offset, whichever is larger,
    and never more than |z|.
    """
    return copysign(min(max(abs(z) - lam, slope * abs(z) - offset), abs(z)), z)


@_in_written_order
def sweep(
    gram: NDArray,
    gradient: NDArray,
    beta: NDArray,
    order: NDArray,
    step: int,
    problem: Problem,
    backwards: bool,
) -> float:
    """Minimise over each slot of `order` in turn, and return the largest move."""
    lam, slope, offset = problem.lambdas[step], problem.slope, problem.offsets[step]
    zero, one = beta.dtype.type(0), beta.dtype.type(1)
    # Moves reach the gradient late and in pairs, so that the next one need not wait for memory.
    moves, rows = (zero, zero, zero, zero), (gradient, gradient, gradient, gradient)  # any rows do
    largest, waiting = zero, 0
    for k in range(len(order)):
        slot = order[uintp(len(order) - 1 - k if backwards else k)]
        old, overlap = beta[slot], rows[3][slot]
        known = gradient[slot] - moves[0] * rows[0][slot] - moves[1] * rows[1][slot]
        known -= moves[2] * rows[2][slot]
        move = known - moves[3] * overlap
        if (old + move) * copysign(one, old) > lam:
            # The usual case, that the sign stays: `threshold`, with few steps after the last move.
            pull, most = copysign(offset, old) - (slope - one) * (old + known), copysign(lam, old)
            pull += (slope - one) * overlap * moves[3]
            move -= min(max(pull, min(most, zero)), max(most, zero))
        elif abs(old + move) > lam:
            move = threshold(old + move, lam, slope, offset) - old
        elif old != 0:
            move = -old
        else:
            continue
        if waiting == 4:
            subtract_multiples((moves[0], moves[1]), (rows[0], rows[1]), gradient)
            waiting, moves = 2, (zero, zero, moves[2], moves[3])
        moves, rows = (moves[1], moves[2], moves[3], move), (rows[1], rows[2], rows[3], gram[slot])
        beta[slot], largest, waiting = old + move, max(largest, abs(move)), waiting + 1
    subtract_multiples(moves, rows, gradient)
    return largest


@helper
def _penalty_slope(beta: float, lam: float, flattening: float, intercept: float) -> float:
    return copysign(min(max(intercept - flattening * abs(beta), lam - lam), lam), beta)


@helper
def _extrapolate(
    beta: NDArray, gradient: NDArray, old: NDArray, step: int, problem: Problem, allowed: bool
) -> None:
    """If `allowed`, repeat as much of the move from `old` as makes the objective fall.

    `old` holds earlier coefficients and their gradient, and is then set to the new ones.
    """
    lam, real = problem.lambdas[step], beta.dtype.type
    shape = lam, real(1 - 1 / problem.slope), problem.offsets[step] / problem.slope
    old_beta, old_gradient = old[0], old[1]
    here = there = real(0)  # how fast the objective falls now, and after the same move again
    for j in range(len(gradient)):
        move, ahead = beta[j] - old_beta[j], gradient[j] + gradient[j] - old_gradient[j]
        here += move * (gradient[j] - _penalty_slope(beta[j] + real(1e-6) * move, *shape))
        there += move * (ahead - _penalty_slope(beta[j] + move, *shape))
    share = real(0 if here <= 0 or not allowed else 1 if there >= 0 else here / (here - there))
    for j in range(len(gradient)):
        old_beta[j] = beta[j] = beta[j] + share * (beta[j] - old_beta[j])
    for j in range(len(gradient)):
        old_gradient[j] = gradient[j] = gradient[j] + share * (gradient[j] - old_gradient[j])


@helper
def _is_settled(problem: Problem, largest_move: float) -> bool:
    return problem.slope == 1 or largest_move < _SETTLED * problem.tol


@helper
def anticipate(
    gram: NDArray,
    gradient: NDArray,
    beta: NDArray,
    earlier: NDArray,
    step: int,
    problem: Problem,
    room: Room,
) -> None:
    """Start a new λ by going on as the path went from `earlier`, which is then set to `beta`."""
    old, largest = room.history[0], beta.dtype.type(0)
    for j in range(len(gradient)):
        old[0, j], earlier[j] = earlier[j], beta[j]
        largest = max(largest, abs(beta[j] - old[0, j]))
    if _is_settled(problem, largest):
        _gradient_at(old[0], old[1][: len(gradient)], beta, gradient, gram, room.moving)
        _extrapolate(beta, gradient, old, step, problem, True)


@helper
def _gradient_at(
    beta: NDArray, gradient: NDArray, origin: NDArray, known: NDArray, gram: NDArray, slots: NDArray
) -> None:
    """Fill in the `gradient` at `beta`, from the one that is `known` at `origin`."""
    count = 0
    for j in range(len(gradient)):
        gradient[j], slots[uintp(count)] = known[j], j
        count += beta[j] != origin[j]
    for j in slots[:count]:
        subtract_multiples((beta[j] - origin[j],), (gram[j],), gradient)


@helper
def descend(
    gram: NDArray,
    gradient: NDArray,
    beta: NDArray,
    order: NDArray,
    step: int,
    problem: Problem,
    room: Room,
) -> bool:
    """Sweep until convergence; False if the sweeps run out first.

    Extrapolating the last two sweeps (the method of parallel tangents) halves their number.
    """
    for k in range(3):
        for j in range(len(gradient)):
            room.history[k, 0, j] = beta[j]
        for j in range(len(gradient)):
            room.history[k, 1, j] = gradient[j]
    lam, slots, listed = problem.lambdas[step], order, False
    settled = _is_settled(problem, problem.lambdas[max(step - 1, 0)] - lam)
    for count in range(MAX_SWEEPS):
        if count % _RENEWAL == _RENEWAL - 1:
            _renew(gram, gradient, beta, room)
            listed = False
        if not settled:
            slots, listed = order, False
        elif not listed or _any_leaves_zero(gradient, beta, lam):
            slots = room.moving[: _list_moving(gradient, beta, order, lam, room)]
            listed = True
        # On correlated columns, extrapolation does far better if the sweeps go to and fro.
        backwards = settled and count >= _DRAGGING and count % 2 == 1
        largest = sweep(gram, gradient, beta, slots, step, problem, backwards)
        if largest < problem.tol:
            return True
        settled = _is_settled(problem, largest)
        _extrapolate(beta, gradient, room.history[count % 2], step, problem, settled)
    return False


@helper
def _renew(gram: NDArray, gradient: NDArray, beta: NDArray, room: Room) -> None:
    """Recompute the gradients from the start's, since extrapolation magnifies their rounding."""
    start = room.history[2]
    _gradient_at(beta, gradient, start[0], start[1], gram, room.moving)
    for k in range(2):
        old = room.history[k]
        _gradient_at(old[0], old[1][: len(gradient)], beta, gradient, gram, room.moving)


@helper
def _any_leaves_zero(gradient: NDArray, beta: NDArray, lam: float) -> bool:
    found = False
    for j in range(len(gradient)):
        found |= (beta[j] == 0) & (abs(gradient[j]) > lam)
    return found


@helper
def _list_moving(gradient: NDArray, beta: NDArray, order: NDArray, lam: float, room: Room) -> int:
    """List the slots that do not rest at zero, which spares a sweep its mispredicted branches."""
    count, last, before_last = 0, room.history[0][0], room.history[1][0]
    for slot in order:
        room.moving[uintp(count)] = slot
        # Extrapolation can move a coefficient that has only just reached zero.
        size = abs(beta[slot]) + abs(last[slot]) + abs(before_last[slot])
        count += (size > 0) | (abs(gradient[slot]) > lam)
    return count
