"""The permutation null, shared among columns of the same shape."""

from dataclasses import dataclass, field

import numpy as np

from ngcs.calibrated.columns import ENTRIES_PER_TASK, Observed, dense_block, sparse_block
from ngcs.calibrated.kernels import LANES
from ngcs.calibrated.statistics import Statistics
from ngcs.covariates import Matrix
from ngcs.parallel import spans
from ngcs.simd import aligned_zeros

BATCH = 2048
# Statistics this close count as tied, so that rounding never turns a tie into a win.
_TIE = 5e-4
_TAIL_DRAWS = 64


@dataclass
class Group:
    """Columns whose values have nearly the same shape, and the shuffles drawn from them."""

    key: tuple[int, ...]
    columns: np.ndarray
    n_entries: int  # of the fullest column; 0 if the columns are dense
    draws: np.ndarray = field(default_factory=lambda: np.empty((2, 0), np.float32))  # rows sorted


def group_columns(observed: Observed) -> list[Group]:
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
    order = np.lexsort((skewness.round(6), kurtosis.round(6), *keys.T))
    borders = np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1
    return [
        Group(tuple(keys[part[0]]), columns[part], int(observed.n_entries[columns[part]].max()))
        for part in np.split(order, borders)
        if len(part)
    ]


def draw_batch(
    X: Matrix, statistics: Statistics, group: Group, seed: int, number: int
) -> np.ndarray:
    """Both statistics for `BATCH` shuffles of columns spread evenly over the group."""
    rng = np.random.default_rng([seed, number, *group.key])
    picks = ((np.arange(LANES) + rng.random()) * len(group.columns) / LANES).astype(int)
    distinct, lanes = np.unique(picks, return_inverse=True)
    draw = _draw_sparse if group.n_entries else _draw_dense
    return np.hstack(draw(X, statistics, group.columns[distinct], lanes, rng))[:2]


def _draw_dense(
    X: Matrix,
    statistics: Statistics,
    columns: np.ndarray,
    lanes: np.ndarray,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    strata = statistics.strata
    block = dense_block(X, columns, strata)[0]
    values = np.ascontiguousarray(block[:, : len(columns)].T)
    if not strata.adjusts:
        values.sort(axis=1)
    # Once each lane has an order of its own, one shuffle of the rows gives 64 independent draws.
    block[:] = np.array([values[lane][strata.shuffle(rng)] for lane in lanes]).T
    shuffled = aligned_zeros(*block.shape, block.dtype)
    draws = []
    for _ in range(BATCH // LANES):
        np.take(block, strata.shuffle(rng), axis=0, out=shuffled, mode="clip")
        if strata.trend.size:
            # The observed columns were detrended, so their shuffles must be (Freedman and Lane).
            strata.detrend(shuffled)
            shuffled /= np.sqrt(np.einsum("ij,ij->j", shuffled, shuffled) / len(block)) + 1e-9
        draws.append(statistics.of_block(shuffled))
    return draws


def _draw_sparse(
    X: Matrix,
    statistics: Statistics,
    columns: np.ndarray,
    lanes: np.ndarray,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    part = sparse_block(X, columns)[0]
    counts = np.diff(part.indptr)
    width = int(counts.max())
    values = np.zeros((len(columns), width), np.float32)
    values[np.arange(width) < counts[:, None]] = part.data
    values.sort(axis=1)
    draws = []
    for span in spans(BATCH, max(1, ENTRIES_PER_TASK // width)):
        chosen = lanes[np.arange(span.start, span.stop) % LANES]
        # One sample without replacement is cut into the rows of many draws.
        rows = [
            rng.choice(statistics.n_rows, len(chosen[share]) * width, replace=False)
            for share in spans(len(chosen), statistics.n_rows // width)
        ]
        starts = width * np.arange(len(chosen) + 1, dtype=np.int32)
        draws.append(
            statistics.of_sparse(
                starts, np.concatenate(rows, dtype=np.int32), values[chosen].ravel()
            )
        )
    return draws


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
