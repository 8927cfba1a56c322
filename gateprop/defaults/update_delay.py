"""How far a rate must come down when updates land late. docs/cores.md gives the reasons."""

_HARMLESS_DELAY = 16


def rate_for_delay(rate: float, delay: int) -> float:
    """A rate that suits learning with no delay, lowered for one of `delay` samples."""
    return rate / (1 + delay / _HARMLESS_DELAY)
