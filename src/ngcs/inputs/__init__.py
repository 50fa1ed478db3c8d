"""Turn frames, graphs and AnnData into arrays whose rows and columns line up."""

from ngcs.inputs.errors import InputError
from ngcs.inputs.objects import AlignedNetwork
from ngcs.networks.neighbours import nearest_neighbor_network

__all__ = ["AlignedNetwork", "InputError", "nearest_neighbor_network"]
