"""Shuffle each group of columns until its decisions are settled, or its budget is spent."""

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
# What a group may spend on doubt. Where its tail cannot be fitted, less loses discoveries.
_SMOOTH_WORK, _ROUGH_WORK = 1.6e7, 1e8
_FEWEST_DRAWS, _AMPLE_DRAWS, _DRAWS_PER_COLUMN, _GROWTH = 512, 2048, 4, 3
# An extrapolated p-value this many times below the cut needs no more draws.
_FAR_BEYOND = 100
# A column is out if one right at the cut would be reached by as many draws this seldom.
_RISK = 0.025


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
    while True:
        cuts = combining.cuts(log_pvalues, weights)
        is_candidate = floor < np.log(3 * cuts + 1e-300)
        tasks = []
        for group in groups:
            own = (x[:, group.columns] for x in (counts, log_pvalues, is_candidate))
            wanted = max(_first_draws(group, len(groups)), _needed_draws(group, cuts, *own))
            tasks += [(group, batch) for batch in group.batches(wanted)]
        if not tasks:
            return log_pvalues
        batches = parallel_map(
            lambda task: statistics.tests(task[0].draw(seed, task[1])), tasks, label="Shuffling"
        )
        for group in groups:
            new = [batch for task, batch in zip(tasks, batches, strict=True) if task[0] is group]
            if new:
                group.draws = np.hstack([group.draws, *new], dtype=np.float32)
                counts[:, group.columns], log_pvalues[:, group.columns] = tail_probability(
                    np.sort(group.draws),
                    values[:, group.columns],
                    extrapolate=group.n_draws >= _draws_to_extrapolate(group),
                    is_smooth=group.is_smooth,
                )
        np.maximum(log_pvalues, floor, out=log_pvalues)


def _first_draws(group: Group, n_groups: int) -> float:
    """At least one a column, and more as far as they are cheap."""
    affordable, n_columns = _FIRST_WORK / group.cost, len(group.columns)
    share = min(max(affordable, _FEWEST_DRAWS) / n_groups, _AMPLE_DRAWS)
    return max(share, n_columns, min(_DRAWS_PER_COLUMN * n_columns, affordable))


def _draws_to_extrapolate(group: Group) -> float:
    return min(group.draws_to_extrapolate, _most_draws(group))


def _most_draws(group: Group) -> float:
    if group.is_smooth:
        return max(_SMOOTH_WORK / group.cost, FEWEST_TO_EXTRAPOLATE)
    return max(_ROUGH_WORK / group.cost, _FEWEST_DRAWS)


def _needed_draws(
    group: Group,
    cuts: np.ndarray,
    counts: np.ndarray,
    log_pvalues: np.ndarray,
    is_candidate: np.ndarray,
) -> float:
    """More than so far if few draws reach some column, and more could carry it across the cut."""
    n_draws, least = group.n_draws, _draws_to_extrapolate(group)
    if n_draws < least and np.any(is_candidate & (counts == 0)):
        return least
    most, enough = _most_draws(group), ENOUGH_EXCEEDANCES / cuts.sum()
    # Less than twice the draws would tell little more.
    if not 0 < n_draws < min(most / 2, enough):
        return 0
    far_beyond = np.exp(log_pvalues) < cuts / _FAR_BEYOND
    clearly_in = np.any((counts + 2 * np.sqrt(counts) + 4 < cuts * n_draws) | far_beyond, axis=0)
    fewest = counts[is_candidate & ~clearly_in].min(initial=np.inf)
    # A test's weight may yet grow to 1, and its cut with it.
    in_doubt = fewest < ENOUGH_EXCEEDANCES and (
        fewest == 0 or special.gammainc(fewest, cuts.sum() * n_draws) > _RISK
    )
    return min(_GROWTH * n_draws, most, enough) if in_doubt else 0
