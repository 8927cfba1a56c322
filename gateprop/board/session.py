"""A board whose bitstream has been found to fit a model."""

import functools
import json
import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from gateprop.board.errors import LinkError
from gateprop.board.link import Link
from gateprop.board.ports import Port
from gateprop.board.requests import Request, Requests, from_bytes
from gateprop.golden.bench.actions import Samples
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State
from gateprop.hdl.link.protocol import COUNTER_BITS, IDENTITY, VERSION, Identity, LinkConfig
from gateprop.model import Model
from gateprop.progress import Progress, silent

_NOBODY = 0


class Session:
    """Its methods take and give raw integers. The port stays the caller's to close."""

    def __init__(self, port: Port, model: Model, progress: Progress = silent) -> None:
        self.link = Link(port)
        self.config = _matching(self.link.greeting.identity, model.network, port.name)
        self._requests, self._progress = Requests(self.config), progress
        # Weights mean something only with the columns and scales that they were trained on.
        columns = json.dumps(model.encoding.to_json(), sort_keys=True).encode()
        self._mark = 1 + zlib.crc32(columns) % (2**COUNTER_BITS - 1)
        self._owner = self.link.greeting.owner

    def load(self, state: State) -> None:
        """The board counts as empty until the last word is in."""
        requests, words = self._requests, self.config.core.state_words(state)
        writes = [requests.write(block, words) for block in requests.blocks()]
        all_of_it = [requests.mark(_NOBODY), *writes, requests.mark(self._mark)]
        self._exchange("loading the weights", all_of_it, len(all_of_it))
        self._owner = self._mark

    def read_state(self) -> State:
        if self._owner != self._mark:
            held = "no weights" if self._owner == _NOBODY else "the weights of other data's model"
            raise LinkError(f"the board on {self.link.port.name} holds {held}")
        blocks = list(self._requests.blocks())
        reads = map(self._requests.read, blocks)
        answers = self._exchange("reading the weights", reads, len(blocks))
        words = np.empty(len(self.config.core.state_addresses), np.int64)
        for block, answer in zip(blocks, answers, strict=True):
            data = np.frombuffer(answer, np.uint8).reshape(-1, block.word_bytes)
            words[block.positions] = from_bytes(data, signed=True)
        return self.config.core.state_from_words(words)

    def learn(
        self, inputs: np.ndarray, targets: np.ndarray, batches: Iterable[Samples], total: int
    ) -> int:
        """Learn from the rows in each batch's order, at its rates. Returns the mistakes."""
        packed = functools.cache(lambda row: self._requests.learn(inputs[row], targets[row]))

        def requests() -> Iterator[Request]:
            for batch in batches:
                rows, rates = np.asarray(batch.order), np.broadcast_to(batch.rate, len(batch))
                for row, rate in zip(rows.tolist(), rates.tolist(), strict=True):
                    yield self._requests.at_rate(packed(row), rate)

        before = self.link.mistakes
        self._exchange("training on the board", requests(), total)
        return self.link.mistakes - before

    def infer(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's outputs and winning class."""
        config, outputs = self.config, self.config.core.network.outputs
        requests = map(self._requests.infer, inputs)
        answers = b"".join(self._exchange("predicting on the board", requests, len(inputs)))
        class_at = outputs * config.output_bytes
        data = np.frombuffer(answers, np.uint8).reshape(-1, class_at + config.class_bytes)
        values = data[:, :class_at].reshape(-1, outputs, config.output_bytes)
        return from_bytes(values, signed=True), from_bytes(data[:, class_at:], signed=False)

    def _exchange(self, activity: str, requests: Iterable[Request], total: int) -> list[bytes]:
        return self.link.exchange(requests, lambda done: self._progress(activity, done, total))


def _matching(identity: bytes, network: Network, port: str) -> LinkConfig:
    """The design that the board describes, if it was built for `network`."""
    built = "by another version of gateprop"
    if identity[0] == VERSION and len(identity) == IDENTITY.size:
        told = Identity(*IDENTITY.unpack(identity))
        core = LaneArchitecture(
            network, told.lanes, told.learning, told.skip_zeros, told.single_port
        )
        config = LinkConfig(core, told.bit_clocks)
        own = config.identity
        if own == told:
            return config
        built = "for other hidden layers, number formats or training options than this model's"
        if own._replace(fingerprint=told.fingerprint) != told:
            shape = "-".join([str(told.inputs), *"n" * (told.layers - 1), str(told.outputs)])
            built = f"for a {shape} network, and this model is {network}"
    raise LinkError(f"the bitstream on {port} was built {built}: run `gateprop board build` again")
