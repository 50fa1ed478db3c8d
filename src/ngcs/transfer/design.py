"""Principal axes and ridge regressions of a large table, in single precision and without
centring it, so that a sparse one stays sparse.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.arrays import Matrix
from ngcs._compute.products import product
from ngcs._compute.threads import parallel_map, spans

# A Gram matrix up to this size is decomposed exactly; beyond it the axes are found by iteration.
_EXACT_SIZE = 400
# Up to this size, a dense table's Gram matrix costs less than the products that it replaces; that
# of its rows only if they are this many times fewer than its columns.
_DENSE_SIZE, _WIDE = 1500, 10
_POWER_STEPS = 4
_STRIP = 64
_FACTOR_STEPS, _LEAST_NOISE = 8, 0.05
# So few columns can hold clusters without being correlated, and cost little if they are noise.
_FEW_COLUMNS = 20


def by_strips(function: Callable[[np.ndarray], np.ndarray], matrix: np.ndarray) -> np.ndarray:
    """Apply a `function` that treats each column alone to strips of them, in threads.

    A narrow strip also stays in the cache while a sparse matrix picks out its rows.
    """
    strips = spans(matrix.shape[1], _STRIP)
    return np.hstack(parallel_map(lambda s: function(np.ascontiguousarray(matrix[:, s])), strips))


def scaled_columns(Z: Matrix, scale: np.ndarray) -> Matrix:
    scaled = Z.astype(np.float32, copy=False) * scale.astype(np.float32)
    return scaled if isinstance(scaled, np.ndarray) else sparse.csr_array(scaled)


def squared(Z: Matrix) -> Matrix:
    """Cell by cell."""
    return (
        Z * Z if isinstance(Z, np.ndarray) else type(Z)((Z.data**2, Z.indices, Z.indptr), Z.shape)
    )


def centred_kernel(Z: Matrix) -> np.ndarray:
    """The inner products of the rows of `Z`, once its columns are centred."""
    kernel = Z @ Z.T
    kernel = (kernel if isinstance(kernel, np.ndarray) else kernel.toarray()).astype(
        float, copy=False
    )
    means = kernel.mean(axis=0)
    kernel -= means
    kernel -= (means - means.mean())[:, None]
    return kernel


class Design:
    """The columns of `Z`, less their means and the directions in `removed`."""

    def __init__(self, Z: Matrix) -> None:
        self.Z = Z = Z.astype(np.float32, copy=False)
        self.n_rows, self.n_columns = Z.shape
        if isinstance(Z, np.ndarray):
            sums, squares = Z.sum(axis=0, dtype=float), np.einsum("ij,ij->j", Z, Z, dtype=float)
        else:
            sums, squares = (np.ones(self.n_rows) @ part for part in (Z, squared(Z)))
        self.mean = (sums / self.n_rows).astype(np.float32)
        self.variances = np.maximum(squares / self.n_rows - self.mean**2, 0)
        self.removed = np.empty((self.n_columns, 0), np.float32)
        dense_size = _DENSE_SIZE if isinstance(Z, np.ndarray) else 0
        most_rows = max(_EXACT_SIZE, min(dense_size, self.n_columns // _WIDE))
        self._has_few_rows = self.n_rows <= min(most_rows, self.n_columns - 1)
        self._uses_gram = self.n_columns <= min(self.n_rows, dense_size)

    def without_removed(self, coefficients: np.ndarray) -> np.ndarray:
        if not self.removed.size:
            return coefficients
        return coefficients - self.removed @ (self.removed.T @ coefficients)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        coefficients = self.without_removed(coefficients.astype(np.float32, copy=False))
        scores = product(self.Z, coefficients)
        scores -= self.mean @ coefficients
        return scores

    def transposed_times(self, centred: np.ndarray) -> np.ndarray:
        """For columns that have mean zero."""
        return self.without_removed(product(self._transposed, centred))

    def gram_times(self, coefficients: np.ndarray) -> np.ndarray:
        if self._uses_gram:
            return self.without_removed(self._gram @ self.without_removed(coefficients))
        return self.transposed_times(self.times(coefficients))

    @cached_property
    def _transposed(self) -> Matrix:
        return self.Z.T if isinstance(self.Z, np.ndarray) else self.Z.T.tocsr()

    @cached_property
    def _gram(self) -> np.ndarray:
        return self.Z.T @ self.Z - self.n_rows * np.outer(self.mean, self.mean)

    @cached_property
    def _row_gram(self) -> np.ndarray:
        return centred_kernel(self.Z)

    def _row_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues and vectors of the rows' inner products, as far as they pass rounding."""
        squares, vectors = np.linalg.eigh(self._row_gram - centred_kernel(self.Z @ self.removed))
        kept = squares > 1e-6 * self.n_rows * (self.variances.sum() + self.mean @ self.mean)
        return squares[kept], vectors[:, kept]

    def principal_axes(self, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """The variances along the leading `rank` axes, and the axes; fewer if the rank is lower."""
        if min(self.n_rows, self.n_columns) == 0:
            return np.empty(0), np.empty((self.n_columns, 0), np.float32)
        if self._has_few_rows:
            squares, vectors = self._row_spectrum()
        else:
            basis = self._leading_basis(rank)
            scores = self.times(basis).astype(np.float64)
            squares, vectors = np.linalg.eigh(scores.T @ scores)
        kept = np.flatnonzero(squares > 1e-7 * self.n_rows * self.variances.sum())[::-1][:rank]
        if self._has_few_rows:
            axes = self.transposed_times(vectors[:, kept] / np.sqrt(squares[kept]))
        else:
            axes = self.without_removed(basis @ vectors[:, kept].astype(np.float32))
        return squares[kept] / self.n_rows, axes

    def _leading_basis(self, rank: int) -> np.ndarray:
        if self.n_columns <= _EXACT_SIZE:
            return np.eye(self.n_columns, dtype=np.float32)
        basis = np.random.default_rng(0).standard_normal((self.n_columns, rank + 20), np.float32)
        for step in range(_POWER_STEPS):
            if step:
                basis = linalg.lu(basis, permute_l=True, check_finite=False)[0]
            basis = by_strips(self.gram_times, basis)
        return linalg.qr(basis, mode="economic", check_finite=False)[0]

    def ridge(
        self, targets: np.ndarray, penalty: float, steps: int, start: np.ndarray | None = None
    ) -> np.ndarray:
        """Ridge coefficients for each column of `targets`, by conjugate gradients.

        With few rows they are exact instead.
        """
        targets = (targets - targets.mean(axis=0)).astype(np.float32)
        if self._has_few_rows:
            squares, vectors = self._row_spectrum()
            return self.transposed_times(vectors / (squares + penalty) @ (vectors.T @ targets))
        if targets.shape[1] > _STRIP and start is None:
            return by_strips(lambda strip: self.ridge(strip, penalty, steps), targets)
        ridge = np.float32(penalty)
        diagonal = (self.n_rows * self.variances + penalty).astype(np.float32)[:, None]
        residual = self.transposed_times(targets)
        solved = 1e-10 * np.einsum("ij,ij->j", residual, residual / diagonal)
        solution, direction, previous = np.zeros_like(residual), np.zeros_like(residual), np.inf
        if start is not None:
            solution += start
            residual -= self.gram_times(solution) + ridge * solution
        for _ in range(steps):
            scaled = residual / diagonal
            size = np.einsum("ij,ij->j", residual, scaled) + np.float32(1e-30)
            if np.all(size <= solved):
                break
            direction *= size / previous
            direction += scaled
            image = self.gram_times(direction) + ridge * direction
            step = size / (np.einsum("ij,ij->j", direction, image) + np.float32(1e-25))
            solution += step * direction
            residual -= step * image
            previous = size
        return self.without_removed(solution)

    def leverage_odds(self, penalty: float) -> np.ndarray:
        """h / (1 - h) for each row's leverage h in `ridge`, as if columns were uncorrelated."""
        weights = (1 / (self.n_rows * self.variances + penalty)).astype(np.float32)
        centre = self.mean * weights
        return squared(self.Z) @ weights - 2 * (self.Z @ centre) + self.mean @ centre

    def stand_out(self, variances: np.ndarray) -> np.ndarray:
        """Which axes vary more than independent columns' would (Marchenko and Pastur)."""
        if np.count_nonzero(self.variances) <= _FEW_COLUMNS:
            return variances > 0
        total, squares = self.variances.sum(), self.variances @ self.variances
        return variances > (np.sqrt(squares / total) + np.sqrt(total / self.n_rows)) ** 2

    def factor_scores(self, variances: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """Coefficients of the posterior means of a factor analysis, from the principal axes.

        Standardising leaves the columns that say most with the least noise. Principal components
        miss that, and with it the weaker factors.
        """
        if self.n_columns <= _FEW_COLUMNS:
            return axes[:, :0]
        root, noise = axes * np.sqrt(variances), self.variances
        edge = (1 + np.sqrt(self.n_columns / self.n_rows)) ** 2
        for _ in range(_FACTOR_STEPS):
            directions, sizes, _ = np.linalg.svd(root / np.sqrt(noise)[:, None], False)
            directions, squares = directions[:, sizes**2 > edge], sizes[sizes**2 > edge] ** 2
            scores = directions / np.sqrt(noise)[:, None] * np.sqrt(squares - 1) / squares
            explained = noise * (directions**2 @ (squares - 1))
            noise = np.maximum(self.variances - explained, _LEAST_NOISE * self.variances)
        return self.without_removed(scores.astype(np.float32))


class JoinedDesign(Design):
    """Two designs side by side, each stored in its own way."""

    def __init__(self, left: Design, right: Design) -> None:
        self.left, self.right = left, right
        self.n_rows, self.n_columns = left.n_rows, left.n_columns + right.n_columns
        self.variances = np.r_[left.variances, right.variances]
        self.removed = np.empty((self.n_columns, 0), np.float32)
        self._has_few_rows = self._uses_gram = False

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        upper, lower = np.split(coefficients, [self.left.n_columns])
        return self.left.times(upper) + self.right.times(lower)

    def transposed_times(self, centred: np.ndarray) -> np.ndarray:
        return np.vstack([part.transposed_times(centred) for part in (self.left, self.right)])
