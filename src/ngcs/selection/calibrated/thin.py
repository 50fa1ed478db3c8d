"""Columns with few entries, which are read and shuffled entry by entry and never made dense.

A column is y / b less a multiple of b. For ranks, y are the scores and b is 1. For counts with
depth, y are the counts and b² the row totals, which makes it the Poisson Pearson residuals.
"""

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix
from ngcs._compute.lanes import LANES
from ngcs._compute.products import project_sparse
from ngcs._compute.simd import padded_copy
from ngcs._compute.threads import spans
from ngcs.networks.adjacency import reweighted
from ngcs.selection.calibrated import kernels, shuffling
from ngcs.selection.calibrated.scores import sparse_normal_scores
from ngcs.selection.calibrated.statistics import Scale, Statistics, compact, quadratic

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
        self.X, self.counts, self.statistics = X, counts, statistics
        laplacian, strata, diagonal = statistics.laplacian, statistics.strata, statistics.diagonal
        self.is_ranked = totals is None
        self.shape_fixes_null = self.is_ranked and not strata.adjusts
        depth = np.ones(X.shape[0]) if totals is None else totals / totals.mean()
        self._baseline = (baseline := np.sqrt(depth)).astype(np.float32)
        self._stratum_depth = np.bincount(strata.labels, depth)[:, None]

        rows = strata.members.indices
        repeats = np.ones(len(rows), int) if totals is None else _slots(depth[rows])
        self._slots = rows.repeat(repeats)
        self._bounds = np.concatenate([[0], np.cumsum(repeats)])[strata.members.indptr]

        # What centring adds to the sums, so that the column can stay sparse.
        smoothed = laplacian @ baseline
        centring = np.column_stack([smoothed, laplacian @ smoothed, diagonal * baseline, baseline])
        self._centring_totals = (baseline @ centring[:, :3])[:, None]
        # The directions are made orthogonal to the baseline in each stratum, as the column is.
        members = reweighted(strata.members, self._baseline[rows])
        means = (members @ statistics.embedding / self._stratum_depth).astype(np.float32)
        loadings = np.hstack([centring, statistics.embedding - members.T @ means], dtype=np.float32)
        self._n_loadings, self._loadings = loadings.shape[1], padded_copy(loadings, loadings.shape)
        if strata.adjusts:
            reach = members @ laplacian
            own = sparse.diags_array(strata.members @ (diagonal * depth))
            self._between = [compact(reach @ members.T), compact(reach @ reach.T - own)]

    def tasks(self, columns: np.ndarray) -> list[np.ndarray]:
        work = np.cumsum(self.counts[columns] + len(self._stratum_depth)) // _ENTRIES_PER_TASK
        return np.split(columns, np.flatnonzero(np.diff(work)) + 1)

    def entries(self, columns: np.ndarray) -> np.ndarray:
        return self.counts[columns]

    def cost(self, columns: np.ndarray) -> float:
        return float(self.counts[columns].max())

    def observe(self, columns: np.ndarray) -> np.ndarray:
        statistics, (values, moments) = self.statistics, self._values(columns)
        scale, explained = self._scale(values)
        sums = self._sums(values.indptr, values.indices, values.data)
        moments[0, explained] = -1
        # A column whose entries crowd into a few strata has another null.
        variant = np.round(2 * np.log2(scale.one_hop_spread / statistics.plain.one_hop_spread))
        return np.vstack(
            [
                statistics.standard_scores(sums, scale),
                statistics.describe(sums, scale),
                moments,
                np.broadcast_to(variant.clip(0, 15), len(columns)),
            ]
        )

    def draw(self, donors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        picks = (np.arange(LANES) + rng.random()) * len(donors) / LANES
        distinct, lanes = np.unique(picks.astype(int), return_inverse=True)
        values = self._values(donors[distinct])[0]
        scale, parts = self._scale(values)[0], []
        strata = self.statistics.strata.labels[values.indices].astype(np.int32)
        values = sparse.csc_array((values.data, strata, values.indptr), values.shape)
        for span in spans(count, max(1, _ENTRIES_PER_TASK // int(self.counts[donors].max()))):
            chosen = lanes[np.arange(span.start, span.stop) % len(lanes)]
            part = values[:, chosen]
            rows = shuffling.scatter(
                part.indptr, part.indices, self._slots, self._bounds, shuffling.seeds(rng, 1)
            )
            sums = self._sums(part.indptr, rows, part.data)
            parts.append(self.statistics.standard_scores(sums, scale.take(chosen)))
        return np.hstack(parts)

    def _values(self, columns: np.ndarray) -> tuple[sparse.csc_array, np.ndarray]:
        """The y of each column, scaled to unit variance, and their moments."""
        part = self.X[:, columns]
        part = sparse.csc_array(part.astype(np.float64)) if isinstance(part, np.ndarray) else part
        part.data = part.data.astype(np.float64)
        part.eliminate_zeros()
        if self.is_ranked:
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
        values = values if self.is_ranked else values / self._baseline[rows]
        sums = kernels.sparse_sums(*self.statistics.network[:4], starts, rows, values)
        products = project_sparse(starts[:-1], starts[1:], rows, values, self._loadings).T
        means = products[3].astype(np.float64) / self.statistics.n_rows
        sums += means * (means * self._centring_totals - 2 * products[:3])
        return np.vstack([sums, np.zeros(len(means)), products[4 : self._n_loadings]])

    def _scale(self, values: sparse.csc_array) -> tuple[Scale, np.ndarray]:
        """The columns' scale, which no shuffle changes, and which of them the strata explain.

        They are centred as a whole, so what the strata's means add to the sums is expected.
        """
        strata, plain = self.statistics.strata, self.statistics.plain
        if not strata.adjusts:
            return plain, np.zeros(values.shape[1], bool)
        shape = (len(strata.sizes), values.shape[1])
        cells = strata.labels[values.indices] * shape[1]
        cells += np.arange(shape[1]).repeat(np.diff(values.indptr))
        first, second = (
            np.bincount(cells, power, shape[0] * shape[1]).reshape(shape)
            for power in (values.data, np.square(values.data, dtype=np.float64))
        )
        variances = np.maximum(second - first**2 / strata.sizes[:, None], 0) / self._stratum_depth
        means = first / self._stratum_depth - first.sum(axis=0) / self.statistics.n_rows
        scale = self.statistics.scale(variances.astype(np.float32))
        shifts = [quadratic(matrix, means.astype(np.float32)) for matrix in self._between]
        return scale._replace(
            one_hop=scale.one_hop + shifts[0],
            two_hop=scale.two_hop + shifts[1],
            # Centring makes the sums vary even where no two entries can meet.
            one_hop_spread=np.maximum(scale.one_hop_spread, plain.one_hop_spread / 2),
            two_hop_spread=np.maximum(scale.two_hop_spread, plain.two_hop_spread / 2),
        ), variances.max(axis=0) < 1e-9


def _slots(depth: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to `depth`, and at least 1."""
    return np.maximum(np.diff(np.round(_SLOTS_PER_ROW * np.cumsum(depth)), prepend=0), 1).astype(
        int
    )
