"""What a core looks like from outside: its ports, its probes and its host port's addresses."""

import abc
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gateprop.golden.bench.address_map import HOST_DATA_BITS, AddressMap
from gateprop.golden.bench.nets import UNSPECIFIED, Net, by_column, first_columns
from gateprop.golden.numbers.formats import index_bits

ABSENT = -1


class Columns(NamedTuple):
    """Each port's first column: inputs in a stimulus, outputs in a trace. Some may be `ABSENT`."""

    rst: int
    sample_valid: int
    sample_data: int
    sample_last: int
    learn: int
    rate: int
    target_source: int
    target_valid: int
    target_data: int
    target_skip: int
    result_ready: int
    host_valid: int
    host_write: int
    host_addr: int
    host_wdata: int

    sample_ready: int
    result_valid: int
    result_data: int
    result_last: int
    result_class: int
    result_mistake: int
    result_error: int
    result_symbol: int
    result_score: int
    result_fault: int
    target_ready: int
    error_valid: int
    error_data: int
    host_ready: int
    host_rvalid: int
    host_rdata: int
    saturations: int

    probes: int  # They follow the output ports.


class Interface(AddressMap, abc.ABC):
    """The half of an `Architecture` that a core's own tracer and hardware are built on."""

    learning: bool  # False leaves out the backward pass and the update.
    live: bool = False  # It has the ports for late and decided targets, errors, symbols and scores.

    @property
    @abc.abstractmethod
    def probes(self) -> tuple[Net, ...]:
        """The internal nets that lockstep compares."""

    @property
    @abc.abstractmethod
    def most_saturations(self) -> int:
        """How many values can saturate in one clock."""

    @property
    def starts_empty(self) -> bool:
        """Whether the weights must be loaded through the host port after power-on."""
        return False

    @property
    def sample_values(self) -> int:
        """Values in a beat of `sample_data`."""
        return 1

    @property
    def result_values(self) -> int:
        """Values in a beat of `result_data`. The last beat is filled up with zeros."""
        return 1

    @property
    def has_target_stream(self) -> bool:
        return self.live and self.learning and not self.network.reconstruct

    @property
    def buffers_targets(self) -> bool:
        """Whether an idle core is ready for late targets."""
        return False

    @property
    def target_bits(self) -> int:
        """Width of a target as the ports carry it: a code, or else an output's word."""
        front_end = self.network.front_end
        return front_end.code_bits if front_end.targets else self.network.layers[-1].output.width

    @property
    def value_bits(self) -> int:
        """Width of a value in `sample_data`, which holds a signal or a target."""
        network = self.network
        signal_bits = network.front_end.code_bits or network.input.width
        return signal_bits if network.reconstruct else max(signal_bits, self.target_bits)

    @property
    def first_target(self) -> int:
        """How many values of a frame come before its targets."""
        return self.network.signals

    def frame_beats(self, *, targets: bool) -> int:
        """The length of a well-formed frame, with or without targets."""
        network, values = self.network, self.network.signals
        if targets and not network.reconstruct:
            values = self.first_target + network.outputs
        return -(-values // self.sample_values)

    @property
    def result_beats(self) -> int:
        return -(-self.network.outputs // self.result_values)

    @cached_property
    def input_ports(self) -> tuple[Net, ...]:
        """Every input but the clock."""
        network, values = self.network, self.sample_values
        meaning = "The inputs, then any targets."
        data = Net("sample_data", values * self.value_bits, True, meaning=meaning, values=values)
        return (
            Net("rst", 1, meaning="Synchronous reset, active high. Keeps weights, seed and step."),
            Net("sample_valid", 1, meaning="A beat of a sample is offered."),
            data,
            Net("sample_last", 1, meaning="This beat ends the sample."),
            Net("learn", 1, meaning="Read with a sample's first beat: targets follow, so learn."),
            Net("rate", network.rate.width - 1, meaning="Read with a sample's first beat."),
            *self._target_inputs(),
            Net("result_ready", 1, meaning="The result beat is taken."),
            Net("host_valid", 1, meaning="A read or write of a weight, the seed or the step."),
            Net("host_write", 1, meaning="1 writes, 0 reads."),
            Net("host_addr", self.host_address_bits, meaning="What to read or write."),
            Net("host_wdata", HOST_DATA_BITS, meaning="The word to write."),
        )

    @cached_property
    def output_ports(self) -> tuple[Net, ...]:
        network = self.network
        class_bits, count_bits = map(index_bits, (network.outputs, self.most_saturations + 1))
        return (
            Net("sample_ready", 1, rest=1, meaning="The sample beat is taken."),
            Net("result_valid", 1, meaning="A beat of a result is offered."),
            self._per_output("result_data", network.layers[-1].output.width, "The outputs."),
            _payload("result_last", 1, "This beat ends the result."),
            _payload("result_class", class_bits, "Last beat: the winning class."),
            _payload("result_mistake", 1, "Last beat: the sample had targets, and was missed."),
            _payload("result_error", 1, "The sample had the wrong length, and taught nothing."),
            *self._live_outputs(),
            Net("host_ready", 1, meaning="The request is taken. It waits for samples to end."),
            Net("host_rvalid", 1, meaning="A read's word is on `host_rdata`, for this clock only."),
            Net("host_rdata", HOST_DATA_BITS, True, UNSPECIFIED, "A weight is sign-extended."),
            Net("saturations", count_bits, meaning="How many values just saturated."),
        )

    def _target_inputs(self) -> Iterator[Net]:
        if self.has_target_stream:
            sources = "Read with `learn`. 0: targets are in the frame; 1: later; 2: decided."
            yield Net("target_source", 2, meaning=sources)
            yield Net("target_valid", 1, meaning="A beat of late targets is offered.")
            yield self._per_output("target_data", self.target_bits, "Laid out like a result.")
            yield Net("target_skip", 1, meaning="Ends a sample's targets: it teaches nothing.")

    def _live_outputs(self) -> Iterator[Net]:
        network = self.network
        if self.live and network.levels:
            yield self._per_output("result_symbol", self.target_bits, "The nearest levels.")
        if self.live and network.reconstruct:
            yield _payload("result_score", network.score_bits, "Last beat: summed squared error.")
            yield _payload("result_fault", 1, "Last beat: the score is a fault's.")
        if self.has_target_stream:
            rest = int(self.buffers_targets)
            yield Net("target_ready", 1, rest=rest, meaning="The beat of late targets is taken.")
        if self.live and self.learning:
            yield Net("error_valid", 1, meaning="A beat of errors is shown, for this clock only.")
            yield self._per_output("error_data", network.sample_bits + 1, "Targets less outputs.")

    def _per_output(self, name: str, bits: int, meaning: str) -> Net:
        """A port that is laid out in beats like a result."""
        values = self.result_values
        return Net(name, values * bits, True, UNSPECIFIED, meaning, values)

    @property
    def traced_nets(self) -> tuple[Net, ...]:
        return self.output_ports + self.probes

    @cached_property
    def columns(self) -> Columns:
        found = first_columns(self.input_ports) | first_columns(self.output_ports)
        found["probes"] = len(by_column(self.output_ports))
        return Columns(*(found.get(name, ABSENT) for name in Columns._fields))


def _payload(name: str, width: int, meaning: str) -> Net:
    return Net(name, width, rest=UNSPECIFIED, meaning=meaning)
