"""The permutation null, shared among columns of the same kind and shape."""

from dataclasses import dataclass, field
from math import ceil

import numpy as np

from ngcs._compute.lanes import LANES
from ngcs.selection.calibrated.columns import Kind, Kinds, Observed
from ngcs.selection.calibrated.statistics import TESTS, Statistics
from ngcs.selection.calibrated.tails import FEWEST_TO_EXTRAPOLATE

_BATCH = 2048
_EDGES_TO_MEET = 32
# A null is smooth enough to fit its tail if a shuffle puts so many pairs of entries on edges.
_SMOOTH_PAIRS = 1 / 3


@dataclass
class Group:
    """Columns whose values have nearly the same shape, and the shuffles drawn from them."""

    kind: Kind
    key: tuple[int, ...]
    columns: np.ndarray
    donors: np.ndarray  # whose values are shuffled: one will do if all have the same
    cost: float  # of one draw, in edge visits
    pairs: float  # how many edges a shuffle gives two of the most extreme column's entries
    draws: np.ndarray = field(default_factory=lambda: np.empty((len(TESTS), 0), np.float32))

    @property
    def n_draws(self) -> int:
        """So far."""
        return self.draws.shape[1]

    @property
    def is_smooth(self) -> bool:
        """Whether the tail is made of many small terms, not of one rare event."""
        return self.pairs >= _SMOOTH_PAIRS

    @property
    def draws_to_extrapolate(self) -> float:
        """Enough to have seen a rare column's entries fall on neighbours.

        That event makes the whole tail, which could not be extrapolated from draws without it.
        """
        return max(FEWEST_TO_EXTRAPOLATE, _EDGES_TO_MEET / self.pairs if self.pairs else 0)

    def batches(self, wanted: float) -> list[slice]:
        """Which draws to add so that there are `wanted`, rounded up to whole blocks."""
        stop = LANES * ceil(wanted / LANES)
        starts = range(self.n_draws, stop, _BATCH)
        return [slice(start, min(start + _BATCH, stop)) for start in starts]

    def draw(self, seed: int, batch: slice) -> np.ndarray:
        """The standard scores of one batch of shuffles."""
        rng = np.random.default_rng([seed, batch.start, *self.key])
        return self.kind.draw(self.donors, batch.stop - batch.start, rng)


def group_columns(kinds: Kinds, observed: Observed, statistics: Statistics) -> list[Group]:
    """Group the testable columns by what no shuffle changes: kurtosis, skewness, sparsity, gaps."""
    groups, n_rows = [], statistics.n_rows
    work_per_row = 10 + statistics.n_entries / n_rows
    for number, (kind, columns) in enumerate(kinds):
        columns = columns[observed.spread[columns] > 0]
        skewness, kurtosis = np.abs(observed.skewness[columns]), observed.kurtosis[columns]
        felt = kurtosis + statistics.harmless_kurtosis
        # Normal columns lie in the middle of a bin, since a border would part them into two groups
        # with one null. The odd offset keeps common exact values off the borders.
        keys = np.column_stack(
            [
                3 * np.log2(felt / (3 + statistics.harmless_kurtosis)) + 32.5,
                4 * skewness / np.sqrt(felt) + 0.49,
                np.log2(kind.entries(columns) + 1),
                observed.variant[columns],
            ]
        ).astype(int)
        # Sorting by shape makes the draws independent of the columns' order.
        shapes = np.column_stack([skewness, kurtosis]).round(7)
        order = np.lexsort((observed.along[columns], *shapes.T, *keys.T))
        for part in np.split(order, np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1):
            if len(members := columns[part]):
                alike = kind.shape_fixes_null and not np.ptp(shapes[part], axis=0).any()
                key, cost = (number, *keys[part[0]]), kind.cost(members) * work_per_row
                # For a binary column this is its number of ones.
                entries = round(n_rows / kurtosis[part].max())
                pairs = entries * (entries - 1) / 2 * statistics.n_entries / n_rows**2
                donors = members[:1] if alike else members
                groups.append(Group(kind, key, members, donors, cost, pairs))
    return groups
