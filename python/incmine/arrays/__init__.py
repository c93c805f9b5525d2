"""Compiling kernels, and the bitsets, rows and hash tables that they work on."""
