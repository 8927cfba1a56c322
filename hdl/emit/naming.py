"""Puts a flat design's cells back into the source's modules, and names every net in each.

A word is all that one cell or one input port drives. Modules pass whole words to each other, so
each field of a register is a port of its own, and a module gets only the fields that it reads.
"""

import itertools
import re
from dataclasses import dataclass, field

from gateprop.hdl.emit.flat_design import BITWISE, Alias, Bits, Cell, FlatDesign, Scope, all_bits

INLINE = "inline__"  # Starts the name of a net whose expression can stand where it is read.
_MOST_OPERATORS = 5  # In one statement.
_ARITHMETIC = ("$add", "$sub", "$mul")
_PREDICATE = re.compile(r"\$(eq|ne|lt|le|gt|ge|logic_.*|reduce_.*)")
_RESULTS = {"$add": "sum", "$sub": "difference", "$mul": "product", "$mux": "choice"}
_RESULTS |= {"$pmux": "choice", "$shift": "part", "$neg": "negated", "$not": "inverse"}
_CHOOSE_WHOLE_WORDS = ("$mem_v2", "$pmux")  # Their outputs are named field by field.
_TAKEN = ("a", "b", "s")  # The arguments of the functions that Yosys writes.


@dataclass(eq=False)
class Word:
    bits: Bits
    driver: Cell | None  # None for an input of the top.
    readers: list[tuple[Cell, str]] = field(default_factory=list)  # With the port of each.
    is_visible: bool = False  # At an output of the top, or at a probe.
    aliases: dict[Scope, list[Alias]] = field(default_factory=dict)

    def best_alias(self, scope: Scope) -> Alias | None:
        """Amaranth joins an interface's names with `__`, and numbers a repeated name with `$`."""

        def awkwardness(alias: Alias) -> tuple[bool, ...]:
            return alias.bits != self.bits, "__" in alias.name, "$" in alias.name

        return min(self.aliases.get(scope, ()), key=awkwardness, default=None)

    @property
    def is_stored(self) -> bool:
        return self.driver is not None and "dff" in self.driver.kind

    def is_driven_in(self, scope: Scope) -> bool:
        return self.driver is not None and _is_within(self.driver.scope, scope)

    def is_read_outside(self, scope: Scope) -> bool:
        return self.is_visible or any(not _is_within(c.scope, scope) for c, _ in self.readers)


@dataclass(eq=False)
class Unit:
    """One module of the hierarchy."""

    scope: Scope
    cells: list[Cell] = field(default_factory=list)
    children: list["Unit"] = field(default_factory=list)
    inputs: list[Word] = field(default_factory=list)
    outputs: list[Word] = field(default_factory=list)
    names: dict[Word, str] = field(default_factory=dict)
    attributes: dict[Word, dict[str, str]] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)

    def name(self, word: Word, wish: str) -> None:
        wish = plain(wish)
        choices = itertools.chain([wish], (f"{wish}_{n}" for n in itertools.count(2)))
        self.names[word] = next(name for name in choices if name not in self.taken)
        self.taken.add(self.names[word])


class Hierarchy:
    """`units` has the top first, and every parent before its children."""

    def __init__(self, design: FlatDesign) -> None:
        self.design = design
        words = [Word(bits, None) for bits in design.inputs.values()]
        for cell in design.cells:
            for bits in cell.outputs.values():
                parts = design.fields(bits) if cell.kind in _CHOOSE_WHOLE_WORDS else [bits]
                words += [Word(part, cell) for part in parts]
        self.word_of = {bit: word for word in words for bit in word.bits}
        for cell in design.cells:
            for port, bits in cell.inputs.items():
                for word in self._words_in(bits):
                    word.readers.append((cell, port))
        for word in self._words_in(tuple(all_bits(design.outputs | design.probes))):
            word.is_visible = True

        for alias in design.aliases:
            if (whole := self.word_of.get(alias.bits[0])) and _is_extension(alias.bits, whole.bits):
                whole.aliases.setdefault(alias.scope, []).append(alias)

        self.units = self._group(words)
        self._name_top_ports()
        for unit in reversed(self.units):
            self._name_driven(unit)
        for unit in self.units:
            for child in unit.children:
                for word in child.inputs:
                    name = self._apt_name(child, word, unit.names[word])
                    child.name(word, f"{name}_in" if plain(name) in child.taken else name)

    def _words_in(self, bits: Bits) -> list[Word]:
        return list(dict.fromkeys(self.word_of[bit] for bit in bits if bit in self.word_of))

    def _group(self, words: list[Word]) -> list[Unit]:
        units: dict[Scope, Unit] = {(): Unit(())}
        for cell in self.design.cells:
            for depth in range(len(cell.scope)):
                if (scope := cell.scope[: depth + 1]) not in units:
                    units[scope] = Unit(scope)
                    units[scope[:-1]].children.append(units[scope])
            units[cell.scope].cells.append(cell)
        for word in words:
            above = (c.scope[:n] for c, _ in word.readers for n in range(1, len(c.scope) + 1))
            for scope in dict.fromkeys(above):
                if not word.is_driven_in(scope):
                    units[scope].inputs.append(word)
            home = word.driver.scope if word.driver else ()
            for scope in (home[:n] for n in range(1, len(home) + 1)):
                if word.is_read_outside(scope):
                    units[scope].outputs.append(word)
        for unit in units.values():
            instances = [*unit.scope, *(child.scope[-1] for child in unit.children)]
            unit.taken = {*_TAKEN, *map(plain, instances + [c.name for c in unit.cells if c.name])}
            unit.inputs.sort(key=lambda word: word.bits not in self._clocking)
        return list(units.values())

    @property
    def _clocking(self) -> list[Bits | None]:
        return [self.design.inputs.get(name) for name in ("clk", "rst")]

    def _name_top_ports(self) -> None:
        top, design = self.units[0], self.design
        for name, bits in (design.inputs | design.outputs | design.probes).items():
            top.taken.add(name)
            word = self.word_of.get(bits[0])
            if word and word.bits == bits:
                top.names.setdefault(word, name)

    def _name_driven(self, unit: Unit) -> None:
        """Last cells first, so that a net with no name can take that of the net it leads to."""
        own = [w for c in reversed(unit.cells) for w in self._words_in(tuple(all_bits(c.outputs)))]
        for word in own:
            if alias := word.best_alias(unit.scope):
                unit.attributes[word] = alias.attributes
                if word not in unit.names:
                    unit.name(word, alias.name)
        for child in unit.children:
            for word in child.outputs:
                if word not in unit.names:
                    instance, port = child.scope[-1], child.names[word]
                    outside = port if port.startswith(instance) else f"{instance}_{port}"
                    passes_on = unit.scope and word.is_read_outside(unit.scope)
                    unit.name(word, self._apt_name(unit, word, outside) if passes_on else outside)

        inline = self._choose_inline(unit, own[::-1])
        for word in own:
            if word not in unit.names and word not in inline:
                unit.name(word, self._purpose(unit, word))
        unit.names |= {word: f"{INLINE}{number}" for number, word in enumerate(inline)}

    def _choose_inline(self, unit: Unit, words: list[Word]) -> dict[Word, int]:
        """Nameless words that are read once, whole, and whose width no context can change.

        Each comes with the number of operators in its expression.
        """
        inline: dict[Word, int] = {}
        for word in words:
            if word in unit.names or word.is_visible or len(word.readers) != 1 or not word.driver:
                continue
            cell, ((reader, port),) = word.driver, word.readers
            if reader.scope != unit.scope or reader.inputs[port] != word.bits:
                continue
            below = self._words_in(tuple(all_bits(cell.inputs)))
            operators = 1 + sum(inline.get(source, 0) for source in below)
            is_stored = port == "D" and "dff" in reader.kind and cell.kind in _ARITHMETIC
            fits = operators < _MOST_OPERATORS or port == "D"
            if fits and not reader.name and (is_stored or _keeps_its_width(cell)):
                inline[word] = operators
        return inline

    def _purpose(self, unit: Unit, word: Word) -> str:
        """A name for a word that has none in its module."""
        assert word.driver
        scope = min(word.aliases, key=len, default=())
        if alias := word.best_alias(scope):
            return alias.name if _is_within(unit.scope, scope) else f"{scope[-1]}_{alias.name}"
        if word.driver.name:
            return f"{word.driver.name}_output"
        role = _RESULTS.get(word.driver.kind, "bits")
        if len(word.bits) == 1 and word.driver.kind not in _ARITHMETIC:
            role = "condition"
        ahead = word
        while ahead.readers and (ahead is word or not ahead.is_stored):
            cell, port = ahead.readers[0]
            if cell.name:
                return f"{cell.name}_{port.lower() if ahead is word else role}"
            is_next = ahead is word and port == "D"
            ahead = self.word_of[next(all_bits(cell.outputs))]
            if alias := ahead.best_alias(cell.scope):
                return f"{unit.names.get(ahead, alias.name)}_{'next' if is_next else role}"
        return f"{self.units[0].names.get(ahead, 'port')}_{role}"

    def _apt_name(self, unit: Unit, word: Word, otherwise: str) -> str:
        """The module's own name for a word that another drives, if that is good and free."""
        alias = word.best_alias(unit.scope)
        is_apt = alias and "__" not in alias.name and plain(alias.name) not in unit.taken
        return alias.name if alias and is_apt else otherwise


def plain(name: str) -> str:
    """`frame.rate$12` as `frame_rate`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"\$\d+", "", name)).strip("_") or "net"


def _is_within(scope: Scope, outer: Scope) -> bool:
    return scope[: len(outer)] == outer


def _is_extension(bits: Bits, word: Bits) -> bool:
    return bits[: len(word)] == word and set(bits[len(word) :]) <= {"0", word[-1]}


def _keeps_its_width(cell: Cell) -> bool:
    """Whether Verilog gives the expression the same value inside any other, as it does a net."""
    width = len(next(iter(cell.outputs.values())))
    if cell.kind in BITWISE:
        is_signed = int(str(cell.parameters["A_SIGNED"]), 2)
        is_even = max(map(len, cell.inputs.values())) == width
        return is_even and not is_signed and (cell.kind != "$not" or width == 1)
    return cell.kind == "$mux" or (width == 1 and bool(_PREDICATE.fullmatch(cell.kind)))
