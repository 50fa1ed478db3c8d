"""Decide whether counts have depth, measure it, and tell which columns it scales."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ngcs._compute.arrays import Matrix, Nuisance, as_covariates
from ngcs.selection.depth.composition import without_composition
from ngcs.selection.depth.counts import Counts, find_counts
from ngcs.selection.depth.sums import Sums, lifted

_FEWEST_COLUMNS, _SMALL_TABLE = 8, 100
# Depth scales nearly every column. A factor that few columns share is a signal.
_LEAST_SHARE = 0.3
_LEAST_VARIATION = 0.02


class Depth(NamedTuple):
    """Row totals that were allowed for."""

    totals: np.ndarray
    logged: bool  # the table holds log(1 + normalised count), not counts
    description: str


@dataclass(frozen=True)
class CountTable:
    """A table's depth, with its counts if it has any."""

    depth: Depth
    counts: Counts | None

    @property
    def exposure(self) -> np.ndarray:
        """The totals, all positive and of mean 1."""
        return lifted(self.depth.totals)

    def scaled_columns(self, strata: np.ndarray) -> np.ndarray:
        """Which columns are likelier, within strata, with means in proportion to the totals."""
        assert self.counts is not None
        return Sums(self.counts.values).follow(self.exposure, strata)

    def with_nuisance(self, nuisance: Nuisance) -> Nuisance:
        """Totals of anything but counts are a nuisance. Empty rows are like no others."""
        numbers, categories = nuisance
        totals = self.depth.totals
        if self.counts is None and np.ptp(totals) > 0:
            numbers = np.column_stack([numbers, totals])
        elif np.mean(totals == 0) > 0.005:
            categories = np.column_stack([categories, totals == 0])
        return Nuisance(numbers, categories)


def find_depth(X: Any, categorical: np.ndarray | None = None) -> Depth | None:
    """The depth of each row, or None if X is not counts with depth, raw or normalised.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> find_depth(rng.poisson(rng.lognormal(size=(200, 1)), (200, 50))).logged
    False
    >>> find_depth(rng.integers(1, 6, (200, 50))) is None
    True
    """
    X = as_covariates(X)
    categorical = np.zeros(X.shape[1], bool) if categorical is None else categorical
    table = count_table("auto", X, categorical)
    return None if table is None else table.depth


def count_table(
    totals: Any, X: Matrix, categorical: np.ndarray, positions: np.ndarray | None = None
) -> CountTable | None:
    """Act on the output of `as_totals`. The rows' `positions` in the network refine an estimate."""
    if totals is None:
        return None
    if isinstance(totals, np.ndarray):
        counts = find_counts(X, ~categorical)
        how = "as a nuisance covariate" if counts is None else "as the depth of the counts"
        logged = counts is not None and counts.logged
        return CountTable(
            Depth(totals, logged, f"the given totals were allowed for, {how}"), counts
        )
    if X.shape[1] < _FEWEST_COLUMNS or (counts := find_counts(X, ~categorical)) is None:
        return None
    if (totals := _estimated_totals(Sums(counts.values), positions)) is None:
        return None
    form = "log-normalised " if counts.logged else "normalised " if counts.normalised else ""
    low, high = np.percentile(totals / totals.mean(), [5, 95])
    description = (
        f"{form}counts with depth: row totals were allowed for "
        f"(most are {low:.2g} to {high:.2g} times the mean)"
    )
    return CountTable(Depth(totals, counts.logged, description), counts)


def as_totals(totals: Any, n_rows: int) -> np.ndarray | str | None:
    """Check the `totals` argument of `select_covariates`."""
    if totals is None or (isinstance(totals, str) and totals == "auto"):
        return totals
    totals = np.asarray(totals)
    if totals.dtype.kind not in "iuf" or totals.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f'totals must be "auto", None, or {n_rows} numbers, one for each row.')
    if not (np.isfinite(totals).all() and totals.min() >= 0 and totals.any()):
        raise ValueError("totals must be finite and not negative, and some must be positive.")
    return totals.astype(np.float64).ravel()


def _estimated_totals(sums: Sums, positions: np.ndarray | None) -> np.ndarray | None:
    """Totals over the columns that depth scales, or None if no such factor runs through them."""
    n_rows, n_columns = sums.values.shape[0], np.count_nonzero(sums.by_column)
    if n_columns < _FEWEST_COLUMNS:
        return None
    sizes = sums.present(np.ones(n_rows))
    means = sums.by_column / sizes
    variances = np.maximum(sums.squares_by_column / sizes - means**2, 1e-3 * means)
    # No column may carry so much of the totals that its own pattern passes for depth.
    cap = means.sum() * max(0.01, 2 / n_columns)
    weights = (means > 0) * cap / np.maximum(means, cap)
    if not _has_common_factor(sums, weights, means, variances, positions):
        return None
    kept, totals = weights, sums.across(weights, means)
    # Columns that ignore depth would flatten the totals, so that all others seemed patterned.
    for _ in range(2):
        exposure = lifted(totals)
        rates = sums.by_column / sums.present(exposure)
        if not (follows := sums.follow(exposure)).any():
            return None
        trend = sums.down(exposure, ~follows) - means * sums.present(exposure)
        trend -= kept * sizes * variances / totals.mean()  # its own part in the totals
        is_flat = ~follows & (trend**2 < 9 * sizes * variances * exposure.var())
        # Half of the truly flat ones fall with depth. The rest are real columns with a low slope.
        mass = weights * means * is_flat
        dropped = np.interp(mass[trend < 0].sum() / (mass.sum() + 1e-30), [0.2, 0.35], [0, 1])
        kept, before = weights * (1 - is_flat * dropped), kept
        if sums.gaps.nnz or np.any(kept != before):
            totals = sums.across(kept, rates)
        if not dropped:
            break

    # Counts scatter more in deep rows. Scores that share a factor, such as exam marks, do not.
    exposure, scale = lifted(totals), (follows / (variances + 1e-30)).astype(np.float32)
    rates = sums.by_column / sums.present(exposure)
    scatter = sums.rows(scale, squared=True) - 2 * exposure * sums.rows(scale * rates)
    scatter += exposure**2 * (scale @ rates**2 - sums.gaps @ (scale * rates**2))
    cells = scale @ variances - sums.gaps @ (scale * variances)
    halves = exposure > 1, exposure <= 1
    deep, shallow = (
        scatter[half].sum() / np.sum(cells[half] * np.sqrt(exposure[half]) + 1e-9)
        for half in halves
    )
    if not deep > shallow:
        return None
    return (
        totals if positions is None else without_composition(sums, totals, kept, follows, positions)
    )


def _has_common_factor(
    sums: Sums,
    weights: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    positions: np.ndarray | None,
) -> bool:
    """Whether two halves of the columns agree on the totals, and enough columns rise with them."""
    n_rows = sums.values.shape[0]
    # By rank, so that the columns' order does not matter, and in no cycle that copies could share.
    coins = np.random.default_rng(0).random(len(means) // 2 + 1) < 0.5
    ranks = np.argsort(np.lexsort((variances, -means)))
    is_odd = coins[ranks // 2] ^ (ranks % 2 == 1)
    halves = np.array([sums.across(weights * half, means) for half in (is_odd, ~is_odd)])
    halves = halves / halves.mean(axis=1, keepdims=True) - 1
    shared, spreads = halves[0] @ halves[1] / n_rows, halves.var(axis=1)
    if shared < max(_LEAST_VARIATION**2, 3 * np.sqrt(spreads.prod() / n_rows)):
        return False
    # Each column's slope on the other half's totals is 1 under depth, and 0 without.
    products = [
        sums.down(half, others) + means * (half @ sums.gaps)
        for half, others in zip(halves, (~is_odd, is_odd), strict=True)
    ]
    used = means > 0
    slopes = np.where(is_odd, *products[::-1])[used] / (sums.by_column[used] * shared)
    noise = (variances * np.where(is_odd, *spreads[::-1]))[used]
    noise /= n_rows * (means[used] * shared) ** 2
    trust = 1 / (1 + noise)
    least = _LEAST_SHARE
    if positions is not None and len(slopes) < _SMALL_TABLE:
        # Depth also differs between neighbours. A factor that does not is suspect in a small table.
        centred = positions - positions.mean(axis=0)
        smooth = centred @ np.linalg.lstsq(centred, halves.T)[0]
        least = 0.9 if smooth[:, 0] @ smooth[:, 1] > 0.75 * shared * n_rows else least
    # If the slopes are 0 or one other value, this ratio is the share that have the other.
    return bool((trust @ slopes) ** 2 > least * trust.sum() * (trust @ (slopes**2 - noise)))
