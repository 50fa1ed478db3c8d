"""The library's clustering and prediction after a selection, with what they learn shared."""

from typing import Any

import numpy as np

from ngcs.selection import Selection
from ngcs.study.arrays import mean_filled
from ngcs.study.data import Data, Result
from ngcs.study.sharing import shared
from ngcs.transfer.embedding import Embedding, learn_embedding
from ngcs.transfer.prediction import fit_classifier, fit_regression


def embedding_of(data: Data, selection: Selection) -> Embedding:
    """Learned once for each Study 1, whatever the number of labelled rows."""
    return _learn(data.X, data.network, selection)


def regression(data: Data, embedding: Embedding) -> Result:
    model, rows = fit_regression(embedding, data.X2, data.z), mean_filled(data.X_test)
    # Intervals are scored only on held-out rows.
    sd = None if data.X_test is data.X else model.standard_deviations(rows)
    return Result(prediction=model.scores(rows)[:, 0], sd=sd)


def classification(data: Data, embedding: Embedding) -> Result:
    classes, codes = np.unique(data.z, return_inverse=True)
    probabilities = fit_classifier(embedding, data.X2, codes).probabilities(data.X_test)
    return Result(
        prediction=classes[probabilities.argmax(axis=1)], confidence=probabilities.max(axis=1)
    )


@shared
def _learn(X: Any, network: Any, selection: Selection) -> Embedding:
    return learn_embedding(mean_filled(X), network, selection)
