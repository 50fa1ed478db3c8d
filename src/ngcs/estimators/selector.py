"""The selector as a scikit-learn transformer."""

from importlib import import_module
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from ngcs._compute.arrays import dense_columns
from ngcs.estimators.base import NetworkEstimator, as_seed
from ngcs.inputs.errors import InputError, examples
from ngcs.inputs.matching import positions_in, require_unique
from ngcs.inputs.study import Study
from ngcs.inputs.table import Table
from ngcs.selection import select_covariates
from ngcs.selection.results import results_table


class NGCS(SelectorMixin, NetworkEstimator):
    """Select the covariates that relate to a network.

    Parameters
    ----------
    method : {"calibrated", "paper"}, default="calibrated"
        "paper" is Shen and Wang's chi-square test on the leading eigenvectors.
    n_components : int, optional
        The number of eigenvectors, K-hat. By default it is chosen from the network.
    threshold : {"bh", "hc+", "hc", "hc2008"}, optional
        The cut-off rule. By default "bh" (Benjamini-Hochberg), or "hc+" for the paper's method.
    fdr : float, default=0.05
        The false discovery rate of the "bh" rule.
    matrix : {"adjacency", "laplacian"}, default="adjacency"
        Paper's method only: whose eigenvectors are used.
    directed : bool, default=False
        Paper's method only: use left singular vectors instead of symmetrising.
    standardize : bool, default=True
        Paper's method only: centre and scale the columns.
    random_state : int, Generator, RandomState or None, default=0

    Attributes
    ----------
    pvalues_, log_pvalues_, qvalues_, scores_, effects_ : ndarray of shape (n_features,)
        NaN for a column that could not be tested. Rank by ``log_pvalues_``: it does not underflow.
    patterns_ : ndarray of str
        Whether neighbours "agree" or "disagree" on each column.
    notes_ : ndarray of str
        Why a column was not tested; empty if it was.
    n_components_ : int
    coordinates_ : ndarray or None
        The points that the network was built from.
    results_ : polars.DataFrame
        One named row per column, most significant first.
    selection_ : ngcs.selection.Selection
        The plain function's result, with the spectrum and the embedding.

    Examples
    --------
    >>> from ngcs.example import simulate_example
    >>> data = simulate_example()
    >>> selector = NGCS().fit(data.X_linked, network=data.network)
    >>> bool(selector.get_support()[data.influential].all())
    True
    """

    def __init__(
        self,
        method: str = "calibrated",
        *,
        n_components: int | None = None,
        threshold: str | None = None,
        fdr: float = 0.05,
        matrix: str = "adjacency",
        directed: bool = False,
        standardize: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.threshold = threshold
        self.fdr = fdr
        self.matrix = matrix
        self.directed = directed
        self.standardize = standardize
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        network: Any = None,
        coordinates: Any = None,
        nuisance: Any = None,
        totals: Any = "auto",
        **options: Any,
    ) -> Self:
        """Test each column of X against the network.

        Parameters
        ----------
        X : array, sparse array, pandas or polars frame, or AnnData
            NaN or a mask marks a missing cell. A frame's text is categories.
        y : ignored
        network : matrix, frame of edges or weights, graph object, or key of ``X.obsp``
            Joined to X by id when both have ids. Optional for an AnnData with a spatial graph or
            coordinates.
        coordinates : array, frame, names of X's columns, or key of ``X.obsm``
            Points to link to their nearest neighbours, in place of a network.
        nuisance : array, series or frame, or names of columns of X or ``X.obs``, optional
            Numeric or categorical covariates to adjust for.
        totals : "auto", None, array, series or a column's name, default="auto"
            Each row's total count. By default it is allowed for if X holds such counts.
        **options
            ``layer``, ``n_neighbors``, ``sections``, ``weights``, ``categorical`` and the other
            reading options of the command.
        """
        inputs = {"coordinates": coordinates, "nuisance": nuisance, "totals": totals}
        return self._fit_study(self._read_study(X, network, **inputs, **options))

    def _fit_study(self, study: Study) -> Self:
        settings = {name: getattr(self, name) for name in NGCS._get_param_names()}
        settings |= study.selector_inputs | {"random_state": as_seed(self.random_state)}
        with study.linked.naming_cells():
            selection = select_covariates(study.linked.values, study.weights, **settings)
        self._remember(study.columns)
        self._skipped = study.linked.skipped
        self.coordinates_ = study.coordinates
        self.selection_ = selection
        self.scores_ = selection.scores
        self.log_pvalues_ = selection.log_pvalues
        self.pvalues_ = np.exp(selection.log_pvalues)
        self.qvalues_ = np.exp(selection.log_qvalues)
        self.effects_ = selection.effects
        self.patterns_ = selection.pattern
        self.notes_ = selection.notes
        self.n_components_ = selection.n_components
        return self

    @property
    def results_(self) -> pl.DataFrame:
        check_is_fitted(self)
        numbered = (f"x{j}" for j in range(self.n_features_in_))
        names = list(getattr(self, "feature_names_in_", numbered))
        return results_table(self.selection_, names, self._skipped)

    def annotate(self, adata: Any, prefix: str = "ngcs_") -> None:
        """Write the columns of ``results_`` to ``adata.var``, matching genes by name."""
        check_is_fitted(self)
        names, own = list(adata.var_names), self._columns.names
        is_same = names == own or (len(names) == len(own) and not self._columns.is_named)
        if not is_same:
            require_unique(own, "The fitted columns")
        places = np.arange(len(own)) if is_same else positions_in(own, names)
        if places.max() < 0:
            raise InputError(f"The AnnData has none of the fitted columns: {examples(own)}.")
        results = results_table(self.selection_, own, position=np.arange(len(own)))
        rows = np.argsort(results["position"].to_numpy())[places]
        for name in (name for name in results.columns if name not in ("covariate", "position")):
            values = results[name].to_numpy()[rows]
            absent = {"b": False, "f": np.nan}.get(
                values.dtype.kind, "not fitted" * (name == "note")
            )
            adata.var[prefix + name] = np.where(places < 0, absent, values)

    def transform(self, X: Any) -> Any:
        """Keep the selected columns, found by name when X has names.

        A categorical column comes as codes, or as categories if ``set_output`` asks for a frame.
        """
        support = np.flatnonzero(self.get_support())
        kept = self._read_rows(X).take_columns(support)
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        output = output or get_config()["transform_output"]
        if kept.levels and output in ("pandas", "polars"):
            return _with_categories(kept, output, X.index if hasattr(X, "iloc") else None)
        return kept.values if support.size < self.n_features_in_ else kept.values.copy()

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.selection_.support


def _with_categories(table: Table, library: str, index: Any) -> Any:
    frames, columns = import_module(library), {}
    for j, name in enumerate(table.labels):
        columns[name] = values = dense_columns(table.values, [j])[:, 0]
        if j in table.levels:
            codes, levels = np.nan_to_num(values, nan=-1).astype(int), table.levels[j]
            columns[name] = (
                frames.Categorical.from_codes(codes, levels)
                if library == "pandas"
                else np.array([*levels, None])[codes].tolist()
            )
    return frames.DataFrame(columns, index) if library == "pandas" else frames.DataFrame(columns)
