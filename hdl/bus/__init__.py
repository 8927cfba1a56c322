"""Wrappers that put a core on a standard bus, or into an Amaranth design."""
