"""Eigenpairs of largest magnitude, by Chebyshev-filtered subspace iteration.

Working on a block finds repeated eigenvalues (rings, lattices), which single-vector Lanczos can
miss, and reads the network once for sixteen vectors.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.memory import require_memory
from ngcs._compute.progress import stage
from ngcs._compute.simd import aligned_zeros, prefetch, weighted_row_sum
from ngcs._compute.threads import own_threads, parallel_map, spans

_LANES = 16
_ROWS_PER_TASK = 8192
_CACHED_BYTES = 2**22  # a larger block is fetched ahead of need
_EDGES_AHEAD = 64


class Precision(NamedTuple):
    """Tolerances are shares of the largest eigenvalue."""

    dtype: type
    residual: float  # of a converged pair
    tie: float  # eigenvalues this close count as equal
    headroom: float  # how far the filter may lift the top vector before rounding drowns the rest


DOUBLE = Precision(np.float64, 1e-10, 1e-9, 1e11)
SINGLE = Precision(np.float32, 1e-4, 2e-6, 1e5)


class Noise(NamedTuple):
    """What not to wait for: eigenvalues that are still below `floor` after so many products."""

    floor: float = 0
    patience: float = 0


class RitzPairs(NamedTuple):
    """The `k` leading pairs, and any that tie with the last of them."""

    values: np.ndarray
    vectors: np.ndarray
    converged: np.ndarray
    finished: bool  # False if the budget ran out on a pair that is not noise


def block_width(k: int, precision: Precision) -> int:
    """Spare vectors speed up the last wanted ones, which pays when many digits are needed."""
    spare = max(4, k // 2) if precision is DOUBLE else 1
    return -(-(k + spare) // _LANES) * _LANES


@own_threads()
def subspace_iteration(
    matrix: sparse.csr_array, k: int, width: int, precision: Precision, noise: Noise, budget: int
) -> RitzPairs:
    """Refine `width` vectors until the `k` leading ones converge, or for `budget` products."""
    n_nodes, dtype = matrix.shape[0], precision.dtype
    require_memory(6 * np.dtype(dtype).itemsize * n_nodes * width, f"Finding {k} eigenvectors")
    scale = matrix.data.max()
    weights = (matrix.data / scale).astype(dtype)

    def step(source: np.ndarray, target: np.ndarray, factor: float, keep: float) -> None:
        arguments = (weights, source, target, dtype(factor), dtype(keep))
        parallel_map(
            lambda rows: _multiply_add(
                matrix.indptr, matrix.indices, *arguments, rows.start, rows.stop
            ),
            spans(n_nodes, _ROWS_PER_TASK),
        )

    block, image = (aligned_zeros(n_nodes, width, dtype) for _ in range(2))
    # A fixed start makes tied eigenvalues give the same vectors on every run.
    np.random.default_rng(0).random(dtype=dtype, out=block)
    block -= 0.5
    block[:, 0] = matrix.sum(axis=1) / scale
    products, digits = 0, 0.0
    with stage("Eigenvectors", -np.log10(precision.residual)) as advance:
        while True:
            block[:] = _orthonormal(block)
            step(block, image, 1, 0)
            values, sizes = _rotate_to_ritz_vectors(block, image)
            tied = np.abs(sizes - sizes[k - 1]) <= precision.tie * sizes[0]
            wanted = np.flatnonzero(tied)[-1] + 1
            errors = image[:, :wanted] - block[:, :wanted] * values[:wanted].astype(dtype)
            residuals = np.sqrt(np.einsum("ij,ij->j", errors, errors)) / sizes[0]
            converged = residuals <= precision.residual
            is_noise = sizes[:wanted] * scale < noise.floor
            finished = bool(np.all(converged | (is_noise & (products >= noise.patience))))
            if finished or products >= budget:
                return RitzPairs(values[:wanted] * scale, block[:, :wanted], converged, finished)
            worst = residuals[~is_noise].max(initial=precision.residual)
            if not is_noise.any() and (gained := -np.log10(worst) - digits) > 0:
                advance(gained)
                digits += gained

            if tied[-1] and sizes[-1] > precision.residual * sizes[0]:
                # The filter cannot part λ from -λ. With too many copies for the block to hold
                # them all, keep each vector's positive half, unless it has next to none.
                halves = np.where(values < -0.99 * sizes, -sizes, sizes)
                block[:, tied] += image[:, tied] / halves[tied]
                step(block, image, 1, 0)
            longest = min(4 + products, budget - products + 2)
            cut, degree = _filter(sizes, k, longest, precision.headroom)
            if not is_noise.any() and sizes[k - 1] > cut:  # do not overshoot the tolerance
                needed = np.log(10 * worst / precision.residual) / np.arccosh(sizes[k - 1] / cut)
                degree = min(degree, int(needed) + 2)
            image /= cut
            for _ in range(degree - 1):
                step(image, block, 2 / cut, -1)
                block, image = image, block
            block, image = image, block
            products += degree


def _rotate_to_ritz_vectors(block: np.ndarray, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rotate V and MV in place, and return each vector's v'Mv and ‖Mv‖, ordered by the latter.

    A vector that mixes both ends of the spectrum has a small v'Mv, but is not to be ranked low.
    """
    values, rotation = np.linalg.eigh((block.T @ image).astype(np.float64))
    squares = np.sum(rotation * (image.T @ image @ rotation), axis=0)
    order = np.argsort(-squares)
    rotation = rotation[:, order].astype(block.dtype)
    block[:], image[:] = block @ rotation, image @ rotation
    return values[order], np.sqrt(np.abs(squares[order]))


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


def _orthonormal(block: np.ndarray) -> np.ndarray:
    gram = (block.T @ block).astype(np.float64)
    lengths = np.sqrt(np.diag(gram)) + 1e-100
    spread, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
    # Whitening is far cheaper than QR, but accurate only if the columns are far from parallel.
    if spread[0] < 0.02:
        return linalg.qr(block, mode="economic", check_finite=False)[0]
    return block @ (axes / np.sqrt(spread) / lengths[:, None]).astype(block.dtype)


@kernel
def _multiply_add(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    factor: float,
    keep: float,
    start: int,
    stop: int,
) -> None:
    """target = factor * M @ source + keep * target, for rows `start` to `stop`."""
    row = np.empty(source.shape[1], source.dtype)
    ahead = indptr[start] if source.nbytes > _CACHED_BYTES else len(indices)
    for i in range(start, stop):
        edges = slice(indptr[i], indptr[i + 1])
        while ahead < min(edges.stop + _EDGES_AHEAD, len(indices)):
            for first in range(0, len(row), 64 // source.itemsize):
                prefetch(source, indices[np.uintp(ahead)] * len(row) + first)
            ahead += 1
        for first in range(0, len(row), _LANES):
            weighted_row_sum(indices[edges], weights[edges], source, first, _LANES, row[first:])
        for lane in range(len(row)):
            target[i, lane] = factor * row[lane] + keep * target[i, lane]
