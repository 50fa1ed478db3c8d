"""Counts whose rows differ in depth, as sequencing libraries and documents do."""

from ngcs.selection.depth.totals import CountTable, Depth, as_totals, count_table, find_depth

__all__ = ["CountTable", "Depth", "as_totals", "count_table", "find_depth"]
