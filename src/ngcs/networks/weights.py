"""Use a network's weights as far as they sharpen its structure, and no further."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ngcs.networks.adjacency import normalized, reweighted
from ngcs.networks.maps import is_map
from ngcs.networks.spectrum import rough_eigenpairs

_FULL_EDGES = (3, 1)
_EIGENVALUES = 8
# Sharper weights must do this much better, since the eigenvalues of noise vary too.
_MARGIN = 1.03
_SAMPLED_EDGES = 5000


class Taming(NamedTuple):
    """Weights are capped, scaled to at most 1, and raised to a power: 0, ½ or 1."""

    cap: float = 1
    power: float = 0

    def apply(self, adjacency: sparse.csr_array, dtype: type = float) -> sparse.csr_array:
        """The same edges with their new weights; `adjacency` itself if it already has them."""
        if not self.power and adjacency.dtype == dtype and np.all(adjacency.data == 1):
            return adjacency
        weights: np.ndarray = np.ones(adjacency.nnz, dtype)
        if self.power:
            with np.errstate(over="ignore"):
                np.divide(adjacency.data, self.cap, out=weights)
            # The floor keeps squared weights within single precision.
            np.clip(weights, 1e-12, 1, out=weights)
            weights **= self.power
        return reweighted(adjacency, weights)


def tame_weights(
    adjacency: sparse.csr_array, taming: Taming | None = None, dtype: type = float
) -> sparse.csr_array:
    """The same edges under `taming`, by default that of `choose_taming`.

    Examples
    --------
    >>> tame_weights(sparse.csr_array([[0, 1, 1e6], [1, 0, 1], [1e6, 1, 0]])).data
    array([1., 1., 1., 1., 1., 1.])
    """
    return (taming or choose_taming(adjacency)).apply(adjacency, dtype)


def choose_taming(adjacency: sparse.csr_array) -> Taming:
    """The cap and power that make the leading eigenvalues largest and clearest of noise.

    So stray or irrelevant weights are dropped, and informative ones are kept. On a map, whose
    eigenvalues are all near 1, the power is ½ if heavier edges join closer nodes, and otherwise 0.
    """
    weights, n_nodes, best = adjacency.data, adjacency.shape[0], Taming()
    if (lightest := weights.min()) == weights.max():
        return best
    # At most half of the edges, and about this many a node, keep the full weight.
    rank, high_rank = (max(len(weights) // 2, len(weights) - n_nodes * n) for n in _FULL_EDGES)
    heavier = np.partition(weights, rank)[rank:]
    cap, high_cap = heavier[0], np.partition(heavier, high_rank - rank)[high_rank - rank]
    if is_map(adjacency):
        return Taming(cap, 0.5) if _mark_closeness(adjacency, cap) else best
    candidates = [Taming(cap, 0.5), Taming(cap, 1)] if lightest < cap else []
    if high_cap > cap:
        candidates += [Taming(high_cap, power) for power in ([1] if candidates else [0.5, 1])]
    best_contrast = _contrast(best.apply(adjacency, np.float32)) if candidates else 0.0
    for candidate in candidates:
        contrast = _contrast(candidate.apply(adjacency, np.float32))
        if contrast > _MARGIN * best_contrast + 0.005:
            best, best_contrast = candidate, contrast
    return best


def _contrast(adjacency: sparse.csr_array) -> float:
    """The size of the eigenvalues after the first, as far as they stand clear of the noise."""
    n_nodes = adjacency.shape[0]
    laplacian = normalized(adjacency, adjacency.sum() / n_nodes)
    values, _, edge = rough_eigenpairs(laplacian, min(_EIGENVALUES, n_nodes - 1), resolution=0.02)
    # By the spiked Wigner model: what each would be without noise, and its vector's accuracy.
    sizes = np.abs(values[1:])
    sizes = sizes[sizes > edge]
    spikes = (sizes + np.sqrt(sizes**2 - edge**2)) / 2
    return float(np.linalg.norm(spikes * (1 - (edge / spikes / 2) ** 2) ** 2) / values[0])


def _mark_closeness(adjacency: sparse.csr_array, cap: float) -> bool:
    """Whether the ends of heavier edges have clearly more neighbours in common."""
    flat, weights = Taming().apply(adjacency), Taming(cap, 1).apply(adjacency).data
    edges = np.arange(0, flat.nnz, max(1, flat.nnz // _SAMPLED_EDGES))
    ends = np.searchsorted(flat.indptr, edges, side="right") - 1, flat.indices[edges]
    common = flat[ends[0]].multiply(flat[ends[1]]).sum(axis=1)
    if np.ptp(common) == 0 or np.ptp(weights[edges]) == 0:
        return False
    return bool(np.corrcoef(common, weights[edges])[0, 1] > max(0.2, 6 / np.sqrt(len(edges))))
