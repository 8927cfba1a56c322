"""Wrappers that put a core on a standard bus."""
