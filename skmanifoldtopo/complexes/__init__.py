"""Abstract simplicial complexes and their exact homology."""
