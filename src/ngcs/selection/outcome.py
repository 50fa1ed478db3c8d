"""What a selector returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ngcs.networks.weights import Taming
from ngcs.selection.depth import Depth
from ngcs.selection.thresholds import apply_threshold, log_qvalues


class ColumnTests(NamedTuple):
    """One value for each column; NaN, with the reason in `notes`, if it was not tested."""

    log_pvalues: np.ndarray
    effects: np.ndarray
    pattern: np.ndarray
    notes: np.ndarray


@dataclass(frozen=True)
class Selection:
    """The outcome for each column, and what was read off the network.

    A column that could not be tested has NaN throughout, and the reason in `notes`.

    Attributes
    ----------
    method : str
    support : ndarray of bool
        Which columns were kept.
    scores : ndarray
        t_j for the paper's method, -log10 p for the default.
    log_pvalues, log_qvalues : ndarray
        Natural logarithms; the q-values are Benjamini-Hochberg's.
    effects : ndarray
        The share of the column's variance that the network accounts for, from 0 to 1.
    pattern : ndarray of str
        ``"agree"`` if neighbours' values are more alike than chance makes them, else
        ``"disagree"``. Empty for an untested column, and for the paper's method.
    notes : ndarray of str
    n_components : int
        K̂.
    eigenvalues : ndarray
        Those computed, by magnitude.
    embedding : ndarray of shape (N, K̂)
        The leading eigenvectors.
    standardized : bool
        Whether columns were standardised; NG-Clu and NG-Reg do likewise.
    depth : Depth or None
        The row totals that were allowed for, if any; `totals_note` says so in words.
    taming : Taming or None
        How the weights were capped; None for the paper's method.
    """

    method: str
    support: np.ndarray
    scores: np.ndarray
    log_pvalues: np.ndarray
    log_qvalues: np.ndarray
    effects: np.ndarray
    pattern: np.ndarray
    notes: np.ndarray
    n_components: int
    eigenvalues: np.ndarray
    embedding: np.ndarray
    standardized: bool = True
    depth: Depth | None = None
    taming: Taming | None = None

    @classmethod
    def of(
        cls, tests: ColumnTests, threshold: str, fdr: float = 0.05, **fields: Any
    ) -> "Selection":
        """Cut the `tests` by `threshold`."""
        return cls(
            support=apply_threshold(tests.log_pvalues, threshold, fdr),
            log_qvalues=log_qvalues(tests.log_pvalues),
            n_components=fields["embedding"].shape[1],
            **tests._asdict(),
            **fields,
        )

    @property
    def totals_note(self) -> str:
        """What was done about row totals, for a summary; empty if nothing was."""
        return "" if self.depth is None else self.depth.description
