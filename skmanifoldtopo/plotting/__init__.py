"""Pictures of diagrams, complexes and comparisons. Needs the ``plot`` extra."""
