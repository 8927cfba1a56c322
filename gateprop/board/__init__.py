"""Bitstreams for real boards, and the host's side of their serial link. See docs/boards.md."""

from gateprop.board.adapting import adapt
from gateprop.board.bitstream import build
from gateprop.board.boards import BOARDS, Board
from gateprop.board.operations import predict, train
from gateprop.board.pulling import pull
from gateprop.errors import BoardMismatchError, LinkError
from gateprop.hdl.board.top import Pins

__all__ = [
    "BOARDS",
    "Board",
    "BoardMismatchError",
    "LinkError",
    "Pins",
    "adapt",
    "build",
    "predict",
    "pull",
    "train",
]
