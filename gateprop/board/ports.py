"""What the host asks of a serial port, and the real one."""

import contextlib
import errno
import os
import time
from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import serial

from gateprop.errors import LinkError
from gateprop.hdl.link.protocol import BITS_A_BYTE

_POLL_SECONDS = 0.02
_WRITE_BYTES = 1024  # Written at a time, so that one time limit suits every frame.


@runtime_checkable
class Port(Protocol):
    name: str
    baud: int
    latency: float  # Seconds by which a reply may be late, beyond its time on the wire.

    def now(self) -> float:
        """Seconds, on the clock that the board lives by."""

    def write(self, data: bytes) -> None: ...

    def read(self, *, wait: bool) -> bytes:
        """What has arrived. With `wait`, let a little time pass if nothing has."""

    def close(self) -> None: ...


class SerialPort:
    """A port of the operating system, locked against a second host."""

    latency = 0.3

    def __init__(self, name: str, baud: int) -> None:
        self.name, self.baud = name, baud
        stuck = 2 + 8 * _WRITE_BYTES * BITS_A_BYTE / baud
        try:
            self._serial = serial.Serial(
                name, baud, timeout=_POLL_SECONDS, write_timeout=stuck, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise LinkError(f"cannot open the serial port {name}: {_cause(error)}") from error

    def now(self) -> float:
        return time.monotonic()

    def write(self, data: bytes) -> None:
        with self._plugged_in():
            for first in range(0, len(data), _WRITE_BYTES):
                self._serial.write(data[first : first + _WRITE_BYTES])

    def read(self, *, wait: bool) -> bytes:
        with self._plugged_in():
            return self._serial.read(max(self._serial.in_waiting, wait))

    def close(self) -> None:
        self._serial.close()

    @contextlib.contextmanager
    def _plugged_in(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LinkError(f"lost the serial port {self.name}: was it unplugged?") from error


def _cause(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number == errno.EAGAIN:
        return "another program is using it"
    if "Inappropriate ioctl" in str(error):
        return "it is not a serial port"
    return os.strerror(number).lower() if number else str(error)
