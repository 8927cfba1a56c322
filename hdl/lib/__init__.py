"""Pieces that any core or wrapper may use."""
