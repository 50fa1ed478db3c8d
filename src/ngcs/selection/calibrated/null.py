"""The permutation null, shared among columns of the same shape."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix
from ngcs._compute.threads import spans
from ngcs.selection.calibrated.columns import (
    ENTRIES_PER_TASK,
    Observed,
    as_block,
    dense_scores,
    sparse_scores,
)
from ngcs.selection.calibrated.kernels import LANES
from ngcs.selection.calibrated.nuisance import Strata
from ngcs.selection.calibrated.statistics import Statistics

_BATCH = 2048
# Draws that visit more edges than this come in batches a quarter the size. Only columns with many
# entries on large networks cost so much, and their null is close to its smooth limit.
_COSTLY = 1e5
# Statistics this close count as tied, so that rounding never turns a tie into a win.
_TIE = 5e-4
_TAIL_DRAWS = 64


@dataclass
class Group:
    """Columns whose values have nearly the same shape, and the shuffles drawn from them."""

    key: tuple[int, ...]
    columns: np.ndarray
    donors: np.ndarray  # whose values are shuffled: one will do if all have the same
    n_entries: int  # of the fullest column; 0 if the columns are dense
    cost: float  # of one draw, in edge visits
    draws: np.ndarray = field(default_factory=lambda: np.empty((3, 0), np.float32))

    @property
    def batch_size(self) -> int:
        return _BATCH // 4 if self.cost > _COSTLY else _BATCH


def group_columns(observed: Observed, statistics: Statistics) -> list[Group]:
    """Group the testable columns by kurtosis, skewness and sparsity, which no shuffle changes."""
    columns = np.flatnonzero(observed.spread > 0)
    skewness, kurtosis = np.abs(observed.skewness[columns]), observed.kurtosis[columns]
    # The odd offsets keep common exact values, such as a kurtosis of 1, off the bins' borders.
    keys = np.column_stack(
        [
            3 * np.log2(kurtosis) + 0.71,
            4 * skewness / np.sqrt(kurtosis) + 0.49,
            np.log2(observed.n_entries[columns] + 1),
        ]
    ).astype(int)
    # Sorting by shape makes the draws independent of the columns' order.
    shapes = np.column_stack([skewness, kurtosis]).round(7)
    order = np.lexsort((observed.statistics[0, columns], *shapes.T, *keys.T))
    adjusts, n_rows = statistics.strata.adjusts, statistics.n_rows
    # A dense draw costs as much as a sparse one of this many entries.
    dense_entries = (16 + n_rows / 32) * (3 if adjusts else 1)
    groups = []
    for part in np.split(order, np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1):
        if len(part):
            members = columns[part]
            # With strata, equal values in different strata have different nulls.
            alike = not (adjusts or np.ptp(shapes[part], axis=0).any())
            donors = members[:1] if alike else members
            n_entries = int(observed.n_entries[members].max())
            cost = (n_entries or dense_entries) * (10 + statistics.n_entries / n_rows)
            groups.append(Group(tuple(keys[part[0]]), members, donors, n_entries, cost))
    return groups


def draw_batch(
    X: Matrix, statistics: Statistics, group: Group, seed: int, number: int
) -> np.ndarray:
    """The statistics for one batch of shuffles of columns spread evenly over the group."""
    rng = np.random.default_rng([seed, number, *group.key])
    picks = ((np.arange(LANES) + rng.random()) * len(group.donors) / LANES).astype(int)
    distinct, lanes = np.unique(picks, return_inverse=True)
    columns, strata = group.donors[distinct], statistics.strata
    if group.n_entries:
        parts = _sparse_shuffles(sparse_scores(X, columns)[0], lanes, group.batch_size, rng)
        return np.hstack([statistics.of_sparse(*part) for part in parts])[:-1]
    block = _shuffled_lanes(dense_scores(X, columns, strata)[0], lanes, strata, rng)
    # Once each lane has an order of its own, one shuffle of the rows gives a draw in every lane.
    return statistics.of_shuffles(block, strata.shuffles(rng, group.batch_size // LANES))[:-1]


def _shuffled_lanes(
    scores: np.ndarray, lanes: np.ndarray, strata: Strata, rng: np.random.Generator
) -> np.ndarray:
    if not strata.adjusts:
        scores.sort(axis=1)
    return as_block(scores.take(strata.shuffles(rng, LANES) + scores.shape[1] * lanes[:, None]))


def _sparse_shuffles(
    scores: sparse.csc_array, lanes: np.ndarray, count: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    n_rows, counts = scores.shape[0], np.diff(scores.indptr)
    width = int(counts.max())
    values = np.zeros((len(counts), width), np.float32)
    values[np.arange(width) < counts[:, None]] = scores.data
    values.sort(axis=1)
    for span in spans(count, max(1, ENTRIES_PER_TASK // width)):
        chosen = lanes[np.arange(span.start, span.stop) % LANES]
        # One sample without replacement is cut into the rows of many draws.
        rows = [
            rng.choice(n_rows, len(chosen[share]) * width, replace=False)
            for share in spans(len(chosen), n_rows // width)
        ]
        starts = width * np.arange(len(chosen) + 1, dtype=np.int32)
        yield starts, np.concatenate(rows, dtype=np.int32), values[chosen].ravel()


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
