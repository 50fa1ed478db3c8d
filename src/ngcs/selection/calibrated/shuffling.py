"""Compiled shuffles that keep every value in its stratum and off the missing cells.

`members` lists the rows stratum by stratum, and `bounds` says where each stratum starts.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from ngcs._compute.compiler import kernel
from ngcs._compute.lanes import LANES, row, set_row, where_positive
from ngcs.selection.calibrated.kernels import N_SUMS, dense_sums, prefetch_row

# After so many rounds of swaps, two copies of a column still agree in 3% of the rows.
_MIXING_ROUNDS = 3
_ROWS_AHEAD = 12


def seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    """Starting states for the kernels."""
    return rng.integers(2**64, size=count, dtype=np.uint64)


@register_jitable
def _below(state: np.ndarray, limit: Any) -> Any:
    """A random index from Knuth's MMIX generator: a call to NumPy's would cost four times more."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return ((state[0] >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)


@register_jitable
def _shuffle(values: np.ndarray, rows: np.ndarray, state: np.ndarray) -> None:
    for k in range(1, len(rows)):
        i, j = np.uint64(rows[k]), np.uint64(rows[_below(state, k + 1)])
        values[i], values[j] = values[j], values[i]


@kernel
def shuffle_each(
    block: np.ndarray, members: np.ndarray, bounds: np.ndarray, states: np.ndarray
) -> None:
    """Shuffle columns with gaps in place. Those with equal states and gaps move together."""
    present = np.empty_like(members)
    for lane in range(len(states)):
        values, state = block[:, lane], states[lane : lane + 1].copy()
        for stratum in range(len(bounds) - 1):
            count = 0
            for i in members[bounds[stratum] : bounds[stratum + 1]]:
                present[count] = i
                count += not np.isnan(values[np.uint64(i)])
            _shuffle(values, present[:count], state)


@kernel
def mix(
    block: np.ndarray, members: np.ndarray, bounds: np.ndarray, state: np.ndarray, coins: np.ndarray
) -> None:
    """Part the columns' orders, by swapping random pairs of rows in half of their lanes.

    A row of `coins` is positive in the lanes to swap. Unlike `shuffle_each`, this is not uniform.
    """
    partners = np.empty_like(members)
    for _ in range(_MIXING_ROUNDS):
        for stratum in range(len(bounds) - 1):
            rows = members[bounds[stratum] : bounds[stratum + 1]]
            for i in rows:
                partners[i] = rows[_below(state, len(rows))]
        for i in range(len(block)):
            prefetch_row(block, partners[min(i + _ROWS_AHEAD, len(block) - 1)])
            swap = row(coins, _below(state, len(coins)))
            first, second = row(block, i), row(block, partners[i])
            set_row(block, i, where_positive(swap, second, first))
            set_row(block, partners[i], where_positive(swap, first, second))


@kernel
def shuffled_sums(
    network: tuple,
    block: np.ndarray,
    has_gaps: bool,
    members: np.ndarray,
    bounds: np.ndarray,
    state: np.ndarray,
    count: int,
) -> np.ndarray:
    """`dense_sums` for `count` orders of the block's rows, side by side.

    On a small network, threads would spend longer waiting for the GIL than in one `dense_sums`.
    """
    table = np.zeros((N_SUMS + len(network[4]), count * LANES))
    order, in_place = np.arange(len(block), dtype=np.int32), np.arange(len(block), dtype=np.int32)
    shuffled = np.empty((len(block) * has_gaps, LANES), np.float32)
    for draw in range(count):
        for stratum in range(len(bounds) - 1):
            _shuffle(order, members[bounds[stratum] : bounds[stratum + 1]], state)
        for i in range(len(shuffled)):
            for lane in range(LANES):
                # Following the order's cycle past the gaps permutes the other rows uniformly.
                j, value = order[i], np.float32(0 if np.isnan(block[i, lane]) else np.nan)
                while np.isnan(value):
                    j, value = order[j], block[j, lane]
                shuffled[i, lane] = value
        values, rows = (shuffled, in_place) if has_gaps else (block, order)
        sums = dense_sums(network[0], network[1], network[2], network[3], network[4], values, rows)
        for k in range(len(sums)):
            for lane in range(LANES):
                table[k, draw * LANES + lane] = sums[k, lane]
    return table


@kernel
def scatter(
    starts: np.ndarray,
    strata: np.ndarray,
    values: np.ndarray,
    columns: np.ndarray,
    slots: np.ndarray,
    bounds: np.ndarray,
    state: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sparse `columns` with their entries on distinct rows, drawn from the `slots` of their strata.

    A row that fills several slots is that much likelier. Returns the three arrays of a CSC matrix.
    """
    unsigned, ends = np.uint64, np.zeros(len(columns) + 1, np.int64)
    for k, column in enumerate(columns):
        ends[k + 1] = ends[k] + starts[column + 1] - starts[column]
    all_rows, all_values = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.float32)
    taken = np.zeros(len(slots), np.bool_)
    for k, column in enumerate(columns):
        rows, copy = all_rows[ends[k] : ends[k + 1]], all_values[ends[k] : ends[k + 1]]
        own, source = strata[starts[column] :], values[starts[column] :]
        for entry in range(len(rows)):
            rows[entry], copy[entry] = _slot(bounds, own[entry], state), source[entry]
        # In a loop of their own, the look-ups overlap their waits for memory.
        for entry in range(len(rows)):
            rows[entry] = slots[unsigned(rows[entry])]
        for entry in range(len(rows)):
            while taken[unsigned(rows[entry])]:
                rows[entry] = slots[_slot(bounds, own[entry], state)]
            taken[unsigned(rows[entry])] = True
        for entry in range(len(rows)):
            taken[unsigned(rows[entry])] = False
    return ends, all_rows, all_values


@register_jitable
def _slot(bounds: np.ndarray, stratum: int, state: np.ndarray) -> Any:
    first = bounds[np.uint64(stratum)]
    return first + np.int64(_below(state, bounds[np.uint64(stratum + 1)] - first))
