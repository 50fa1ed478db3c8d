"""Run the three tests on every column, shuffle until the decisions are settled, and combine."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from ngcs.calibrated.columns import Observed, observe
from ngcs.calibrated.embedding import Spectrum, embed
from ngcs.calibrated.kernels import LANES
from ngcs.calibrated.nuisance import Strata
from ngcs.calibrated.null import BATCH, Group, draw_batch, group_columns, tail_probability
from ngcs.calibrated.statistics import TESTS, Statistics
from ngcs.covariates import Matrix
from ngcs.limits import require_memory
from ngcs.parallel import parallel_map, thread_count
from ngcs.thresholds import apply_threshold

# What an ablation may leave out.
PARTS = ("embedding", "sharpening", "degree", "one_hop", "two_hop", "learned_weights")
# Shuffling and weights aim at this false discovery rate, so p-values do not depend on the user's.
_WORKING_FDR = 0.05
_DRAWS_PER_COLUMN = 4
# A p-value resting on this many larger draws has a relative standard error of a quarter.
_ENOUGH_EXCEEDANCES = 16
# Edge visits a group may spend on extra draws: a fraction of a second. Very sparse columns and
# small networks, whose tails cannot be extrapolated, are cheap to shuffle and get all they need.
_WORK_PER_GROUP = 1e8
_PRIOR_VOTES = 0.25
_MIN_ODDS = 0.015


class ColumnTests(NamedTuple):
    """One value for each column; NaN, with the reason in `notes`, if it was not tested."""

    log_pvalues: np.ndarray
    effects: np.ndarray
    notes: np.ndarray


def calibrated_tests(
    X: Matrix,
    adjacency: sparse.csr_array,
    spectrum: Spectrum,
    *,
    nuisance: Any,
    seed: int,
    without: Collection[str] = (),
) -> ColumnTests:
    """Test that each column's values could as well lie on any other nodes of their stratum."""
    n_rows = X.shape[0]
    workspace = 32 * LANES * n_rows * thread_count()
    require_memory(workspace + 12 * getattr(X, "nnz", 0) + 400 * X.shape[1], "Testing the columns")
    embedding = np.empty((n_rows, 0))
    if "embedding" not in without:
        embedding = embed(adjacency, spectrum, without)
    statistics = Statistics(spectrum.laplacian, embedding, Strata(n_rows, nuisance), without)
    if not isinstance(X, np.ndarray):
        X = X.tocsc()
    observed = observe(X, statistics)
    weights = (statistics.usable / max(statistics.usable.sum(), 1))[:, None]
    log_pvalues = _permutation_tests(X, statistics, observed, weights, seed)
    if statistics.usable.any() and "learned_weights" not in without:
        weights = _learned_weights(log_pvalues, weights)
    return ColumnTests(
        _combine(log_pvalues, weights),
        np.where(observed.spread > 0, np.clip(observed.statistics[-1], 0, 1), np.nan),
        np.select(
            [observed.spread == 0, observed.spread < 0],
            ["constant column", "explained by the nuisance covariates"],
            "",
        ),
    )


def _permutation_tests(
    X: Matrix, statistics: Statistics, observed: Observed, weights: np.ndarray, seed: int
) -> np.ndarray:
    """Log p-values of each statistic, from as many shuffles as the selection needs."""
    log_pvalues = np.full((len(TESTS), X.shape[1]), np.nan)
    counts = np.zeros_like(log_pvalues)
    # Where shuffles hardly move a statistic, a negligible difference would look significant.
    floor = special.log_ndtr(-observed.statistics[:-1])
    groups = group_columns(observed, statistics.strata)
    wanted = [(group, _DRAWS_PER_COLUMN * len(group.columns)) for group in groups]
    while wanted:
        tasks = [
            (group, number)
            for group, size in wanted
            for number in range(group.draws.shape[1] // BATCH, -(-size // BATCH))
        ]
        batches = parallel_map(
            lambda task: draw_batch(X, statistics, task[0], seed, task[1]), tasks
        )
        for group, _ in wanted:
            new = [batch for task, batch in zip(tasks, batches, strict=True) if task[0] is group]
            group.draws = np.sort(np.hstack([group.draws, *new], dtype=np.float32), axis=1)
            for k in range(len(TESTS)):
                counts[k, group.columns], log_pvalues[k, group.columns] = tail_probability(
                    group.draws[k], observed.statistics[k, group.columns]
                )
        np.maximum(log_pvalues, floor, out=log_pvalues)
        cuts = weights * _cut(_combine(log_pvalues, weights))
        wanted = [
            (group, int(1.5 * group.draws.shape[1]))
            for group in groups
            if _unsettled(group, counts[:, group.columns], cuts) and _affordable(group, statistics)
        ]
    return log_pvalues


def _cut(log_pvalues: np.ndarray) -> float:
    """The p-value that Benjamini-Hochberg asks of a column."""
    n_selected = int(apply_threshold(log_pvalues, "bh", _WORKING_FDR).sum())
    return _WORKING_FDR * max(n_selected, 1) / max(int(np.sum(~np.isnan(log_pvalues))), 1)


def _unsettled(group: Group, counts: np.ndarray, cuts: np.ndarray) -> bool:
    """Whether few draws reach some column, and more could carry it across the cut."""
    at_cut = cuts * group.draws.shape[1]
    margin = 2 * np.sqrt(counts)
    clearly_in = np.any(counts + margin + 4 < at_cut, axis=0)
    in_doubt = (counts - margin <= at_cut) & (np.maximum(counts, at_cut) < _ENOUGH_EXCEEDANCES)
    return bool(np.any(in_doubt & ~clearly_in))


def _affordable(group: Group, statistics: Statistics) -> bool:
    # A dense draw costs as much as a sparse one of this many entries.
    dense = (16 + statistics.n_rows / 32) * (3 if statistics.strata.adjusts else 1)
    entries = group.n_entries or dense
    visits = entries * (10 + statistics.n_entries / statistics.n_rows)
    return group.draws.shape[1] * visits < _WORK_PER_GROUP


def _learned_weights(log_pvalues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Favour the test that finds most of the *other* columns at equal weights.

    Each other test is weighed against it by the columns that only one of the two finds. If equal
    weights find nothing they stay equal, so learning adds no false alarm to pure noise.
    """
    usable = weights[:, 0] > 0
    found = np.exp(log_pvalues) < weights * _cut(_combine(log_pvalues, weights))
    # A column's weights depend on it only through which tests found it.
    patterns, pattern_of, sizes = np.unique(found, axis=1, return_inverse=True, return_counts=True)
    learned = []
    for others in sizes - np.eye(len(sizes)):
        best = patterns[np.argmax(patterns @ others)]
        gains, losses = (patterns & ~best) @ others, (best & ~patterns) @ others
        odds = usable * np.maximum((gains + _PRIOR_VOTES) / (losses + _PRIOR_VOTES), _MIN_ODDS)
        learned.append(odds / odds.sum())
    return np.array(learned)[pattern_of.ravel()].T


def _combine(log_pvalues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The smallest of the p-values, after Šidák's correction for each one's share of the level."""
    with np.errstate(divide="ignore", invalid="ignore"):
        corrected = np.log(-np.expm1(np.log1p(-np.exp(log_pvalues)) / weights))
        corrected = np.where(log_pvalues < -30, log_pvalues - np.log(weights), corrected)
    return np.minimum(corrected.min(axis=0), 0)
