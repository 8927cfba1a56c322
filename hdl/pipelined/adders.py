"""A graph of shifts and adds, with registers between its clocks."""

from amaranth.hdl import Cat, Const, Module, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.pipelined.adder_graph import ONE, AdderGraph, Range, Term
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.rounding import floor_shift


def _shape(values: Range) -> Shape:
    return Shape(values.bits, signed=values.lowest < 0)


class Adders(wiring.Component):
    """Weighs its inputs by constants, with shifts and adds. It takes a sample on every clock.

    input*   in   each within its range in the graph
    output*  out  `latency` clocks later, through logic that wants a register next
    """

    def __init__(self, graph: AdderGraph) -> None:
        self._graph, self.latency = graph, graph.clocks - 1
        inputs = {f"input{n}": In(_shape(ends)) for n, ends in enumerate(graph.inputs)}
        ranges = map(graph.range_of, graph.outputs)
        outputs = {f"output{n}": Out(_shape(ends)) for n, ends in enumerate(ranges)}
        super().__init__(inputs | outputs)
        self.inputs = [getattr(self, name) for name in inputs]
        self.outputs = [getattr(self, name) for name in outputs]

    def elaborate(self, platform: object) -> Module:
        m, graph = Module(), self._graph
        # Each node on its own clock, and then on as many later ones as it is read.
        copies = {node: [port] for node, port in enumerate(self.inputs, ONE + 1)}

        def read(term: Term, clock: int) -> Value:
            """Its value, but for its shift and any subtraction."""
            if term.node == ONE:
                return Const(term.factor >> term.shift)
            chain, first = copies[term.node], graph.clock_of(term.node)
            while first + len(chain) <= clock:
                chain.append(register(m, chain[-1], f"{chain[0].name}_at{first + len(chain)}"))
            return chain[clock - first]

        for node, (first, second) in enumerate(graph.adders, graph.first_adder):
            # Without `keep`, Yosys merges adders in a row into a compressor of more LUTs.
            name = f"sum{node - graph.first_adder}"
            total = Signal(_shape(graph.ranges[node]), name=name, attrs={"keep": 1})
            a, b = (read(term, graph.clock_of(node)) for term in (first, second))
            m.d.comb += total.eq(_sum(a, first.shift, b, second.shift, subtract=second.factor < 0))
            copies[node] = [total]
        for port, term in zip(self.outputs, graph.outputs, strict=True):
            m.d.comb += port.eq(read(term, self.latency).shift_left(term.shift))
        return m


def _sum(a: Value, a_shift: int, b: Value, b_shift: int, *, subtract: bool) -> Value:
    """One of the shifts is 0. That term's bits below the other's pass by the adder, if they can."""
    if a_shift:
        return a.shift_left(a_shift) - b if subtract else _sum(b, 0, a, a_shift, subtract=False)
    is_used_up = not a.shape().signed and b_shift >= len(a)
    above = Const(0) if is_used_up else floor_shift(a, b_shift)
    high = above - b if subtract else above + b
    if not b_shift:
        return high
    below = a if b_shift <= len(a) else a | Const(0, b_shift)
    joined = Cat(below[:b_shift], high)
    return joined.as_signed() if high.shape().signed else joined
