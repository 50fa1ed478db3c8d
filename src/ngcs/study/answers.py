"""Checking what a method returned."""

from dataclasses import replace
from typing import Any

import numpy as np

from ngcs.study.data import Data, Result


def as_result(answer: Any, data: Data) -> Result:
    """Turn a method's answer into a `Result`, refusing NaN and arrays of the wrong length.

    A dictionary may hold `pvalues` in place of `log_pvalues`, and column numbers in place of a
    mask. P-values that come without a `support` are cut by Benjamini-Hochberg at 0.05.
    """
    if isinstance(answer, dict):
        answer = dict(answer)
        if "pvalues" in answer:
            with np.errstate(divide="ignore", invalid="ignore"):
                answer["log_pvalues"] = np.log(answer.pop("pvalues"))
        answer = Result(**answer)
    if not isinstance(answer, Result):
        raise TypeError(f"a method must return a dictionary, not {answer!r:.60}")

    N, p = data.X.shape
    n = 0 if data.X2 is None else data.X2.shape[0]
    lengths = {"support": p, "log_pvalues": p, "labels": N + n, "prediction": N}
    arrays = {}
    for name, length in lengths.items():
        if getattr(answer, name) is None:
            continue
        values = np.asarray(getattr(answer, name))
        if values.dtype.kind == "f" and np.isnan(values).any():
            raise ValueError(f"the method returned NaN in its {name}")
        if name == "support":
            values = _as_mask(values, p)
        if values.shape != (length,):
            raise ValueError(f"the method's {name} has shape {values.shape}, not ({length},)")
        arrays[name] = values
    if not arrays:
        raise ValueError(f"the method returned none of: {', '.join(lengths)}")
    if "log_pvalues" in arrays and "support" not in arrays:
        from ngcs.thresholds import apply_threshold

        arrays["support"] = apply_threshold(arrays["log_pvalues"], "bh")
    return replace(answer, **arrays)


def _as_mask(support: np.ndarray, p: int) -> np.ndarray:
    if support.dtype == bool or (len(support) == p > 2 and np.isin(support, (0, 1)).all()):
        return support.astype(bool)
    if not np.isin(support, np.arange(p)).all():
        raise ValueError(f"the method's support is neither a mask nor column numbers below {p}")
    return np.isin(np.arange(p), support)
