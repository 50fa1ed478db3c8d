"""Columns that are read and shuffled as dense blocks, `LANES` at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ngcs._compute.arrays import Matrix
from ngcs._compute.lanes import LANES, as_block
from ngcs._compute.simd import aligned_zeros
from ngcs._compute.threads import parallel_map, spans
from ngcs.selection.calibrated import shuffling
from ngcs.selection.calibrated.kernels import spread_out
from ngcs.selection.calibrated.statistics import Scale, Statistics
from ngcs.selection.calibrated.strata import Strata

# From some rows of a table, their strata, and which rows these are, to scores and moments.
Scorer = Callable[[np.ndarray, Strata, slice | np.ndarray], tuple[np.ndarray, np.ndarray]]

_VISITS_PER_TASK = 2**22


@dataclass(eq=False)
class DenseColumns:
    """A `Kind` of column. A categorical one takes `width` lanes, which are shuffled together."""

    X: Matrix
    statistics: Statistics
    scorer: Scorer
    has_gaps: bool = False
    width: int = 1
    names: np.ndarray | None = None  # which columns of the whole table X holds, if not all
    reads_blocks: bool = False  # X is CSC, and the scorer takes single-precision blocks
    seeks_foci: bool = False
    widen: Callable[[Scale, np.ndarray], Scale] | None = None

    @property
    def shape_fixes_null(self) -> bool:
        return not (self.has_gaps or self.statistics.strata.adjusts or self.width > 1)

    def tasks(self, columns: np.ndarray) -> list[np.ndarray]:
        return [columns[part] for part in spans(len(columns), LANES // self.width)]

    def entries(self, columns: np.ndarray) -> np.ndarray:
        return np.zeros(len(columns))

    def cost(self, columns: np.ndarray) -> float:
        return (16 + self.X.shape[0] / 32) * self.width * (3 if self.has_gaps else 1)

    def observe(self, columns: np.ndarray) -> np.ndarray:
        statistics, (block, moments) = self.statistics, self._block(columns)
        scale = self._scale(block)
        if self.has_gaps:
            np.nan_to_num(block, copy=False)
        sums = statistics.sums(block)
        lanes = slice(moments.shape[1])
        own_scale = statistics.after_regression(scale, block)
        if self.widen is not None:
            own_scale = self.widen(own_scale, block)
        standard = self._standard_scores(sums, own_scale, moments)
        described = statistics.describe(sums, scale)[:, lanes]
        # Gaps that leave other parts of the network, or more of it, give another null.
        sizes = [scale.length + 1e-6, scale.one_hop_spread, scale.two_hop_spread]
        usual = [statistics.plain.length + 1e-6, *statistics.plain[-2:]]
        coverage = np.round(2 * np.log2(np.divide(sizes, usual))).clip(-15, 15) * self.has_gaps
        variant = np.broadcast_to([1, 32, 1024] @ (coverage + 16), LANES)[lanes]
        if self.width == 1:
            return np.vstack([standard[:, lanes], described, moments, variant])
        weights, shares = self._weights(moments), self._levels(self._shares(moments))
        spread = self._levels(moments[0])
        return np.vstack(
            [
                self._levels(standard[:, lanes] * weights).sum(axis=-1),
                np.sum(self._levels(described) * shares, axis=-1) / (shares.sum(axis=-1) + 1e-30),
                np.where(spread.max(axis=-1) > 0, 1, spread.min(axis=-1)),
                np.zeros(len(columns)),
                self._levels(moments[2] * weights**2).sum(axis=-1),
                np.median(self._levels(variant), axis=-1),
            ]
        )

    def draw(self, donors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        statistics, members = self.statistics, self.statistics.strata.members
        per_block = LANES // self.width
        if self.width > 1 and len(donors) > 1 and count > 32 * per_block:
            # A block holds few such columns, so more blocks are needed to reach as many donors.
            halves = (count // 2, count - count // 2)
            return np.hstack([self.draw(donors, half, rng) for half in halves])
        picks = ((np.arange(per_block) + rng.random()) * len(donors) / per_block).astype(int)
        distinct, lanes = np.unique(picks, return_inverse=True)
        if self.reads_blocks or len(distinct) == per_block:
            block, moments = self._block(donors[picks])
        else:
            scores, moments = self._scores(donors[distinct])
            lanes = (self.width * lanes[:, None] + np.arange(self.width)).ravel()
            block, moments = aligned_zeros(len(scores), LANES, np.float32), moments[:, lanes]
            scores.take(np.resize(lanes, LANES), axis=1, out=block, mode="clip")
        strata = members.indices, members.indptr
        # Once each column has an order of its own, one shuffle of the rows gives a draw of each.
        if self.has_gaps:
            states = shuffling.seeds(rng, per_block).repeat(self.width)
            shuffling.shuffle_each(block, *strata, states)
        else:
            coins = (rng.random((LANES, per_block)) - 0.5).repeat(self.width, axis=1)
            shuffling.mix(block, *strata, shuffling.seeds(rng, 1), as_block(coins))
        n_orders = -(-count // per_block)
        parts = spans(n_orders, 1 + _VISITS_PER_TASK // (statistics.n_entries + 8 * len(block)))
        states = shuffling.seeds(rng, len(parts))[:, None]
        shuffle = partial(
            shuffling.shuffled_sums, statistics.network, block, self.has_gaps, *strata
        )
        tasks = [(state, part.stop - part.start) for state, part in zip(states, parts, strict=True)]
        sums = np.hstack(parallel_map(lambda task: shuffle(*task), tasks, label="orders"))
        scale = self._scale(block).take(np.tile(np.arange(LANES), n_orders))
        standard = self._standard_scores(sums, scale, moments)
        if self.width > 1:
            standard = standard.reshape(3, n_orders, LANES)[..., : moments.shape[1]]
            standard = self._levels(standard * self._weights(moments)).sum(axis=-1).reshape(3, -1)
        return standard[:, :count]

    def _standard_scores(self, sums: np.ndarray, scale: Scale, moments: np.ndarray) -> np.ndarray:
        standard = self.statistics.standard_scores(sums, scale)
        if self.seeks_foci:
            kurtosis = np.tile(np.resize(moments[2], LANES), sums.shape[1] // LANES)
            standard[1] = self.statistics.with_foci(standard[1], sums, scale, kurtosis)
        return standard

    def _block(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores as a block, and the moments of the lanes in use."""
        scores, moments = self._scores(columns)
        is_block = scores.shape[1] == LANES and scores.flags.c_contiguous
        return scores if is_block else as_block(scores), moments[:, : self.width * len(columns)]

    def _scores(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One column a lane, with NaN in the gaps."""
        values = self._read(columns if self.names is None else np.searchsorted(self.names, columns))
        if not self.has_gaps:
            return self.scorer(values, self.statistics.strata, slice(None))
        scores = np.full((len(columns), self.width, len(values)), np.nan, np.float32)
        moments = np.zeros((3, len(columns), self.width))
        patterns: dict[bytes, list[int]] = {}
        for k, present in enumerate(~np.isnan(values.T)):
            patterns.setdefault(present.tobytes(), []).append(k)
        for present, alike in patterns.items():
            if len(rows := np.flatnonzero(np.frombuffer(present, bool))) > 1:
                strata, used = self.statistics.strata.among(rows), slice(self.width * len(alike))
                part, shape = self.scorer(values[:, alike][rows], strata, rows)
                for k, lanes in zip(alike, np.split(part.T[used], len(alike)), strict=True):
                    scores[k][:, rows] = lanes
                moments[:, alike] = self._levels(shape[:, used])
        return scores.reshape(-1, len(values)).T, moments.reshape(3, -1)

    def _read(self, columns: np.ndarray) -> np.ndarray:
        X = self.X
        if isinstance(X, np.ndarray):
            adjacent = np.all(np.diff(columns) == 1)
            return X[:, slice(columns[0], columns[-1] + 1) if adjacent else columns]
        if not self.reads_blocks:
            return X[:, columns].toarray()
        block = aligned_zeros(X.shape[0], LANES, np.float32)
        spread_out(X.indptr, X.indices, X.data, columns, block)
        return block

    def _scale(self, block: np.ndarray) -> Scale:
        statistics, strata = self.statistics, self.statistics.strata
        if self.has_gaps:
            return statistics.scale_with_gaps(np.nan_to_num(block), as_block(~np.isnan(block)))
        if len(strata.sizes) == 1:
            return statistics.plain
        variances = strata.sums(block, squared=True) / strata.sizes[:, None]
        return statistics.scale(variances.astype(np.float32))

    def _levels(self, lanes: np.ndarray) -> np.ndarray:
        return lanes.reshape(*lanes.shape[:-1], -1, self.width)

    def _shares(self, moments: np.ndarray) -> np.ndarray:
        """Each level's variance: about its share of the rows."""
        return np.maximum(moments[0], 0)

    def _weights(self, moments: np.ndarray) -> np.ndarray:
        """Levels count equally, except that those with few rows would only add heavy tails."""
        sizes = self._levels(self._shares(moments) * self.X.shape[0])
        weights = sizes / (sizes + 20)
        return (weights / (np.linalg.norm(weights, axis=-1, keepdims=True) + 1e-30)).ravel()
