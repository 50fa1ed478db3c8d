"""The one form a network takes inside the library, and its normalisation."""

from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import compressed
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
    if sparse.issparse(network):
        network = compressed(network)
    adjacency = sparse.csr_array(network, dtype=np.float64, copy=True)
    if not np.isfinite(adjacency.data).all():
        raise ValueError("The network has missing or infinite edge weights.")
    if n_negative := np.count_nonzero(adjacency.data < 0):
        raise ValueError(f"The network has {n_negative} negative edge weights; none may be.")
    if (loops := adjacency.diagonal()).any():
        adjacency = adjacency - sparse.diags_array(loops)
    adjacency.eliminate_zeros()
    if adjacency.nnz == 0:
        raise ValueError("The network has no edges between different nodes.")
    if symmetrize:
        # The copy frees the room that SciPy reserves for the edges of both operands.
        adjacency = adjacency.maximum(adjacency.T).copy()
    # One index type, so that each compiled kernel exists once.
    adjacency.indices, adjacency.indptr = sparse.safely_cast_index_arrays(adjacency)
    return adjacency


def normalized(adjacency: sparse.csr_array, regularization: float = 0.0) -> sparse.csr_array:
    """Return (D + τI)^(-1/2) A (D + τI)^(-1/2), where τ is `regularization`.

    A directed network has its out-degrees on the left and its in-degrees on the right.
    """
    left, right = (adjacency.sum(axis=axis) + regularization for axis in (1, 0))
    weights = adjacency.data / np.repeat(np.sqrt(left), np.diff(adjacency.indptr))
    weights /= np.sqrt(right)[adjacency.indices]
    return reweighted(adjacency, weights)


def reweighted(matrix: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """The same edges with other weights, sharing the index arrays."""
    return sparse.csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)
