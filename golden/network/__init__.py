"""A network: its shape, activations and state, and the float and bit-exact models of it."""
