"""Partition trees that adapt to intrinsic dimension."""
