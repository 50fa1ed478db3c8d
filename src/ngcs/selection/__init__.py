"""Select the covariates that relate to a network."""

from ngcs.selection.select import EmptySelectionWarning, Selection, select_covariates

__all__ = ["EmptySelectionWarning", "Selection", "select_covariates"]
