"""A named hierarchy as RTLIL again, for Yosys to write as Verilog."""

import itertools
import re
from collections.abc import Iterator, Sequence

from gateprop.hdl.emit.flat_design import Bit, Bits, Cell, Scope, all_bits
from gateprop.hdl.emit.naming import Hierarchy, Unit, Word, plain


def module_name(top: str, scope: Scope) -> str:
    """Two underscores, so that no other core's name can be the same by chance."""
    return "__".join([top, *map(plain, scope)])


def hierarchy_rtlil(hierarchy: Hierarchy, top: str, order: Sequence[str]) -> str:
    """The top lists the ports that are in `order` first. Memories are left without contents."""
    modules = (_Module(hierarchy, unit, top).lines(order) for unit in hierarchy.units)
    return "\n".join(itertools.chain.from_iterable(modules))


class _Module:
    def __init__(self, hierarchy: Hierarchy, unit: Unit, top: str) -> None:
        self._design, self._word_of = hierarchy.design, hierarchy.word_of
        self._unit, self._top = unit, top

    def lines(self, order: Sequence[str]) -> Iterator[str]:
        unit, design = self._unit, self._design
        wires = {name: word.bits for word, name in unit.names.items()}
        words = {name: word for word, name in unit.names.items()}
        inputs, outputs = ([unit.names[w] for w in ports] for ports in (unit.inputs, unit.outputs))
        if not unit.scope:
            inputs, outputs = list(design.inputs), list(design.outputs)
            wires |= design.outputs | design.probes
        kinds = dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output")
        listed = dict.fromkeys([*(() if unit.scope else order), *kinds])
        ports = {name: f"{kinds[name]} {number}" for number, name in enumerate(listed, 1)}

        yield f"module \\{module_name(self._top, unit.scope)}"
        for name, bits in wires.items():
            if name in words:
                yield from _attributes(self._wire_attributes(words[name]))
            yield f"wire width {len(bits)} {ports.get(name, '')} \\{name}"
        for name, bits in wires.items():
            if name not in words:
                yield f"connect \\{name} {self._signal(bits)}"
        for number, cell in enumerate(unit.cells):
            yield from self._cell(cell, number)
        for child in unit.children:
            yield f"cell \\{module_name(self._top, child.scope)} \\{plain(child.scope[-1])}"
            for word in child.inputs + child.outputs:
                yield f"connect \\{child.names[word]} \\{unit.names[word]}"
            yield "end"
        yield "end"

    def _wire_attributes(self, word: Word) -> dict[str, str]:
        attributes, cell = self._unit.attributes.get(word, {}), word.driver
        if cell and cell.scope == self._unit.scope and "dff" in cell.kind:
            start = "".join(self._design.start_values[bit] for bit in reversed(word.bits))
            return attributes | {"init": start}
        return attributes

    def _cell(self, cell: Cell, number: int) -> Iterator[str]:
        """Yosys writes cells in the order of their names."""
        name, parameters = (
            f"\\{plain(cell.name)}" if cell.name else f"${number:06}",
            cell.parameters,
        )
        if cell.kind == "$mem_v2":
            parameters = parameters | {"MEMID": name, "INIT": "x" * len(str(parameters["INIT"]))}
        if cell.kind == "$pmux":  # It becomes a function of this name.
            name = f"\\select__{self._unit.names[self._word_of[next(all_bits(cell.outputs))]]}"
        yield from _attributes(cell.attributes)
        yield f"cell {'' if cell.kind.startswith('$') else chr(92)}{cell.kind} {name}"
        yield from (f"parameter \\{key} {_constant(value)}" for key, value in parameters.items())
        for port, bits in (cell.inputs | cell.outputs).items():
            yield f"connect \\{port} {self._signal(bits)}"
        yield "end"

    def _signal(self, bits: Bits) -> str:
        def one(bit: Bit) -> str:
            if word := self._word_of.get(bit):
                return f"\\{self._unit.names[word]} [{word.bits.index(bit)}]"
            return f"1'{bit if isinstance(bit, str) else 'x'}"

        return f"{{ {' '.join(map(one, reversed(bits)))} }}"


def _attributes(attributes: dict[str, str]) -> Iterator[str]:
    return (f"attribute \\{name} {_constant(value)}" for name, value in attributes.items())


def _constant(value: str | int) -> str:
    """From a number, or from Yosys's JSON, which spells numbers in binary."""
    if isinstance(value, int):
        return str(value)
    if re.fullmatch("x+", value):
        return f"{len(value)}'x"
    if re.fullmatch("[01x]*", value):
        return f"{len(value)}'{value}"
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
