"""Principal axes and ridge regressions of a large table, in single precision and without
centring it, so that a sparse one stays sparse.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.arrays import Matrix
from ngcs._compute.threads import parallel_map, spans

# A Gram matrix up to this size is decomposed exactly; beyond it the axes are found by iteration.
_EXACT_SIZE = 400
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
    product = Z.astype(np.float32, copy=False) * scale.astype(np.float32)
    return product if isinstance(product, np.ndarray) else sparse.csr_array(product)


class Design:
    """The columns of `Z`, less their means and the directions in `removed`."""

    def __init__(self, Z: Matrix) -> None:
        self.Z = Z.astype(np.float32, copy=False)
        self.n_rows, self.n_columns = Z.shape
        self.mean = np.asarray(self.Z.mean(axis=0, dtype=np.float64), dtype=np.float32)
        squares = (self.Z * self.Z).mean(axis=0, dtype=np.float64)
        self.variances = np.maximum(squares - self.mean**2, 0)
        self.removed = np.empty((self.n_columns, 0), np.float32)

    def without_removed(self, coefficients: np.ndarray) -> np.ndarray:
        if not self.removed.size:
            return coefficients
        return coefficients - self.removed @ (self.removed.T @ coefficients)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        coefficients = self.without_removed(coefficients.astype(np.float32, copy=False))
        product = self.Z @ coefficients
        product -= self.mean @ coefficients
        return product

    def transposed_times(self, centred: np.ndarray) -> np.ndarray:
        """For columns that have mean zero."""
        return self.without_removed(self.Z.T @ centred)

    def principal_axes(self, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """The variances along the leading `rank` axes, and the axes; fewer if the rank is lower."""
        size = min(self.n_rows, self.n_columns)
        if size == 0:
            return np.empty(0), np.empty((self.n_columns, 0), np.float32)
        if size > _EXACT_SIZE:
            rng = np.random.default_rng(0)
            basis = rng.standard_normal((self.n_columns, rank + 20), dtype=np.float32)
            for _ in range(_POWER_STEPS):
                basis = by_strips(lambda strip: self.transposed_times(self.times(strip)), basis)
                basis = linalg.lu(basis, permute_l=True, check_finite=False)[0]
            basis = linalg.qr(basis, mode="economic")[0]
        elif size == self.n_columns:
            basis = np.eye(size, dtype=np.float32)
        else:
            rows = np.eye(size, dtype=np.float32) - np.float32(1 / size)
            basis = linalg.qr(self.transposed_times(rows), mode="economic")[0]
        scores = self.times(basis).astype(np.float64)
        variances, axes = np.linalg.eigh(scores.T @ scores / self.n_rows)
        kept = np.flatnonzero(variances > 1e-7 * self.variances.sum())[::-1][:rank]
        return variances[kept], self.without_removed(basis @ axes[:, kept].astype(np.float32))

    def ridge(
        self, targets: np.ndarray, penalty: float, steps: int, start: np.ndarray | None = None
    ) -> np.ndarray:
        """Ridge coefficients for each column of `targets`, by conjugate gradients."""
        ridge = np.float32(penalty)
        diagonal = (self.n_rows * self.variances + penalty).astype(np.float32)[:, None]
        residual = self.transposed_times((targets - targets.mean(axis=0)).astype(np.float32))
        solved = 1e-10 * np.einsum("ij,ij->j", residual, residual / diagonal)
        solution, direction, previous = np.zeros_like(residual), np.zeros_like(residual), np.inf
        if start is not None:
            solution += start
            residual -= self.transposed_times(self.times(solution)) + ridge * solution
        for _ in range(steps):
            scaled = residual / diagonal
            size = np.einsum("ij,ij->j", residual, scaled) + np.float32(1e-30)
            if np.all(size <= solved):
                break
            direction *= size / previous
            direction += scaled
            image = self.transposed_times(self.times(direction)) + ridge * direction
            step = size / (np.einsum("ij,ij->j", direction, image) + np.float32(1e-25))
            solution += step * direction
            residual -= step * image
            previous = size
        return self.without_removed(solution)

    def leverage_odds(self, penalty: float) -> np.ndarray:
        """h / (1 - h) for each row's leverage h in `ridge`, as if columns were uncorrelated."""
        weights = (1 / (self.n_rows * self.variances + penalty)).astype(np.float32)
        centre = self.mean * weights
        return (self.Z * self.Z) @ weights - 2 * (self.Z @ centre) + self.mean @ centre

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

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        upper, lower = np.split(coefficients, [self.left.n_columns])
        return self.left.times(upper) + self.right.times(lower)

    def transposed_times(self, centred: np.ndarray) -> np.ndarray:
        return np.vstack([part.transposed_times(centred) for part in (self.left, self.right)])
