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


@njit(cache=True, nogil=True, error_model="numpy")
def normal_scores(
    starts: np.ndarray, values: np.ndarray, order: np.ndarray, running: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Replace each column's values by normal scores of unit variance; ties share their mean.

    `order` sorts each column's stretch of `values`, and `running` is the cumulative sum of the N
    scores. A shorter column's other rows are zeros: its scores are shifted to keep them so.
    Returns each column's variance before scaling, skewness, kurtosis and count of non-zeros.
    """
    n_rows = len(running) - 1
    moments = np.zeros((4, len(starts) - 1))
    scores = np.zeros(n_rows)
    for column in range(len(starts) - 1):
        span = slice(starts[column], starts[column + 1])
        x, ranked, result = values[span], order[span], out[span]
        n_zeros = n_rows - len(x)
        first = n_negative = n_nonzero = 0
        second = third = fourth = 0.0
        while first < len(x):
            value, last = x[ranked[first]], first + 1
            while last < len(x) and x[ranked[last]] == value:
                last += 1
            size, rank = last - first, first + n_zeros * (value > 0)
            score = (running[rank + size] - running[rank]) / size
            for k in range(first, last):
                scores[k] = score
            square = size * score * score
            second += square
            third += square * score
            fourth += square * score * score
            n_negative += size * (value < 0)
            n_nonzero += size * (value != 0)
            first = last
        zero = (running[n_negative + n_zeros] - running[n_negative]) / max(n_zeros, 1)
        variance = (second + n_zeros * zero**2) / n_rows
        scale = 1 / np.sqrt(variance) if variance > 0 else 0.0
        for k in range(len(x)):
            result[ranked[k]] = (scores[k] - zero) * scale
        # An infinite or missing value sorts to an end, and makes the variance NaN.
        moments[0, column] = variance + 0 * x[ranked[0]] + 0 * x[ranked[-1]]
        moments[1, column] = (third + n_zeros * zero**3) / n_rows * scale**3
        moments[2, column] = (fourth + n_zeros * zero**4) / n_rows * scale**4
        moments[3, column] = n_nonzero
    return moments
