"""Read columns for the test: turn them into scores or residuals, and describe their shape."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Matrix, dense_columns, require_finite
from ngcs._compute.simd import aligned_zeros
from ngcs._compute.threads import parallel_map, spans
from ngcs.selection.calibrated import kernels
from ngcs.selection.calibrated.adjustment import adjusted_scores
from ngcs.selection.calibrated.nuisance import Strata
from ngcs.selection.calibrated.scores import dense_normal_scores, sparse_normal_scores
from ngcs.selection.calibrated.statistics import Statistics

# Visiting a column's entries beats a dense pass up to one entry in 24 rows. On a network this large
# it is preferred up to one in 3, because dense blocks would take more memory than the inputs.
_LARGE_NETWORK = 500_000
ENTRIES_PER_TASK = 2**19


class Observed(NamedTuple):
    """One value for each column."""

    statistics: np.ndarray  # the four rows of `Statistics`
    spread: np.ndarray  # 0 if constant, -1 if the nuisance explains it
    skewness: np.ndarray
    kurtosis: np.ndarray
    n_entries: np.ndarray  # 0 unless the column is treated as sparse


def observe(X: Matrix, statistics: Statistics) -> Observed:
    """The statistics and shape of every column of a dense or CSC matrix."""
    n_rows, n_columns = X.shape
    limit = 0 if statistics.strata.adjusts else n_rows // (24 if n_rows < _LARGE_NETWORK else 3)
    table = np.zeros((8, n_columns))

    def read_dense(columns: np.ndarray) -> None:
        scores, moments = dense_scores(X, columns, statistics.strata)
        table[:4, columns] = statistics.of_blocks([as_block(scores)])[:, : len(columns)]
        table[4:, columns] = moments

    def read_sparse(columns: np.ndarray) -> None:
        part, moments = sparse_scores(X, columns)
        table[:4, columns] = statistics.of_sparse(part.indptr, part.indices, part.data)
        table[4:, columns] = moments

    counts = np.full(n_columns, n_rows) if isinstance(X, np.ndarray) else X.count_nonzero(axis=0)
    dense = np.flatnonzero(counts > limit)
    parallel_map(read_dense, (dense[part] for part in spans(len(dense), kernels.LANES)))
    if len(thin := np.flatnonzero((counts > 0) & (counts <= limit))):
        task = np.cumsum(counts[thin]) // ENTRIES_PER_TASK
        parallel_map(read_sparse, np.split(thin, np.flatnonzero(np.diff(task)) + 1))
    require_finite(X, np.flatnonzero(~np.isfinite(table[4])))
    spread, skewness, kurtosis, counts = table[4:]
    return Observed(table[:4], spread, skewness, kurtosis, np.where(counts <= limit, counts, 0))


def dense_scores(X: Matrix, columns: np.ndarray, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """The columns as they are tested, one a row, and the last four fields of `Observed`."""
    adjacent = np.all(np.diff(columns) == 1)
    values = dense_columns(X, slice(columns[0], columns[-1] + 1) if adjacent else columns)
    return adjusted_scores(values, strata) if strata.adjusts else dense_normal_scores(values)


def as_block(scores: np.ndarray) -> np.ndarray:
    """Rows of scores as the columns of a block, padded with zeros to `kernels.LANES`."""
    block = aligned_zeros(scores.shape[1], kernels.LANES, np.float32)
    block[:, : len(scores)] = scores.T
    return block


def sparse_scores(X: Matrix, columns: np.ndarray) -> tuple[sparse.csc_array, np.ndarray]:
    """As `dense_scores`, for columns with few entries: zeros stay zero, so they are not centred."""
    part = sparse.csc_array(X[:, columns], dtype=np.float64)
    part.eliminate_zeros()
    return sparse_normal_scores(part)
