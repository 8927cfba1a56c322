"""A matrix's grid of cells, with the queues in which its updates wait."""

import numpy as np
from amaranth.hdl import Const, Module, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import index_bits
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.fold import Fold
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.dither import rounding_fraction
from gateprop.hdl.lib.selection import or_zero, select
from gateprop.hdl.pipelined.cell import Cell, read_latency
from gateprop.hdl.pipelined.deltas import delta_shape
from gateprop.hdl.pipelined.queue import Queue
from gateprop.hdl.pipelined.relay import later
from gateprop.hdl.pipelined.sums import line_shapes
from gateprop.hdl.pipelined.wires import assign

_MOVE = Queue.latency + 1  # The clock on which a slot's weights are moved.


class Weights(wiring.Component):
    """Shows one slot's weights on every clock, after landing the oldest update in them if told to.

    read, slot, turn  in   show this slot
    land              in   with `read`: first move it by the oldest update in the queues
    key               in   `Queue.latency` clocks later: that update's `step_key`
    weights           out  `latency` clocks later, by line and column
    saturated         out  with them: which had to be held
    keep_values       in   `value*` are a slot's inputs, for a later update
    keep_deltas       in   `deltas` are a slot's deltas, for a later update
    overwrite_lines, overwrite_columns, word
                      in   `latency` - 1 clocks after `slot`: the cell where they cross takes
                           `word`. The column and the word must be there a clock before too
    """

    latency = _MOVE + 1

    def __init__(self, core: PipelinedConfig, fold: Fold, matrix: np.ndarray) -> None:
        self._core, self._fold, self._matrix = core, fold, matrix
        network, word = core.network, signed(fold.stage.weight.width)
        self._learns = fold.stage.index in core.schedule.learners
        members = {
            "read": In(1),
            "slot": In(index_bits(fold.slots)),
            "weights": Out(word).array(fold.lines, fold.columns),
            "overwrite_lines": In(fold.lines),
            "overwrite_columns": In(fold.columns),
            "word": In(word),
        }
        shapes = line_shapes(fold) if self._learns else []
        if self._learns:
            members |= {f"value{line}": In(shape) for line, shape in enumerate(shapes)}
            members |= {
                "turn": In(index_bits(fold.turns)),
                "land": In(1),
                "key": In(dither.BITS),
                "saturated": Out(fold.cells),
                "keep_values": In(1),
                "keep_deltas": In(1),
                "deltas": In(delta_shape(network, fold.stage)).array(fold.columns),
            }
        super().__init__(members)
        self.values = [getattr(self, f"value{line}") for line in range(len(shapes))]
        dropped = network.dropped_bits(fold.stage)
        self._factors = [v.shift_right(dropped) if len(v) > 1 else v for v in self.values]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        fold, cells = self._fold, {}
        start = fold.by_cell(self._matrix).tolist()
        # Each column has a copy of its own, near its cells.
        words = [
            register(m, or_zero(chosen, self.word), f"column{column}_word")
            for column, chosen in enumerate(self.overwrite_columns)
        ]
        for line, column in np.ndindex(fold.lines, fold.columns):
            shape = self._factors[line].shape() if self._learns else None
            cell = Cell(self._core.network, fold.stage, start[line][column], shape)
            m.submodules[f"cell{line}_{column}"] = cells[line, column] = cell
            m.d.comb += [
                cell.overwrite.eq(self.overwrite_lines[line] & self.overwrite_columns[column]),
                cell.word.eq(words[column]),
                self.weights[line][column].eq(cell.weight),
            ]
        if fold.slots > 1:
            self._address(m, list(cells.values()))
        if self._learns:
            self._update(m, cells)
        return m

    def _address(self, m: Module, cells: list[Cell]) -> None:
        lead = read_latency(self._fold.slots)
        read = later(m, self.read, _MOVE - lead, "read")
        read_slot = delay(m, self.slot, _MOVE - lead, "read_slot")
        write = later(m, self.land, _MOVE, "write") if self._learns else Const(0)
        write_slot = delay(m, read_slot, lead, "write_slot")
        for cell in cells:
            m.d.comb += [cell.read.eq(read), cell.read_slot.eq(read_slot)]
            m.d.comb += [cell.write.eq(write), cell.write_slot.eq(write_slot)]

    def _update(self, m: Module, cells: dict[tuple[int, int], Cell]) -> None:
        fold = self._fold
        depth = self._core.waiting_updates * fold.slots
        values = m.submodules.inputs = Queue([each.shape() for each in self._factors], depth)
        deltas = Queue([each.shape() for each in self.deltas], depth, fleeting=True)
        m.submodules.deltas = deltas
        m.d.comb += [values.push.eq(self.keep_values), *assign(values.tail, self._factors)]
        m.d.comb += [deltas.push.eq(self.keep_deltas), *assign(deltas.tail, self.deltas)]
        m.d.comb += [values.pop.eq(self.land), deltas.pop.eq(self.land)]

        turn = delay(m, self.turn, Queue.latency, "turn")
        fractions = [self._fraction(turn, line) for line in range(fold.lines)]
        for place, ((line, column), cell) in enumerate(cells.items()):
            m.d.comb += [
                cell.value.eq(values.head[line]),
                cell.delta.eq(deltas.head[column]),
                cell.fraction.eq(fractions[line]),
                self.saturated[place].eq(cell.saturated),
            ]

    def _fraction(self, turn: Value, line: int) -> Value:
        network = self._core.network
        row = select(turn, self._fold.rows[:, line].clip(0).tolist())
        layer = Const(self._fold.stage.index, index_bits(len(network.matrices)))
        return rounding_fraction(network, self.key, layer, row)
