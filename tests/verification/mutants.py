"""Plants single faults in a core's Verilog, all in one build: an input says which is active."""

import contextlib
import functools
import random
import re
from dataclasses import dataclass, replace

import numpy as np
from amaranth.back import rtlil

from gateprop.golden.bench.nets import Net, by_column
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit.netlist import FLATTEN
from gateprop.hdl.emit.yosys import run_yosys
from gateprop.sim.drivers.cxxrtl import MODULE, CxxrtlDriver
from tests.verification.formal import TO_GATES, TO_REGISTERS, model_check, yosys
from tests.verification.random_designs import stress

OPERATOR, STUCK, DROPPED, TABLE = KINDS = (
    *("flipped operator", "stuck bit", "dropped register", "wrong table entry"),
)
SELECT = Net("mutant", 16)  # 0 is the design with no fault.

_GATE = re.compile(r"^  assign (\w+) = (.*);$", re.M)
_REGISTER = re.compile(r"^  always @\(posedge clk\)\n    (\w+) <= (.*);$", re.M)
_TABLE_READ = re.compile(r"^    (_\d+_) <= (\w*layer\d+\w*__table\w+)\[(.*)\];$", re.M)
_DECLARATION = re.compile(r"^  (?:wire|reg) (?:\[(\d+):0\] )?(\w+)(?: \[(\d+):0\])?", re.M)
_BINARY = {"+": "-", "-": "+", "*": "+", "&": "|", "|": "&", "^": "|", "==": "!=", "!=": "=="}
_BINARY |= {"<": ">=", ">=": "<", ">": "<=", "<=": ">", ">>": "<<", "<<": ">>"}
_UNARY = {"~": "", "!": "|", "|": "&", "&": "|"}


@dataclass(frozen=True)
class Mutant:
    number: int
    kind: str
    net: str
    change: str

    def __str__(self):
        return f"{self.number}, {self.kind}: {self.net} {self.change}"


class Mutations:
    """`counts` faults of each of `KINDS`, drawn evenly from the Verilog's statements."""

    def __init__(self, config, counts, folder, seed=0):
        self.config, self.mutants, self._entries = config, [], {}
        self._folder, self._random = folder, random.Random(seed)
        self._text = original = _flat_verilog(config)
        declared = _DECLARATION.findall(original)
        self._widths = {name: int(top or 0) + 1 for top, name, _ in declared}
        self._depths = {name: int(last) + 1 for _, name, last in declared if last}
        self._sources = {
            net: set(_names(right))
            for left, right in re.findall(r"^  assign (.*?) = (.*);$", original, re.M)
            for net in _names(left)
        }
        gates = [gate for gate in _GATE.finditer(original) if _flipped(gate[2])]
        registers = list(_REGISTER.finditer(original))
        self._plant(counts[0], gates, self._flip)
        self._plant(counts[1], gates + registers, self._stick)
        self._plant(counts[2], registers, self._drop)
        self._spoil_tables(counts[3], list(_TABLE_READ.finditer(original)))

        port = f"{SELECT.name}, \\1\n  input [{SELECT.width - 1}:0] {SELECT.name};"
        text = re.sub(r"(?<=module mutable\()([^;]*;)", port, self._text)
        (folder / "mutants.v").write_text(text)
        self._netlist = self._read_back()

    def caught(self, number, rounds, *, ports_only=False):
        """The first mismatch that lockstep finds under the stress script, if any."""
        nets = self.config.output_ports if ports_only else self.config.traced_nets
        with contextlib.closing(_Selected(self._netlist, self.config, number, nets)) as driver:
            for seed in range(4):
                if mismatches := stress(driver, self.config, seed, rounds // 4).mismatches:
                    return mismatches[0]
        return None

    def harmless(self, number, seconds=600):
        """Whether no inputs at all can make the ports differ from mutant 0's; or `None`."""
        if number in self._entries:
            return _table_gives_the_same(self.config.network, *self._entries[number])
        choice = (f".names choice[{n}]\n" + "1\n" * (number >> n & 1) for n in range(SELECT.width))
        miter = self._miter.replace(".end\n", "".join(choice) + ".end\n", 1)
        (self._folder / "chosen.blif").write_text(miter)
        # With fewer conflicts allowed, ABC gives up on products, and then on all that they feed.
        merging = ["scleanup", "lcorr -C 1000000"]
        return model_check(
            self._folder, [], ["read_blif chosen.blif", "strash", "zero", *merging], seconds
        )

    @functools.cached_property
    def _miter(self):
        """As gates, with `choice` left for `harmless` to drive."""
        (self._folder / "miter.v").write_text(_side_by_side(self.config))
        yosys(
            self._folder,
            *("read_verilog -nosynthesis mutants.v miter.v", "hierarchy -top miter", "proc -norom"),
            # A read past a memory's end gives zero, as it does in the simulators.
            *(*TO_REGISTERS, "setundef -undriven -zero -init", *TO_GATES, "opt_clean -purge"),
            *("rename -enumerate", "write_blif -noalias miter.blif"),
        )
        gates = (self._folder / "miter.blif").read_text()
        return re.sub(r"(?<=\.inputs)( choice\[\d+\])+", "", gates)

    def _read_back(self):
        keep = [f"expose w:{net.name}" for net in self.config.probes]
        read = ["read_verilog -nosynthesis mutants.v", "proc -norom", *keep]
        yosys(
            self._folder,
            *read,
            f"rename mutable {MODULE}",
            "opt_clean",
            "write_rtlil -readable mutants.il",
        )
        return re.sub(r" *attribute \\src .*\n", "", (self._folder / "mutants.il").read_text())

    def _plant(self, count, statements, mutate):
        goal = len(self.mutants) + count
        for statement in self._random.sample(statements, len(statements)):
            if len(self.mutants) < goal and statement[0] in self._text:
                mutate(statement)

    def _add(self, kind, net, change):
        """The condition under which the new mutant is active."""
        self.mutants.append(Mutant(len(self.mutants) + 1, kind, net, change))
        return f"{SELECT.name} == {SELECT.width}'d{len(self.mutants)}"

    def _override(self, statement, kind, change, faulty):
        """Let the statement drive `NET_sound`, and choose the net from that and `faulty`."""
        net, value = statement.groups()
        bits = f"[{self._widths[net] - 1}:0]"
        if statement.re is _REGISTER:
            start = re.search(rf"^  reg (?:\S+ )?{net}( = .*)?;$", self._text, re.M)
            self._text = self._text.replace(start[0], f"  wire {bits} {net};")
            sound = f"reg {bits} {net}_sound{start[1] or ''};"
            sound += f" always @(posedge clk) {net}_sound <= {value};"
        else:
            sound = f"wire {bits} {net}_sound = {value};"
        active = self._add(kind, net, change)
        self._text = self._text.replace(
            statement[0],
            f"  {sound} wire {bits} {net}_faulty = {faulty};"
            f" assign {net} = {active} ? {net}_faulty : {net}_sound;",
        )

    def _flip(self, gate):
        self._override(gate, OPERATOR, f"= {_flipped(gate[2])}, not {gate[2]}", _flipped(gate[2]))

    def _stick(self, statement):
        net, width = statement[1], self._widths[statement[1]]
        bit, level = self._random.randrange(width), self._random.randrange(2)
        faulty = f"{net}_sound {'|' if level else '& ~'} {width}'d{1 << bit}"
        self._override(statement, STUCK, f"bit {bit} is {level}", faulty)

    def _drop(self, register):
        """Unless that would close a loop of logic, which has no behaviour to compare."""
        net, value = register.groups()
        reached, frontier = set(), set(_names(value))
        while frontier:
            reached |= frontier
            frontier = {s for name in frontier for s in self._sources.get(name, ())} - reached
        if net not in reached:
            self._sources[net] = set(_names(value))
            self._override(register, DROPPED, "is a wire", value)

    def _spoil_tables(self, count, reads):
        entries = [(read, at) for read in reads for at in range(self._depths[read[2]])]
        errors = dict.fromkeys(reads, "")
        for read, at in self._random.sample(entries, count):
            _, table, address = read.groups()
            bit = self._random.randrange(self._widths[table])
            active = self._add(TABLE, f"{table}[{at}]", f"has bit {bit} flipped")
            self._entries[len(self.mutants)] = (table, at, bit)
            errors[read] += f" ^ ({active} && {address} == {at} ? {1 << bit} : 0)"
        for read, error in errors.items():
            self._text = self._text.replace(read[0], f"{read[0][:-1]}{error};")


class _Selected:
    """A driver for one mutant, which shows all traced nets or only the ports that lead them."""

    preloaded = False

    def __init__(self, netlist, config, number, nets):
        inputs = (*config.input_ports, SELECT)
        self._driver = CxxrtlDriver(netlist, inputs, config.traced_nets)
        self._number, self.nets, self.close = number, nets, self._driver.close

    def run(self, stimulus):
        seen = self._driver.run(np.column_stack([stimulus, np.full(len(stimulus), self._number)]))
        return np.ascontiguousarray(seen[:, : len(by_column(self.nets))])


def _flat_verilog(config):
    """One module with one operator to a statement, which patterns can take apart.

    Like an export, it has each expression once, however often the source uses it.
    """
    text = run_yosys(
        rtlil.convert(build_core(config), "mutable", emit_src=False),
        *(
            "attrmap -rename probe keep",
            *FLATTEN,
            "opt_expr",
            "opt_merge",
            "opt_clean -purge",
            "memory_collect",
        ),
        "write_verilog -noattr -noparallelcase",
    )
    text = re.sub(r"\\(\S*[.$\[]\S*) ", lambda name: re.sub(r"\W", "__", name[1]), text)
    return re.sub(r"^(  reg (?:\[\d+:0\] )?_\d+_);$", r"\1 = 0;", text, flags=re.M)


def _table_gives_the_same(network, table, at, bit):
    """Entries have guard bits, so some errors are rounded away. This tries every index."""
    index, part = re.search(r"layer(\d+)\w*__table__(coarse|fine)", table).groups()
    sound = sigmoid_table(network.stages[int(index)].table_frac)
    entries = getattr(sound, part).copy()
    entries[at] ^= 1 << bit
    return np.array_equal(replace(sound, **{part: entries}).tails, sound.tails)


def _names(code):
    return re.findall(r"(?<![\w'$])[A-Za-z_]\w*", code)


def _flipped(expression):
    """The expression with its one operator changed, or `None` if it only connects."""
    if choice := re.fullmatch(r"(.*) \? (.*) : (.*)", expression):
        return choice.expand(r"\1 ? \3 : \2")
    if expression[0] in _UNARY:
        return (_UNARY[expression[0]] + expression[1:]).strip()
    words = expression.split(" ")
    return " ".join(_BINARY.get(w, w) for w in words) if _BINARY.keys() & words else None


def _side_by_side(config):
    """Mutants 0 and `choice`. A payload counts only where the interface gives it a meaning."""
    inputs, outputs = config.input_ports, config.output_ports
    ports = ", ".join(["input clk", *(f"input [{net.width - 1}:0] {net.name}" for net in inputs)])
    lines = [f"module miter(input [{SELECT.width - 1}:0] choice, {ports}, output differs);"]
    for side, number in (("a", f"{SELECT.width}'d0"), ("b", "choice")):
        lines += [f"wire [{net.width - 1}:0] {side}_{net.name};" for net in outputs]
        wires = "".join(f", .{net.name}({net.name})" for net in inputs)
        wires += "".join(f", .{net.name}({side}_{net.name})" for net in outputs)
        lines.append(f"mutable {side}(.clk(clk), .{SELECT.name}({number}){wires});")
    payloads = (net.name for net in outputs if net.name.startswith("result_"))
    meaningful = {name: "a_result_valid" for name in payloads if name != "result_valid"}
    on_last_beat = ["result_class", "result_mistake", "result_score", "result_fault"]
    meaningful |= dict.fromkeys(on_last_beat, "a_result_valid & a_result_last")
    meaningful["error_data"] = "a_error_valid"
    meaningful["host_rdata"] = "a_host_rvalid"
    same = (f"(!({meaningful.get(n.name, 1)}) || a_{n.name} == b_{n.name})" for n in outputs)
    return "\n".join([*lines, f"assign differs = !({' && '.join(same)});", "endmodule"])
