"""How many clocks the lane core's units take. The hardware checks each as it is built."""

from typing import NamedTuple

from gateprop.golden.lanes.config import LaneConfig


class Units(NamedTuple):
    """Each unit's own latency, in the order in which a sample meets them."""

    intake: int  # From a frame's last beat until the sequencer may start on it.
    beat_saturation: int  # From a beat until the intake has counted its values that did not fit.
    sequencer: int  # From a start, a pass's last slot or a verdict until the next slot.
    fetch: int  # From a slot's issue until it reaches lane 0.
    lane_sum: int  # From a slot reaching a lane until the accumulator shows its product.
    lane_saturation: int  # The same, until a weight is known not to fit.
    lane_write: int  # The same, until its write. The read is a clock after it arrives.
    gather: int  # From an accumulator's whole sum until it reaches the activation unit.
    activation: int
    judge: int  # From a sum of the last layer until its answer: the output, class and level.
    results: int  # From an answer until it is on the result port, at the earliest.
    late_targets: int  # From a sample's last late target until its answers can be replayed.
    error: int  # From an answer until its error.
    replay: int  # The same for an answer that is replayed.
    gate: int  # From a sample's last error until the verdict on learning from it.
    delta: int  # From an error until its delta.
    delta_read: int  # From a run's first slot until the delta of lane 0's neuron is read.
    back_sum: int  # From the last lane's accumulator until a hidden neuron's error.
    back_sum_spacing: int  # Between two groups' parts of that error.
    host_answer: int  # From the last lane's accumulator until the word is on the host port.


class Latencies(NamedTuple):
    """Clocks after a slot's issue, for lane 0. Lane k is k later, unless said otherwise."""

    accumulator: int
    write: int
    output: int  # After a forward run's last slot.
    answer: int  # The same.
    hidden_error: int  # After a backward slot of the last group, for all lanes together.
    hidden_delta: int  # The same.
    write_saturations: int  # On the port, for all lanes together.
    host_read: int  # After the request is taken.
    host_turnaround: int  # After a request, until a sample or a request of the other kind.
    settle: int  # After a learning sample's last slot, until its writes can be read.


def unit_latencies(core: LaneConfig) -> Units:
    network, front_end = core.network, core.network.front_end
    words = 3 if front_end.inputs else 1
    gate = 4 if core.keeps_score else 1
    gather_levels = max(1, ((core.lanes - 1).bit_length() + 1) // 2)  # Each merges four lanes.
    return Units(
        intake=words + (3 if core.values_per_beat > 1 else 1),
        beat_saturation=words + 1,
        sequencer=2,
        fetch=3,
        lane_sum=6,
        lane_saturation=7,
        lane_write=8 if core.single_port else 7,
        gather=gather_levels + bool(network.linear),
        activation=5,
        judge=6 if network.levels else 5,
        results=3 + gate if core.shows_score else 2,
        late_targets=4 if front_end.targets else 2,
        error=1,
        replay=3,
        gate=gate,
        delta=8 if network.output_has_slope else 6,
        delta_read=3,
        back_sum=3,
        back_sum_spacing=4,
        host_answer=1,
    )


def slot_latencies(units: Units, lanes: int) -> Latencies:
    accumulator = units.fetch + units.lane_sum
    chain_end = accumulator + lanes - 1
    return Latencies(
        accumulator=accumulator,
        write=units.fetch + units.lane_write,
        output=accumulator + units.gather + units.activation,
        answer=accumulator + units.gather + units.judge,
        hidden_error=chain_end + units.back_sum,
        hidden_delta=chain_end + units.back_sum + units.delta,
        write_saturations=units.fetch + units.lane_saturation + lanes + 1,
        host_read=chain_end + units.host_answer,
        host_turnaround=chain_end + units.host_answer + 1,
        settle=units.lane_write - 1,
    )
