"""Cross-validation folds, as weights on the rows of one matrix."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Seed = int | np.random.Generator | np.random.RandomState | None


def fold_labels(n: int, n_folds: int, random_state: Seed = 0) -> NDArray:
    """Deal n rows at random into folds whose sizes differ by at most one.

    Examples
    --------
    >>> np.bincount(fold_labels(10, 3))
    array([4, 3, 3])
    """
    if not 2 <= n_folds <= n:
        raise ValueError(f"The number of folds must be from 2 to n_samples={n}, not {n_folds}.")
    return np.random.default_rng(random_state).permutation(n) % n_folds  # type: ignore[arg-type]


def fold_counts(folds: int | Iterable, n: int, random_state: Seed) -> tuple[NDArray, NDArray]:
    """Count how often each row is in each fold's training and test set; both are folds x n."""
    if isinstance(folds, int | np.integer):
        folds = fold_labels(n, int(folds), random_state)
    splits = list(folds) if isinstance(folds, Iterable) else []
    if len(splits) == n and np.isscalar(splits[0]):
        labels = np.asarray(splits)
        test = labels == np.unique(labels)[:, None]
        counts = np.array([~test, test])
    else:
        counts = _count_pairs(splits, n)
    if not counts.any(axis=2).all():
        raise ValueError("Every fold needs at least one training row and one test row.")
    train, test = counts.astype(float)
    return train, test


def _count_pairs(splits: list, n: int) -> NDArray:
    rows = np.arange(n)
    try:
        train, test = (
            [np.bincount(rows[np.asarray(part)], minlength=n) for part in parts]
            for parts in zip(*splits, strict=True)
        )
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(
            f"folds must be a count, a label for each of the {n} rows, or (train, test) pairs of "
            "row indices."
        ) from error
    return np.array([train, test])
