"""Compiled loops over columns. Dense ones go 64 at a time, sparse ones by their entries."""

import numpy as np
from numba import njit

from ngcs.simd import weighted_row_sum

LANES = 64


@njit(cache=True, nogil=True)
def dense_sums(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    diagonal: np.ndarray,
    block: np.ndarray,
) -> np.ndarray:
    """x'Lx, ‖Lx‖² and Σ diagonal·x² for each of the block's `LANES` columns."""
    sums = np.zeros((3, LANES))
    partial = np.zeros((3, LANES), np.float32)
    smoothed = np.zeros(LANES, np.float32)
    n_rows = len(block)
    for i in range(n_rows):
        edges = slice(indptr[i], indptr[i + 1])
        weighted_row_sum(indices[edges], weights[edges], block, 0, LANES, smoothed)
        own = diagonal[i]
        for lane in range(block.shape[1]):
            x, y = block[i, lane], smoothed[lane]
            partial[0, lane] += x * y
            partial[1, lane] += y * y
            partial[2, lane] += own * x * x
        # Emptying the single-precision sums often keeps their rounding error small.
        if i % 128 == 127 or i == n_rows - 1:
            for k in range(3):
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
    """The sums of `dense_sums` for the columns of a CSC matrix."""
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
def standardize(values: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Write the standardised columns of `values` into the first columns of `block`.

    Returns each one's standard deviation, skewness, kurtosis and count of non-zeros.
    """
    n_rows, n_columns = values.shape
    moments = np.zeros((4, n_columns))
    # Measuring from the first row avoids cancellation, and makes constant columns exactly zero.
    origin, mean, size = values[0].copy(), np.zeros(n_columns), np.zeros(n_columns)
    for i in range(n_rows):
        for j in range(n_columns):
            mean[j] += values[i, j] - origin[j]
            size[j] += abs(values[i, j] - origin[j])
            moments[3, j] += values[i, j] != 0
    factor = np.zeros(n_columns)
    for j in range(n_columns):
        mean[j] /= n_rows
        factor[j] = n_rows / size[j] if size[j] != 0 else 0.0
    for i in range(n_rows):
        for j in range(n_columns):
            x = (values[i, j] - origin[j] - mean[j]) * factor[j]
            block[i, j] = x
            moments[0, j] += x * x
            moments[1, j] += x * x * x
            moments[2, j] += x * x * x * x
    rescale = np.zeros(n_columns, np.float32)
    for j in range(n_columns):
        variance = moments[0, j] / n_rows
        moments[0, j] = np.sqrt(variance) * size[j] / n_rows
        moments[1, j] /= n_rows * variance * np.sqrt(variance)
        moments[2, j] /= n_rows * variance * variance
        rescale[j] = 1 / np.sqrt(variance) if variance > 0 else 0.0
    for i in range(n_rows):
        for j in range(n_columns):
            block[i, j] *= rescale[j]
    return moments
