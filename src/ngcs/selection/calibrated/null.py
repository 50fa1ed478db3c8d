"""The permutation null, shared among columns of the same kind and shape."""

from dataclasses import dataclass, field

import numpy as np

from ngcs.selection.calibrated.columns import Kind, Kinds, Observed
from ngcs.selection.calibrated.statistics import TESTS, Statistics

_BATCH = 2048
# Draws that visit more edges than this may come a quarter batch at a time. Only columns with many
# entries cost so much, and their null is close to its smooth limit.
_COSTLY = 2000
# Statistics this close count as tied, so that rounding never turns a tie into a win.
_TIE = 5e-4
_TAIL_DRAWS = 64


@dataclass
class Group:
    """Columns whose values have nearly the same shape, and the shuffles drawn from them."""

    kind: Kind
    key: tuple[int, ...]
    columns: np.ndarray
    donors: np.ndarray  # whose values are shuffled: one will do if all have the same
    cost: float  # of one draw, in edge visits
    draws: np.ndarray = field(default_factory=lambda: np.empty((len(TESTS), 0), np.float32))

    def batches(self, wanted: int) -> list[slice]:
        """Which draws to add so that there are `wanted`, rounded up."""
        step, done = _BATCH // 4 if self.cost > _COSTLY else _BATCH, self.draws.shape[1]
        stop = -(-wanted // step) * step
        return [slice(start, min(start + _BATCH, stop)) for start in range(done, stop, _BATCH)]

    def draw(self, seed: int, batch: slice) -> np.ndarray:
        """The standard scores of one batch of shuffles."""
        rng = np.random.default_rng([seed, batch.start, *self.key])
        return self.kind.draw(self.donors, batch.stop - batch.start, rng)


def group_columns(kinds: Kinds, observed: Observed, statistics: Statistics) -> list[Group]:
    """Group the testable columns by what no shuffle changes: kurtosis, skewness, sparsity, gaps."""
    groups, work_per_row = [], 10 + statistics.n_entries / statistics.n_rows
    for number, (kind, columns) in enumerate(kinds):
        columns = columns[observed.spread[columns] > 0]
        skewness, kurtosis = np.abs(observed.skewness[columns]), observed.kurtosis[columns]
        felt = kurtosis + statistics.harmless_kurtosis
        # The odd offsets keep common exact values, such as a kurtosis of 1, off the bins' borders.
        keys = np.column_stack(
            [
                3 * np.log2(felt) + 0.71,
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
                groups.append(Group(kind, key, members, members[:1] if alike else members, cost))
    return groups


def tail_probability(draws: np.ndarray, observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many of the sorted `draws` reach each observed value, and its log p-value.

    Up to the largest draw the p-value is at least (count + 1) / (draws + 1). Beyond it, the log
    falls linearly in the statistic's square root, which is slower than any χ² tail does.
    """
    n_draws = len(draws)
    observed = observed - _TIE * (1 + np.abs(observed))
    n_below = np.searchsorted(draws, observed.astype(draws.dtype))
    count = n_draws - n_below
    # Interpolating upwards between neighbouring draws keeps the columns' ranking free of ties.
    lower, upper = draws[np.maximum(n_below - 1, 0)], draws[np.minimum(n_below, n_draws - 1)]
    gap = np.clip((upper - observed) / np.maximum(upper - lower, 1e-12), 0, 1)
    log_p = np.log(np.minimum((count + 1 + gap) / (n_draws + 1), 1))
    if (beyond := count == 0).any():
        origin = draws[n_draws // 2] - 0.25
        top = np.sqrt(draws[-_TAIL_DRAWS:] - origin)
        scale = max(top.mean() - top[0], 0.05 * top[-1])
        excess = np.sqrt(observed[beyond] - origin) - top[-1]
        log_p[beyond] = np.log(2 / (n_draws + 1)) - excess / scale
    return count, log_p
