"""The decorator, its cache, SIMD lanes and interrupts: all that touches numba's internals."""
