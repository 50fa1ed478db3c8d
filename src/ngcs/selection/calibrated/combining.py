"""Combine the tests' p-values: learn their weights, and calibrate the weighted minimum."""

import numpy as np

from ngcs._compute.compiler import kernel
from ngcs.selection.calibrated.null import Group
from ngcs.selection.calibrated.tails import tail_probability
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
    codes = 2 ** np.arange(len(found))[::-1] @ found
    _, firsts, pattern_of, sizes = np.unique(codes, True, True, True)
    patterns = found[:, firsts]
    learned = []
    for others in sizes - np.eye(len(sizes)):
        best = patterns[np.argmax(patterns @ others)]
        gains, losses = (patterns & ~best) @ others, (best & ~patterns) @ others
        odds = usable * np.maximum((gains + _PRIOR_VOTES) / (losses + _PRIOR_VOTES), _MIN_ODDS)
        learned.append(odds / odds.sum())
    return np.array(learned)[pattern_of].T


def combine(log_pvalues: np.ndarray, weights: np.ndarray, groups: list[Group]) -> np.ndarray:
    """Refer each column's weighted minimum to that of its shuffles (Westfall and Young).

    The tests overlap, so this is up to twice as sharp as Bonferroni's bound.
    """
    weights = np.broadcast_to(weights, log_pvalues.shape)
    combined = weighted_minimum(log_pvalues, weights)
    # Columns have a few kinds of weights among them, which any irrational mixture tells apart.
    _, firsts, kind_of = np.unique(np.pi ** np.arange(len(weights)) @ weights, True, True)
    for group in groups:
        shuffled = _own_log_pvalues(group.draws, np.argsort(group.draws))
        kinds, own_kind = np.unique(kind_of[group.columns], return_inverse=True)
        null = -weighted_minimum(shuffled[:, None], weights[:, firsts[kinds], None])
        observed = np.tile(-combined[group.columns], (len(kinds), 1))
        joint = tail_probability(np.sort(null.astype(np.float32)), observed, extrapolate=False)[1]
        joint = joint[own_kind, np.arange(len(own_kind))]
        joint = np.maximum(joint, np.log(_FEWEST_DRAWS / (group.n_draws + 1)))
        combined[group.columns] = np.minimum(combined[group.columns], joint)
    return combined


@kernel
def _own_log_pvalues(draws: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each draw of each test, the log share of the draws that reach it."""
    result, n_draws = np.empty(draws.shape), draws.shape[1]
    for k in range(len(draws)):
        value, log_p = -np.inf, 0.0
        for rank, j in enumerate(order[k]):
            if draws[k, j] > value:
                value, log_p = draws[k, j], np.log((n_draws - rank) / (n_draws + 1))
            result[k, j] = log_p
    return result
