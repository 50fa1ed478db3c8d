"""scikit-learn estimators: they line the inputs up, then call the plain functions."""

from ngcs.estimators.selector import NGCS
from ngcs.estimators.transfer import NGClu, NGReg

__all__ = ["NGCS", "NGClu", "NGReg"]
