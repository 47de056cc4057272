"""Neighbour search, landmarks, graphs, shortest paths and Laplacians."""
