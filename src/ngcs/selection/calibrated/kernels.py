"""Compiled loops over columns. Dense ones go 64 at a time, sparse ones by their entries."""

import numpy as np

from ngcs._compute.compiler import kernel
from ngcs._compute.simd import prefetch, weighted_row_sum

LANES = 64
N_SUMS = 4  # rows of `dense_sums` before the projections
LINE = 16  # single-precision numbers in a cache line
_TILE_ROWS = 96


@kernel
def dense_sums(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    diagonal: np.ndarray,
    directions: np.ndarray,
    block: np.ndarray,
) -> np.ndarray:
    """x'Lx, ‖Lx‖², Σ diagonal·x², Σ x(Lx)², then directions @ x, for each column of the block."""
    sums = np.zeros((N_SUMS + len(directions), LANES))
    partial = np.zeros((N_SUMS + len(directions), LANES), np.float32)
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
                partial[3, lane] += x * y * y
        for k in range(len(directions)):
            weighted_row_sum(
                all_rows[tile], directions[k][tile], block, 0, LANES, partial[N_SUMS + k]
            )
        for k in range(len(sums)):
            for lane in range(LANES):
                sums[k, lane] += partial[k, lane]
                partial[k, lane] = 0
    return sums


@kernel
def project_sparse(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, loadings: np.ndarray
) -> np.ndarray:
    """The columns of a CSC matrix times `loadings`, whose width is a multiple of `LINE`."""
    products = np.empty((len(starts) - 1, loadings.shape[1]), np.float32)
    for column in range(len(products)):
        span = slice(starts[column], starts[column + 1])
        for first in range(0, loadings.shape[1], LINE):
            target = products[column][first:]
            weighted_row_sum(rows[span], values[span], loadings, first, LINE, target)
    return products


@kernel
def transpose(scores: np.ndarray, block: np.ndarray) -> None:
    """Write the rows of `scores` into the first columns of `block`."""
    for start in range(0, len(block), LINE):
        tile = block[start : start + LINE]
        for lane in range(len(scores)):
            source = scores[lane][start : start + LINE]
            for i in range(len(source)):
                tile[i, lane] = source[i]


@kernel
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
    visited = np.zeros(len(diagonal), np.uint32)
    # Unsigned indices spare Numba's check for negative ones in the inner loops.
    unsigned, last = np.uint64, len(rows) - 1
    for column in range(len(starts) - 1):
        one_hop = energy = own = 0.0
        n_visited = 0
        for entry in range(starts[column], starts[column + 1]):
            # On a large network every row is a cache miss, so ask for the coming ones now.
            far, near = rows[min(entry + 16, last)], rows[min(entry + 6, last)]
            prefetch(indptr, far)
            prefetch(diagonal, far)
            prefetch(smoothed, near)
            for offset in (0, 16):
                prefetch(indices, indptr[near] + offset)
                prefetch(weights, indptr[near] + offset)
            i, x = rows[entry], values[entry]
            # Each edge between two entries is met once, when its second end arrives.
            one_hop += 2 * x * smoothed[i]
            own += diagonal[i] * x * x
            first, stop = unsigned(indptr[i]), unsigned(indptr[i + 1])
            growth = np.float32(0)
            for edge in range(first, stop):
                j, term = unsigned(indices[edge]), weights[edge] * x
                before = smoothed[j]
                smoothed[j] = before + term
                growth += term * (before + before + term)
                visited[unsigned(min(n_visited, len(visited) - 1))] = j
                n_visited += 1
            energy += float(growth)
        if n_visited > len(smoothed) // 8:
            for k in range(len(smoothed)):
                smoothed[k] = 0
        else:
            for k in range(n_visited):
                smoothed[visited[k]] = 0
        sums[0, column], sums[1, column], sums[2, column] = one_hop, energy, own
    return sums
