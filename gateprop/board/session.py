"""A board whose bitstream has been found to fit a model."""

import binascii
import contextlib
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from gateprop.board.link import Link
from gateprop.board.ports import Port
from gateprop.board.requests import Request, Requests, from_bytes
from gateprop.errors import BoardMismatchError, InputError, LinkError
from gateprop.golden.bench.actions import Samples, Settle
from gateprop.golden.bench.replay import through_ports
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.state import State
from gateprop.hdl.link.protocol import COUNTER_BITS, Identity, LinkConfig
from gateprop.model import Model
from gateprop.options import CoreOptions, only
from gateprop.progress import Progress, silent

BLOCK_ROWS = 16_384  # For one `check_answers`, after which the wire stands still for a moment.
_NOBODY = 0
_TRAINING = "training on the board"


class Session:
    """Its methods take and give raw integers. The port stays the caller's to close."""

    def __init__(self, port: Port, model: Model, progress: Progress = silent) -> None:
        self.link = Link(port)
        self.config = _matching(self.link.greeting.identity, model, port.name)
        self._requests, self._progress = Requests(self.config), progress
        # Weights mean something only with the columns and scales that they were trained on.
        columns = json.dumps(model.encoding.to_json(), sort_keys=True).encode()
        self._mark = 1 + zlib.crc32(columns) % (2**COUNTER_BITS - 1)
        self._owner, self._digest = self.link.greeting.owner, self.link.greeting.digest

    def check_learns(self) -> None:
        if not self.config.core.learning:
            raise LinkError("this bitstream cannot learn: build it without --inference-only")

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
            assert answer is not None  # A read is repeated until it is heard.
            words[block.positions] = from_bytes(answer, block.word_bytes)
        return self.config.core.state_from_words(words)

    def learn(self, script: Iterable[Samples | Settle], total: int) -> int:
        """Send `total` samples to learn from, and any between them. Returns the mistakes."""
        sent, before = 0, self.link.mistakes

        def requests() -> Iterator[Request]:
            nonlocal sent
            for action in script:
                if isinstance(action, Settle):
                    yield self._requests.settle()
                    continue
                for request in self._requests.samples(action, answered=False):
                    sent += request.teaches
                    yield request

        self.link.exchange(requests(), lambda _: self._progress(_TRAINING, sent, total))
        return self.link.mistakes - before

    def check_answers(
        self, rows: Samples, sums: np.ndarray, outputs: np.ndarray, first_row: int = 0
    ) -> None:
        """Have the board answer `rows`, which hold windows. It must give these `outputs`.

        A sample cannot be sent twice, since it may teach the core and move its delay line. So the
        board's digest of all its answers vouches for any that the wire has lost.
        """
        samples = through_ports(self.config.core.network, replace(rows, learn=True))[:]
        is_row = np.array(samples.learn)  # The other samples only fill the delay line.
        learn = is_row.copy()
        learn[is_row] = rows.learn
        heard = self.link.exchange(self._requests.samples(replace(samples, learn=learn), is_row))

        expected = self._requests.answers(outputs, self._verdicts(rows.inputs, sums, outputs))
        pairs = zip(heard, map(bytes, expected), strict=True)
        if wrong := [row for row, (got, right) in enumerate(pairs) if got not in (None, right)]:
            raise BoardMismatchError(
                f"the board and the golden model answer {len(wrong):,} of {len(heard):,} rows "
                f"differently, first row {first_row + wrong[0] + 1:,}"
            )
        self._digest = binascii.crc_hqx(expected.tobytes(), self._digest)
        if None in heard and self.link.greet_again().digest != self._digest:
            raise BoardMismatchError(
                "the board and the golden model differ in an answer that the wire has lost"
            )

    def _verdicts(self, inputs: np.ndarray, sums: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        if self.config.verdict.name == "result_score":
            return np.square(inputs - outputs).sum(axis=1)
        return sums[:, 0] >= 0 if sums.shape[1] == 1 else sums.argmax(axis=1)

    def _exchange(
        self, activity: str, requests: Iterable[Request], total: int
    ) -> list[bytes | None]:
        return self.link.exchange(requests, lambda done: self._progress(activity, done, total))


def _matching(identity: bytes, model: Model, port: str) -> LinkConfig:
    """The design that the board describes, if it was built for `model`."""
    network, told = model.network, Identity.from_bytes(identity)
    if told is None:
        built = "by another version of gateprop"
    elif (told.inputs, told.outputs, told.layers) != (
        network.inputs,
        network.outputs,
        len(network.layers),
    ):
        shape = "-".join([str(told.inputs), *"n" * (told.layers - 1), str(told.outputs)])
        built = f"for a {shape} network, and this model is {network}"
    else:
        with contextlib.suppress(InputError):  # Its options need not suit another network.
            gated = replace(network, fault_score=told.fault_score)
            core = choose_core(
                gated, weights=model.state.weights, **only(CoreOptions, told.options)
            )
            if core.identity == told.fingerprint:
                return LinkConfig(core, told.bit_clocks)
        built = "for other hidden layers, number formats or training options than this model's"
        if told.options.get("constant_weights"):
            built = "with other constant weights than this model's, or for other layers or formats"
    raise LinkError(f"the bitstream on {port} was built {built}: run `gateprop board build` again")
