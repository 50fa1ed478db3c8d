"""The library's clustering and prediction after a selection, with what they learn shared."""

from typing import Any

import numpy as np

from ngcs.selection import Selection
from ngcs.study.data import Data, Result
from ngcs.study.sharing import shared
from ngcs.transfer.clustering import fit_clusters
from ngcs.transfer.embedding import Embedding, learn_embedding
from ngcs.transfer.prediction import fit_classifier, fit_regression


def embedding_of(data: Data, selection: Selection) -> Embedding:
    """Learned once for each Study 1, whatever the number of labelled rows."""
    return _learn(data.X, data.network, selection)


def clusters(data: Data, selection: Selection, count: int | str, seed: int) -> np.ndarray:
    study_1 = embedding_of(data, selection), data.X, data.network, selection
    return fit_clusters(*study_1, count, X_unlinked=data.X2, random_state=seed).labels


def regression(data: Data, embedding: Embedding) -> Result:
    model, rows = fit_regression(embedding, data.X2, data.z), data.X_test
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
    return learn_embedding(X, network, selection)
