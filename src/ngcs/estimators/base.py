"""What the estimators share: reading their inputs, and remembering Study 1's columns."""

import os
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_random_state, column_or_1d

from ngcs._compute.arrays import unmasked
from ngcs.inputs.columns import Columns
from ngcs.inputs.objects import is_a, is_anndata, is_frame
from ngcs.inputs.study import Study
from ngcs.inputs.table import Table
from ngcs.io.reader import read_rows, read_study


def _checked(X: Any, min_rows: int) -> Any:
    """Arrays get scikit-learn's checks and messages; the reader judges whatever has names."""
    if is_a(X, "pyarrow", "Table"):  # as an array it would lose its names
        return pl.DataFrame(X)
    if is_anndata(X) or isinstance(X, str | os.PathLike) or (is_frame(X) and len(X.shape) == 2):
        return X
    X = unmasked(X) if np.ma.isMaskedArray(X) else X
    return check_array(X, accept_sparse=True, ensure_all_finite=False, ensure_min_samples=min_rows)


def as_response(y: Any, labels: bool = False) -> np.ndarray:
    """A response by position. A masked or missing entry is NaN, or None among ``labels``."""
    is_masked = np.ma.getmaskarray(y).ravel() if np.ma.isMaskedArray(y) else False
    values = column_or_1d(np.ma.getdata(y) if np.ma.isMaskedArray(y) else y, warn=True)
    is_missing = np.asarray(y.isna()).ravel() if hasattr(y, "isna") else values != values
    if np.any(is_missing := is_missing | is_masked):
        values = values.astype(object)
        values[is_missing] = None
    return values if labels else values.astype(np.float64)


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))


class NetworkEstimator(BaseEstimator):
    """Reads Study 1 in ``fit``, and finds its columns by name in other tables."""

    def _read_study(self, X: Any, network: Any, like: Any = None, **inputs: Any) -> Study:
        """``inputs`` are those of :meth:`NGCS.fit`. ``like`` is a table whose columns to follow."""
        like = None if like is None else _checked(like, 1)
        study = read_study(_checked(X, 2), network, like=like, **inputs)
        self._remember(study.columns)
        return study

    def _remember(self, columns: Columns) -> None:
        self._columns = columns
        self.n_features_in_ = len(columns.names)
        if columns.is_named:
            self.feature_names_in_ = np.array(columns.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _read_rows(self, X: Any, source: str = "X") -> Table:
        """Further rows with Study 1's columns: NaN where missing, and its codes for categories."""
        columns = replace(self._columns, source=type(self).__name__)
        return read_rows(_checked(X, 1), columns, source)[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
