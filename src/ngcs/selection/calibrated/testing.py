"""Run the four tests on every column, shuffle until the decisions are settled, and combine."""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix, Nuisance
from ngcs._compute.lanes import LANES
from ngcs._compute.memory import require_memory
from ngcs.selection.calibrated import combining
from ngcs.selection.calibrated.columns import census, observe, sort_columns
from ngcs.selection.calibrated.embedding import Spectrum, embed
from ngcs.selection.calibrated.nuisance import stratify
from ngcs.selection.calibrated.null import group_columns
from ngcs.selection.calibrated.sequential import permutation_tests
from ngcs.selection.calibrated.statistics import TESTS, Statistics
from ngcs.selection.depth import CountTable
from ngcs.selection.outcome import ColumnTests

# What an ablation may leave out.
PARTS = ("embedding", "sharpening", "degree", "one_hop", "two_hop", "foci", "learned_weights")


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
    log_pvalues = permutation_tests(statistics, observed, groups, weights, seed)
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
