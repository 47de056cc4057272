"""Betti numbers of the shape behind a sample."""
