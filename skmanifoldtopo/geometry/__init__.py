"""Distances, kernels and dimension along the data."""
