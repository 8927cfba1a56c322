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
