"""Log odds to probabilities, for many subjects and few classes."""

import numpy as np

# Far smaller terms would be denormal in single precision, which slows every later product.
_LEAST_LOG_ODDS = -40


def to_probabilities(log_odds: np.ndarray) -> np.ndarray:
    """Replace each column by its softmax, and return the logarithms of the divisors.

    Examples
    --------
    >>> odds = np.log([[1.0], [3.0]])
    >>> np.exp(to_probabilities(odds)).round(6), odds.ravel().round(6)
    (array([4.]), array([0.25, 0.75]))
    """
    tops = log_odds.max(axis=0)
    log_odds -= tops
    totals = np.exp(np.maximum(log_odds, _LEAST_LOG_ODDS, out=log_odds), out=log_odds).sum(axis=0)
    log_odds /= totals
    return tops + np.log(totals)
