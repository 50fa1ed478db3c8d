"""The form in which columns are shuffled when there are nuisance covariates."""

import numpy as np

from ngcs.selection.calibrated.nuisance import Strata, logarithm

# Residuals this small beside a column's spread are single-precision rounding, not data.
_ROUNDING = 1e-5
# A trend counts if, leaving each row out in turn, it predicts this share of the variance.
_REAL_TREND = 0.05


def adjusted_scores(values: np.ndarray, strata: Strata) -> tuple[np.ndarray, np.ndarray]:
    """Standardised deviations within strata, one row a column, and their moments.

    They are taken on the values or their logs, whichever is likelier (Box and Cox). Ranks would
    bend effects that are additive on one of these scales, and so leave some behind. The moments
    are those of `scores.py`, with a spread of -1 if the nuisance explains it all.
    """
    with np.errstate(all="ignore"):
        size = np.abs(values).max(axis=0)
        values = values / np.where(size > 0, size, 1)
        varies = np.ptp(values, axis=0) != 0
        logs, logged = logarithm(values)
        spreads = [strata.residuals(scale).std(axis=0) for scale in (values, logs)]
        use_logs = logged & (spreads[1] * np.exp(logs.mean(axis=0)) < 0.999 * spreads[0])
        values = np.where(use_logs, logs, values)
        spread = np.where(use_logs, spreads[1], spreads[0])
        usable = varies & ~(spread < _ROUNDING * values.std(axis=0))

        # Shuffling residuals is right for a real trend (Freedman and Lane). A chance one, fitted to
        # a few extreme values, would smear these over other rows, so then the values are shuffled.
        centred, residuals = strata.centre(values), strata.residuals(values)
        left_out = residuals / np.maximum(1 - np.sum(strata.trend**2, axis=1), 0.1)[:, None]
        real = np.sum(left_out**2, axis=0) < (1 - _REAL_TREND) * np.sum(centred**2, axis=0)
        scores = np.where(real, residuals, centred)
        scores /= np.where(usable, scores.std(axis=0), np.inf)
        squares = scores * scores
        moments = [
            np.where(usable, spread, -1.0 * varies),
            np.mean(squares * scores, axis=0),
            np.mean(squares * squares, axis=0),
            np.full(len(size), len(values)),
        ]
    return scores.T.astype(np.float32), np.array(moments)
