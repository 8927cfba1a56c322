"""A core on a development board."""
