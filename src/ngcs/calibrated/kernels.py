"""Compiled loops over columns. Dense ones go 64 at a time, sparse ones by their entries."""

import numpy as np
from numba import njit

from ngcs.simd import weighted_row_sum

LANES = 64
_TILE_ROWS = 96


@njit(cache=True, nogil=True)
def dense_sums(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    diagonal: np.ndarray,
    directions: np.ndarray,
    block: np.ndarray,
) -> np.ndarray:
    """x'Lx, ‖Lx‖², Σ diagonal·x², then directions @ x, for the block's `LANES` columns."""
    sums = np.zeros((3 + len(directions), LANES))
    partial = np.zeros((3 + len(directions), LANES), np.float32)
    smoothed = np.zeros(LANES, np.float32)
    all_rows = np.arange(len(block))
    # A tile stays in the first-level cache, and its single-precision sums stay accurate.
    for start in range(0, len(block), _TILE_ROWS):
        tile = slice(start, start + _TILE_ROWS)
        for i in all_rows[tile]:
            edges = slice(indptr[i], indptr[i + 1])
            weighted_row_sum(indices[edges], weights[edges], block, 0, LANES, smoothed)
            own = diagonal[i]
            for lane in range(block.shape[1]):
                x, y = block[i, lane], smoothed[lane]
                partial[0, lane] += x * y
                partial[1, lane] += y * y
                partial[2, lane] += own * x * x
        for k in range(len(directions)):
            weighted_row_sum(all_rows[tile], directions[k][tile], block, 0, LANES, partial[3 + k])
        for k in range(len(sums)):
            for lane in range(LANES):
                sums[k, lane] += partial[k, lane]
                partial[k, lane] = 0
    return sums


@njit(cache=True, nogil=True)
def sparse_sums(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    diagonal: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """The first three sums of `dense_sums` for the columns of a CSC matrix."""
    sums = np.zeros((3, len(starts) - 1))
    smoothed = np.zeros(len(diagonal), np.float32)
    # Unsigned indices spare Numba's check for negative ones in the inner loops.
    unsigned = np.uint64
    for column in range(len(starts) - 1):
        one_hop = energy = own = 0.0
        for entry in range(starts[column], starts[column + 1]):
            i, x = rows[entry], values[entry]
            # Each edge between two entries is met once, when its second end arrives.
            one_hop += 2 * x * smoothed[i]
            own += diagonal[i] * x * x
            for edge in range(unsigned(indptr[i]), unsigned(indptr[i + 1])):
                smoothed[unsigned(indices[edge])] += weights[edge] * x
        for entry in range(starts[column], starts[column + 1]):
            i = rows[entry]
            for edge in range(unsigned(indptr[i]), unsigned(indptr[i + 1])):
                j = unsigned(indices[edge])
                energy += smoothed[j] * smoothed[j]
                smoothed[j] = 0
        sums[0, column], sums[1, column], sums[2, column] = one_hop, energy, own
    return sums
