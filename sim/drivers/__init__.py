"""One driver for each simulator. A driver moves bits and knows nothing of networks."""
