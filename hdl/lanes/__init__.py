"""The lane core: a chain of multipliers that all layers share."""
