"""Run the four tests on every column, shuffle until the decisions are settled, and combine."""

from collections.abc import Collection

import numpy as np
from scipy import sparse, special

from ngcs._compute.arrays import Matrix, Nuisance
from ngcs._compute.memory import require_memory
from ngcs._compute.threads import parallel_map
from ngcs.selection.calibrated import combining
from ngcs.selection.calibrated.columns import Observed, census, observe, sort_columns
from ngcs.selection.calibrated.embedding import Spectrum, embed
from ngcs.selection.calibrated.kernels import LANES
from ngcs.selection.calibrated.nuisance import stratify
from ngcs.selection.calibrated.null import Group, group_columns, tail_probability
from ngcs.selection.calibrated.statistics import TESTS, Statistics
from ngcs.selection.depth import CountTable
from ngcs.selection.outcome import ColumnTests

# What an ablation may leave out.
PARTS = ("embedding", "sharpening", "degree", "one_hop", "two_hop", "foci", "learned_weights")
_DRAWS_PER_COLUMN = 4
_EDGES_TO_MEET = 32
# A p-value resting on this many larger draws has a relative standard error of a quarter.
_ENOUGH_EXCEEDANCES = 16
# An extrapolated p-value this many times below the cut needs no more draws.
_FAR_BEYOND = 100
# Edge visits a group may spend on extra draws: a fraction of a second. Less loses discoveries. Rare
# columns and small networks, whose tails cannot be extrapolated, are cheap and get all they need.
_WORK = 1e8


def calibrated_tests(
    X: Matrix,
    adjacency: sparse.csr_array,
    spectrum: Spectrum,
    *,
    nuisance: Nuisance,
    categorical: np.ndarray,
    table: CountTable | None,
    seed: int,
    without: Collection[str] = (),
) -> ColumnTests:
    """Test that each column's values could as well lie on any other nodes of their stratum.

    `X` is dense or CSC.
    """
    n_rows, n_columns = X.shape
    workspace = 48 * LANES * n_rows  # two threads' dense blocks
    require_memory(workspace + 12 * getattr(X, "nnz", 0) + 400 * n_columns, "Testing the columns")
    counts, n_missing = census(X)
    embedding = np.empty((n_rows, 0))
    if "embedding" not in without:
        embedding = embed(adjacency, spectrum, without)
    strata = stratify(nuisance if table is None else table.with_nuisance(nuisance), adjacency)
    statistics = Statistics(spectrum.laplacian, embedding, strata, without)
    kinds = sort_columns(X, counts, n_missing > 0, categorical, table, statistics)
    observed = observe(kinds, n_columns)
    # With every statistic switched off, the embedding's is constant and gives p = 1.
    usable = statistics.usable if statistics.usable.any() else np.eye(len(TESTS))[0]
    weights = (usable / usable.sum())[:, None]
    groups = group_columns(kinds, observed, statistics)
    log_pvalues = _permutation_tests(statistics, observed, groups, weights, seed)
    if "learned_weights" not in without:
        weights = combining.learned_weights(log_pvalues, weights)
    # A weak pattern on the embedding says too little about single edges to take its sign from them.
    on_embedding = log_pvalues[0] < log_pvalues[1:3].min(axis=0)
    sign = np.where(on_embedding, observed.agreement_on_embedding, observed.agreement)
    return ColumnTests(
        combining.combine(log_pvalues, weights, groups),
        np.where(observed.spread > 0, np.clip(observed.effect, 0, 1), np.nan),
        np.select([observed.spread <= 0, sign < 0], ["", "disagree"], "agree"),
        np.select(
            [n_missing == n_rows, observed.spread == 0, observed.spread < 0],
            ["all values missing", "constant column", "explained by the nuisance covariates"],
            "",
        ),
    )


def _permutation_tests(
    statistics: Statistics,
    observed: Observed,
    groups: list[Group],
    weights: np.ndarray,
    seed: int,
) -> np.ndarray:
    """Log p-values of each statistic, from as many shuffles as the selection needs."""
    values = statistics.tests(np.array(observed[:3]))
    log_pvalues = np.full(values.shape, np.nan)
    counts = np.zeros_like(log_pvalues)
    # Where shuffles hardly move a statistic, a negligible difference would look significant.
    floor = special.log_ndtr(-values)
    wanted = [(group, _first_draws(group, observed, statistics)) for group in groups]
    while wanted:
        tasks = [(group, batch) for group, size in wanted for batch in group.batches(size)]
        batches = parallel_map(
            lambda task: statistics.tests(task[0].draw(seed, task[1])),
            tasks,
            label="Shuffling",
        )
        for group, _ in wanted:
            new = [batch for task, batch in zip(tasks, batches, strict=True) if task[0] is group]
            group.draws = np.hstack([group.draws, *new], dtype=np.float32)
            for k in range(len(TESTS)):
                counts[k, group.columns], log_pvalues[k, group.columns] = tail_probability(
                    np.sort(group.draws[k]), values[k, group.columns]
                )
        np.maximum(log_pvalues, floor, out=log_pvalues)
        cuts = combining.cuts(log_pvalues, weights)
        wanted = [
            (group, int(1.5 * group.draws.shape[1]))
            for group in groups
            if _unsettled(group, counts, log_pvalues, floor, cuts)
            and group.draws.shape[1] * group.cost < _WORK
        ]
    return log_pvalues


def _first_draws(group: Group, observed: Observed, statistics: Statistics) -> int:
    """A few draws a column, and enough to have seen a rare column's entries fall on neighbours.

    That event makes the whole tail, which could not be extrapolated from draws without it.
    """
    n_rows = statistics.n_rows
    # For a binary column this is its number of ones.
    entries = round(n_rows / observed.kurtosis[group.columns].max())
    edges_per_draw = entries * (entries - 1) / 2 * statistics.n_entries / n_rows**2
    rare = min(_EDGES_TO_MEET / edges_per_draw, _WORK / group.cost) if entries > 1 else 0
    affordable = max(_WORK / 10 / group.cost, 2 * len(group.columns))
    return int(max(min(_DRAWS_PER_COLUMN * len(group.columns), affordable), rare))


def _unsettled(
    group: Group, counts: np.ndarray, log_pvalues: np.ndarray, floor: np.ndarray, cuts: np.ndarray
) -> bool:
    """Whether few draws reach some column, and more could carry it across the cut."""
    counts, at_cut = counts[:, group.columns], cuts * group.draws.shape[1]
    margin = 2 * np.sqrt(counts)
    far_beyond = np.exp(log_pvalues[:, group.columns]) < cuts / _FAR_BEYOND
    clearly_in = np.any((counts + margin + 4 < at_cut) | far_beyond, axis=0)
    in_doubt = (counts - margin <= at_cut) & (np.exp(floor[:, group.columns]) < 3 * cuts)
    in_doubt &= np.maximum(counts, at_cut.sum()) < _ENOUGH_EXCEEDANCES
    return bool(np.any(in_doubt & ~clearly_in))
