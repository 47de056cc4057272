"""Splitters and comparisons that know about unlabelled rows."""
