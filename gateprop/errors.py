"""The errors that users see as one line, with no traceback."""


class GatepropError(Exception):
    """A failure whose message names the cause. The command line exits with `exit_status`."""

    exit_status = 2


class InputError(GatepropError, ValueError):
    """Options, data or a model file that cannot be used."""


class ToolError(GatepropError):
    """A compiler, simulator or synthesis tool that is missing or failed."""


class DataWarning(UserWarning):
    """Something in the data was guessed, filled or left out, or is new to the model."""


class LinkError(ToolError):
    """A serial port that is missing, or a board that is silent or runs the wrong bitstream."""


class MismatchError(GatepropError):
    """The hardware and the golden model differ."""

    exit_status = 1


class BoardMismatchError(MismatchError):
    """A board and the golden model differ."""


class DoesNotFitError(GatepropError):
    """A design that is too large or too slow for its device."""

    exit_status = 1
