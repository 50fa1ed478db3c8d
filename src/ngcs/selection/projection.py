"""What the paper's statistics need of a covariate matrix, in one pass over it."""

from typing import Any, NamedTuple

import numpy as np

from ngcs._compute.arrays import Matrix, dense_columns, require_finite
from ngcs._compute.compiler import kernel
from ngcs._compute.simd import prefetch
from ngcs._compute.threads import parallel_map, spans

# A tile of this many float64 cells stays in the second-level cache.
_TILE_CELLS = 65_536
_STRIP = 64


class Projection(NamedTuple):
    """Columns seen through a basis."""

    coordinates: np.ndarray  # (basis vectors, columns)
    sum_of_squares: np.ndarray
    constant: np.ndarray


def project(X: Matrix, basis: np.ndarray, *, standardize: bool) -> Projection:
    """Project the columns of `X`, raw or standardised with divisor N, on `basis`.

    A column with missing cells gets NaN.
    """
    n_rows = X.shape[0]
    loadings = np.ascontiguousarray(np.column_stack([basis, np.ones(n_rows)]))
    # Measuring from the first row avoids cancellation, and makes constant columns exactly zero.
    origin = np.array(X[0], dtype=np.float64) if isinstance(X, np.ndarray) else 0.0
    sums, squares = (
        _dense_sums(X, origin, loadings) if isinstance(X, np.ndarray) else _sparse_sums(X, loadings)
    )
    with np.errstate(all="ignore"):
        total, coordinates = sums[-1], sums[:-1]
        spread = squares - total**2 / n_rows
        if standardize:
            coordinates = coordinates - np.outer(basis.sum(axis=0), total / n_rows)
            coordinates /= np.sqrt(spread / n_rows)
            sum_of_squares = np.full(len(spread), float(n_rows))
        else:
            coordinates = coordinates + np.outer(basis.sum(axis=0), origin)
            sum_of_squares = squares + origin * (2 * total + n_rows * origin)
        # Constant, not finite, or lost to overflow, underflow or cancellation: look again.
        doubtful = ~((spread > 1e-6 * squares) & (spread > 1e-250) & (spread < 1e250))
    constant = np.zeros(len(spread), dtype=bool)
    if not isinstance(X, np.ndarray) and doubtful.any():
        X = X.tocsc()
        constant = X.count_nonzero(axis=0) == 0
    for column in np.flatnonzero(doubtful & ~constant):
        values = dense_columns(X, [column])
        if not np.isfinite(values).all():
            require_finite(X, [column], allow_nan=True)
            continue
        constant[column] = values.min() == values.max()
        if standardize and not constant[column]:
            values = values / np.abs(values).max()
            coordinates[:, [column]] = basis.T @ ((values - values.mean()) / values.std())
    return Projection(coordinates, sum_of_squares, constant)


def _dense_sums(X: np.ndarray, origin: Any, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n_rows, n_columns = X.shape
    # Whole rows of a float64 table are read in place. Anything else is copied, a tile at a time.
    in_place = X.dtype == np.float64 and X.flags.c_contiguous
    width = n_columns if in_place else min(n_columns, 256)
    height = n_rows if in_place else _TILE_CELLS // width

    def accumulate(rows: slice) -> np.ndarray:
        part, weights = X[rows], loadings[rows]
        sums = []
        for across in spans(n_columns, width):
            sums.append(np.zeros((loadings.shape[1] + 1, across.stop - across.start)))
            for down in spans(len(part), height):
                tile = np.ascontiguousarray(part[down, across], dtype=np.float64).view()
                tile.flags.writeable = False  # as a memory map is: one type to compile
                _add_tile(tile, origin[across], weights[down], sums[-1])
        return np.hstack(sums)

    # A fixed partition keeps the rounding the same whatever the number of threads.
    parts = parallel_map(accumulate, spans(n_rows, max(2048, n_rows // 16)))
    with np.errstate(all="ignore"):
        sums = np.sum(parts, axis=0)
    return sums[:-1], sums[-1]


@kernel(fastmath={"contract"})
def _add_tile(tile: np.ndarray, origin: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add weights'(tile - origin) to `sums`, and the squares of tile - origin to its last row."""
    n_rows, n_columns = tile.shape
    # Eight rows at a time, so that the sums are read and written once for all of them.
    x, w = np.zeros((8, _STRIP)), np.zeros((8, weights.shape[1]))
    for top in range(0, n_rows, 8):
        for r in range(8):
            for k in range(weights.shape[1]):
                w[r, k] = weights[top + r, k] if top + r < n_rows else 0.0
        for left in range(0, n_columns, _STRIP):
            strip = slice(left, left + _STRIP)
            start, squares = origin[strip], sums[-1][strip]
            for r in range(8):
                row = tile[min(top + r, n_rows - 1)][strip]
                for line in range(0, _STRIP, 8):
                    prefetch(row, line + 2 * _STRIP)
                present = 1.0 if top + r < n_rows else 0.0
                for j in range(len(row)):
                    x[r, j] = (row[j] - start[j]) * present
                    squares[j] += x[r, j] * x[r, j]
            for k in range(weights.shape[1]):
                total, (a, b, c, d, e, f, g, h) = sums[k][strip], w[:, k]
                for j in range(len(total)):
                    upper = a * x[0, j] + b * x[1, j] + c * x[2, j] + d * x[3, j]
                    total[j] += upper + e * x[4, j] + f * x[5, j] + g * x[6, j] + h * x[7, j]


def _sparse_sums(X: Any, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        squares = type(X)((np.square(X.data, dtype=np.float64), X.indices, X.indptr), X.shape)
    return (X.T @ loadings).T, squares.T @ loadings[:, -1]
