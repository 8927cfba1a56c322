"""Fixed-point words: their formats, rounding, dither, and the sigmoid's table."""
