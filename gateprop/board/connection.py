"""From a port's name and options to a session with the board on it."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gateprop.board.baud import DEFAULT_BAUD, check_baud
from gateprop.board.boards import Board, board_core, find_board
from gateprop.board.ports import Port, SerialPort
from gateprop.board.session import Session
from gateprop.errors import InputError
from gateprop.golden.bench.architecture import Architecture
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.model import Model
from gateprop.options import CoreOptions, only
from gateprop.progress import Progress
from gateprop.sim.drivers.serial_port import QUICK_BIT_CLOCKS, SimulatedPort

SIMULATED = SimulatedPort.name


class PortOptions(CoreOptions, total=False):
    """All but `baud` choose the design that the port "sim" simulates."""

    baud: int
    board: Board | str


@dataclass(frozen=True, kw_only=True)
class Traffic:
    """How a command's time on the link went."""

    port: str
    core: Architecture
    bytes_sent: int
    recoveries: int  # From damaged, lost or late frames.

    @classmethod
    def of(cls, session: Session) -> "Traffic":
        link = session.link
        return cls(
            port=link.port.name,
            core=session.config.core,
            bytes_sent=link.bytes_sent,
            recoveries=link.recoveries,
        )

    def summary(self, **more: Any) -> dict[str, Any]:
        link = {"port": self.port, "bytes_sent": self.bytes_sent, "recoveries": self.recoveries}
        return {"board": link | more, "core": self.core.summary()}


@contextlib.contextmanager
def connect(
    port: str | Port,
    model: Model,
    progress: Progress,
    options: Mapping[str, Any],
    needs: Mapping[str, Any] | None = None,
) -> Iterator[Session]:
    """A port that was passed by name is closed afterwards.

    `needs` are `CoreOptions` that the work calls for. Only the port "sim" can take them up.
    """
    baud, design = options.get("baud", DEFAULT_BAUD), only(CoreOptions, options)
    board = find_board(options["board"]) if "board" in options else None
    check_baud(baud, board.ftdi_baud if board else None)
    if port != SIMULATED and (design or "board" in options):
        raise InputError("a bitstream is fixed: --board and hardware options go with --port sim")
    with contextlib.ExitStack() as stack:
        if port == SIMULATED:
            design |= needs or {}
            if board:
                core = board_core(model.network, board, model.state.weights, **design)
            else:
                core = model.core(**design)
            progress("building the simulator", 0, None)
            port = SimulatedPort(LinkConfig(core, QUICK_BIT_CLOCKS), baud)
            stack.callback(port.close)
        elif not isinstance(port, Port):
            port = SerialPort(str(port), baud)
            stack.callback(port.close)
        progress("calling the board", 0, None)
        yield Session(port, model, progress)
