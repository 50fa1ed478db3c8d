"""The one form a network takes inside the library, and its normalisation."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import compressed, compressed_rows
from ngcs._compute.compiler import kernel
from ngcs._compute.memory import require_memory


def as_adjacency(network: Any, *, symmetrize: bool = True) -> sparse.csr_array:
    """Copy a dense or sparse adjacency matrix into checked CSR form.

    Self-loops are dropped. With `symmetrize`, two nodes are joined if either points to the
    other, with the larger of the two weights.

    Examples
    --------
    >>> as_adjacency([[5, 2], [0, 0]]).toarray()
    array([[0., 2.],
           [2., 0.]])
    """
    if network is None:
        raise ValueError("A network is required: pass its adjacency matrix as network=.")
    if np.ma.isMaskedArray(network) and np.ma.is_masked(network):
        raise ValueError("The network has masked cells. If they mean no edge, pass it .filled(0).")
    if not sparse.issparse(network):
        network = np.asarray(network)
    if network.ndim != 2 or network.shape[0] != network.shape[1]:
        raise ValueError(
            f"The network must be a square adjacency matrix, but its shape is {network.shape}."
        )
    if network.dtype.kind not in "biuf":
        raise ValueError(f"The network's weights must be real numbers, not {network.dtype}.")
    n_nodes = network.shape[0]
    require_memory(40 * (getattr(network, "nnz", 0) + n_nodes), "The network")
    network = (
        compressed(network) if sparse.issparse(network) else compressed_rows(network, np.float64)
    )
    adjacency = _narrowed(sparse.csr_array(network, dtype=np.float64, copy=True))
    n_unusable, n_negative, n_idle = _count_faults(*_parts(adjacency))
    if n_unusable:
        raise ValueError("The network has missing or infinite edge weights.")
    if n_negative:
        raise ValueError(f"The network has {n_negative} negative edge weights; none may be.")
    if n_idle:
        adjacency.data[adjacency.indices == adjacency.tocoo(copy=False).row] = 0
        adjacency.eliminate_zeros()
    if adjacency.nnz == 0:
        raise ValueError("The network has no edges between different nodes.")
    if symmetrize and not _is_symmetric(*_parts(adjacency)):
        # The copy frees the room that SciPy reserves for the edges of both operands.
        adjacency = _narrowed(adjacency.maximum(adjacency.T).copy())
    return adjacency


def normalized(adjacency: sparse.csr_array, regularization: float = 0.0) -> sparse.csr_array:
    """Return (D + τI)^(-1/2) A (D + τI)^(-1/2), where τ is `regularization`.

    A directed network has its out-degrees on the left and its in-degrees on the right.
    """
    ones = np.ones(adjacency.shape[0], adjacency.dtype)
    sums = (matrix @ ones + regularization for matrix in (adjacency, adjacency.T))
    left, right = (1 / np.sqrt(np.where(degrees > 0, degrees, 1)) for degrees in sums)
    weights = np.empty(adjacency.nnz, left.dtype)
    _scale(*_parts(adjacency), left, right, weights)
    return reweighted(adjacency, weights)


def reweighted(matrix: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """The same edges with other weights, sharing the index arrays."""
    return sparse.csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)


def components(adjacency: sparse.csr_array) -> np.ndarray:
    """Each node's component, whatever the edges' directions, numbered in order of appearance."""
    labels = np.arange(adjacency.shape[0], dtype=np.uint32)
    _label_components(adjacency.indptr, adjacency.indices, labels)
    return labels.astype(np.intp)


def _narrowed(matrix: sparse.csr_array) -> sparse.csr_array:
    """One index type, so that each compiled kernel exists once."""
    matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix)
    return matrix


def _parts(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr, matrix.indices, matrix.data


@kernel
def _count_faults(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray) -> tuple[int, ...]:
    """How many entries are not finite, how many negative, and how many zeros or loops."""
    n_unusable = n_negative = n_idle = 0
    for node in range(len(indptr) - 1):
        for edge in range(np.uint32(indptr[node]), np.uint32(indptr[node + 1])):
            n_unusable += not abs(data[edge]) < np.inf
            n_negative += data[edge] < 0
            n_idle += (data[edge] == 0) | (indices[edge] == node)
    return n_unusable, n_negative, n_idle


@kernel
def _is_symmetric(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray) -> bool:
    """Rows are sorted, so each edge to a later node must find its mirror next in line there."""
    unmatched = indptr.copy()
    for node in range(len(indptr) - 1):
        for edge in range(np.uint32(unmatched[node]), np.uint32(indptr[node + 1])):
            other = np.uint32(indices[edge])
            mirror = np.uint32(unmatched[other])
            if mirror == indptr[other + 1] or indices[mirror] != node or data[mirror] != data[edge]:
                return False
            unmatched[other] += 1
    return True


@kernel
def _label_components(indptr: np.ndarray, indices: np.ndarray, parents: np.ndarray) -> None:
    """Rem's union of trees whose parents are earlier nodes; then the parents become labels."""
    for node in range(len(parents)):
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            one, other = np.uint32(node), np.uint32(indices[edge])
            while parents[one] != parents[other]:
                if parents[one] < parents[other]:
                    one, other = other, one
                above = parents[one]
                parents[one] = parents[other]
                one = above
    n_found = 0
    for node in range(len(parents)):
        is_root = parents[node] == node
        parents[node] = n_found if is_root else parents[parents[node]]
        n_found += is_root


@kernel
def _scale(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    out: np.ndarray,
) -> None:
    for node in range(len(indptr) - 1):
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            out[edge] = data[edge] * left[node] * right[np.uint64(indices[edge])]
