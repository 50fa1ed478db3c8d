"""Turn frames, graphs and AnnData into arrays whose rows and columns line up."""

from ngcs.inputs.errors import InputError
from ngcs.inputs.graph import nearest_neighbor_network
from ngcs.inputs.objects import AlignedNetwork

__all__ = ["AlignedNetwork", "InputError", "nearest_neighbor_network"]
