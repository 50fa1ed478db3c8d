"""Tables and graphs in memory: one rule for their ids, and one join.

Nothing here runs polars, whose thread pool does not survive a fork.
"""

from ngcs.inputs.aligned import AlignedNetwork
from ngcs.inputs.errors import InputError
from ngcs.networks.neighbours import nearest_neighbor_network

__all__ = ["AlignedNetwork", "InputError", "nearest_neighbor_network"]
