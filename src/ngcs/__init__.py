"""Network-Guided Covariate Selection: find the covariates that relate to a network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ngcs._compute.progress import show_progress
    from ngcs.estimators import (
        NGCS,
        NGClassifier,
        NGClu,
        NGEmbedding,
        NGReg,
        load_model,
        save_model,
    )

__all__ = [
    "NGCS",
    "NGClassifier",
    "NGClu",
    "NGEmbedding",
    "NGReg",
    "load_model",
    "save_model",
    "show_progress",
]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the command and workflow jobs need not pay.
    if name in __all__:
        home = "ngcs._compute.progress" if name == "show_progress" else "ngcs.estimators"
        return getattr(import_module(home), name)
    raise AttributeError(f"module 'ngcs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
