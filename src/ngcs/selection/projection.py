"""What the paper's statistics need of a covariate matrix, in one pass over it."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ngcs._compute.arrays import Matrix, dense_columns, require_finite
from ngcs._compute.compiler import kernel
from ngcs._compute.simd import padded_zeros
from ngcs._compute.threads import parallel_map, spans

# A tile of this many float64 cells stays in the second-level cache.
_TILE_CELLS = 65_536


class Projection(NamedTuple):
    """Columns seen through a basis."""

    coordinates: np.ndarray  # (basis vectors, columns)
    sum_of_squares: np.ndarray
    constant: np.ndarray
    basis: np.ndarray
    standardized: bool

    def leading(self, count: int) -> "Projection":
        """The projection on the first `count` vectors."""
        return self._replace(coordinates=self.coordinates[:count], basis=self.basis[:, :count])

    def scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's squared length on the basis, and its share of the whole."""
        with np.errstate(all="ignore"):
            scores = np.where(self.constant, np.nan, np.sum(self.coordinates**2, axis=0))
            return scores, scores / self.sum_of_squares


def project(X: Matrix, basis: np.ndarray, *, standardize: bool) -> Projection:
    """Project the columns of `X`, raw or standardised with divisor N, on `basis`.

    A column with missing cells gets NaN.
    """
    n_rows = X.shape[0]
    loadings = np.ones((n_rows, basis.shape[1] + 1))
    loadings[:, :-1] = basis
    basis = loadings[:, :-1]
    # Measuring from the first row avoids cancellation, and makes constant columns exactly zero.
    origin = np.array(X[0], dtype=np.float64) if isinstance(X, np.ndarray) else 0.0
    sums, squares = (
        _dense_sums(X, origin, loadings) if isinstance(X, np.ndarray) else _sparse_sums(X, loadings)
    )
    with np.errstate(all="ignore"):
        total, coordinates = sums[-1], sums[:-1]
        spread = squares - total**2 / n_rows
        of_ones = (loadings[:, -1] @ basis)[:, None]
        if standardize:
            coordinates = coordinates - of_ones * (total / n_rows)
            coordinates /= np.sqrt(spread / n_rows)
            sum_of_squares = np.full(len(spread), float(n_rows))
        else:
            coordinates = coordinates + of_ones * origin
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
    return Projection(coordinates, sum_of_squares, constant, basis, standardize)


def _dense_sums(X: np.ndarray, origin: Any, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n_rows, n_columns = X.shape
    # Whole rows of a float64 table are read in place. Anything else is copied, a tile at a time.
    in_place = X.dtype == np.float64 and X.flags.c_contiguous
    width = n_columns if in_place else min(n_columns, 256)
    height = n_rows if in_place else _TILE_CELLS // width
    count = loadings.shape[1]

    def accumulate(rows: slice) -> np.ndarray:
        part, weights = X[rows], loadings[rows]
        sums = padded_zeros((count + -count % 4 + 1, n_columns), np.float64)
        for across in spans(n_columns, width):
            for down in spans(len(part), height):
                tile = np.ascontiguousarray(part[down, across], dtype=np.float64).view()
                tile.flags.writeable = False  # as a memory map is: one type to compile
                _add_tile(tile, origin[across], weights[down], sums, across.start)
        return sums[:, :n_columns]

    # A fixed partition keeps the rounding the same whatever the number of threads.
    blocks = spans(n_rows, max(2048, n_rows // 16))
    parts = parallel_map(accumulate, blocks) if len(blocks) > 1 else map(accumulate, blocks)
    with np.errstate(all="ignore"):
        sums = reduce(np.add, parts)
    return sums[:count], sums[-1]


@kernel(fastmath={"contract"}, _nrt=False)
def _add_tile(
    tile: np.ndarray, origin: np.ndarray, weights: np.ndarray, sums: np.ndarray, left: int
) -> None:
    """Add weights'(tile - origin) to `sums` from column `left` on, and the squares to its last row.

    Four rows meet four weights each at a time, which keeps the weights in registers.
    """
    last = len(tile) - 1
    for top in range(0, len(tile), 4):
        # Past the last row, the origin stands in and adds nothing.
        row_a, row_b = tile[top], tile[top + 1] if top + 1 <= last else origin
        row_c = tile[top + 2] if top + 2 <= last else origin
        row_d = tile[top + 3] if top + 3 <= last else origin
        squares = sums[-1][left:]
        for k in range(0, weights.shape[1], 4):
            w, x, y, z = sums[k][left:], sums[k + 1][left:], sums[k + 2][left:], sums[k + 3][left:]
            for_w, for_x = _four(weights, top, k), _four(weights, top, k + 1)
            for_y, for_z = _four(weights, top, k + 2), _four(weights, top, k + 3)
            for j in range(len(origin)):
                zero = origin[j]
                values = row_a[j] - zero, row_b[j] - zero, row_c[j] - zero, row_d[j] - zero
                if k == 0:
                    squares[j] = _add_products(squares[j], values, values)
                w[j] = _add_products(w[j], for_w, values)
                x[j] = _add_products(x[j], for_x, values)
                y[j] = _add_products(y[j], for_y, values)
                z[j] = _add_products(z[j], for_z, values)


@kernel
def _four(weights: np.ndarray, top: int, column: int) -> tuple[float, float, float, float]:
    """Four entries down a column. Beyond the edges, the last row and column repeat."""
    last, down = len(weights) - 1, weights[:, min(column, weights.shape[1] - 1)]
    return down[top], down[min(top + 1, last)], down[min(top + 2, last)], down[min(top + 3, last)]


@kernel(fastmath={"contract"})
def _add_products(total: float, a: tuple, b: tuple) -> float:
    return total + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


def _sparse_sums(X: Any, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        squares = type(X)((np.square(X.data, dtype=np.float64), X.indices, X.indptr), X.shape)
    return (X.T @ loadings).T, squares.T @ loadings[:, -1]
