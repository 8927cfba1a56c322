"""Compiles simulators, and keeps them for later runs."""
