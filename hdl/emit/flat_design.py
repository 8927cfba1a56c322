"""A design as one flat list of Yosys's cells, regrouped to read like the source.

Nothing here changes what the design does. Registers are cut into the fields that they hold, take
their resets and enables in, and logic that no port or probe depends on is left out.
"""

import itertools
import json
import operator
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from gateprop.hdl.emit.yosys import run_yosys

Bit = int | str  # A net's number, or a constant such as "0".
Bits = tuple[Bit, ...]
Scope = tuple[str, ...]  # The instance names that lead from the top to a module.

BITWISE = ("$and", "$or", "$xor", "$not")
_LOW_BITS_NEED_NO_HIGH_BITS = (*BITWISE, "$add", "$sub", "$mul", "$neg", "$mux")
_ORDERINGS = {"$lt": operator.lt, "$le": operator.le, "$gt": operator.gt, "$ge": operator.ge}
_DATA_PORTS = {"$dff": ("D", "Q"), "$mux": ("A", "B", "Y")}
_YOSYS_ATTRIBUTES = re.compile(
    r"hdlname|probe|init|unused_bits|enum_.*|full_case|src|module_not_derived"
)


@dataclass(frozen=True)
class Alias:
    """A name that the source gives to some bits."""

    scope: Scope
    name: str
    bits: Bits
    attributes: dict[str, str]


@dataclass(eq=False)
class Cell:
    scope: Scope
    name: str  # Of a memory or an instance. Other cells have none.
    kind: str
    parameters: dict[str, str | int]
    attributes: dict[str, str]
    inputs: dict[str, Bits] = field(default_factory=dict)
    outputs: dict[str, Bits] = field(default_factory=dict)

    def part(self, start: int, stop: int) -> "Cell":
        """The cell for only those bits of its output."""
        data = _DATA_PORTS.get(self.kind, ("Y",))

        def cut(ports: dict[str, Bits]) -> dict[str, Bits]:
            return {
                port: bits[start:stop] if port in data else bits for port, bits in ports.items()
            }

        width = {"WIDTH" if self.kind in _DATA_PORTS else "Y_WIDTH": stop - start}
        inputs, outputs = cut(self.inputs), cut(self.outputs)
        return replace(self, parameters=self.parameters | width, inputs=inputs, outputs=outputs)


class FlatDesign:
    """`cells` are in the order in which data flows through them, as far as loops allow."""

    def __init__(self, rtlil: str, probes: Collection[str] = ()) -> None:
        # Multiplexers become continuous assignments: an `always @*` block whose inputs never
        # change would stay at X under SystemVerilog's rules.
        tidy = ("proc -norom", "delete t:$check", "opt_expr", "opt_merge t:$dff %n")
        flatten = ("memory_collect", "flatten -noscopeinfo", "opt_expr", "write_json")
        modules = json.loads(run_yosys(rtlil, *tidy, *flatten))["modules"].values()
        (top,) = (module for module in modules if "top" in module["attributes"])

        self.inputs, self.outputs = (
            {name: tuple(p["bits"]) for name, p in top["ports"].items() if p["direction"] == way}
            for way in ("input", "output")
        )
        self.aliases: list[Alias] = []
        self.start_values: dict[Bit, str] = {}
        for name, net in top["netnames"].items():
            bits, attributes = tuple(net["bits"]), net["attributes"]
            self.start_values.update(zip(bits, attributes.get("init", "")[::-1], strict=False))
            if not net["hide_name"] and bits:
                self.aliases.append(Alias(*_place(name, attributes), bits, _own(attributes)))
        self._field_scopes: dict[Bits, set[Scope]] = {}
        for alias in self.aliases:
            if re.search(r"[.\[]", alias.name):
                self._field_scopes.setdefault(alias.bits, set()).add(alias.scope)
        self.probes = {a.name: a.bits for a in self.aliases if not a.scope and a.name in probes}
        self.cells = self._read_cells(top["cells"])
        self._drop_certain_comparisons()
        self._driver = {bit: cell for cell in self.cells for bit in all_bits(cell.outputs)}
        self._cut_into_fields()
        for cell in self._in_order():
            if cell.kind == "$dff":
                self._absorb_controls(cell)
        while self._trim():
            pass

    def _read_cells(self, described: dict[str, dict]) -> list[Cell]:
        driven = {"0", "1", "x", *all_bits(self.inputs)}
        for cell in described.values():
            ways = cell.get("port_directions", {})
            driven.update(b for p in ways if ways[p] == "output" for b in cell["connections"][p])
        cells = []
        for name, cell in described.items():
            attributes, ways = cell["attributes"], cell.get("port_directions")
            made = Cell(
                *_place(name, attributes), cell["type"], cell["parameters"], _own(attributes)
            )
            for port, bits in cell["connections"].items():
                # Yosys knows no directions of an instance. What nothing else drives, it does.
                is_output = ways[port] == "output" if ways else driven.isdisjoint(bits)
                (made.outputs if is_output else made.inputs)[port] = tuple(bits)
            cells.append(made)
        return cells

    def _drop_certain_comparisons(self) -> None:
        """Such as `index <= 3` of two bits, which a design's general code can make at some size."""
        known: dict[Bit, Bit] = {}
        for cell in self.cells:
            if cell.kind in _ORDERINGS and not int(str(cell.parameters["A_SIGNED"]), 2):
                ends = (_extremes(cell.inputs[port]) for port in "AB")
                results = set(itertools.starmap(_ORDERINGS[cell.kind], itertools.product(*ends)))
                if len(results) == 1:
                    known[cell.outputs["Y"][0]] = str(int(results.pop()))
        for ports in (self.outputs, self.probes, *(cell.inputs for cell in self.cells)):
            for port, bits in ports.items() if known else ():
                ports[port] = tuple(known.get(bit, bit) for bit in bits)

    def fields(self, bits: Bits, scope: Scope | None = None) -> list[Bits]:
        """The fields that make up all of `bits`, in `scope` or anywhere; else `bits` alone."""
        found, start = [], 0
        for stop in range(1, len(bits) + 1):
            scopes = self._field_scopes.get(bits[start:stop], ())
            if scopes and (scope is None or scope in scopes):
                found.append(bits[start:stop])
                start = stop
        return found if start == len(bits) else [bits]

    def _cut_into_fields(self) -> None:
        def cut(cell: Cell, starts: set[Bit]) -> None:
            (bits,) = cell.outputs.values()
            places = [0, *(at for at, bit in enumerate(bits) if at and bit in starts), len(bits)]
            if len(places) == 2:
                return
            parts = [cell.part(start, stop) for start, stop in itertools.pairwise(places)]
            self._driver |= {bit: part for part in parts for bit in all_bits(part.outputs)}
            # The multiplexers that choose between whole words are cut in the same places.
            for port in _DATA_PORTS[cell.kind][:-1]:
                source = self._driver.get(cell.inputs[port][0])
                if source and source.kind == "$mux" and source.outputs["Y"] == cell.inputs[port]:
                    cut(source, {part.inputs[port][0] for part in parts})

        for cell in self.cells:
            if cell.kind in _DATA_PORTS:
                (bits,) = cell.outputs.values()
                if self._driver[bits[0]] is cell:
                    cut(cell, {part[0] for part in self.fields(bits, cell.scope)})

    def _absorb_controls(self, register: Cell) -> None:
        """`q <= rst ? 0 : (go ? d : q)` becomes `if (rst) q <= 0; else if (go) q <= d`."""
        inputs, parameters, (q,) = register.inputs, register.parameters, register.outputs.values()

        def choice() -> dict[str, Bits] | None:
            mux = self._driver.get(inputs["D"][0])
            is_own = mux and mux.kind == "$mux" and mux.scope == register.scope
            return mux.inputs if mux and is_own and mux.outputs["Y"] == inputs["D"] else None

        if (mux := choice()) and all(isinstance(bit, str) for bit in mux["B"]):
            register.kind = "$sdff"
            parameters |= {"SRST_POLARITY": 1, "SRST_VALUE": "".join(map(str, mux["B"][::-1]))}
            inputs |= {"SRST": mux["S"], "D": mux["A"]}
        if (mux := choice()) and q in (mux["A"], mux["B"]):
            register.kind += "e"
            parameters["EN_POLARITY"] = int(mux["A"] == q)
            inputs |= {"EN": mux["S"], "D": mux["B" if mux["A"] == q else "A"]}

    def _trim(self) -> bool:
        """Drops the top bits of a result if nothing reads them. Returns whether it found any."""
        self.cells = list(self._in_order())
        read = {*all_bits(self.outputs), *all_bits(self.probes)}
        read.update(bit for cell in self.cells for bit in all_bits(cell.inputs))
        named = {alias.bits for alias in self.aliases}
        found = False
        for cell in self.cells:
            bits = cell.outputs.get("Y", ())
            if cell.kind in _LOW_BITS_NEED_NO_HIGH_BITS and bits and bits not in named:
                needed = max(at for at, bit in enumerate(bits, 1) if bit in read)
                if needed < len(bits):
                    self._driver |= dict.fromkeys(bits, cell.part(0, needed))
                    found = True
        return found

    def _in_order(self) -> Iterator[Cell]:
        """The cells that matter, each after those that it reads."""

        def sources(bits: Iterator[Bit]) -> Iterator[Cell]:
            return (self._driver[bit] for bit in bits if bit in self._driver)

        seen: set[Cell] = set()
        path: list[tuple[Cell | None, Iterator[Cell]]]
        path = [(None, sources(all_bits(self.outputs | self.probes)))]
        while path:
            cell, rest = path[-1]
            if source := next((source for source in rest if source not in seen), None):
                seen.add(source)
                path.append((source, sources(all_bits(source.inputs))))
            else:
                path.pop()
                if cell:
                    yield cell


def all_bits(ports: dict[str, Bits]) -> Iterator[Bit]:
    return itertools.chain.from_iterable(ports.values())


def _extremes(bits: Bits) -> tuple[int, int]:
    """The least and the greatest unsigned number that `bits` can hold."""
    least = sum(1 << at for at, bit in enumerate(bits) if bit == "1")
    return least, sum(1 << at for at, bit in enumerate(bits) if bit != "0")


def _place(name: str, attributes: dict[str, str]) -> tuple[Scope, str]:
    """Where something was before flattening, and what it was called there."""
    if name.startswith("$"):
        return tuple(re.findall(r"\\([^\\]+?)\.(?=[\\$])", name)), ""
    *scope, own = attributes.get("hdlname", name).split()
    is_hiding = own in scope  # It would hide its module's instance, which lint objects to.
    return tuple(scope), f"own_{own}" if is_hiding else own


def _own(attributes: dict[str, str]) -> dict[str, str]:
    return {k: v for k, v in attributes.items() if not _YOSYS_ATTRIBUTES.fullmatch(k)}
