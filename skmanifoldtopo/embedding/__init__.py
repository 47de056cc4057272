"""Maps from points to coordinates, which also place new points."""
