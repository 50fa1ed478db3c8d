"""Study 1 with its selection: the one entry to embedding, prediction and clustering."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ngcs.selection import Selection
from ngcs.transfer.clustering import Clusters, fit_clusters
from ngcs.transfer.embedding import Embedding, learn_embedding
from ngcs.transfer.paper import paper_clusters, paper_regression
from ngcs.transfer.prediction import Model, fit_classifier, fit_regression


@dataclass(frozen=True, eq=False)
class LinkedStudy:
    """After the paper's selection, `regression` and `clusters` are the paper's too.

    Parameters
    ----------
    X : array or sparse array of shape (N, p)
        NaN marks a missing cell.
    network : array or sparse array of shape (N, N)
    selection : Selection
    nuisance : array or Nuisance, optional
    n_levels : array of shape (p,), optional
        The number of categories of each column that holds codes, and 0 for the others.
    """

    X: Any
    network: Any
    selection: Selection
    nuisance: Any = None
    n_levels: Any = None

    @property
    def levels(self) -> np.ndarray:
        numeric = np.zeros(len(self.selection.support), int)
        return numeric if self.n_levels is None else np.asarray(self.n_levels)

    @cached_property
    def embedding(self) -> Embedding:
        return learn_embedding(
            self.X, self.network, self.selection, nuisance=self.nuisance, n_levels=self.levels
        )

    def regression(self, X: Any, response: Any) -> Model:
        if self.selection.method == "paper":
            return paper_regression(X, response, self.selection, self.levels)
        return fit_regression(self.embedding, X, response)

    def classifier(self, X: Any, codes: np.ndarray) -> Model:
        """`codes` number the classes from 0."""
        return fit_classifier(self.embedding, X, codes)

    def clusters(
        self, n_clusters: int | str, X_unlinked: Any = None, random_state: Any = 0
    ) -> Clusters:
        given = self.X, self.network, self.selection, n_clusters
        if self.selection.method == "paper":
            return paper_clusters(*given, self.levels, X_unlinked, random_state)
        return fit_clusters(
            self.embedding, *given, X_unlinked=X_unlinked, random_state=random_state
        )
