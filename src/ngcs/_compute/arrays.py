"""The plain arrays that the readers hand to the numerical code."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array | sparse.csc_array


class Nuisance(NamedTuple):
    """Covariates to adjust for, one row a subject. Either part may have no columns."""

    numbers: np.ndarray  # (N, q) floats
    categories: np.ndarray  # (N, m) integer codes from 0, one column a factor


def as_covariates(X: Any, name: str = "X") -> Matrix:
    """Return `X` as a numeric array or compressed sparse array, without copying its values."""
    if not sparse.issparse(X):
        X = unmasked(X)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"{name} must have rows and columns, but its shape is {X.shape}.")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {X.dtype}.")
    return compressed(X) if sparse.issparse(X) else X


def unmasked(values: Any) -> np.ndarray:
    """An array in which masked cells are missing: NaN, or None among text."""
    if not np.ma.is_masked(values):
        return np.asarray(values)
    gap: Any = np.nan if values.dtype.kind in "biuf" else None
    return np.where(values.mask, gap, values.data)


def compressed(X: Any) -> Any:
    """CSR or CSC with each entry once and in order, so that SciPy never sorts the caller's."""
    form = sparse.csc_array if X.format == "csc" else sparse.csr_array
    # SciPy does not check the indices that it is given, and neither do the kernels.
    if X.format in ("csr", "csc") and X.nnz:
        limit, indices = X.shape[X.format == "csr"], X.indices
        if indices.view(f"u{indices.itemsize}").max() >= limit:
            raise ValueError(
                f"A sparse matrix of shape {X.shape} has indices from {indices.min()} to "
                f"{indices.max()}. They must lie between 0 and {limit - 1}."
            )
    if X.format not in ("csr", "csc", "coo") or X.has_canonical_format:
        X = form(X)
        # SciPy keeps a strided view as it is given, which the kernels would read as a solid one.
        X.data, X.indices, X.indptr = map(np.ascontiguousarray, (X.data, X.indices, X.indptr))
        return X
    # Repeated entries add up, which would wrap around in a narrow type.
    data = X.data.astype(np.int64 if X.dtype.kind in "iu" else X.dtype)
    parts = (X.coords,) if X.format == "coo" else (X.indices.copy(), X.indptr.copy())
    X = form((data, *parts), shape=X.shape)
    X.sum_duplicates()
    return X


def compressed_rows(table: np.ndarray, dtype: type) -> sparse.csr_array:
    """A dense table as CSR, several times faster than SciPy, which goes by way of coordinates."""
    (n_rows, n_columns), index = table.shape, sparse.get_index_dtype(maxval=table.size)
    cells = np.flatnonzero(table != 0).astype(index)
    starts = np.searchsorted(cells, n_columns * np.arange(n_rows + 1)).astype(index)
    values = np.ravel(table)[cells].astype(dtype, copy=False)
    return sparse.csr_array((values, cells % max(n_columns, 1), starts), shape=table.shape)


def dense_columns(X: Matrix, columns: Any) -> np.ndarray:
    """Some columns of `X` as a dense float64 array."""
    part = X[:, columns]
    return np.asarray(part if isinstance(part, np.ndarray) else part.toarray(), dtype=np.float64)


def missing_cells(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of the cells that are NaN or infinite."""
    # A finite sum clears a table in one pass, with no temporary of its size.
    with np.errstate(all="ignore"):
        if X.dtype.kind != "f" or np.isfinite((X.data if sparse.issparse(X) else X).sum()):
            return np.empty(0, int), np.empty(0, int)
    if sparse.issparse(X):
        cells = X.tocoo()
        missing = ~np.isfinite(cells.data)
        return cells.row[missing], cells.col[missing]
    rows, columns = np.nonzero(~np.isfinite(X))
    return rows, columns


class NotFiniteError(ValueError):
    """A cell that holds no finite number, and where it is, so that a reader can name it."""

    def __init__(self, message: str, row: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.row, self.column = row, column


def require_finite(
    X: Matrix, columns: Any = None, name: str = "X", *, allow_nan: bool = False
) -> None:
    """Refuse the first infinite or missing cell of `X`, or of some of its `columns`."""
    part = X if columns is None else X[:, np.asarray(columns, dtype=np.intp)]
    rows, places = missing_cells(part)
    if allow_nan and rows.size:
        is_infinite = np.isinf(np.asarray(part[rows, places]).ravel())
        rows, places = rows[is_infinite], places[is_infinite]
    if rows.size:
        row, column = int(rows[0]), int(places[0] if columns is None else columns[places[0]])
        kind = "an infinite" if allow_nan else "a missing (NaN) or infinite"
        raise NotFiniteError(
            f"{name} has {kind} value in column {column}, row {row} (counting from 0).", row, column
        )
