"""A dense table's leading right singular vectors in single precision, without its Gram matrix.

Lanczos iteration runs on two vectors at once. The second costs no further pass over the table, and
shows a repeated singular value, which a single vector would find only once.
"""

import numpy as np
from scipy import linalg

from ngcs._compute.compiler import kernel
from ngcs._compute.simd import dots, padded_zeros, subtract_multiples

_RESIDUAL = 1e-5  # as a share of the last eigenvalue
_TIE = 3 * _RESIDUAL
# Single precision cannot resolve eigenvalues that are further apart than this.
_RANGE = 100
_VECTORS_PER_LOOK = 16


def leading_axes(X: np.ndarray, rank: int) -> np.ndarray | None:
    """The `rank` leading eigenvectors of X'X, as columns.

    None if they take double precision: eigenvalues tie, vanish or differ hugely in size.
    """
    n_rows, n_columns = X.shape
    most = min(n_rows, n_columns, 400 + 20 * rank) - 2
    table = padded_zeros((n_rows + -n_rows % 4, n_columns), np.float32)
    with np.errstate(all="ignore"):
        table[:n_rows, :n_columns] = X
    basis = padded_zeros((most + 2, n_columns), np.float32)
    basis[:2, :n_columns] = np.linalg.qr(np.random.default_rng(0).normal(size=(n_columns, 2)))[0].T
    reduced, size = np.zeros((most + 2, most)), 0
    for stop in range(2 * rank + _VECTORS_PER_LOOK, most + 1, _VECTORS_PER_LOOK):
        if not _extend(table, basis, reduced, size, stop):
            return None
        size = stop
        values, vectors = linalg.eigh(
            reduced[:size, :size], subset_by_index=(size - rank, size - 1)
        )
        if len(values) < rank or values[-1] > _RANGE * values[0]:
            return None
        residuals = np.linalg.norm(reduced[size : size + 2, :size] @ vectors, axis=0)
        if residuals.max() <= _RESIDUAL * values[0]:
            # Two copies may hide a third, which matters unless they are the last two.
            if np.any(np.diff(values[1:]) < _TIE * values[2:]):
                return None
            return basis[:size, :n_columns].T @ vectors[:, ::-1]
    return None


@kernel(fastmath={"contract"})
def _extend(
    table: np.ndarray, basis: np.ndarray, reduced: np.ndarray, size: int, stop: int
) -> bool:
    """Grow the basis until X'X is known on `stop` of its vectors; False if no direction is left."""
    for j in range(size, stop, 2):
        pair, images = (basis[j], basis[j + 1]), (basis[j + 2], basis[j + 3])
        for i in range(0, len(table), 4):
            rows = table[i], table[i + 1], table[i + 2], table[i + 3]
            a, b, c, d, e, f, g, h = dots(rows, pair)
            subtract_multiples((-a, -c, -e, -g), rows, images[0])
            subtract_multiples((-b, -d, -f, -h), rows, images[1])
        for new in range(j + 2, j + 4):
            image = basis[new]
            before = dots((image,), (image,))[0]
            # Nearly all of it lies along the last four vectors. The second round clears rounding.
            for first in (max(new - 4, 0), 0):
                for old in range(first, new):
                    overlap = dots((image,), (basis[old],))[0]
                    subtract_multiples((overlap,), (basis[old],), image)
                    reduced[old, new - 2] += overlap
            after = dots((image,), (image,))[0]
            if not 1e-20 < 1e-8 * before < after < 1e30:
                return False
            reduced[new, new - 2] = np.sqrt(after)
            for k in range(len(image)):
                image[k] /= np.sqrt(after)
    return True
