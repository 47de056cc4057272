"""Clustering with known topology, and tests of whether clusters are real."""
