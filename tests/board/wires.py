"""Ports that misbehave, and a pseudo-terminal with a simulated board on its far end."""

import contextlib
import os
import select
import threading
import tty
from collections import deque

import numpy as np

import gateprop
from gateprop.board.framing import END
from gateprop.data import Encoding
from gateprop.golden.learning.plan import Plan

BAUD = 3_000_000


def golden(model, data="iris", **options):
    return gateprop.train(data, resume=model, compare_float=False, **options).model


def model_of(network, state):
    encoding = Encoding.plain(network.inputs, network.outputs, "regress")
    plan = Plan(rate=2**-8, decay=0, epochs=1, goal=0)
    return gateprop.Model(network=network, encoding=encoding, state=state, plan=plan)


class Wire:
    """Passes bytes to a port through `down`, and back through `up`, `delay` seconds late."""

    def __init__(self, port, down=bytes, up=bytes, delay=0.0):
        self.name, self.baud, self.latency = port.name, port.baud, port.latency + delay
        self.now, self.close = port.now, port.close
        self._port, self._down, self._up, self._delay = port, down, up, delay
        self._held = deque()

    def write(self, data):
        self._port.write(self._down(data))

    def read(self, *, wait):
        data = self._up(self._port.read(wait=wait))
        self._held.append((self.now() + self._delay, data))
        due = b""
        while self._held and self._held[0][0] <= self.now():
            due += self._held.popleft()[1]
        return due


def flipping(share, seed):
    rng = np.random.default_rng(seed)

    def flip(data):
        flips = (rng.random(len(data)) < share) << rng.integers(8, size=len(data))
        return (np.frombuffer(data, np.uint8) ^ flips).astype(np.uint8).tobytes()

    return flip


def dropping(share, seed):
    rng = np.random.default_rng(seed)
    return lambda data: np.frombuffer(data, np.uint8)[rng.random(len(data)) >= share].tobytes()


def repeating(share, seed):
    """Now and then, a frame comes twice, or any earlier one comes again."""
    rng, seen = np.random.default_rng(seed), []

    def repeat(data):
        *frames, unfinished = data.split(END)
        passed = []
        for frame in frames:
            seen.extend([frame] * bool(frame))
            passed.append(frame)
            if frame and rng.random() < share:
                passed.append(frame if rng.random() < 0.5 else seen[rng.integers(len(seen))])
        return END.join([*passed, unfinished])

    return repeat


class HostDiedError(Exception):
    pass


def dying(port, after):
    """The host is gone some bytes past `after`, in the middle of a frame."""

    def send(data):
        nonlocal after
        if after < len(data):
            cut = data.rindex(END, 0, max(after, data.index(END) + 1)) + 1
            port.write(data[:cut] + data[cut:].lstrip(END)[:7])
            raise HostDiedError
        after -= len(data)
        return data

    return Wire(port, down=send)


@contextlib.contextmanager
def pseudo_terminal(serve=None):
    """The name of a new terminal. `serve` takes the bytes that came, and gives those to send."""
    far, near = os.openpty()
    tty.setraw(near)
    done = threading.Event()

    def pump():
        while not done.is_set():
            arrived = os.read(far, 512) if select.select([far], [], [], 0.002)[0] else b""
            if serve:
                os.write(far, serve(arrived))

    thread = threading.Thread(target=pump)
    thread.start()
    try:
        yield os.ttyname(near)
    finally:
        done.set()
        thread.join()
        os.close(far)
        os.close(near)


def serving(port):
    def serve(data):
        port.write(data)
        return port.read(wait=True)

    return serve
