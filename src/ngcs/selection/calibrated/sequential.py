"""Shuffle each group of columns until its decisions are settled, or its budget is spent."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ngcs._compute.threads import parallel_map
from ngcs.selection.calibrated import combining
from ngcs.selection.calibrated.columns import Observed
from ngcs.selection.calibrated.null import Group
from ngcs.selection.calibrated.statistics import Statistics
from ngcs.selection.calibrated.tails import (
    ENOUGH_EXCEEDANCES,
    FEWEST_TO_EXTRAPOLATE,
    tail_probability,
)

# Work is counted in edge visits, which take about a nanosecond.
_FIRST_WORK = 1e7
# What a group may spend on doubt: at least its share of the last sum. Where its tail cannot be
# fitted, less loses discoveries.
_SMOOTH_WORK, _ROUGH_WORK, _SHARED_WORK = 1.6e7, 1e8, 8e7
_FEWEST_DRAWS, _AMPLE_DRAWS, _DRAWS_PER_COLUMN, _GROWTH = 512, 2048, 4, 3
# An extrapolated p-value this many times below the cut needs no more draws.
_FAR_BEYOND = 100
# A column is out if one right at the cut would be reached by as many draws this seldom.
_RISK = 0.025


class _Plan(NamedTuple):
    """A group's numbers of draws."""

    first: float
    to_extrapolate: float
    most: float


def permutation_tests(
    statistics: Statistics,
    observed: Observed,
    groups: list[Group],
    weights: np.ndarray,
    seed: int,
) -> np.ndarray:
    """Log p-values of each statistic, from as many shuffles as the selection needs."""
    values = statistics.tests(np.array(observed[:3]))
    # Where shuffles hardly move a statistic, a negligible difference would look significant.
    floor = special.log_ndtr(-values)
    counts, log_pvalues = np.zeros(values.shape), np.where(observed.spread > 0, floor, np.nan)
    plans = [_plan(group, len(groups)) for group in groups]
    while True:
        cuts = combining.cuts(log_pvalues, weights)
        is_candidate = np.exp(floor) < 3 * cuts
        tasks = []
        for group, plan in zip(groups, plans, strict=True):
            own = (x[:, group.columns] for x in (counts, log_pvalues, is_candidate))
            wanted = max(plan.first, _needed_draws(group.n_draws, plan, cuts, *own))
            tasks += [(group, batch) for batch in group.batches(wanted)]
        if not tasks:
            return log_pvalues
        batches = parallel_map(
            lambda task: statistics.tests(task[0].draw(seed, task[1])), tasks, label="Shuffling"
        )
        for group, plan in zip(groups, plans, strict=True):
            new = [batch for task, batch in zip(tasks, batches, strict=True) if task[0] is group]
            if new:
                group.draws = np.hstack([group.draws, *new], dtype=np.float32)
                counts[:, group.columns], log_pvalues[:, group.columns] = tail_probability(
                    np.sort(group.draws),
                    values[:, group.columns],
                    extrapolate=group.n_draws >= plan.to_extrapolate,
                    is_smooth=group.is_smooth,
                )
        np.maximum(log_pvalues, floor, out=log_pvalues)


def _plan(group: Group, n_groups: int) -> _Plan:
    # At first one draw a column, and more as far as they are cheap.
    affordable, n_columns = _FIRST_WORK / group.cost, len(group.columns)
    share = min(max(affordable, _FEWEST_DRAWS) / n_groups, _AMPLE_DRAWS)
    first = max(share, n_columns, min(_DRAWS_PER_COLUMN * n_columns, affordable))
    if group.is_smooth:
        most = max(max(_SMOOTH_WORK, _SHARED_WORK / n_groups) / group.cost, FEWEST_TO_EXTRAPOLATE)
    else:
        most = max(_ROUGH_WORK / group.cost, _FEWEST_DRAWS)
    return _Plan(first, min(group.draws_to_extrapolate, most), most)


def _needed_draws(
    n_draws: int,
    plan: _Plan,
    cuts: np.ndarray,
    counts: np.ndarray,
    log_pvalues: np.ndarray,
    is_candidate: np.ndarray,
) -> float:
    """More than so far if few draws reach some column, and more could carry it across the cut."""
    if n_draws < plan.to_extrapolate and np.any(is_candidate & (counts == 0)):
        return plan.to_extrapolate
    most, enough = plan.most, ENOUGH_EXCEEDANCES / cuts.sum()
    # A small step would tell little more.
    if not 0 < n_draws < min(0.5 * most, 0.75 * enough):
        return 0
    far_beyond = np.exp(log_pvalues) < cuts / _FAR_BEYOND
    clearly_in = np.any((counts + 2 * np.sqrt(counts) + 4 < cuts * n_draws) | far_beyond, axis=0)
    fewest = counts[is_candidate & ~clearly_in].min(initial=np.inf)
    # A test's weight may yet grow to 1, and its cut with it.
    in_doubt = fewest < ENOUGH_EXCEEDANCES and (
        fewest == 0 or special.gammainc(fewest, cuts.sum() * n_draws) > _RISK
    )
    return min(_GROWTH * n_draws, most, enough) if in_doubt else 0
