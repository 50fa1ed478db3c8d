"""What the means of a factor's levels add to the sums of sparse columns, centred as a whole."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.lanes import LANES
from ngcs._compute.products import product
from ngcs._compute.threads import spans
from ngcs.networks.adjacency import reweighted
from ngcs.selection.calibrated.statistics import Statistics, compact, quadratic
from ngcs.selection.calibrated.strata import Strata

_FEW_LEVELS = 512
_PAIRS_PER_ENTRY = 4


class Levels:
    """A partition of the rows. A column is y / b less a multiple of the `baseline` b."""

    def __init__(self, strata: Strata, statistics: Statistics, baseline: np.ndarray) -> None:
        self.labels, self.sizes = strata.labels, strata.sizes[:, None]
        self.depth = np.bincount(strata.labels, baseline**2)[:, None]
        members = reweighted(strata.members, baseline[strata.members.indices])
        reach = members @ statistics.laplacian
        own = members @ (statistics.diagonal * baseline)
        self._one_hop = partial(quadratic, compact(reach @ members.T))
        self._two_hops = _two_hops(reach, own)

    def split(self, values: sparse.csc_array) -> tuple[np.ndarray, np.ndarray]:
        """Each column's variance within each level, and its means' part in one and two hops."""
        shape = (len(self.sizes), values.shape[1])
        cells = self.labels[values.indices] * shape[1]
        cells += np.arange(shape[1]).repeat(np.diff(values.indptr))
        first, second = (
            np.bincount(cells, power, shape[0] * shape[1]).reshape(shape)
            for power in (values.data, np.square(values.data, dtype=np.float64))
        )
        variances = np.maximum(second - first**2 / self.sizes, 0) / self.depth
        means = (first / self.depth - first.sum(axis=0) / len(self.labels)).astype(np.float32)
        return variances, np.array([self._one_hop(means), self._two_hops(means)])


def _two_hops(reach: sparse.csr_array, own: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """m'(RR' - diag(own))m for each column m of means, where R is `reach`.

    RR' is formed only where it is small. A single hub would join every pair of levels.
    """
    by_row, n_levels = reach.tocsc(), reach.shape[0]
    met = np.diff(by_row.indptr).astype(np.float64)  # how many levels each row has as neighbours
    if n_levels**2 <= max(_FEW_LEVELS**2, reach.nnz):
        table = np.zeros((n_levels, n_levels))
        _add_pairs(by_row.indptr, by_row.indices, by_row.data, table)
        gram = sparse.csr_array(table + np.tril(table, -1).T)
    elif met @ met <= _PAIRS_PER_ENTRY * reach.nnz:
        gram = reach @ by_row.T
    else:
        return partial(_through_rows, by_row.T.astype(np.float32), own)
    return partial(quadratic, compact(gram - sparse.diags_array(own)))


def _through_rows(reached: sparse.csr_array, own: np.ndarray, means: np.ndarray) -> np.ndarray:
    parts = (product(reached, means[:, part]) for part in spans(means.shape[1], LANES))
    energies = [np.einsum("ij,ij->j", part, part, dtype=np.float64) for part in parts]
    return np.concatenate(energies) - own @ means**2


@kernel
def _add_pairs(
    starts: np.ndarray, levels: np.ndarray, weights: np.ndarray, table: np.ndarray
) -> None:
    unsigned = np.uint64
    for i in range(len(starts) - 1):
        for a in range(unsigned(starts[i]), unsigned(starts[i + 1])):
            sums, weight = table[levels[a]], weights[a]
            for b in range(unsigned(starts[i]), a + unsigned(1)):
                sums[unsigned(levels[b])] += weight * weights[b]
