"""Columns with few entries, which are read and shuffled entry by entry and never made dense.

A column is y / b less a multiple of b. For ranks, y are the scores and b is 1. For counts with
depth, y are the counts and b² the row totals, which makes it the Poisson Pearson residuals.
"""

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix
from ngcs._compute.products import project_sparse
from ngcs._compute.simd import padded_copy
from ngcs._compute.threads import spans, stop_if_abandoned
from ngcs.networks.adjacency import reweighted
from ngcs.selection.calibrated import kernels, shuffling
from ngcs.selection.calibrated.levels import Levels
from ngcs.selection.calibrated.scores import sparse_normal_scores
from ngcs.selection.calibrated.statistics import Scale, Statistics
from ngcs.selection.calibrated.strata import Strata

_ENTRIES_PER_TASK = 2**18
# A row of average depth has this many chances of receiving a shuffled entry.
_SLOTS_PER_ROW = 8


class ThinColumns:
    """A `Kind` of column. With `totals`, shuffled entries fall on rows in proportion to them."""

    def __init__(
        self,
        X: Matrix,
        counts: np.ndarray,
        statistics: Statistics,
        totals: np.ndarray | None = None,
    ) -> None:
        """`counts` are the columns' numbers of entries, or 0 for those of another kind."""
        self.X, self.counts, self.statistics = X, counts, statistics
        laplacian, strata, diagonal = statistics.laplacian, statistics.strata, statistics.diagonal
        self.is_ranked = totals is None
        self.shape_fixes_null = self.is_ranked and not strata.adjusts
        depth = np.ones(X.shape[0]) if totals is None else totals / totals.mean()
        self._baseline = (baseline := np.sqrt(depth)).astype(np.float32)
        partitions = [strata, *map(Strata, strata.factors)] * strata.adjusts
        self._levels = [Levels(partition, statistics, baseline) for partition in partitions]

        rows = strata.members.indices
        repeats = np.ones(len(rows), int) if totals is None else _slots(depth[rows])
        self._slots = rows.repeat(repeats)
        self._bounds = np.concatenate([[0], np.cumsum(repeats)])[strata.members.indptr]

        # What centring adds to the sums, so that the column can stay sparse.
        smoothed = laplacian @ baseline
        centring = np.array([smoothed, laplacian @ smoothed, diagonal * baseline, baseline])
        self._centring_totals = (centring[:3] @ baseline)[:, None]
        # The directions are made orthogonal to the baseline in each stratum, as the column is.
        members = reweighted(strata.members, self._baseline[rows])
        means = members @ statistics.embedding / np.bincount(strata.labels, depth)[:, None]
        self._n_loadings = len(centring) + means.shape[1]
        self._loadings = padded_copy(centring.T, (len(rows), self._n_loadings), np.float32)
        directions = self._loadings[:, len(centring) : self._n_loadings]
        np.subtract(statistics.embedding, members.T @ means.astype(np.float32), out=directions)

        # `observe` leaves here what the shuffles need: each entry's y and stratum, and the scale.
        self._starts = np.concatenate([[0], np.cumsum(counts)])
        self._scores = np.empty(self._starts[-1], np.float32)
        self._strata = np.zeros(self._starts[-1], np.int32)
        self._scales = np.empty((len(Scale._fields), len(counts)))

    def tasks(self, columns: np.ndarray) -> list[np.ndarray]:
        n_levels = sum(len(levels.sizes) for levels in self._levels)
        work = np.cumsum(self.counts[columns] + n_levels) // _ENTRIES_PER_TASK
        return np.split(columns, np.flatnonzero(np.diff(work)) + 1)

    def entries(self, columns: np.ndarray) -> np.ndarray:
        return self.counts[columns]

    def cost(self, columns: np.ndarray) -> float:
        return float(self.counts[columns].max())

    def observe(self, columns: np.ndarray) -> np.ndarray:
        statistics, (values, moments) = self.statistics, self._values(columns)
        entries = slice(self._starts[columns[0]], self._starts[columns[-1] + 1])
        self._scores[entries], scale = values.data, statistics.plain
        parts = [levels.split(values) for levels in self._levels]
        if parts:
            self._strata[entries] = statistics.strata.labels[values.indices]
            scale = self._scale(*parts[0])
        self._scales[:, columns] = np.broadcast_arrays(*scale)
        for variances, _ in parts:
            moments[0, variances.max(axis=0) < 1e-9] = -1
        sums = self._sums(values.indptr, values.indices, values.data)
        standard = statistics.standard_scores(sums, scale)
        # The shuffles know nothing of the additive factors, so these may only weaken a pattern.
        for _, (one_hop, two_hop) in parts[1:]:
            left = standard[1] - one_hop / scale.one_hop_spread
            standard[1] = left.clip(np.minimum(standard[1], 0), np.maximum(standard[1], 0))
            standard[2] -= np.maximum(two_hop, 0) / scale.two_hop_spread
        # A column whose entries crowd into a few strata has another null.
        variant = np.round(2 * np.log2(scale.one_hop_spread / statistics.plain.one_hop_spread))
        variant = np.broadcast_to(variant.clip(0, 15), len(columns))
        return np.vstack([standard, statistics.describe(sums, scale), moments, variant])

    def draw(self, donors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        picks = donors[((np.arange(count) + rng.random()) * len(donors) / count).astype(int)]
        sums, source = [], (self._starts, self._strata, self._scores)
        for span in spans(count, max(1, _ENTRIES_PER_TASK // int(self.counts[donors].max()))):
            state = shuffling.seeds(rng, 1)
            thrown = shuffling.scatter(*source, picks[span], self._slots, self._bounds, state)
            sums.append(self._sums(*thrown))
            stop_if_abandoned()
        return self.statistics.standard_scores(np.hstack(sums), Scale(*self._scales[:, picks]))

    def _values(self, columns: np.ndarray) -> tuple[sparse.csc_array, np.ndarray]:
        """The y of each column, scaled to unit variance, and their moments."""
        part = self.X[:, columns]
        part = sparse.csc_array(part.astype(np.float64)) if isinstance(part, np.ndarray) else part
        part.data = part.data.astype(np.float64)
        if self.is_ranked:
            part.eliminate_zeros()
            return sparse_normal_scores(part)
        n_rows, squares = part.shape[0], part.data**2
        first, second, third, fourth = (
            np.add.reduceat(power, part.indptr[:-1]) / n_rows
            for power in (part.data, squares, squares * part.data, squares * squares)
        )
        variance = second - first**2
        scaled = (part.data / np.sqrt(variance).repeat(np.diff(part.indptr))).astype(np.float32)
        values = sparse.csc_array((scaled, *sparse.safely_cast_index_arrays(part)), part.shape)
        return values, np.array([variance, third / second**1.5, fourth / second**2])

    def _sums(self, starts: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The rows of `kernels.dense_sums`, for the centred columns."""
        values = values if self.is_ranked else values / self._baseline.take(rows)
        starts = starts.astype(np.int64, copy=False)
        sums = kernels.sparse_sums(*self.statistics.network[:4], starts, rows, values)
        products = project_sparse(starts[:-1], starts[1:], rows, values, self._loadings).T
        means = products[3].astype(np.float64) / self.statistics.n_rows
        sums += means * (means * self._centring_totals - 2 * products[:3])
        return np.vstack([sums, np.zeros(len(means)), products[4 : self._n_loadings]])

    def _scale(self, variances: np.ndarray, shifts: np.ndarray) -> Scale:
        """The scale, which no shuffle changes. What the strata's means add is expected."""
        scale, plain = self.statistics.scale(variances.astype(np.float32)), self.statistics.plain
        return scale._replace(
            one_hop=scale.one_hop + shifts[0],
            two_hop=scale.two_hop + shifts[1],
            # Centring makes the sums vary even where no two entries can meet.
            one_hop_spread=np.maximum(scale.one_hop_spread, plain.one_hop_spread / 2),
            two_hop_spread=np.maximum(scale.two_hop_spread, plain.two_hop_spread / 2),
        )


def _slots(depth: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to `depth`, and at least 1."""
    return np.maximum(np.diff(np.round(_SLOTS_PER_ROW * np.cumsum(depth)), prepend=0), 1).astype(
        int
    )
