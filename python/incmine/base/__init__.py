"""Errors, parameter checks, limits and files, which every other folder uses."""
