"""Mapper: slices, the clusters in them, and their nerve."""
