"""One matrix with all its logic: a layer, or the linear path.

inputs -> Weights -> Sums -> plus any bypass -> Activate -> outputs
           ^   |
           |   +-- the weights that the sample saw --> Backward -> the deltas below
           +------------------- deltas -------------------^
"""

from collections.abc import Sequence

import numpy as np
from amaranth.hdl import Const, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers import dither
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.hdl.lib.activations import Activate
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.rounding import floor_shift
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.lib.trees import any_tree
from gateprop.hdl.pipelined.backward import Backward
from gateprop.hdl.pipelined.deltas import delta_shape
from gateprop.hdl.pipelined.host import Locator, request_signature
from gateprop.hdl.pipelined.queue import Queue
from gateprop.hdl.pipelined.relay import Relay, held, later
from gateprop.hdl.pipelined.saturation_count import tally
from gateprop.hdl.pipelined.sums import Sums, line_shapes
from gateprop.hdl.pipelined.turns import Walk, deal, gather, in_turns, walk
from gateprop.hdl.pipelined.weights import Weights
from gateprop.hdl.pipelined.wires import assign


class Layer(wiring.Component):
    """A weight matrix, with its forward pass, its backward pass and its update.

    It takes a pass, and a lesson, once in `interval` clocks. It has only the ports that it needs.
    The schedule's `Forward` names the clocks of a pass:

    start, answers, learns, lands  in   at `start`: as `Admission` gives them
    key      in   `Queue.latency` clocks later: the `step_key` of the update that lands
    inputs   in   at `inputs`
    bypass   in   at `bypass_at`: the linear path's totals
    totals   out  at `totals`
    outputs  out  at `outputs`

    Its `Backward` names those of a lesson:

    teach    in   at `start`
    deltas   in   at `deltas`
    below    out  at the `deltas` of the layer below

    request, word    the host's request, and the weight that it reads or else zero
    weights, sums    out  of each slot and of each group, for lockstep
    forward, backward, update  out  from `start` or `teach`, for as long as it takes slots
    saturated_*      out  counts, on the clocks of the schedule's `Counted` less its last tree
    """

    def __init__(self, core: PipelinedConfig, index: int, matrix: np.ndarray) -> None:
        network, schedule = core.network, core.schedule
        fold = self._fold = schedule.folds[index]
        stage, is_layer = fold.stage, index <= schedule.last
        self._core, self._at = core, schedule.forward[index]
        self._learns = index in schedule.learners
        self._joins = bool(network.linear) and index == schedule.last
        self.bypass_at = self._at.sums - 1 - (fold.groups > 1)

        total = signed(network.sum_bits(stage))
        self._weights, self._sums = Weights(core, fold, matrix), Sums(network, fold)
        self._activations = [Activate(stage, total.width) for _ in range(fold.columns * is_layer)]
        passes_back = is_layer and index - 1 in schedule.learners
        self._backward = Backward(core, fold) if passes_back else None
        self._check_latencies()

        members = {
            "start": In(1),
            "answers": In(1),
            "forward": Out(1),
            "inputs": In(signed(stage.input.width)).array(stage.fan_in),
            "request": In(request_signature(core)),
            "word": Out(signed(stage.weight.width)),
            "weights": Out(signed(stage.weight.width)).array(fold.lines, fold.columns),
            "sums": Out(total).array(fold.columns),
        }
        if is_layer:
            members["outputs"] = Out(signed(stage.output.width)).array(stage.neurons)
            members["saturated_outputs"] = Out(range(stage.neurons + 1))
        if index >= schedule.last:
            members["totals"] = Out(total).array(stage.neurons)
        if self._joins:
            members["bypass"] = In(signed(network.sum_bits(network.matrices[-1]))).array(
                stage.neurons
            )
        if self._learns:
            members |= {"learns": In(1), "lands": In(1), "key": In(dither.BITS), "teach": In(1)}
            members |= {"backward": Out(1), "update": Out(1)}
            members["deltas"] = In(delta_shape(network, stage)).array(stage.neurons)
            members["saturated_weights"] = Out(range(stage.rows * stage.neurons + 1))
        if passes_back:
            below = delta_shape(network, network.stages[index - 1])
            members["below"] = Out(below).array(stage.fan_in)
            members["saturated_below"] = Out(range(stage.fan_in + 1))
        super().__init__(members)

    def _check_latencies(self) -> None:
        at, fold, index = self._at, self._fold, self._fold.stage.index
        assert at.weights == at.start + self._weights.latency
        assert at.sums == at.weights + fold.turns - 1 + self._sums.latency + self._joins
        for activation in self._activations:
            assert at.outputs == at.sums + fold.slots - fold.turns + activation.latency + 1
        if self._backward:
            lesson = self._core.schedule.backward
            assert lesson[index - 1].deltas == lesson[index].start + self._backward.latency

    def elaborate(self, platform: object) -> Module:
        m = Module()
        fold, weights = self._fold, self._weights
        m.submodules.weights, m.submodules.sums = weights, self._sums
        sample = Relay(m, self.answers, self._at.start, self._core.interval, "sample")
        slots = walk(m, self.start, fold.turns, fold.groups, "pass")
        values = self._deal_inputs(m, sample)
        self._weigh(m, slots, values)
        m.d.comb += assign(self.weights, weights.weights)

        m.d.comb += self.forward.eq(self._throughout(m, slots, self.answers, "answering"))
        summed = later(
            m, self.forward & slots.last_turn, weights.latency + self._sums.latency, "summed"
        )
        sums = list(self._sums.sums)
        if self._joins:
            sums, summed = self._join(m, sample, sums, summed), later(m, summed, 1, "joined")
        m.d.comb += assign(self.sums, sums)
        if "totals" in self.signature.members:
            if fold.groups > 1:
                sums = gather(m, summed, sums, fold.groups, len(self.totals), "total")
            m.d.comb += assign(self.totals, sums)
        if self._activations:
            self._activate(m, sample, summed)
        if self._learns:
            self._land(m, slots)
            self._learn(m, slots, values)
        return m

    def _throughout(self, m: Module, slots: Walk, flag: Value, name: str) -> Value:
        """A flag that came with `start`, on every clock of that pass."""
        if self._fold.slots == 1:
            return flag
        return Mux(self.start, flag, slots.valid & held(m, self.start, flag, name))

    def _deal_inputs(self, m: Module, sample: Relay) -> list[Value]:
        """Each line's input, on the clocks on which its weights are shown."""
        network, fold = self._core.network, self._fold
        hands = []
        for rows, shape in zip(fold.rows.T.tolist(), line_shapes(fold), strict=True):
            one = fold.stage.input.one if shape.signed else 1
            by_row = [Const(one * network.bias, shape), *self.inputs, Const(0, shape)]
            hands.append([by_row[row] for row in rows])
        if fold.slots == 1:
            return [hand[0] for hand in hands]
        return deal(m, sample.pulse(self._at.inputs), None, hands, "line")

    def _weigh(self, m: Module, slots: Walk, values: Sequence[Value]) -> None:
        """The host reads a weight as a sum in which its input is 1, and all others are 0."""
        fold, weights, sums, request = self._fold, self._weights, self._sums, self.request
        found = m.submodules.locator = Locator(self._core, fold)
        wiring.connect(m, wiring.flipped(request), found.request)
        m.d.comb += [
            weights.read.eq(slots.valid | request.reading),
            weights.slot.eq(slots.slot | found.slot),
            weights.overwrite_lines.eq(or_zero(request.write, found.lines)),
            weights.overwrite_columns.eq(found.columns),
            weights.word.eq(request.word),
            sums.muted.eq(or_zero(request.reading, ~found.columns)),
            *assign(sums.weights, weights.weights),
        ]
        frac = fold.stage.input.frac
        for line, (port, value) in enumerate(zip(sums.values, values, strict=True)):
            chosen = found.lines[line].shift_left(frac * (line < fold.input_lines))
            m.d.comb += port.eq(Mux(request.reading, chosen, value))
        if fold.turns > 1:
            m.d.comb += sums.first_turn.eq(
                delay(m, slots.first_turn, weights.latency, "first_turn")
            )
        words = [total[frac:][: len(self.word)] for total in sums.sums]
        m.d.comb += self.word.eq(any_tree(m, words, "host_word"))

    def _join(self, m: Module, sample: Relay, sums: list[Value], summed: Value) -> list[Value]:
        """`sums` with the linear path's added, one clock later."""
        shares = [floor_shift(total, self._core.network.linear_shift) for total in self.bypass]
        if self._fold.groups > 1:
            hands = in_turns(shares, self._fold.columns)
            shares = deal(m, sample.pulse(self.bypass_at), summed, hands, "bypass")
        return [
            register(m, own + share, f"joined{column}", self.sums[0].shape())
            for column, (own, share) in enumerate(zip(sums, shares, strict=True))
        ]

    def _activate(self, m: Module, sample: Relay, summed: Value) -> None:
        fold, units = self._fold, self._activations
        for column, unit in enumerate(units):
            m.submodules[f"activation{column}"] = unit
            m.d.comb += unit.total.eq(self.sums[column])
        valid = later(m, summed, units[0].latency, "activated")
        outputs = [unit.output for unit in units]
        m.d.comb += assign(
            self.outputs, gather(m, valid, outputs, fold.groups, len(self.outputs), "output")
        )
        flags = [register(m, valid & u.saturated, f"was_held{n}") for n, u in enumerate(units)]
        first = sample.pulse(self._at.outputs - fold.slots + fold.turns)
        tally(m, flags, first, sample.pulse(self._at.outputs), self.saturated_outputs)

    def _land(self, m: Module, slots: Walk) -> None:
        weights, at = self._weights, self._at
        m.d.comb += self.update.eq(self._throughout(m, slots, self.lands, "landing"))
        m.d.comb += [
            weights.land.eq(self.update),
            weights.turn.eq(slots.turn),
            weights.key.eq(self.key),
        ]
        update = Relay(m, self.lands, at.start, self._core.interval, "update")
        first, last = update.pulse(at.weights), update.pulse(at.weights + self._fold.slots - 1)
        tally(m, list(weights.saturated), first, last, self.saturated_weights)

    def _learn(self, m: Module, slots: Walk, values: Sequence[Value]) -> None:
        """Queue a sample's inputs as it passes, and its deltas when its lesson brings them."""
        fold, weights, backward = self._fold, self._weights, self._backward
        keep = later(
            m, self._throughout(m, slots, self.learns, "learning"), weights.latency, "keep"
        )
        m.d.comb += [weights.keep_values.eq(keep), *assign(weights.values, values)]

        lesson = Relay(m, self.teach, 0, self._core.interval, "lesson")
        taught = walk(m, self.teach, fold.turns, fold.groups, "lesson")
        m.d.comb += self.backward.eq(taught.valid)
        deltas = list(self.deltas)
        if fold.slots > 1:
            next_group = later(m, taught.valid & taught.last_turn, Queue.latency, "next_group")
            hands = in_turns(deltas, fold.columns)
            deltas = deal(m, lesson.pulse(Queue.latency - 1), next_group, hands, "column")
        m.d.comb += weights.keep_deltas.eq(later(m, taught.valid, Queue.latency, "taught"))
        m.d.comb += assign(weights.deltas, deltas)
        if backward is None:
            return

        m.submodules.backward = backward
        m.d.comb += [
            backward.keep.eq(keep),
            *assign(backward.weights, weights.weights[: fold.input_lines]),
            *assign(backward.values, values[: fold.input_lines]),
            backward.fetch.eq(taught.valid),
            backward.first_group.eq(taught.first_group),
            *assign(backward.deltas, deltas),
            *assign(self.below, backward.below),
        ]
        passed_back = lesson.pulse(backward.latency)
        tally(m, backward.saturated, passed_back, passed_back, self.saturated_below)
