"""Baud rates that both ends of the wire can keep to: the FPGA, and the board's USB serial chip."""

from gateprop.errors import InputError

DEFAULT_BAUD = 3_000_000
SLOWEST_BAUD, FASTEST_BAUD = 9_600, 3_000_000
FEWEST_BIT_CLOCKS = 6
BAUD_TOLERANCE = 0.015  # For each end. A receiver bears twice this.


def check_baud(baud: int, ftdi_baud: int | None = None) -> None:
    """`ftdi_baud` is the highest rate of the board's FTDI chip, if that is known."""
    if not SLOWEST_BAUD <= baud <= FASTEST_BAUD:
        raise InputError(
            f"the baud rate lies in {SLOWEST_BAUD:,} to {FASTEST_BAUD:,}, not {baud:,}"
        )
    if ftdi_baud is None:
        return
    # The chip divides its highest rate by 1, by 1.5, or by any number of eighths from 2 up.
    eighths = 8 * ftdi_baud // baud
    divisors = [8, 12, 16] + [n for n in (eighths, eighths + 1) if n > 16]
    rates = sorted({round(8 * ftdi_baud / n) for n in divisors}, key=lambda r: abs(r - baud))
    if abs(rates[0] / baud - 1) > BAUD_TOLERANCE:
        raise InputError(
            f"the board's serial chip cannot make {baud:,} baud: the nearest is {rates[0]:,}"
        )


def bit_clocks(mhz: float, baud: int) -> int | None:
    """The clocks in a bit, if a whole number of them comes near enough."""
    exact = mhz * 1e6 / baud
    clocks = round(exact)
    near_enough = clocks >= FEWEST_BIT_CLOCKS and abs(exact / clocks - 1) <= BAUD_TOLERANCE
    return clocks if near_enough else None
