"""Twin of `hdl.link.framing`: frames to bytes on the wire, and back."""

import zlib

from gateprop.hdl.link import protocol as link_protocol
from gateprop.hdl.link.protocol import CRC_BYTES

END, _ESCAPE = bytes([link_protocol.END]), bytes([link_protocol.ESCAPE])
_ESCAPED_END = _ESCAPE + bytes([link_protocol.ESCAPED_END])
_ESCAPED_ESCAPE = _ESCAPE + bytes([link_protocol.ESCAPED_ESCAPE])


def to_wire(frame: bytes) -> bytes:
    checked = frame + _crc(frame)
    return checked.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(END, _ESCAPED_END) + END


class FrameReader:
    """Finds the undamaged frames in bytes that arrive in any pieces."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        *finished, self._unfinished = (self._unfinished + data).split(END)
        restored = (
            f.replace(_ESCAPED_END, END).replace(_ESCAPED_ESCAPE, _ESCAPE) for f in finished
        )
        return [f[:-CRC_BYTES] for f in restored if _crc(f[:-CRC_BYTES]) == f[-CRC_BYTES:]]


def _crc(frame: bytes) -> bytes:
    return zlib.crc32(frame).to_bytes(CRC_BYTES, "little")
