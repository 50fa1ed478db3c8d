"""Coordinate descent on a Gram matrix (Breheny and Huang 2011), which both solvers share.

At each λ a fit cycles, in column order, over the columns that have ever been non-zero (the active
set) until it converges. It then tries the columns that passed the strong rule (Tibshirani et al.
2012) and, once none of those enters, the rest. For MCP and SCAD this order decides which local
minimum is reached.

The compiled loops allocate nothing and call no NumPy function, which keeps compilation short.
"""

from math import copysign
from typing import NamedTuple

from numba import njit
from numpy.typing import NDArray

from ngcs._compute import compiler
from ngcs._compute.simd import dots, subtract_multiples

REST, STRONG, ACTIVE = range(3)  # a column's tier in one fit
MAX_SWEEPS = 100_000
_SETTLED = 100  # tolerances

_OPTIONS: dict = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no reference counting on each row taken from a matrix
}
kernel = compiler.kernel(**_OPTIONS)
helper = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)  # type: ignore[call-overload]


class Problem(NamedTuple):
    """One penalty's path, with y scaled to unit variance."""

    lambdas: NDArray
    offsets: NDArray  # with `slope`, the penalty: see `threshold`
    entry_cutoffs: NDArray  # the gradient that makes a column active
    strong_cutoffs: NDArray  # the gradient at the previous λ that makes a column strong
    slope: float
    tol: float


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


@helper
def sweep(
    gram: NDArray, gradient: NDArray, beta: NDArray, order: NDArray, step: int, problem: Problem
) -> float:
    """Minimise over each slot of `order` in turn, and return the largest move."""
    lam, slope, offset = problem.lambdas[step], problem.slope, problem.offsets[step]
    # Moves reach the gradient late and in pairs, so that the next one need not wait for memory.
    zero = beta.dtype.type(0)
    largest, waiting = zero, 0
    move, row, earlier_move, earlier_row = zero, gradient, zero, gradient  # any row will do
    for k in range(len(order)):
        slot = order[k]
        z = gradient[slot] + beta[slot] - earlier_move * earlier_row[slot] - move * row[slot]
        new = threshold(z, lam, slope, offset) if abs(z) > lam else zero
        if new == 0 and beta[slot] == 0:
            continue
        if waiting == 2:
            subtract_multiples((earlier_move, move), (earlier_row, row), gradient)
            waiting, move = 0, zero
        earlier_move, earlier_row, waiting = move, row, waiting + 1
        move, row, beta[slot] = new - beta[slot], gram[slot], new
        largest = max(largest, abs(move))
    subtract_multiples((earlier_move, move), (earlier_row, row), gradient)
    return largest


@helper
def _penalty_slope(beta: float, lam: float, flattening: float, intercept: float) -> float:
    return copysign(min(max(intercept - flattening * abs(beta), lam - lam), lam), beta)


@helper
def _extrapolate(
    beta: NDArray, gradient: NDArray, old: NDArray, step: int, problem: Problem, longest: int
) -> None:
    """Carry on along the move from `old` while the objective falls, at most `longest` times as far.

    `old` holds earlier coefficients and their gradient, and is then set to the new ones.
    """
    lam, real = problem.lambdas[step], beta.dtype.type
    shape = lam, real(1 - 1 / problem.slope), problem.offsets[step] / problem.slope
    old_beta, old_gradient = old[0], old[1]
    here = there = real(0)  # how fast the objective falls at each end of the extra move
    for j in range(len(gradient)):
        move, ahead = beta[j] - old_beta[j], gradient[j] + gradient[j] - old_gradient[j]
        here += move * (gradient[j] - _penalty_slope(beta[j] + real(1e-6) * move, *shape))
        there += move * (ahead - _penalty_slope(beta[j] + move, *shape))
    share = real(longest * (0 if here <= 0 else 1 if there >= 0 else here / (here - there)))
    for j in range(len(gradient)):
        old_beta[j] = beta[j] = beta[j] + share * (beta[j] - old_beta[j])
    for j in range(len(gradient)):
        old_gradient[j] = gradient[j] = gradient[j] + share * (gradient[j] - old_gradient[j])


@helper
def descend(
    gram: NDArray,
    gradient: NDArray,
    beta: NDArray,
    order: NDArray,
    step: int,
    problem: Problem,
    history: NDArray,
) -> bool:
    """Sweep until convergence; False if the sweeps run out first.

    Extrapolating the last two sweeps (the method of parallel tangents) halves their number.
    `history` is room for two earlier states.
    """
    for k in range(2):
        for j in range(len(gradient)):
            history[k, 0, j] = beta[j]
        for j in range(len(gradient)):
            history[k, 1, j] = gradient[j]
    for count in range(MAX_SWEEPS):
        largest = sweep(gram, gradient, beta, order, step, problem)
        if largest < problem.tol:
            return True
        # While MCP and SCAD still move far, a longer step could land in another local minimum.
        longest = 1 if problem.slope == 1 or largest < _SETTLED * problem.tol else 0
        _extrapolate(beta, gradient, history[count % 2], step, problem, longest)
    return False
