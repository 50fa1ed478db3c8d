"""Leading eigenvectors of a network, by Chebyshev-filtered subspace iteration.

Working on a block finds repeated eigenvalues (equal components, rings), which single-vector
Lanczos can miss, and reads the network once for sixteen vectors.
"""

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.memory import require_memory
from ngcs._compute.simd import aligned_zeros, weighted_row_sum
from ngcs._compute.threads import parallel_map, spans
from ngcs.networks.adjacency import reweighted

# Up to this many nodes, even eigenvectors that are only noise are converged to full precision.
EXACT_NODES = 30_000
_LANES = 16
_ROWS_PER_TASK = 8192


def noise_edge(matrix: sparse.csr_array) -> float:
    """The largest eigenvalue magnitude to expect if the same edges were placed at random.

    With rows whose squares all sum to s this is the semicircle's edge, 2√s. For unequal rows it
    is the edge of the generalised Wigner law.
    """
    scale = matrix.data.max()
    squares = reweighted(matrix, (matrix.data / scale) ** 2)
    row_sums = squares.sum(axis=1)
    share = row_sums / row_sums.sum()
    # A walk that returns along its own edge adds less than the law assumes: nothing on a regular
    # graph, and about a quarter, in simulations, when degrees are Poisson.
    sparsity = 1 - 0.75 * (squares.data @ squares.data) / (row_sums @ row_sums)
    # The mean weight is not noise, which matters when the network is dense.
    variance = 1 - np.mean((matrix.sum(axis=1) / scale) ** 2) / row_sums.sum()
    trials = np.linspace(0.5, 0.99, 25) / row_sums.max()
    squared_edge = min(share @ (1 / (1 - trial * row_sums)) / trial for trial in trials)
    # The largest eigenvalue fluctuates about the edge on this scale (Tracy and Widom).
    margin = 1 + 0.6 * len(row_sums) ** (-2 / 3)
    return float(margin * scale * np.sqrt(sparsity * variance * squared_edge))


def leading_eigenpairs(
    matrix: sparse.csr_array, k: int, *, resolution: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The `k` eigenvalues of largest magnitude of a symmetric matrix, and their vectors.

    Parameters
    ----------
    matrix : sparse array
        Symmetric, with non-negative entries.
    k : int
        How many pairs.
    resolution : float, optional
        If given, work in single precision and wait only for eigenvalues that exceed `noise_edge`
        by this fraction. The other vectors are orthonormal but arbitrary, as noise is. By default
        all are converged up to `EXACT_NODES` nodes, and the resolution is 5% beyond.

    Examples
    --------
    >>> triangle = sparse.csr_array(1 - np.eye(3))
    >>> leading_eigenpairs(triangle, 2)[0].round(6)
    array([ 2., -1.])
    """
    n_nodes = matrix.shape[0]
    if not 1 <= k <= n_nodes:
        raise ValueError(f"Cannot take {k} eigenvectors of a network with {n_nodes} nodes.")
    if resolution is None and n_nodes > EXACT_NODES:
        resolution = 0.05
    width = -(-(k + (max(4, k // 2) if resolution is None else 1)) // _LANES) * _LANES
    require_memory(48 * n_nodes * width, f"Finding {k} eigenvectors")
    if n_nodes <= 4 * width:
        values, vectors = np.linalg.eigh(matrix.toarray())
    else:
        values, vectors = _subspace_iteration(matrix, k, width, resolution)
    # Rounding puts the positive one of a ± pair first on every run.
    order = np.lexsort((-values, -np.round(np.abs(values) / np.abs(values).max(), 6)))[:k]
    vectors = vectors[:, order].astype(np.float64)
    vectors *= np.where(vectors.sum(axis=0) < 0, -1, 1)
    return values[order], vectors


def leading_left_singular_pairs(matrix: sparse.csr_array, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The `k` largest singular values of a directed network, and their left vectors."""
    # The eigenvalues of [[0, A], [A', 0]] are ± the singular values of A.
    dilation = sparse.block_array([[None, matrix], [matrix.T, None]], format="csr")
    values, vectors = leading_eigenpairs(dilation, 2 * k)
    positive = np.argsort(-values, kind="stable")[:k]
    return values[positive], np.linalg.qr(vectors[: matrix.shape[0], positive])[0]


def _subspace_iteration(
    matrix: sparse.csr_array, k: int, width: int, resolution: float | None
) -> tuple[np.ndarray, np.ndarray]:
    n_nodes = matrix.shape[0]
    dtype, tolerance, headroom, budget = (
        (np.float64, 1e-10, 1e11, 3000) if resolution is None else (np.float32, 1e-4, 1e5, 300)
    )
    scale = matrix.data.max()
    weights = (matrix.data / scale).astype(dtype)
    floor = patience = 0.0
    if resolution is not None:
        # Hubs lift the edge far above real structure, which must still be converged.
        without_hubs = 2 * np.linalg.norm(weights) / np.sqrt(n_nodes)
        floor = (1 + resolution) * min(noise_edge(matrix) / scale, 1.5 * without_hubs)
        # The products it takes an eigenvalue that far above the noise to emerge from the start.
        patience = np.log(4 * n_nodes / width) / np.sqrt(8 * resolution)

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
    products = 0
    while True:
        block[:] = _orthonormal(block)
        step(block, image, 1, 0)
        values, rotation = np.linalg.eigh((block.T @ image).astype(np.float64))
        # Rank by |Mv|: a vector that mixes both ends of the spectrum has a small v'Mv.
        sizes = np.sqrt(np.abs(np.sum(rotation * (image.T @ image @ rotation), axis=0)))
        order = np.argsort(-sizes)
        values, sizes, rotation = values[order], sizes[order], rotation[:, order].astype(dtype)
        block[:], image[:] = block @ rotation, image @ rotation
        residuals = image[:, :k] - block[:, :k] * values[:k].astype(dtype)
        converged = np.einsum("ij,ij->j", residuals, residuals) <= (tolerance * sizes[0]) ** 2
        noise = (sizes[:k] < floor) & (products >= patience)
        if np.all(converged | noise) or products >= budget:
            # The spare vectors stay only if converged, to complete a ± pair at the cut.
            kept = k + (sizes[k] - abs(values[k]) < 1e-7 * sizes[0])
            return values[:kept] * scale, block[:, :kept]

        # The filter cannot part λ from -λ, so in bipartite pieces keep each vector's larger half.
        mixed = np.flatnonzero(np.abs(values[:k]) < 0.999 * sizes[:k])
        if len(mixed) and products > 60:
            block[:, mixed] += image[:, mixed] / np.copysign(sizes, values)[mixed]
            step(block, image, 1, 0)
        # Damp [-cut, cut]. It stays below the k-th value even if that ties with the whole block.
        cut = max(min(sizes[-1], 0.9995 * sizes[k - 1]), 1e-4 * sizes[0])
        # Stop before the top eigenvector drowns the rest in rounding error.
        degree = int(np.clip(np.log(headroom) / np.arccosh(sizes[0] / cut), 2, 4 + products))
        image /= cut
        for _ in range(degree - 1):
            step(image, block, 2 / cut, -1)
            block, image = image, block
        block, image = image, block
        products += degree


def _orthonormal(block: np.ndarray) -> np.ndarray:
    gram = (block.T @ block).astype(np.float64)
    lengths = np.sqrt(np.diag(gram))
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
    for i in range(start, stop):
        edges = slice(indptr[i], indptr[i + 1])
        for first in range(0, len(row), _LANES):
            weighted_row_sum(indices[edges], weights[edges], source, first, _LANES, row[first:])
        for lane in range(len(row)):
            target[i, lane] = factor * row[lane] + keep * target[i, lane]
