"""Recognise counts whose rows differ in depth, as sequencing libraries and documents do."""

from typing import Any, NamedTuple

import numpy as np

from ngcs._compute.arrays import Matrix


class Depth(NamedTuple):
    """Row totals that scale every column of a table."""

    totals: np.ndarray
    logged: bool  # the table holds log(1 + normalised count), not counts
    description: str


def find_depth(X: Matrix, categorical: np.ndarray | None = None) -> Depth | None:
    """The depth of each row, or None if X is not counts with depth or their logarithms."""
    return None


def as_depth(totals: Any, X: Matrix, categorical: np.ndarray) -> Depth | None:
    """Act on the `totals` argument of `select_covariates`."""
    return find_depth(X, categorical)
