"""Use a network's weights as far as they sharpen its structure, and no further."""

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


def tame_weights(adjacency: sparse.csr_array) -> sparse.csr_array:
    """The same edges, with their weights capped, scaled to at most 1, and raised to 0, ½ or 1.

    The cap and power are those that make the leading eigenvalues largest and clearest of noise.
    So stray or irrelevant weights are dropped, and informative ones are kept. On a map, whose
    eigenvalues are all near 1, it is ½ if heavier edges join closer nodes, and otherwise 0.

    Examples
    --------
    >>> tame_weights(sparse.csr_array([[0, 1, 1e6], [1, 0, 1], [1e6, 1, 0]])).data
    array([1., 1., 1., 1., 1., 1.])
    """
    weights, n_nodes = adjacency.data, adjacency.shape[0]
    lightest, heaviest = weights.min(), weights.max()
    flat = adjacency if lightest == heaviest == 1 else reweighted(adjacency, np.ones(len(weights)))
    if lightest == heaviest:
        return flat
    # At most half of the edges, and about this many a node, keep the full weight.
    ranks = np.maximum(len(weights) // 2, len(weights) - n_nodes * np.array(_FULL_EDGES))
    cap, high_cap = np.partition(weights, ranks)[ranks]
    capped = _capped(weights, cap)
    if is_map(adjacency):
        return reweighted(adjacency, np.sqrt(capped)) if _mark_closeness(flat, capped) else flat
    candidates = [np.sqrt(capped), capped] if capped.min() < 1 else []
    if high_cap > cap:
        sharp = _capped(weights, high_cap)
        candidates += [sharp] if candidates else [np.sqrt(sharp), sharp]
    best, best_contrast = flat, _contrast(flat) if candidates else 0.0
    for candidate in (reweighted(adjacency, values) for values in candidates):
        if (contrast := _contrast(candidate)) > _MARGIN * best_contrast + 0.005:
            best, best_contrast = candidate, contrast
    return best


def _capped(weights: np.ndarray, cap: float) -> np.ndarray:
    # The floor keeps squared weights within single precision.
    return np.clip(weights, 1e-12 * cap, cap) / cap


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


def _mark_closeness(flat: sparse.csr_array, weights: np.ndarray) -> bool:
    """Whether the ends of heavier edges have clearly more neighbours in common."""
    edges = np.arange(0, flat.nnz, max(1, flat.nnz // _SAMPLED_EDGES))
    ends = np.searchsorted(flat.indptr, edges, side="right") - 1, flat.indices[edges]
    common = flat[ends[0]].multiply(flat[ends[1]]).sum(axis=1)
    if np.ptp(common) == 0 or np.ptp(weights[edges]) == 0:
        return False
    return bool(np.corrcoef(common, weights[edges])[0, 1] > max(0.2, 6 / np.sqrt(len(edges))))
