"""Normal scores of columns' ranks, with tied values sharing the mean of theirs.

Each value's position is written over its last bits, because sorting such keys is several times
faster than an argsort. Values that differ only there (by 2e-10 at a million rows) count as tied.

Like every scorer, these return single-precision scores, and three rows of moments: a spread that is
0 for a constant column (-1 for one that the nuisance explains), and the skewness and kurtosis.
"""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numba.extending import register_jitable
from scipy import sparse, special

from ngcs._compute.compiler import kernel
from ngcs._compute.simd import aligned_zeros
from ngcs._compute.threads import spans, stop_if_abandoned

# Larger temporaries would each come fresh from the system, which costs as much as the sort.
_CELLS_PER_SORT = 2**20


def dense_normal_scores(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The standardised scores of each column."""
    n_rows, n_columns = values.shape
    scores, moments = aligned_zeros(n_rows, n_columns, np.float32), np.empty((3, n_columns))
    for part in spans(n_columns, 8 * max(1, _CELLS_PER_SORT // n_rows // 8)):
        stop_if_abandoned()
        columns = np.array(values[:, part].T, np.float64, order="C")
        # Measuring from the end nearer zero keeps small differences on top of a large offset.
        origin = np.clip(0, columns.min(axis=1), columns.max(axis=1))
        keys = columns.view(np.int64)
        _pack(keys, origin, n_rows.bit_length())
        keys.sort(axis=1)
        found, moments[:, part] = _scores(n_rows * np.arange(len(keys) + 1), keys.ravel(), n_rows)
        scores[:, part] = found.reshape(keys.shape).T
    return scores, moments


def sparse_normal_scores(columns: sparse.csc_array) -> tuple[sparse.csc_array, np.ndarray]:
    """Scores of unit variance, shifted so that zeros stay zero. Each column needs an entry."""
    n_rows = columns.shape[0]
    rows, starts = sparse.safely_cast_index_arrays(columns)
    positions = np.arange(columns.nnz) - np.repeat(starts[:-1], np.diff(starts))
    keys = _key(columns.data.astype(np.float64).view(np.int64), n_rows.bit_length(), positions)
    for start, stop in pairwise(starts):
        keys[start:stop].sort()
    scores, moments = _scores(starts.astype(np.int64), keys, n_rows)
    return sparse.csc_array((scores, rows, starts), shape=columns.shape), moments


def _scores(starts: np.ndarray, keys: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    scores, moments = np.empty(len(keys), np.float32), np.empty((3, len(starts) - 1))
    _unpack(starts, keys, n_rows.bit_length(), _running_scores(n_rows), scores, moments)
    return scores, moments


@lru_cache(maxsize=1)
def _running_scores(n_rows: int) -> np.ndarray:
    running = np.zeros(n_rows + 1)
    # The last sum stays exactly zero, which gives a constant column no variance at all.
    running[1:-1] = np.cumsum(special.ndtri((np.arange(n_rows - 1) + 0.5) / n_rows))
    return running


@register_jitable
def _key(bits: Any, n_bits: int, position: Any) -> Any:
    """An integer that sorts as the float with these `bits` does, ending in `position`."""
    ordered = bits ^ ((bits >> 63) & 0x7FFF_FFFF_FFFF_FFFF)
    return (ordered >> n_bits << n_bits) | position


@kernel
def _pack(columns: np.ndarray, origin: np.ndarray, n_bits: int) -> None:
    """Overwrite the bits of floats with their keys."""
    for j in range(len(columns)):
        bits, start = columns[j], origin[j]
        for i in range(len(bits)):
            # Adding zero turns -0.0 into 0.0.
            value = np.float64(np.int64(bits[i]).view(np.float64) - start + 0.0)
            bits[i] = _key(value.view(np.int64), n_bits, i)


@kernel(error_model="numpy")
def _unpack(
    starts: np.ndarray,
    keys: np.ndarray,
    n_bits: int,
    running: np.ndarray,
    out: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Score each column's sorted keys. Rows that a column leaves out are zeros."""
    n_rows, one = np.uint64(len(running) - 1), np.uint64(1)
    position = (1 << n_bits) - 1
    for column in range(len(starts) - 1):
        span = slice(starts[column], starts[column + 1])
        ranked, result = keys[span], out[span]
        count = np.uint64(len(ranked))
        n_left_out = n_rows - count
        first = n_negative = np.uint64(0)
        second = third = fourth = 0.0
        while first < count:
            value, last = ranked[first] >> n_bits, first + one
            while last < count and ranked[last] >> n_bits == value:
                last += one
            size, rank = last - first, first if value < 0 else first + n_left_out
            total = running[rank + size] - running[rank]
            score = total if size == one else total / size
            while first < last:
                result[np.uint64(ranked[first] & position)] = score
                first += one
            second += total * score
            third += total * score * score
            fourth += total * score * score * score
            n_negative = last if value < 0 else n_negative
        total = running[n_negative + n_left_out] - running[n_negative]
        zero = total / max(n_left_out, one)
        variance = (second + total * zero) / n_rows
        scale = 1 / np.sqrt(variance) if variance > 0 else 0.0
        for k in range(len(result)):
            result[k] = (result[k] - zero) * scale
        moments[0, column] = variance
        moments[1, column] = (third + total * zero * zero) / n_rows * scale * scale * scale
        moments[2, column] = (fourth + total * zero * zero * zero) / n_rows / (variance * variance)
