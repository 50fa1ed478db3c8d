"""Sort the columns into kinds, each with its own scores and shuffles, and observe them."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from ngcs._compute.arrays import Matrix, dense_columns
from ngcs._compute.lanes import LANES, as_block
from ngcs._compute.threads import parallel_map, spans
from ngcs.selection.calibrated.adjustment import adjusted_scores, indicator_scores, pearson_scores
from ngcs.selection.calibrated.dense import DenseColumns, Scorer
from ngcs.selection.calibrated.nuisance import follows
from ngcs.selection.calibrated.scores import dense_normal_scores
from ngcs.selection.calibrated.statistics import Statistics
from ngcs.selection.calibrated.strata import Strata
from ngcs.selection.calibrated.thin import ThinColumns
from ngcs.selection.depth import CountTable

# Visiting a column's entries beats a dense pass up to one entry in 24 rows. On a network this large
# it is preferred up to one in 3, because dense blocks would take more memory than the inputs.
_LARGE_NETWORK = 500_000


class Kind(Protocol):
    """A way to score and shuffle columns."""

    @property
    def shape_fixes_null(self) -> bool:
        """Whether columns with the same values have the same null, wherever these lie."""

    def tasks(self, columns: np.ndarray) -> list[np.ndarray]:
        """The columns in parts that `observe` can take."""

    def entries(self, columns: np.ndarray) -> np.ndarray:
        """Each column's count of non-zeros if only these are visited, or else 0."""

    def cost(self, columns: np.ndarray) -> float:
        """Of one shuffle of such a column, in visits to a row."""

    def observe(self, columns: np.ndarray) -> np.ndarray:
        """The rows of `Observed`."""

    def draw(self, donors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """The three standard scores of `count` shuffles, spread evenly over the `donors`."""


class Observed(NamedTuple):
    """One value for each column."""

    along: np.ndarray  # this and the next two are `Statistics.standard_scores`
    agreement: np.ndarray
    two_hop: np.ndarray
    effect: np.ndarray
    agreement_on_embedding: np.ndarray
    spread: np.ndarray  # 0 if constant, -1 if the nuisance explains it
    skewness: np.ndarray
    kurtosis: np.ndarray
    variant: np.ndarray  # a whole number, equal among columns whose gaps or strata are alike


Kinds = list[tuple[Kind, np.ndarray]]


def observe(kinds: Kinds, n_columns: int) -> Observed:
    """The statistics and shape of every column. One that is of no kind is constant."""
    table = np.zeros((len(Observed._fields), n_columns))

    def read(task: tuple[Kind, np.ndarray]) -> None:
        table[:, task[1]] = task[0].observe(task[1])

    tasks = [(kind, part) for kind, columns in kinds for part in kind.tasks(columns)]
    parallel_map(read, tasks, label="Reading columns")
    return Observed(*table)


def census(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's count of non-zeros, and of missing cells, for a dense or CSC matrix."""
    with np.errstate(all="ignore"):
        if isinstance(X, np.ndarray):
            parts = [X[rows] for rows in spans(len(X), max(1, 2**20 // X.shape[1]))]
            counts = np.sum([(part != 0).sum(axis=0, dtype=np.int32) for part in parts], axis=0)
        else:
            counts = np.diff(X.indptr) if X.data.all() else X.count_nonzero(axis=0)
        cells = X if isinstance(X, np.ndarray) else X.data
        is_finite = X.dtype.kind != "f" or np.isfinite(cells.sum())
    n_missing = np.zeros(X.shape[1], int)
    if not is_finite:
        if isinstance(X, np.ndarray):
            return counts, np.isnan(X).sum(axis=0)
        n_missing = np.diff(np.searchsorted(np.flatnonzero(np.isnan(cells)), X.indptr))
    return counts, n_missing


def sort_columns(
    X: Matrix,
    counts: np.ndarray,
    has_gaps: np.ndarray,
    categorical: np.ndarray,
    table: CountTable | None,
    statistics: Statistics,
) -> Kinds:
    """The kinds of a dense or CSC matrix's columns, with the columns of each."""
    n_rows, strata = X.shape[0], statistics.strata
    limit = n_rows // (24 if n_rows < _LARGE_NETWORK else 3)
    # Entries that crowd into such levels would meet more often than shuffles within strata show.
    if any(follows(codes, statistics.laplacian) for codes in strata.factors):
        limit = 0
    kinds: Kinds = []

    def add(source: Any, chosen: np.ndarray, totals: np.ndarray | None = None) -> None:
        entries = counts if totals is None else np.diff(source.indptr)
        chosen = chosen & (entries > 0)
        thin = chosen & ~has_gaps & (entries <= limit)
        if thin.any():
            kind = ThinColumns(source, entries * thin, statistics, totals)
            kinds.append((kind, np.flatnonzero(thin)))
        for gaps in (False, True):
            if len(columns := np.flatnonzero(chosen & ~thin & (has_gaps == gaps))):
                kinds.append((_dense_kind(source, statistics, totals, gaps), columns))

    if table is None or table.counts is None:
        add(X, ~categorical)
    else:
        scaled = table.scaled_columns(strata.labels)
        add(X, ~categorical & ~table.counts.columns)
        add(table.counts.values, table.counts.columns & ~scaled, np.ones(n_rows))
        add(table.counts.values, scaled, table.exposure)
    return kinds + list(_categorical_kinds(X, np.flatnonzero(categorical), statistics))


def _dense_kind(X: Matrix, statistics: Statistics, totals: np.ndarray | None, gaps: bool) -> Kind:
    def score(values: np.ndarray, strata: Strata, rows: Any) -> tuple[np.ndarray, np.ndarray]:
        if totals is not None:
            return pearson_scores(as_block(values) if gaps else values, strata, totals[rows])
        return adjusted_scores(values, strata) if strata.adjusts else dense_normal_scores(values)

    kind = DenseColumns(X, statistics, score, gaps)
    if totals is not None:
        kind.reads_blocks = not gaps
        kind.seeks_foci = statistics.seeks_foci
        # In shallow rows a residual is about zero or a rare spike, whatever its variance.
        if np.ptp(classes := np.round(np.log(totals)).clip(-4, 2)):
            kind.widen = statistics.crowding((classes - classes.min()).astype(int))
    return kind


def _categorical_kinds(
    X: Matrix, columns: np.ndarray, statistics: Statistics
) -> Iterator[tuple[Kind, np.ndarray]]:
    """One kind for each number of levels, with and without gaps."""
    codes = np.full((X.shape[0], len(columns)), np.nan, np.float32, order="F")
    for column, target in zip(columns, codes.T, strict=True):
        values = dense_columns(X, [column])[:, 0]
        present = np.flatnonzero(~np.isnan(values))
        _, levels, sizes = np.unique(values[present], return_inverse=True, return_counts=True)
        # The rarest levels share lanes if there are too many. A level of one row shows nothing.
        lanes = np.argsort(np.argsort(-sizes, kind="stable")) % LANES
        target[present] = np.where(sizes > 1, lanes, np.nan)[levels]
    widths = np.nan_to_num(codes).max(axis=0).astype(int) + 1
    has_gaps = np.isnan(codes.sum(axis=0))
    for width, gaps in sorted({*zip(widths.tolist(), has_gaps.tolist(), strict=True)}):
        if width > 1:
            kind = DenseColumns(codes, statistics, _level_scorer(width), gaps, width, columns)
            yield kind, columns[(widths == width) & (has_gaps == gaps)]


def _level_scorer(n_levels: int) -> Scorer:
    return lambda codes, strata, _: indicator_scores(codes, strata, n_levels)
