"""Gets requests to a board once each and in order, over a wire that can damage anything.

The host runs ahead of the replies by a window, to hide USB's delay. The board has no flow control,
so the host sends idle bytes before any frame that would otherwise arrive while the board is busy.
After any fault the host asks which frame is next, and goes back to that one.
"""

import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gateprop.board.framing import END, FrameReader, to_wire
from gateprop.board.ports import Port
from gateprop.board.requests import Request
from gateprop.errors import LinkError
from gateprop.hdl.link.protocol import (
    BITS_A_BYTE,
    COUNTER_BITS,
    GREETING,
    HEADER,
    STATUS,
    Command,
    Outcome,
)

WINDOW_SECONDS = 0.05  # Three times as long as an FTDI chip holds a short reply back.
_BURST_BYTES = 2048  # Sent between two looks for replies.
_SPARE_BYTES = 512  # Added to every wait: more than a reply to an earlier host's block.
_GREETINGS, _TRIES = 8, 50
_MASK = 2**COUNTER_BITS - 1


class Greeting(NamedTuple):
    owner: int
    digest: int  # Of every answer to a sample so far.
    identity: bytes


class _Reply(NamedTuple):
    answer: bytes
    outcome: int
    next_number: int
    mistakes: int


@dataclass(slots=True)
class _Job:
    index: int
    request: Request
    size: int = 0  # On the wire, when it was last sent.
    tries: int = 0


class Link:
    """Greets the board when it is made. Whatever an earlier host left behind is passed over."""

    def __init__(self, port: Port) -> None:
        self.port = port
        self.mistakes = 0  # That the board has made in learning since the greeting.
        self.bytes_sent = self.recoveries = 0
        self._reader = FrameReader()
        self._nonce = secrets.randbits(COUNTER_BITS)
        self._widest = self._window = int(WINDOW_SECONDS * port.baud / BITS_A_BYTE)
        self._unsent: deque[_Job] = deque()
        self._flying: deque[_Job] = deque()
        self._flying_bytes = self._last_work = self._finished = 0
        self._answers: dict[int, bytes | None] = {}
        self._heard = False
        self._active_at = port.now()

        reply = self._greet(lambda stale: None)
        self._next_number, self._counted = reply.next_number, reply.mistakes
        self.greeting = _greeting(reply)

    def greet_again(self) -> Greeting:
        return _greeting(self._resume())

    def exchange(
        self, requests: Iterable[Request], progress: Callable[[int], None] = lambda done: None
    ) -> list[bytes | None]:
        """Returns what the requests that are `answered` got: `None` where that is lost for good.

        `progress` is told how many requests are done.
        """
        jobs = (_Job(index, request) for index, request in enumerate(requests))
        self._answers, self._finished = {}, 0
        while (sent := self._send(jobs)) or self._flying:
            replies = self._receive(wait=not sent)
            for reply in replies:
                self._acknowledge(reply)
            if any(reply.outcome == Outcome.OUT_OF_TURN for reply in replies) or self._overdue():
                self._recover()
            if replies:
                progress(self._finished)
        return [self._answers[index] for index in sorted(self._answers)]

    def _send(self, jobs: Iterator[_Job]) -> bool:
        burst = bytearray()
        while len(burst) < _BURST_BYTES and self._flying_bytes <= self._window:
            job = self._unsent.popleft() if self._unsent else next(jobs, None)
            if job is None:
                break
            number = (self._next_number + len(self._flying)) & _MASK
            frame = to_wire(HEADER.pack(job.request.command, number) + job.request.arguments)
            burst += frame.rjust(self._last_work, END)
            job.size, self._last_work = max(len(frame), self._last_work), job.request.work
            self._flying.append(job)
            self._flying_bytes += job.size
        if burst:
            self._write(bytes(burst))
        return bool(burst)

    def _write(self, data: bytes) -> None:
        self.port.write(data)
        self.bytes_sent += len(data)
        self._active_at = self.port.now()

    def _receive(self, *, wait: bool) -> list[_Reply]:
        data = self.port.read(wait=wait)
        self._heard |= bool(data)
        replies = [
            _Reply(frame[: -STATUS.size], *STATUS.unpack(frame[-STATUS.size :]))
            for frame in self._reader.feed(data)
            if len(frame) >= STATUS.size
        ]
        if replies:
            self._active_at = self.port.now()
        return replies

    def _overdue(self) -> bool:
        expected = (self._flying_bytes + self._last_work + _SPARE_BYTES) * BITS_A_BYTE
        return self.port.now() - self._active_at > self.port.latency + expected / self.port.baud

    def _acknowledge(self, reply: _Reply) -> None:
        """A reply vouches for every frame before the next number, and answers the last of them."""
        count = (reply.next_number - self._next_number) & _MASK
        if not 0 < count <= len(self._flying):
            return
        if reply.outcome == Outcome.MALFORMED:
            raise LinkError(f"the board on {self.port.name} did not understand a request")
        self.mistakes += (reply.mistakes - self._counted) & _MASK
        self._next_number, self._counted = reply.next_number, reply.mistakes
        for later in reversed(range(count)):
            job = self._flying.popleft()
            self._flying_bytes -= job.size
            self._window = min(self._window + job.size // 4, self._widest)
            heard = not later and reply.outcome == Outcome.DONE
            if job.request.repeatable and not heard:
                self._count_failure(job)
                self._unsent.append(job)
                continue
            if job.request.answered:
                self._answers[job.index] = reply.answer if heard else None
            self._finished += 1

    def _resume(self) -> _Reply:
        """Replies keep their order, so once the greeting is back, nothing else is on its way."""
        reply = self._greet(self._acknowledge)
        self._acknowledge(reply)
        if reply.next_number != self._next_number:
            raise LinkError(f"the board on {self.port.name} was reset, or has a second host")
        return reply

    def _recover(self) -> None:
        self._resume()
        if self._flying:
            self._count_failure(self._flying[0])
        self._unsent.extendleft(reversed(self._flying))
        self._flying.clear()
        self._flying_bytes = 0
        self._window //= 2  # On a bad wire, less is then sent in vain.
        self.recoveries += 1

    def _count_failure(self, job: _Job) -> None:
        job.tries += 1
        if job.tries == _TRIES:
            raise LinkError(
                f"the link on {self.port.name} damaged one frame {_TRIES} times: "
                "check the cable, or build the bitstream with a lower --baud"
            )

    def _greet(self, on_other_reply: Callable[[_Reply], None]) -> _Reply:
        self._nonce = (self._nonce + 1) & _MASK
        self._heard = False
        for _ in range(_GREETINGS):
            # The first END puts the board's UART in step, because that byte has only one falling
            # edge. The second ends any frame that was left unfinished.
            self._write(2 * END + to_wire(HEADER.pack(Command.HELLO, self._nonce)))
            while not self._overdue():
                for reply in self._receive(wait=True):
                    whole = reply.outcome == Outcome.GREETED and len(reply.answer) > GREETING.size
                    if whole and GREETING.unpack_from(reply.answer)[0] == self._nonce:
                        return reply
                    on_other_reply(reply)
        found = "what answers is no gateprop board" if self._heard else "no board answers"
        raise LinkError(
            f"{found} on {self.port.name} at {self.port.baud:,} baud: "
            "check that the bitstream is loaded, and that it was built with this --baud"
        )


def _greeting(reply: _Reply) -> Greeting:
    _, owner, digest = GREETING.unpack_from(reply.answer)
    return Greeting(owner, digest, reply.answer[GREETING.size :])
