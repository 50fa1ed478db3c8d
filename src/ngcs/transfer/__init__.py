"""Carry what the network teaches to subjects who have none."""
