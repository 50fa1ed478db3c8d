"""Combine the tests' p-values: learn their weights, and calibrate the weighted minimum."""

import numpy as np

from ngcs.selection.calibrated.null import Group, tail_probability
from ngcs.selection.thresholds import apply_threshold

# Shuffling and weights aim at this false discovery rate, so p-values do not depend on the user's.
_WORKING_FDR = 0.05
_PRIOR_VOTES = 0.25
_MIN_ODDS = 0.015
# Below the level that this many shuffles reach, the tests' overlap cannot be measured.
_FEWEST_DRAWS = 5


def weighted_minimum(log_pvalues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """log min(p / w) over the tests: a valid p-value by Bonferroni's inequality."""
    with np.errstate(divide="ignore"):
        return np.min(log_pvalues - np.log(weights), axis=0)


def cuts(log_pvalues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The p-value that Benjamini-Hochberg asks of each test."""
    combined = weighted_minimum(log_pvalues, weights)
    n_selected = int(apply_threshold(combined, "bh", _WORKING_FDR).sum())
    return weights * _WORKING_FDR * max(n_selected, 1) / max(int(np.sum(~np.isnan(combined))), 1)


def learned_weights(log_pvalues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Favour the test that finds most of the *other* columns at equal weights.

    Each other test is weighed against it by the columns that only one of the two finds. If equal
    weights find nothing they stay equal, so learning adds no false alarm to pure noise.
    """
    usable = weights[:, 0] > 0
    found = np.exp(log_pvalues) < cuts(log_pvalues, weights)
    # A column's weights depend on it only through which tests found it.
    patterns, pattern_of, sizes = np.unique(found, axis=1, return_inverse=True, return_counts=True)
    learned = []
    for others in sizes - np.eye(len(sizes)):
        best = patterns[np.argmax(patterns @ others)]
        gains, losses = (patterns & ~best) @ others, (best & ~patterns) @ others
        odds = usable * np.maximum((gains + _PRIOR_VOTES) / (losses + _PRIOR_VOTES), _MIN_ODDS)
        learned.append(odds / odds.sum())
    return np.array(learned)[pattern_of.ravel()].T


def combine(log_pvalues: np.ndarray, weights: np.ndarray, groups: list[Group]) -> np.ndarray:
    """Refer each column's weighted minimum to that of its shuffles (Westfall and Young).

    The tests overlap, so this is up to twice as sharp as Bonferroni's bound.
    """
    weights = np.broadcast_to(weights, log_pvalues.shape)
    combined = weighted_minimum(log_pvalues, weights)
    for group in groups:
        n_draws = group.draws.shape[1]
        shuffled = np.empty(group.draws.shape)
        for row, draws in zip(shuffled, group.draws, strict=True):
            _, value_of, counts = np.unique(draws, return_inverse=True, return_counts=True)
            row[:] = np.log(np.cumsum(counts[::-1])[::-1] / (n_draws + 1))[value_of]
        kinds, kind_of = np.unique(weights[:, group.columns], axis=1, return_inverse=True)
        for kind, shares in enumerate(kinds.T):
            columns = group.columns[kind_of.ravel() == kind]
            null = np.sort(-weighted_minimum(shuffled, shares[:, None]))
            joint = tail_probability(null, -combined[columns])[1]
            joint = np.maximum(joint, np.log(_FEWEST_DRAWS / (n_draws + 1)))
            combined[columns] = np.minimum(combined[columns], joint)
    return combined
