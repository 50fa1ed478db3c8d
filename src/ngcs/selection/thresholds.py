"""From log p-values to a selection: Benjamini-Hochberg and Higher Criticism.

NaN marks an untested column, which is never selected and does not count as a test.
"""

import numpy as np

THRESHOLDS = ("bh", "hc+", "hc", "hc2008")


def check_threshold(rule: str, fdr: float) -> None:
    """Raise ``ValueError`` unless `rule` is known and `fdr` is a rate."""
    if rule not in THRESHOLDS:
        raise ValueError(f"threshold must be one of {', '.join(THRESHOLDS)}, not {rule!r}.")
    if not (isinstance(fdr, float | np.floating) and 0 < fdr < 1):
        raise ValueError(f"fdr must be a number strictly between 0 and 1, not {fdr!r}.")


def log_qvalues(log_pvalues: np.ndarray) -> np.ndarray:
    """Log of the smallest false discovery rate at which Benjamini-Hochberg keeps each column."""
    n_tests = np.count_nonzero(~np.isnan(log_pvalues))
    order = np.argsort(log_pvalues)[:n_tests]
    adjusted = log_pvalues[order] + np.log(n_tests / np.arange(1, n_tests + 1))
    result = np.full(len(log_pvalues), np.nan)
    result[order] = np.minimum.accumulate(adjusted[::-1])[::-1]
    return result


def higher_criticism(sorted_log_pvalues: np.ndarray, rule: str = "hc+") -> np.ndarray:
    """HC(j) for j = 1, ..., p, with -inf where `rule` does not let the cut fall.

    Every rule needs j ≤ p/2. ``"hc"`` is the formula as printed, ``"hc+"`` also needs a p-value
    above 1/p, and ``"hc2008"`` has j/p in place of the p-value in the denominator.
    """
    n_tests = len(sorted_log_pvalues)
    share = np.arange(1, n_tests + 1) / n_tests
    pvalues = np.exp(sorted_log_pvalues)
    spread = share if rule == "hc2008" else pvalues
    allowed = (share <= 0.5) & (pvalues < 1)
    if rule == "hc+":
        allowed &= pvalues > 1 / n_tests
    with np.errstate(divide="ignore", invalid="ignore"):
        curve = np.sqrt(n_tests) * (share - pvalues) / np.sqrt(spread * (1 - spread))
    return np.where(allowed, curve, -np.inf)


def apply_threshold(log_pvalues: np.ndarray, rule: str, fdr: float = 0.05) -> np.ndarray:
    """Which columns `rule` keeps.

    Higher Criticism keeps the columns up to the maximiser of its curve. If no index qualifies,
    it keeps those with a p-value of at most 1/p.

    Examples
    --------
    >>> apply_threshold(np.log([0.001, 0.8, np.nan, 0.02]), "bh")
    array([ True, False, False,  True])
    """
    check_threshold(rule, fdr)
    if rule == "bh":
        return log_qvalues(log_pvalues) <= np.log(fdr)
    ordered = np.sort(log_pvalues[~np.isnan(log_pvalues)])
    if len(ordered) == 0:
        return np.zeros(len(log_pvalues), dtype=bool)
    curve = higher_criticism(ordered, rule)
    if np.isneginf(curve).all():
        return (log_pvalues <= -np.log(len(ordered))) & (log_pvalues < 0)
    # Where p-values underflow the curve is infinite; the first maximiser is then the true one.
    return log_pvalues <= ordered[np.argmax(curve)]
