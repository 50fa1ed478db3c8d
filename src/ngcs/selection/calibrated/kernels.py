"""Compiled loops over columns. Dense ones go 64 at a time, sparse ones by their entries."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from ngcs._compute.compiler import kernel
from ngcs._compute.lanes import LANES, row, set_row, zeros
from ngcs._compute.simd import prefetch

N_SUMS = 4  # rows of `dense_sums` before the projections
LINE = 16  # single-precision numbers in a cache line
_TILE_ROWS = 64
_CACHED_ROWS, _EDGES_AHEAD = 8192, 32


@register_jitable
def prefetch_row(block: np.ndarray, index: int) -> None:
    """Start loading a row of a single-precision block."""
    for line in range(0, LANES, LINE):
        prefetch(block, LANES * np.int64(index) + line)


@kernel
def dense_sums(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    diagonal: np.ndarray,
    directions: np.ndarray,
    block: np.ndarray,
    order: np.ndarray,
) -> np.ndarray:
    """x'Lx, ‖Lx‖², Σ diagonal·x², Σ x(Lx)², then directions @ x, for each x in block[order]."""
    # Directions go four at a time. Those too many repeat the last, and are dropped.
    sums, last = np.zeros((N_SUMS + len(directions) + 3, LANES)), len(directions) - 1
    unsigned, is_large, last_edge = np.uint64, len(block) > _CACHED_ROWS, len(indices) - 1
    # A tile stays in the first-level cache, and its single-precision sums stay accurate.
    for start in range(0, len(block), _TILE_ROWS):
        tile = unsigned(start), unsigned(min(start + _TILE_ROWS, len(block)))
        a = b = c = d = zeros(block)
        for i in range(*tile):
            x, y = row(block, order[i]), zeros(block)
            for edge in range(unsigned(indptr[i]), unsigned(indptr[i + unsigned(1)])):
                if is_large:
                    coming = indices[unsigned(min(int(np.int64(edge)) + _EDGES_AHEAD, last_edge))]
                    prefetch_row(block, order[unsigned(coming)])
                y = y + row(block, order[unsigned(indices[edge])]) * weights[edge]
            a, b, c, d = a + x * y, b + y * y, c + x * x * diagonal[i], d + x * y * y
        _add_rows(sums, 0, a, b, c, d)
        for k in range(0, len(directions), 4):
            k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
            a = b = c = d = zeros(block)
            for i in range(*tile):
                x = row(block, order[i])
                a, b = a + x * directions[k, i], b + x * directions[k1, i]
                c, d = c + x * directions[k2, i], d + x * directions[k3, i]
            _add_rows(sums, N_SUMS + k, a, b, c, d)
    return sums[:-3]


@register_jitable(inline="always")
def _add_rows(sums: np.ndarray, first: int, a: Any, b: Any, c: Any, d: Any) -> None:
    set_row(sums, first, row(sums, first) + a)
    set_row(sums, first + 1, row(sums, first + 1) + b)
    set_row(sums, first + 2, row(sums, first + 2) + c)
    set_row(sums, first + 3, row(sums, first + 3) + d)


@kernel
def spread_out(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, columns: np.ndarray, block: np.ndarray
) -> None:
    """Write `columns` of a CSC matrix with sorted rows into a block of zeros, tile by tile."""
    done = starts[columns]
    for stop in range(8 * _TILE_ROWS, len(block) + 8 * _TILE_ROWS, 8 * _TILE_ROWS):
        for lane in range(len(columns)):
            entry, last = np.uint64(done[lane]), np.uint64(starts[columns[lane] + 1])
            while entry < last and rows[entry] < stop:
                block[np.uint64(rows[entry]), lane] = values[entry]
                entry += np.uint64(1)
            done[lane] = entry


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
