"""Leading eigenvectors of a network, with a fixed rule for its components and for ties."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.products import STRIP
from ngcs._compute.threads import spans
from ngcs.networks.adjacency import components, normalized
from ngcs.networks.subspace import DOUBLE, SINGLE, Noise, block_width, subspace_iteration

# Up to this many nodes, even eigenvectors that are only noise are converged to full precision.
EXACT_NODES = 30_000
_SMALL_NODES = 128  # components up to this size are decomposed densely, in batches
_DENSE_NODES = 3000  # up to this size, a dense decomposition takes over when iteration is slow
# Iteration is slow when more eigenvalues nearly tie than the block holds, so each retry widens it.
_ATTEMPTS = ((1, 3000), (4, 6000), (12, 12_000))  # multiples of the block's width, and products


class UnconvergedWarning(RuntimeWarning):
    """Some of the vectors are orthonormal directions, but not eigenvectors."""


class _Pair(NamedTuple):
    value: float
    nodes: np.ndarray  # of its component, in ascending order
    vector: np.ndarray  # on those nodes
    weight: float  # of its component's edges


def noise_edge(matrix: sparse.csr_array) -> float:
    """The largest eigenvalue magnitude to expect if the same edges were placed at random.

    With rows whose squares all sum to s this is the semicircle's edge, 2√s. For unequal rows it
    is the edge of the generalised Wigner law.
    """
    scale = matrix.data.max()
    sums, row_sums, fourth_powers = _power_sums(matrix.indptr, matrix.data, scale)
    total = row_sums.sum()
    # A walk that returns along its own edge adds less than the law assumes: nothing on a regular
    # graph, and about a quarter, in simulations, when degrees are Poisson.
    sparsity = 1 - 0.75 * fourth_powers / (row_sums @ row_sums)
    # The mean weight is not noise, which matters when the network is dense.
    variance = 1 - (sums @ sums) / len(sums) / total
    # The bound is convex in the trial, so the search can stop where it first rises.
    squared_edge = np.inf
    for trial in np.linspace(0.5, 0.99, 25) / row_sums.max():
        if (bound := row_sums @ (1 / (1 - trial * row_sums)) / (total * trial)) > squared_edge:
            break
        squared_edge = bound
    # The largest eigenvalue fluctuates about the edge on this scale (Tracy and Widom).
    margin = 1 + 0.6 * len(row_sums) ** (-2 / 3)
    return float(margin * scale * np.sqrt(sparsity * variance * squared_edge))


@kernel(fastmath={"reassoc"})
def _power_sums(
    indptr: np.ndarray, weights: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """In units of `scale`: each row's sum and sum of squares, and the sum of all fourth powers."""
    sums, squares, fourth_powers = np.empty(len(indptr) - 1), np.empty(len(indptr) - 1), 0.0
    for i in range(len(sums)):
        total = total_square = 0.0
        for entry in range(np.uintp(indptr[i]), np.uintp(indptr[i + 1])):
            weight = weights[entry] / scale
            total += weight
            total_square += weight * weight
            fourth_powers += (weight * weight) ** 2
        sums[i], squares[i] = total, total_square
    return sums, squares, fourth_powers


def leading_eigenpairs(matrix: sparse.csr_array, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The `k` eigenvalues of largest magnitude of a symmetric matrix, and their vectors.

    Each vector lies on one connected component. Among equal magnitudes the positive eigenvalue
    comes first, then the component with more nodes, with more weight, and with the earliest node.
    An eigenvalue that repeats within a component gets the basis nearest to fixed random vectors.

    Every pair is converged, or ``LinAlgError`` is raised. The exception, which
    `UnconvergedWarning` announces, is noise in a component of over `EXACT_NODES` nodes.

    Parameters
    ----------
    matrix : sparse array
        Symmetric, with non-negative entries.
    k : int
        How many pairs.

    Examples
    --------
    >>> triangle = sparse.csr_array(1 - np.eye(3))
    >>> leading_eigenpairs(triangle, 2)[0].round(6)
    array([ 2., -1.])
    """
    return _by_component(matrix, k, tiny_last=False)


def rough_eigenpairs(
    matrix: sparse.csr_array, k: int, resolution: float, *, until_noise: bool = False
) -> tuple[np.ndarray, np.ndarray, float]:
    """A quick approximation to `leading_eigenpairs`, and the `noise_edge`.

    The vectors are orthonormal, and get 300 products to converge, in single precision, if their
    eigenvalues exceed the edge by the fraction `resolution`. The values are their Rayleigh
    quotients. With `until_noise` there may be fewer than `k`, if the last of them is noise.
    """
    width, edge = block_width(k, SINGLE), noise_edge(matrix)
    if matrix.shape[0] <= 4 * width:
        return *leading_eigenpairs(matrix.astype(np.float64), k), edge
    noise = _noise(matrix, edge, STRIP if until_noise else width, resolution)
    noise = noise._replace(ends_search=until_noise)
    # A residual below the resolution turns a vector by less than the network's own noise does.
    precision = SINGLE._replace(slack=0.4 * resolution / SINGLE.residual)
    values, vectors, *_ = subspace_iteration(matrix, k, width, precision, noise, budget=300)
    order = np.lexsort((-values, _tie_groups(np.abs(values), SINGLE.tie)))[:k]
    return values[order], _signed(vectors.take(order, axis=1).astype(np.float64)), edge


def leading_left_singular_pairs(
    matrix: sparse.csr_array, k: int, *, tiny_last: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The `k` largest singular values of a directed network, and their left vectors."""
    # The eigenvalues of [[0, A], [A', 0]] are ± the singular values of A.
    dilation = sparse.block_array([[None, matrix], [matrix.T, None]], format="csr")
    values, vectors = _by_component(dilation, 2 * k, tiny_last)
    positive = np.argsort(values < -DOUBLE.tie * values[0], kind="stable")[:k]
    return np.abs(values[positive]), _signed(np.linalg.qr(vectors[: matrix.shape[0], positive])[0])


def laplacian_eigenpairs(
    adjacency: sparse.csr_array, k: int, directed: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The leading pairs of D^(-1/2) A D^(-1/2), passing over tiny components.

    Every component has the top eigenvalue, 1, so a few stray pairs of nodes would take all `k`
    places. A component is tiny if it has fewer nodes than the square root of the largest one's.

    Examples
    --------
    >>> clique_and_pair = sparse.block_diag([1 - np.eye(5), 1 - np.eye(2)], format="csr")
    >>> laplacian_eigenpairs(sparse.csr_array(clique_and_pair), 2)[0].round(6)
    array([ 1.  , -0.25])
    """
    if directed:
        return leading_left_singular_pairs(normalized(adjacency), k, tiny_last=True)
    return _by_component(normalized(adjacency), k, tiny_last=True)


def _by_component(
    matrix: sparse.csr_array, k: int, tiny_last: bool
) -> tuple[np.ndarray, np.ndarray]:
    n_nodes = matrix.shape[0]
    if not 1 <= k <= n_nodes:
        raise ValueError(f"Cannot take {k} eigenvectors of a network with {n_nodes} nodes.")
    labels = components(matrix)
    sizes = np.bincount(labels)[labels]
    tiny = tiny_last & (sizes**2 < sizes.max())
    pairs: list[_Pair] = []
    for chosen in (~tiny, tiny):
        if len(pairs) < k:
            pairs += _best_pairs(matrix, _equal_sized(labels, sizes, chosen), k - len(pairs))
    vectors = np.zeros((n_nodes, k))
    for column, pair in enumerate(pairs):
        vectors[pair.nodes, column] = pair.vector
    return np.array([pair.value for pair in pairs]), _signed(vectors)


def _equal_sized(labels: np.ndarray, sizes: np.ndarray, chosen: np.ndarray) -> Iterator[np.ndarray]:
    """The chosen nodes in batches, a row to a component, from the largest component down."""
    nodes = np.flatnonzero(chosen)
    nodes = nodes[np.lexsort((labels[nodes], -sizes[nodes]))]
    for run in np.split(nodes, np.flatnonzero(np.diff(sizes[nodes])) + 1):
        size = sizes[run[0]]
        members = run.reshape(-1, size)
        for batch in spans(len(members), 2**20 // size**2 if size <= _SMALL_NODES else 1):
            yield members[batch]


def _best_pairs(matrix: sparse.csr_array, batches: Iterator[np.ndarray], k: int) -> list[_Pair]:
    row_sums, best, tie = matrix.sum(axis=1), list[_Pair](), DOUBLE.tie
    for members in batches:
        if len(best) == k:  # no eigenvalue exceeds its component's largest row sum
            needed = abs(best[-1].value) - tie * abs(best[0].value)
            members = members[row_sums[members].max(axis=1) >= needed]
            if not len(members):
                continue
        values, vectors = _decompose(matrix, members, k)
        tie = SINGLE.tie if members.shape[1] > EXACT_NODES else tie
        weights = row_sums[members].sum(axis=1)
        rows, columns = np.indices(values.shape).reshape(2, -1)
        shortlist = _ranking(tie, values.ravel(), 0 * rows, weights[rows], members[rows, 0])[:k]
        for row, column in zip(rows[shortlist], columns[shortlist], strict=True):
            vector = _canonical_vector(values[row], vectors[row], column, tie)
            best.append(_Pair(values[row, column], members[row], vector, weights[row]))
        facts = [(pair.value, len(pair.nodes), pair.weight, pair.nodes[0]) for pair in best]
        best = [best[place] for place in _ranking(tie, *np.array(facts).T)[:k]]
    return best


def _ranking(
    tie: float, values: np.ndarray, sizes: np.ndarray, weights: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """The order of pairs, by the rule in `leading_eigenpairs`."""
    negative = values < -tie * np.abs(values).max()
    magnitudes, weights = _tie_groups(np.abs(values), tie), _tie_groups(weights, DOUBLE.tie)
    return np.lexsort((firsts, weights, -sizes, negative, magnitudes))


def _tie_groups(values: np.ndarray, tie: float) -> np.ndarray:
    """Rank values from the largest down. Those that differ only by rounding share a rank."""
    order = np.argsort(-values)
    ranks = np.zeros(len(values), int)
    ranks[order[1:]] = np.cumsum(-np.diff(values[order]) > tie * np.abs(values).max())
    return ranks


def _canonical_vector(
    values: np.ndarray, vectors: np.ndarray, column: int, tie: float
) -> np.ndarray:
    """Rounding decides the basis of a repeated eigenvalue, so fixed probes choose another."""
    groups = _tie_groups(values, tie)
    copies = groups == groups[column]
    if copies.sum() == 1:
        return vectors[:, column]
    count = np.count_nonzero(copies[: column + 1])
    probes = np.random.default_rng(1).random((count, len(vectors))).T - 0.5
    if abs(values[column]) <= tie * np.abs(values).max():
        # A block holds only part of a large null space, but all that lies outside it.
        others = vectors[:, ~copies]
        return np.linalg.qr(probes - others @ (others.T @ probes))[0][:, -1]
    space = vectors[:, copies]
    return space @ np.linalg.qr(space.T @ probes)[0][:, -1]


def _signed(vectors: np.ndarray) -> np.ndarray:
    """Make each vector's sum positive; where symmetry makes it zero, a fixed probe decides."""
    sums = vectors.sum(axis=0)
    if (balanced := np.abs(sums) < 1e-6).any():
        sums[balanced] = np.random.default_rng(2).random(len(vectors)) @ vectors[:, balanced]
    vectors *= np.where(sums < 0, -1, 1)
    return vectors


def _decompose(
    matrix: sparse.csr_array, members: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """At least the `k` leading pairs of each component in a batch, stacked as by ``eigh``."""
    nodes, size = members.ravel(), members.shape[1]
    if size < matrix.shape[0]:
        matrix = matrix[nodes][:, nodes]
    precision = DOUBLE if size <= EXACT_NODES else SINGLE
    for widening, budget in _ATTEMPTS:
        width = widening * block_width(k, precision)
        if size <= max(4 * width, _SMALL_NODES if widening == 1 else _DENSE_NODES):
            entries, blocks = matrix.tocoo(), np.zeros((len(nodes), size))
            blocks[entries.row, entries.col % size] = entries.data
            return np.linalg.eigh(blocks.reshape(-1, size, size))
        noise = Noise() if precision is DOUBLE else _noise(matrix, noise_edge(matrix), width, 0.05)
        found = subspace_iteration(matrix, k, width, precision, noise, budget)
        if found.finished:
            if n_left := np.count_nonzero(~found.converged[:k]):
                warnings.warn(
                    f"The last {n_left} eigenvalues do not stand clear of the noise. In a network "
                    f"of over {EXACT_NODES:,} nodes their vectors are not converged: they are "
                    "arbitrary orthonormal directions. Ask for fewer to do without them.",
                    UnconvergedWarning,
                    stacklevel=2,
                )
            return found.values[None], found.vectors[None]
    raise np.linalg.LinAlgError(
        f"The {k} leading eigenvectors did not converge, because hundreds of eigenvalues nearly "
        "tie with them. The default method does not need them to."
    )


def _noise(matrix: sparse.csr_array, edge: float, width: int, resolution: float) -> Noise:
    n_nodes = matrix.shape[0]
    # Hubs lift the edge far above real structure, which must still be converged.
    without_hubs = 2 * linalg.norm(matrix.data, check_finite=False) / np.sqrt(n_nodes)
    floor = (1 + resolution) * min(edge, 1.5 * without_hubs)
    # The products it takes an eigenvalue that far above the noise to emerge from the start.
    return Noise(floor, patience=np.log(4 * n_nodes / width) / np.sqrt(8 * resolution))
