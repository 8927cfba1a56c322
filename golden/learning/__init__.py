"""How samples are presented to a network: in epochs, or once in time order."""
