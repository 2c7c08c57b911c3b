"""Compiled and tiled loops, and all use of Numba's internals."""
