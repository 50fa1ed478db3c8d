"""scikit-learn estimators: they line the inputs up, then call the plain functions."""

from ngcs.estimators.selector import NGCS
from ngcs.estimators.stored import load_model, save_model
from ngcs.estimators.transfer import NGClassifier, NGClu, NGEmbedding, NGReg

__all__ = ["NGCS", "NGClassifier", "NGClu", "NGEmbedding", "NGReg", "load_model", "save_model"]
