"""A network that cross-validation can slice."""

from copy import copy
from typing import Any

import numpy as np
from scipy import sparse

from ngcs.inputs.ids import identify
from ngcs.inputs.join import join_nodes
from ngcs.inputs.network import as_graph, place
from ngcs.inputs.objects import as_frame
from ngcs.inputs.options import Options


class AlignedNetwork:
    """A network in the order of X's rows, whose slices are induced subnetworks.

    Cross-validation slices the arguments of ``fit`` by rows only. Wrapped in this, a network
    reaches each fold with only the edges among that fold's training rows.

    Parameters
    ----------
    network : anything that :meth:`NGCS.fit` takes
    X : array, frame or AnnData
        The rows to follow.
    coordinates, **options
        As for :meth:`NGCS.fit`. ``keep_common=True`` leaves out the nodes that have no row.

    Examples
    --------
    >>> path = np.eye(4, k=1) + np.eye(4, k=-1)
    >>> AlignedNetwork(path, np.zeros((4, 2)))[[0, 1, 3]].adjacency.toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """

    def __init__(self, network: Any, X: Any, *, coordinates: Any = None, **options: Any) -> None:
        settings, table = Options(**options), as_frame(X, "X")
        graph = as_graph(network, coordinates, X, table, settings)
        table = identify(table, set(graph.ids or ()), settings.id_column)
        rows = join_nodes(graph, table, settings).rows
        placed = place(graph, rows, np.arange(table.n_rows), table, settings)
        self.adjacency = sparse.csr_array(placed.weights)

    @property
    def shape(self) -> tuple[int, int]:
        return self.adjacency.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> "AlignedNetwork":
        return self.induced(np.arange(len(self))[key[0] if isinstance(key, tuple) else key])

    def induced(self, rows: np.ndarray) -> "AlignedNetwork":
        induced = copy(self)
        induced.adjacency = self.adjacency[rows][:, rows]
        return induced
