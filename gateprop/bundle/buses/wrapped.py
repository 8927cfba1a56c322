"""`--bus axi` and `--bus wishbone`: the core inside a wrapper that has registers."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from gateprop.bundle.buses.seam import Bus
from gateprop.bundle.exchanges import Beat, Exchange, Trial
from gateprop.bundle.vectors import BEAT, PEEK, POKE, TARGET, Vectors, side_by_side
from gateprop.golden.bench.architecture import Architecture
from gateprop.hdl.bus.axi import AxiWrapper
from gateprop.hdl.bus.register_map import Register, RegisterMap
from gateprop.hdl.bus.wishbone import WishboneWrapper
from gateprop.hdl.bus.word_layout import SUMMARY, WORD_BITS, Part
from gateprop.hdl.bus.wrapper import Ports, Wrapper
from gateprop.hdl.emit.verilog import to_verilog

# A bus takes some 25 clocks for a word, so a larger state moves through the core's own host port.
_MOST_WORDS_BY_BUS = 1024
_WORDS_TRIED_BY_BUS = 64
_SETTINGS = {
    "learn": Register.LEARN,
    "rate": Register.RATE,
    "target_source": Register.TARGET_SOURCE,
}

_Sender = Callable[[Vectors, Exchange], None]


class RegisterBus(Bus):
    """A wrapper with the registers of `RegisterMap`. Samples and results pass through those."""

    header = "header_registers.h.jinja"
    wrapper: ClassVar[type[Wrapper]]
    layout: RegisterMap

    def __init__(self, core: Architecture, module: str, rate: int) -> None:
        super().__init__(core, module, rate)
        self.layout = self.wrapper.layout_for(core)

    @property
    def top(self) -> str:
        return f"{self.module}_{self.name}"

    @property
    def ports(self) -> Ports:
        return self.wrapper.ports(self.layout)

    @property
    def state_places(self) -> np.ndarray:
        return self.layout.state_offsets

    def wrapper_files(self) -> dict[str, str]:
        design = self.wrapper(self.core, self.module, self.rate)
        return {f"{self.top}.v": to_verilog(design, self.top)}

    def _begin(self, vectors: Vectors) -> None:
        vectors.read([Register.ID, Register.RATE], [self.core.identity, self.rate])

    def _write_state(self, vectors: Vectors, words: list[int]) -> None:
        if len(words) <= _MOST_WORDS_BY_BUS:
            super()._write_state(vectors, words)
        else:
            vectors.write(self.core.state_addresses.tolist(), words, POKE)

    def _read_state(self, vectors: Vectors, words: list[int]) -> None:
        if len(words) <= _MOST_WORDS_BY_BUS:
            super()._read_state(vectors, words)
            return
        tried = np.linspace(0, len(words) - 1, _WORDS_TRIED_BY_BUS).astype(int)
        vectors.read(self.state_places[tried].tolist(), [words[index] for index in tried])
        vectors.state_at = len(vectors.expected)
        vectors.read(self.core.state_addresses.tolist(), words, PEEK)

    def _exchange(self, vectors: Vectors, trial: Trial) -> None:
        self._send(vectors, trial.exchanges, self._send_by_registers)

    def _send(self, vectors: Vectors, exchanges: list[Exchange], send: _Sender) -> None:
        """Each exchange, after the settings in which it differs from the one before."""
        settings: dict[Register, int] = {}
        for exchange in exchanges:
            first = exchange.sample[0]
            wanted = {place: first[port] for port, place in _SETTINGS.items() if port in first}
            changed = {place: word for place, word in wanted.items() if settings.get(place) != word}
            vectors.write(changed, changed.values())
            settings = wanted
            send(vectors, exchange)

    def _send_by_registers(self, vectors: Vectors, exchange: Exchange) -> None:
        *values, final = (v for beat in exchange.sample for v in self._values(beat, "sample_data"))
        vectors.write([*[Register.SAMPLE] * len(values), Register.SAMPLE_LAST], [*values, final])
        words = self._result_words(exchange)
        vectors.read([Register.RESULT] * len(words), words)
        for beat in exchange.late_targets:
            values = [0] if beat["target_skip"] else self._values(beat, "target_data")
            place = Register.TARGET_SKIP if beat["target_skip"] else Register.TARGET
            vectors.write([place] * len(values), values)

    def _end(self, vectors: Vectors, trial: Trial) -> None:
        lasts = [exchange.result[-1] for exchange in trial.exchanges]
        counts = {
            Register.SAMPLES: len(lasts),
            Register.MISTAKES: sum(beat["result_mistake"] for beat in lasts),
            Register.BAD_FRAMES: sum(beat["result_error"] for beat in lasts),
            Register.SATURATIONS: trial.saturations,
        }
        vectors.read(counts, counts.values())
        latest = trial.errors[-self.core.result_beats :]
        errors = [value for beat in latest for value in self._values(beat, "error_data")]
        for output, error in enumerate(errors[: self.core.network.outputs]):
            vectors.write([Register.ERROR], [output])
            vectors.read([Register.ERROR], [error])

    def _values(self, beat: Beat, port: str) -> list[int]:
        net = self.layout.ports[port]
        return [net.value(beat[port] >> at) for at in range(0, net.width, net.value_bits)]

    def _result_words(self, exchange: Exchange) -> list[int]:
        def word(beat: Beat, part: Part) -> int:
            return part.port.value(beat[part.port.name] >> part.first_bit)

        layout, last = self.layout, exchange.result[-1]
        words = [word(beat, part) for beat in exchange.result for part in layout.beat_words]
        summary = sum(last[net.name] << SUMMARY[net.name] for net in layout.summary_ports)
        return [*words, summary, *(word(last, part) for part in layout.score_words)]


class Axi(RegisterBus):
    name, wrapper = "axi", AxiWrapper

    @property
    def result_clocks(self) -> int:
        return self.layout.result_words // self.layout.stream_words

    def _exchange(self, vectors: Vectors, trial: Trial) -> None:
        """The last sample that is learned from, and the next, take the way through registers."""
        self._send(vectors, trial.exchanges[:-3], self._send_by_streams)
        vectors.write([Register.BY_REGISTERS], [1])
        self._send(vectors, trial.exchanges[-3:-1], self._send_by_registers)
        vectors.write([Register.BY_REGISTERS], [0])
        self._send(vectors, trial.exchanges[-1:], self._send_by_streams)
        vectors.errors += [self._in_slots(beat, "error_data", WORD_BITS) for beat in trial.errors]

    def _send_by_streams(self, vectors: Vectors, exchange: Exchange) -> None:
        slot, per_beat = self.layout.slot_bits, self.layout.stream_words
        for beat in exchange.sample:
            word = self._in_slots(beat, "sample_data", slot)
            vectors.steps.append((BEAT + beat["sample_last"], 0, word))
        for beat in exchange.late_targets:
            word = self._in_slots(beat, "target_data", slot)
            vectors.steps.append((TARGET + beat["target_skip"], 0, word))
        words = self._result_words(exchange)
        for at in range(0, len(words), per_beat):
            beat_words = ((word, WORD_BITS) for word in words[at : at + per_beat])
            vectors.expected.append((at + per_beat == len(words), side_by_side(beat_words)))

    def _in_slots(self, beat: Beat, port: str, bits: int) -> int:
        return side_by_side((value, bits) for value in self._values(beat, port))


class Wishbone(RegisterBus):
    name, wrapper = "wishbone", WishboneWrapper
