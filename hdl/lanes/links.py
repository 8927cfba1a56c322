"""What the lane core's units hand to each other, in the order in which a sample meets it."""

from amaranth.hdl import signed
from amaranth.lib.wiring import In, Out, Signature

from gateprop.golden.bench.address_map import HOST_DATA_BITS
from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.interfaces import flow, record

LOOKUP_LATENCY = 2  # Block RAM answers too slowly to feed logic, so a register follows it.


def frame(core: LaneConfig) -> Signature:
    """The oldest sample in the intake. It is `valid` from its arrival until it is `done`."""
    return flow(
        entries=index_bits(core.network.inputs + 1),  # How many inputs the lanes must visit.
        learning=1,  # It came with `learn`, and is well formed.
        malformed=1,
        late=1,  # Its targets come on their own stream.
        decided=1,  # Its targets are the core's own decisions.
        rate=core.network.rate.width - 1,
    )


def progress() -> Signature:
    """How far the sequencer is with the oldest sample."""
    return record(
        idle=1,  # It has none, and every new weight can be read.
        start=1,
        done=1,  # It needs nothing more from the intake.
        learned=1,  # With `done`: the sample counts as a step.
    )


def lookup(count: int, bits: int) -> Signature:
    """Asks for one of `count` words. `value` follows `enable` by `LOOKUP_LATENCY`."""
    return Signature({"enable": Out(1), "index": Out(index_bits(count)), "value": In(signed(bits))})


def entry_lookup(core: LaneConfig) -> Signature:
    """A lookup of a sample's input, with its row of weights. Both are zero without `enable`."""
    network = core.network
    members = lookup(network.inputs, network.input.width).members
    return Signature({**members, "row": In(index_bits(network.inputs + 1))})


def target_lookup(core: LaneConfig) -> Signature:
    return lookup(core.network.outputs, core.network.layers[-1].output.width)


def issue(core: LaneConfig) -> Signature:
    """A slot before its input has been fetched."""
    network = core.network
    return record(
        phase=2,
        layer=core.layer_bits,
        live=1,  # It does work, and is not padding.
        first=1,  # It begins a run.
        last=1,  # It ends a run.
        first_group=1,
        last_group=1,
        bias=1,  # The input is the constant of row 0.
        from_sample=1,  # The input is the sample's entry number `source`.
        from_hidden=1,  # The input is the output of hidden neuron number `source`.
        source=index_bits(max(network.inputs, core.hidden_neurons)),
        row=index_bits(max(network.shape[:-1]) + 1),  # An entry brings its own.
        first_address=core.bank_address_bits,  # Of the group's row 0.
        last_lane=index_bits(core.lanes),
        first_delta=index_bits(core.learning_neurons),  # Where lane 0's delta is stored.
    )


def request(core: LaneConfig) -> Signature:
    """A read or write that the host port has taken."""
    return flow(
        write=1,
        address=core.bank_address_bits,
        lane=index_bits(core.lanes),
        is_register=1,  # The seed at address 0, or the step at 1.
        data=HOST_DATA_BITS,
    )


def sums(bits: int) -> Signature:
    """Neurons' sums, in the order of the forward passes."""
    return flow(total=signed(bits))


def outputs(core: LaneConfig) -> Signature:
    """Neurons' outputs, layer by layer."""
    return flow(hidden=1, value=signed(core.output_bits))  # `hidden` is low unless `valid`.


def answer(core: LaneConfig) -> Signature:
    """One of the last layer's outputs, with all that is known of it."""
    network = core.network
    word = signed(network.layers[-1].output.width)
    return flow(
        index=index_bits(network.outputs),
        last=1,
        output=word,
        cleared=2,  # Its sum's `clearance` of the margin.
        level=word,  # The nearest level.
        symbol=signed(core.target_bits),  # That level, as a port carries it.
        has_targets=1,  # Now or later: its error is wanted.
        target=word,  # If it came in the frame.
        malformed=1,
        winner=index_bits(network.outputs),  # With `last`.
        mistake=1,  # With `last`.
    )


def output_errors(core: LaneConfig) -> Signature:
    network = core.network
    width = network.layers[-1].output.width
    return flow(
        learning=1,  # `valid`, for a sample that came with `learn`.
        last=1,
        error=signed(width + 1),
        output=signed(width),
        rate=network.rate.width - 1,  # It holds until the next sample's errors.
        abandoned=1,  # In place of `valid`: the remaining targets were skipped.
    )


def verdict() -> Signature:
    """Whether the sample whose errors have just passed is to be learned from.

    Without a score, `learn` rises as soon as one error has left the dead zone, before `valid`.
    """
    return flow(learn=1)


def score(core: LaneConfig) -> Signature:
    return record(total=core.network.score_bits, fault=1)


def hidden_errors(core: LaneConfig) -> Signature:
    """`layer` counts from the first that learns."""
    return flow(
        layer=core.layer_bits, error=signed(core.delta_bits), output=signed(core.output_bits)
    )


def deltas(core: LaneConfig) -> Signature:
    """Neurons' deltas, from the last layer back."""
    return flow(value=signed(core.delta_bits))
