"""Checking what a generator or method returned."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ngcs.study.data import Data, Result

_ANSWERS = {
    "selection": "support",
    "clustering": "labels",
    "regression": "prediction",
    "classification": "prediction",
}


def as_data(answer: Data | dict) -> Data:
    """Turn a plug-in generator's answer into `Data` of arrays, with S as a mask."""
    fields = dict(vars(answer if isinstance(answer, Data) else Data(**answer)))
    if fields["X_test"] is fields["X"]:
        fields["X_test"] = None
    for name, value in fields.items():
        if name not in ("K", "unit_noise") and value is not None:
            fields[name] = sparse.csr_array(value) if sparse.issparse(value) else np.asarray(value)
    N = fields["X"].shape[0]
    if fields["network"] is not None and fields["network"].shape != (N, N):
        raise ValueError(f"The generator's network must be a {N} x {N} adjacency matrix.")
    n = 0 if fields["X2"] is None else fields["X2"].shape[0]
    tested = N if fields["X_test"] is None else fields["X_test"].shape[0]
    for name, length in {"labels": N + n, "z": n, "target": tested}.items():
        if fields[name] is not None:
            # A column vector would broadcast against a prediction, and give a wrong error.
            fields[name] = fields[name].ravel()
            if len(fields[name]) != length:
                raise ValueError(f"The generator's {name} must have {length} values.")
    if fields["influential"] is not None:
        fields["influential"] = _as_mask("influential", fields["influential"], fields["X"].shape[1])
    return Data(**fields)


def as_result(answer: Any, data: Data, task: str) -> Result:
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
    lengths = (
        dict.fromkeys(("support", "log_pvalues", "scores"), p)
        | {"labels": N if np.shape(answer.labels) == (N,) else N + n}
        | dict.fromkeys(("prediction", "sd", "confidence"), data.X_test.shape[0])
    )
    arrays: dict[str, Any] = {}
    for name, length in lengths.items():
        if getattr(answer, name) is None:
            continue
        values = np.asarray(getattr(answer, name))
        if values.dtype.kind == "f" and np.isnan(values).any():
            raise ValueError(f"the method returned NaN in its {name}")
        if name == "log_pvalues" and (values > 1e-6).any():
            raise ValueError("the method returned p-values above 1")
        if name in ("scores", "sd", "confidence"):
            values = values.astype(float)
        if name == "support":
            values = _as_mask(name, values, p)
        if values.shape != (length,):
            raise ValueError(f"the method's {name} has shape {values.shape}, not ({length},)")
        arrays[name] = values
    if not arrays.keys() & {"support", "log_pvalues", "scores", _ANSWERS[task]}:
        raise ValueError(f"the method returned neither a selection nor an answer to {task}")
    if "log_pvalues" in arrays and "support" not in arrays:
        from ngcs.selection.thresholds import apply_threshold

        arrays["support"] = apply_threshold(arrays["log_pvalues"], "bh")
    return replace(answer, **arrays)


def _as_mask(name: str, columns: np.ndarray, p: int) -> np.ndarray:
    if columns.dtype == bool or (len(columns) == p > 2 and np.isin(columns, (0, 1)).all()):
        return columns.astype(bool)
    if not np.isin(columns, np.arange(p)).all():
        raise ValueError(f"{name} is neither a mask nor column numbers below {p}")
    return np.isin(np.arange(p), columns)
