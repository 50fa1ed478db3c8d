"""Eigenpairs of largest magnitude, by Chebyshev-filtered subspace iteration.

Working on a block finds repeated eigenvalues (rings, lattices), which single-vector Lanczos can
miss, and reads the network once for sixteen vectors.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.memory import require_memory
from ngcs._compute.products import STRIP, multiply_add
from ngcs._compute.progress import stage
from ngcs._compute.simd import aligned_zeros
from ngcs._compute.threads import own_threads
from ngcs.networks.adjacency import reweighted


class Precision(NamedTuple):
    """Tolerances are shares of the largest eigenvalue."""

    dtype: type
    residual: float  # of a converged pair
    tie: float  # eigenvalues this close count as equal
    headroom: float  # how far the filter may lift the top vector before rounding drowns the rest
    slack: float = 0  # or a pair's residual is a share of this many times its own eigenvalue


DOUBLE = Precision(np.float64, 1e-10, 1e-9, 1e11)
SINGLE = Precision(np.float32, 1e-4, 2e-6, 1e5)


class Noise(NamedTuple):
    """What not to wait for: eigenvalues that are still below `floor` after so many products."""

    floor: float = 0
    patience: float = 0
    ends_search: bool = False  # whether fewer than the `k` pairs will do, once the last is noise


class RitzPairs(NamedTuple):
    """The `k` leading pairs, and any that tie with the last of them."""

    values: np.ndarray
    vectors: np.ndarray
    converged: np.ndarray
    finished: bool  # False if the budget ran out on a pair that is not noise


def block_width(k: int, precision: Precision) -> int:
    """Spare vectors speed up the last wanted ones, which pays when many digits are needed."""
    spare = max(4, k // 2) if precision is DOUBLE else 1
    return -(-(k + spare) // STRIP) * STRIP


@own_threads()
def subspace_iteration(
    matrix: sparse.csr_array, k: int, width: int, precision: Precision, noise: Noise, budget: int
) -> RitzPairs:
    """Refine `width` vectors until the `k` leading ones converge, or for `budget` products.

    If noise ends the search, it starts with one strip of vectors, and widens once they are clear.
    """
    n_nodes, dtype = matrix.shape[0], precision.dtype
    require_memory(4 * np.dtype(dtype).itemsize * n_nodes * width, f"Finding {k} eigenvectors")
    scale = matrix.data.max()
    matrix = reweighted(matrix, np.divide(matrix.data, scale, out=np.empty(matrix.nnz, dtype)))
    # A fixed start makes tied eigenvalues give the same vectors on every run.
    rng = np.random.default_rng(0)
    most, k = k, min(k, STRIP - 2) if noise.ends_search else k
    block, image, spare = _blocks(matrix.sum(axis=1)[:, None], width if k == most else STRIP, rng)
    products, shown = 0, 0.0
    with stage("Eigenvectors", 1) as advance:
        while True:
            whitening = _whitening(block)
            multiply_add(matrix, block, image)
            values, sizes, rotation = _ritz_rotation(block, image, whitening)
            block, spare = np.matmul(block, rotation, out=spare), block
            image, spare = np.matmul(image, rotation, out=spare), image
            if k < most and sizes[k - 1] * scale >= noise.floor:
                k, products = most, 0
                block, image, spare = _blocks(block, width, rng)
                continue
            tied = np.abs(sizes - sizes[k - 1]) <= precision.tie * sizes[0]
            wanted = np.flatnonzero(tied)[-1] + 1
            errors = np.subtract(
                image, np.multiply(block, values.astype(dtype), out=spare), out=spare
            )
            units = np.maximum(sizes[0], precision.slack * sizes[:wanted])
            residuals = np.sqrt(np.einsum("ij,ij->j", errors, errors)[:wanted]) / units
            converged = residuals <= precision.residual
            is_noise = sizes[:wanted] * scale < noise.floor
            finished = bool(np.all(converged | (is_noise & (products >= noise.patience))))
            if finished or products >= budget:
                return RitzPairs(values[:wanted] * scale, block[:, :wanted], converged, finished)
            worst = residuals[~is_noise].max(initial=precision.residual)
            waited = products / noise.patience if is_noise.any() else 1
            if (done := min(np.log(worst) / np.log(precision.residual), waited)) > shown:
                advance(done - shown)
                shown = done

            if tied[-1] and sizes[-1] > precision.residual * sizes[0]:
                # The filter cannot part λ from -λ. With too many copies for the block to hold
                # them all, keep each vector's positive half, unless it has next to none.
                halves = np.where(values < -0.99 * sizes, -sizes, sizes)
                block[:, tied] += image[:, tied] / halves[tied]
                multiply_add(matrix, block, image)
            longest = min(4 + products, budget - products + 2)
            cut, degree = _filter(sizes, k, longest, precision.headroom)
            if not is_noise.any() and sizes[k - 1] > cut:  # do not overshoot the tolerance
                needed = np.log(10 * worst / precision.residual) / np.arccosh(sizes[k - 1] / cut)
                degree = min(degree, int(needed) + 2)
            image *= dtype(1 / cut)
            for _ in range(degree - 1):
                multiply_add(matrix, image, block, 2 / cut, -1)
                block, image = image, block
            block, image = image, block
            products += degree


def _blocks(known: np.ndarray, width: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The `known` vectors filled up with random ones, and two blocks to work in."""
    blocks = [aligned_zeros(len(known), width, known.dtype) for _ in range(3)]
    rng.random(dtype=known.dtype, out=blocks[0])
    blocks[0] -= 0.5
    blocks[0][:, : known.shape[1]] = known
    return blocks


def _ritz_rotation(
    block: np.ndarray, image: np.ndarray, whitening: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From V and MV, each Ritz vector's v'Mv, its ‖Mv‖, and its coefficients, ordered by ‖Mv‖.

    A vector that mixes both ends of the spectrum has a small v'Mv, but is not to be ranked low.
    """
    values, axes = np.linalg.eigh(whitening.T @ (block.T @ image) @ whitening)
    rotation = whitening @ axes
    squares = np.sum(rotation * (image.T @ image @ rotation), axis=0)
    order = np.argsort(-squares)
    return values[order], np.sqrt(np.abs(squares[order])), rotation[:, order].astype(block.dtype)


def _filter(sizes: np.ndarray, k: int, longest: int, headroom: float) -> tuple[float, int]:
    """The interval [-cut, cut] to damp, and the degree of the polynomial that damps it."""

    def affordable(cut: float) -> int:
        growth = np.arccosh(max(sizes[0] / cut, 1 + 1e-15))
        return int(np.clip(np.log(headroom) / growth, 1, longest))

    lowest = sizes[0] / headroom
    # The cut stays far enough below the k-th value to lift it, even if the whole block ties.
    margin = 8 / max(affordable(max(sizes[-1], lowest)), 30) ** 2
    cut = max(min(sizes[-1], (1 - margin) * sizes[k - 1]), lowest)
    return cut, affordable(cut)


def _whitening(block: np.ndarray) -> np.ndarray:
    """The matrix that makes the block's columns orthonormal; they may be replaced first."""
    gram = (block.T @ block).astype(np.float64)
    lengths = np.sqrt(np.diag(gram)) + 1e-100
    spread, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
    # Whitening is far cheaper than QR. Nearly parallel columns take two rounds of it, or QR.
    if spread[0] < 1e4 * np.finfo(block.dtype).eps:
        block[:] = linalg.qr(block, mode="economic", check_finite=False)[0]
        return np.eye(len(gram))
    whitening = axes / np.sqrt(spread) / lengths[:, None]
    if spread[0] > 0.02:
        return whitening
    block[:] = block @ whitening.astype(block.dtype)
    return _whitening(block)
