"""Coordinates on circles and tori."""
