"""Compares a simulated core with the golden trace, and says where they differ."""
