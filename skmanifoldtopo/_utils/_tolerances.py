"""The relative tolerances that mean the same everywhere."""

# Computed values this close are equal, so that rounding never chooses between them.
TIE = 1e-9
# A variance, eigenvalue or pivot under this share of the largest is rounding error.
NEGLIGIBLE = 1e-12
# What a value may lose by passing through float32.
SINGLE_ROUNDING = 1e-6
