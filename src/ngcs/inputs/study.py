"""What the reader hands to an analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ngcs._compute.arrays import Nuisance
from ngcs.inputs.columns import Columns
from ngcs.inputs.errors import InputError
from ngcs.inputs.graph import Graph
from ngcs.inputs.table import Table
from ngcs.networks.adjacency import as_adjacency


@dataclass(frozen=True)
class Study:
    """Everything an analysis needs, with the rows and columns in one order."""

    tables: dict[str, Table]  # "linked", and perhaps "unlinked" and "new"
    columns: Columns  # with which to read further rows
    weights: Any  # of the network as given, so perhaps directed, with a node per linked row
    graph: Graph  # as it was read, before the join
    coordinates: np.ndarray | None  # NaN for a row without a point
    nuisance: Nuisance | None
    totals: Any  # "auto", None or a number per linked row
    response: np.ndarray | None  # of the unlinked rows if any; NaN or None where it is unknown
    facts: dict[str, str]  # what was read and how, by heading

    @property
    def linked(self) -> Table:
        return self.tables["linked"]

    @property
    def selector_inputs(self) -> dict[str, Any]:
        """The keywords of ``select_covariates`` that describe the data."""
        categorical = self.linked.categorical if self.linked.levels else None
        return {"nuisance": self.nuisance, "categorical": categorical, "totals": self.totals}

    def adjacency(self, directed: bool = False) -> sparse.csr_array:
        """The checked network, without self-loops."""
        try:
            return as_adjacency(self.weights, symmetrize=not directed)
        except ValueError as error:
            raise InputError(f"{self.graph.source}: {error}") from error
