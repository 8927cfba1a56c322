"""The core's ports and probed nets, by their Verilog names, in the order of a trace's columns."""

from dataclasses import dataclass

from gateprop.golden.lanes.config import HOST_DATA_BITS, CoreConfig
from gateprop.golden.numbers.formats import index_bits

# Columns of a stimulus.
(
    RST,
    SAMPLE_VALID,
    SAMPLE_DATA,
    SAMPLE_LAST,
    LEARN,
    RATE,
    RESULT_READY,
    HOST_VALID,
    HOST_WRITE,
    HOST_ADDR,
    HOST_WDATA,
) = range(11)

# Columns of a trace: the output ports, the shared nets, then four for each lane.
(
    SAMPLE_READY,
    RESULT_VALID,
    RESULT_DATA,
    RESULT_LAST,
    RESULT_CLASS,
    RESULT_MISTAKE,
    RESULT_ERROR,
    HOST_READY,
    HOST_RVALID,
    HOST_RDATA,
    SATURATIONS,
    ISSUE_PHASE,
    ISSUE_LAYER,
    ACTIVATION_VALID,
    ACTIVATION_OUTPUT,
    DELTA_VALID,
    DELTA_OUTPUT,
    FIRST_LANE,
) = range(18)
ACCUMULATOR, WRITE_ENABLE, WRITE_ADDR, WRITE_DATA, LANE_COLUMNS = range(5)

UNSPECIFIED = -(2**63)  # Expected of a payload while its valid or enable is low.
UNKNOWN = -1  # Observed when any bit is X or Z. Other observations are unsigned bit patterns.


@dataclass(frozen=True)
class Net:
    name: str
    width: int
    signed: bool = False
    rest: int = 0  # What an idle core shows.
    meaning: str = ""

    def value(self, bits: int) -> int:
        """The number that a bit pattern stands for."""
        bits &= (1 << self.width) - 1
        return bits - (1 << self.width) if self.signed and bits >> (self.width - 1) else bits


def input_ports(core: CoreConfig) -> tuple[Net, ...]:
    """Every input but the clock."""
    network = core.network
    return (
        Net("rst", 1, meaning="Synchronous reset, active high. Keeps weights, seed and step."),
        Net("sample_valid", 1, meaning="A beat of a sample is offered."),
        Net("sample_data", network.sample_bits, True, meaning="The inputs, then any targets."),
        Net("sample_last", 1, meaning="This beat ends the sample."),
        Net("learn", 1, meaning="Read with a sample's first beat: targets follow, so learn."),
        Net("rate", network.rate.width - 1, meaning="Read with a sample's first beat."),
        Net("result_ready", 1, meaning="The result beat is taken."),
        Net("host_valid", 1, meaning="A read or write of a weight, the seed or the step."),
        Net("host_write", 1, meaning="1 writes, 0 reads."),
        Net("host_addr", core.host_address_bits, meaning="What to read or write."),
        Net("host_wdata", HOST_DATA_BITS, meaning="The word to write."),
    )


def output_ports(core: CoreConfig) -> tuple[Net, ...]:
    network = core.network
    result_bits = network.layers[-1].output.width

    def payload(name: str, width: int, meaning: str, signed: bool = False) -> Net:
        return Net(name, width, signed, UNSPECIFIED, meaning)

    return (
        Net("sample_ready", 1, rest=1, meaning="The sample beat is taken."),
        Net("result_valid", 1, meaning="A beat of a result is offered: one for each output."),
        payload("result_data", result_bits, "One neuron's output.", signed=True),
        payload("result_last", 1, "This beat ends the result."),
        payload("result_class", index_bits(network.outputs), "Last beat: the winning class."),
        payload("result_mistake", 1, "Last beat: the sample was learned from, and was missed."),
        payload("result_error", 1, "The sample had the wrong length, and was not learned from."),
        Net("host_ready", 1, meaning="The request is taken. Requests wait for a sample to end."),
        Net("host_rvalid", 1, meaning="A read's word is on `host_rdata`, for this clock only."),
        payload("host_rdata", HOST_DATA_BITS, "The word read; a weight is sign-extended.", True),
        Net("saturations", index_bits(core.lanes + 4), meaning="How many values just saturated."),
    )


def probes(core: CoreConfig) -> tuple[Net, ...]:
    """The internal nets that lockstep compares."""
    nets = [
        Net("issue_phase", 2),
        Net("issue_layer", index_bits(len(core.network.layers)), rest=UNSPECIFIED),
        Net("activation_valid", 1),
        Net("activation_output", core.output_bits, True, UNSPECIFIED),
        Net("delta_valid", 1),
        Net("delta_output", core.delta_bits, True, UNSPECIFIED),
    ]
    for lane in range(core.lanes):
        nets += [
            Net(f"lane{lane}_accumulator", core.accumulator_bits, True),
            Net(f"lane{lane}_write_enable", 1),
            Net(f"lane{lane}_write_addr", core.bank_address_bits, rest=UNSPECIFIED),
            Net(f"lane{lane}_write_data", core.network.weight_bits, True, UNSPECIFIED),
        ]
    return tuple(nets)


def traced_nets(core: CoreConfig) -> tuple[Net, ...]:
    return output_ports(core) + probes(core)
