"""How each kind of sample is read, and the views that are taken of it."""
