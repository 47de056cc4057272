"""Persistence diagrams and the distances between them."""
