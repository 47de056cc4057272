"""Tables of distances and kernels between many diagrams, and a test of two groups."""
