"""Figures, drawn from the summary tables alone."""
