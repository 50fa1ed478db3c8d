"""Select the covariates that relate to a network."""

from ngcs.selection.outcome import Selection
from ngcs.selection.select import EmptySelectionWarning, select_covariates

__all__ = ["EmptySelectionWarning", "Selection", "select_covariates"]
