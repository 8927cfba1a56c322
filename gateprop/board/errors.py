"""What can go wrong with a board."""

from gateprop.errors import GatepropError, ToolError


class LinkError(ToolError):
    """A port that is missing, or a board that is silent or runs the wrong bitstream."""


class BoardMismatchError(GatepropError):
    """The board and the golden model differ."""

    exit_status = 1
