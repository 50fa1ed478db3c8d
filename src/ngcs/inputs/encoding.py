"""Finite numbers for clustering and prediction, which cannot take gaps or codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import dense_columns, missing_cells, require_finite
from ngcs._compute.memory import require_memory
from ngcs.inputs.table import Table


def fill_missing(values: Any, fill: np.ndarray) -> Any:
    """Each cell that is not finite becomes its column's entry of ``fill``, in a copy."""
    if not missing_cells(values)[0].size:
        return values
    if not sparse.issparse(values):
        return np.where(np.isfinite(values), values, fill)
    values = values.tocsr(copy=True)
    missing = ~np.isfinite(values.data)
    values.data[missing] = fill[values.indices[missing]]
    return values


@dataclass(frozen=True)
class Encoder:
    """Gives a category a 0/1 column, and a missing cell its column's mean in Study 1."""

    origin: np.ndarray  # for each column of the result, the table's column that it comes from
    means: np.ndarray

    @classmethod
    def fit(cls, table: Table) -> "Encoder":
        values, origin = _with_indicators(table)
        n_missing = np.bincount(missing_cells(values)[1], minlength=len(origin))
        sums = fill_missing(values, np.zeros(len(origin))).sum(axis=0, dtype=np.float64)
        return cls(origin, np.asarray(sums).ravel() / np.maximum(table.n_rows - n_missing, 1))

    def transform(self, table: Table) -> Any:
        """The table's own matrix, if it has neither gaps nor categories."""
        with table.naming_cells():
            require_finite(table.values, allow_nan=True)
        return fill_missing(_with_indicators(table)[0], self.means)


def _with_indicators(table: Table) -> tuple[Any, np.ndarray]:
    if not table.levels:
        return table.values, np.arange(table.n_columns)
    plain = np.flatnonzero(~table.categorical)
    parts, origins = [table.values[:, plain]], [plain]
    n_levels = sum(map(len, table.levels.values()))
    require_memory(24 * table.n_rows * n_levels, f"the categories of {table.source}")
    for j, levels in table.levels.items():
        codes = dense_columns(table.values, [j])
        parts.append(np.where(np.isnan(codes), np.nan, codes == np.arange(len(levels))))
        origins.append(np.full(len(levels), j))
    origin = np.concatenate(origins)
    order = np.argsort(origin, kind="stable")
    if sparse.issparse(table.values):
        return sparse.hstack(list(map(sparse.csc_array, parts)), "csc")[:, order], origin[order]
    return np.hstack(parts)[:, order], origin[order]
