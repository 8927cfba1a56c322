"""The pipelined core: every layer has logic of its own, and samples follow each other through."""
