"""Adjacency matrices, their spectra, and ways to make them."""
