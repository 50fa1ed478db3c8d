"""What the means of a factor's levels add to the sums of sparse columns, centred as a whole."""

import numpy as np
from scipy import sparse

from ngcs._compute.compiler import kernel
from ngcs.networks.adjacency import reweighted
from ngcs.selection.calibrated.statistics import Statistics, compact, quadratic
from ngcs.selection.calibrated.strata import Strata

_FEW_LEVELS = 512


class Levels:
    """A partition of the rows. A column is y / b less a multiple of the `baseline` b."""

    def __init__(self, strata: Strata, statistics: Statistics, baseline: np.ndarray) -> None:
        self.labels, self.sizes = strata.labels, strata.sizes[:, None]
        self.depth = np.bincount(strata.labels, baseline**2)[:, None]
        members = reweighted(strata.members, baseline[strata.members.indices])
        reach = members @ statistics.laplacian
        own = sparse.diags_array(members @ (statistics.diagonal * baseline))
        self._between = [compact(reach @ members.T), compact(_gram(reach) - own)]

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
        return variances, np.array([quadratic(matrix, means) for matrix in self._between])


def _gram(reach: sparse.csr_array) -> sparse.csr_array:
    """``reach @ reach.T``. Few levels nearly all meet, and are summed faster in a dense table."""
    if reach.shape[0] > _FEW_LEVELS:
        return reach @ reach.T
    by_row, table = reach.tocsc(), np.zeros((reach.shape[0], reach.shape[0]))
    _add_pairs(by_row.indptr, by_row.indices, by_row.data, table)
    return sparse.csr_array(table + np.tril(table, -1).T)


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
