"""The host port: reads and writes of weights, seed and step, one at a time."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.address_map import HOST_DATA_BITS
from gateprop.golden.numbers.formats import index_bits
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.fold import UNUSED, Fold
from gateprop.golden.pipelined.schedule import HOST_WRITE_CLOCKS
from gateprop.hdl.lib.clocked import countdown, register
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.lib.trees import any_tree
from gateprop.hdl.pipelined.relay import flag, held


def request_signature(core: PipelinedConfig) -> wiring.Signature:
    """A request for a weight, as every layer sees it. It holds still while it is served.

    active   a request is being served, from the clock after it was taken
    reading  it is a read
    write    for one clock, `HOST_WRITE_CLOCKS` after it was taken: store `word`
    row      which row, counted through all matrices
    neuron   which neuron
    """
    return wiring.Signature(
        {
            "active": Out(1),
            "reading": Out(1),
            "write": Out(1),
            "row": Out(core.bank_address_bits),
            "neuron": Out(index_bits(core.bank_count)),
            "word": Out(signed(core.network.weight_bits)),
        }
    )


class HostPort(wiring.Component):
    """Serves one request at a time, and holds the seed and the step.

    valid, ready, write, addr, wdata, rvalid, rdata   the core's `host_` ports
    settled  in   no pass is under way, no update waits, and no sample will be admitted
    busy     out  a request is being served
    request  out  to the layers
    words    in   from each matrix: the weight that is being read, or zero
    learned  in   the step goes up
    """

    def __init__(self, core: PipelinedConfig, seed: int, step: int) -> None:
        self._core, self._seed, self._step = core, seed, step
        super().__init__(
            {
                "valid": In(1),
                "ready": Out(1),
                "write": In(1),
                "addr": In(core.host_address_bits),
                "wdata": In(HOST_DATA_BITS),
                "rvalid": Out(1),
                "rdata": Out(signed(HOST_DATA_BITS)),
                "settled": In(1),
                "busy": Out(1),
                "request": Out(request_signature(core)),
                "words": In(signed(core.network.weight_bits)).array(len(core.network.matrices)),
                "learned": In(1),
                "seed": Out(HOST_DATA_BITS),
                "step": Out(HOST_DATA_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        read_clocks = self._core.schedule.host_read
        left = countdown(read_clocks, "clocks_left")
        m.d.comb += [self.busy.eq(~left[-1]), self.ready.eq(self.valid & self.settled & left[-1])]
        with m.If(self.ready):
            m.d.sync += left.eq(Mux(self.write, HOST_WRITE_CLOCKS, read_clocks) - 2)
        with m.Elif(self.busy):
            m.d.sync += left.eq(left - 1)

        # While idle these follow the port, so that `ready` need not reach them.
        writing = held(m, ~self.busy, self.write, "writing")
        address = held(m, ~self.busy, self.addr, "address")
        word = held(m, ~self.busy, self.wdata, "word")
        is_register, is_step, ends = address[-1], address[0], left == 0
        store = flag(m, ends & writing, "store")
        m.d.comb += [
            self.request.active.eq(self.busy & ~is_register),
            self.request.reading.eq(flag(m, self.busy & ~writing, "reading")),
            self.request.write.eq(store),
            Cat(self.request.row, self.request.neuron).eq(address),
            self.request.word.eq(word),
        ]

        # Like the weights, these outlast a reset.
        seed = Signal(HOST_DATA_BITS, name="seed_register", init=self._seed, reset_less=True)
        step = Signal(HOST_DATA_BITS, name="step_register", init=self._step, reset_less=True)
        m.d.comb += [self.seed.eq(seed), self.step.eq(step)]
        with m.If(store & is_register & ~is_step):
            m.d.sync += seed.eq(word)
        with m.If(store & is_register & is_step):
            m.d.sync += step.eq(word)
        with m.Elif(self.learned):
            m.d.sync += step.eq(step + 1)

        answer = Mux(is_register, Mux(is_step, step, seed), any_tree(m, self.words, "weight"))
        m.d.comb += self.rvalid.eq(flag(m, ends & ~writing, "answered"))
        m.d.comb += self.rdata.eq(register(m, answer, "answer", self.rdata.shape()))
        return m


class Locator(wiring.Component):
    """Finds the cell and the slot of the host's request, one clock later.

    request         in   from the host port
    lines, columns  out  a bit for each: the cell lies where two cross. None, in another matrix
    slot            out  zero while no request is served
    """

    latency = 1

    def __init__(self, core: PipelinedConfig, fold: Fold) -> None:
        self._first_row, self._fold = core.bank_starts[fold.stage.index], fold
        super().__init__(
            {
                "request": In(request_signature(core)),
                "lines": Out(fold.lines),
                "columns": Out(fold.columns),
                "slot": Out(index_bits(fold.slots)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        fold, request = self._fold, self.request

        def is_row(rows: list[int]) -> Value:
            return request.row.matches(*(self._first_row + row for row in rows if row != UNUSED))

        def is_neuron(neurons: list[int]) -> Value:
            return request.neuron.matches(*(neuron for neuron in neurons if neuron != UNUSED))

        turn: Value = Const(0)
        for number, rows in enumerate(fold.rows.tolist()):
            turn |= or_zero(is_row(rows), Const(number))
        first_slot: Value = Const(0)
        for group, neurons in enumerate(fold.neurons.tolist()):
            first_slot |= or_zero(is_neuron(neurons), Const(group * fold.turns))
        found = {
            "lines": Cat(map(is_row, fold.rows.T.tolist())),
            "columns": Cat(map(is_neuron, fold.neurons.T.tolist())),
            "slot": (first_slot + turn)[: len(self.slot)],
        }
        for name, value in found.items():
            m.d.comb += getattr(self, name).eq(
                flag(m, or_zero(request.active, value), f"found_{name}")
            )
        return m
