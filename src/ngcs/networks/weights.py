"""Keep a few heavy edges from drowning the rest of a weighted network."""

import numpy as np
from scipy import sparse

from ngcs.networks.adjacency import reweighted


def tame_weights(adjacency: sparse.csr_array) -> sparse.csr_array:
    """The same edges, with weights of at most 1 that have no heavy tail."""
    weights = np.minimum(adjacency.data, 4 * np.median(adjacency.data))
    return reweighted(adjacency, weights / weights.max())
