"""What the estimators share: reading tables, and remembering their columns."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_random_state

from ngcs.inputs.join import join_columns
from ngcs.inputs.objects import as_table
from ngcs.inputs.table import Table, require_finite


def numeric_table(
    X: Any, source: str = "X", min_rows: int = 2, wanted: Collection[str] = ()
) -> Table:
    table = as_table(X, source, wanted)
    values = check_array(
        table.values,
        accept_sparse=["csr", "csc"],
        ensure_all_finite=False,
        ensure_min_samples=min_rows,
    )
    return replace(table, values=values)


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))


class NetworkEstimator(BaseEstimator):
    """Remembers the columns seen in ``fit``, and finds them by name in other tables."""

    def _remember_columns(self, table: Table) -> None:
        self.n_features_in_ = table.n_columns
        if table.names is not None:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _same_columns(self, X: Any, source: str) -> Table:
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        table = numeric_table(X, source, min_rows=1, wanted=names or ())
        return require_finite(join_columns(table, names, self.n_features_in_, type(self).__name__))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
