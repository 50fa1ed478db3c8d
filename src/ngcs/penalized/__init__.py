"""Cross-validated Lasso, MCP and SCAD regression."""

from typing import TYPE_CHECKING

from ngcs.penalized.cross_validation import PenalizedFit, cross_validate, lambda_grid
from ngcs.penalized.folds import fold_labels
from ngcs.penalized.paths import PENALTIES

if TYPE_CHECKING:
    from ngcs.penalized.estimator import PenalizedCV

__all__ = [
    "PENALTIES",
    "PenalizedCV",
    "PenalizedFit",
    "cross_validate",
    "fold_labels",
    "lambda_grid",
]


def __getattr__(name: str) -> type:
    # Importing scikit-learn takes longer than most fits, so only the estimator pays for it.
    if name == "PenalizedCV":
        from ngcs.penalized.estimator import PenalizedCV

        return PenalizedCV
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
