"""Laplacian regularised least squares."""
