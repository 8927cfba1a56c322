# amaranth: UnusedElaboratable=no
"""The exported Verilog, as other people's tools see it."""

import contextlib
import operator
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from amaranth.back import rtlil
from amaranth.hdl import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, wiring

from gateprop.errors import InputError
from gateprop.golden.bench.nets import UNKNOWN, Net
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit.verilog import DEFAULT_MODULE, to_verilog
from gateprop.sim.drivers.icarus import IcarusDriver
from gateprop.sim.drivers.source import Source
from gateprop.sim.drivers.verilog_simulators import find_program, find_verilator
from tests.designs import make_network, random_state
from tests.verification.formal import yosys
from tests.verification.random_designs import random_config

USUAL = LaneArchitecture(make_network(3, 4, 2), lanes=3)
SINGLE_PORT = LaneArchitecture(make_network(3, 2), lanes=2, single_port=True)
INFERRING = LaneArchitecture(make_network(1, 1), lanes=1, learning=False)


def exported(config):
    return to_verilog(build_core(config, random_state(config.network)))


@pytest.fixture(scope="module")
def usual():
    return exported(USUAL)


def unknown_after_reset(text, config, nets, standard):
    """Which of `nets` are ever X, from the first reset on, while all other inputs stay 0."""
    inputs = config.input_ports
    stimulus = np.zeros((40, len(inputs)), np.int64)
    stimulus[0, config.columns.rst] = 1
    driver = IcarusDriver(
        Source(text, DEFAULT_MODULE), inputs, nets, preloaded=True, standard=standard
    )
    with contextlib.closing(driver):
        unknown = (driver.run(stimulus)[1:] == UNKNOWN).any(axis=0)
    return [net.name for net, is_unknown in zip(nets, unknown, strict=True) if is_unknown]


@pytest.mark.parametrize("standard", [2005, 2012])
def test_no_net_is_unknown_after_reset(usual, standard):
    top_module = usual[: usual.index("endmodule")]
    declared = re.findall(r"^  (?:wire|reg) (?:\[(\d+):0\] )?(\w+);", top_module, re.M)
    nets = [Net(name, int(top or 0) + 1) for top, name in declared if int(top or 0) < 63]
    assert len(nets) > 50
    assert unknown_after_reset(usual, USUAL, nets, standard) == []


@pytest.mark.parametrize("standard", [2005, 2012])
def test_banks_that_start_empty_leak_no_unknown(standard):
    nets = SINGLE_PORT.traced_nets
    assert unknown_after_reset(exported(SINGLE_PORT), SINGLE_PORT, nets, standard) == []


def test_a_register_with_no_start_value_would_be_noticed(usual):
    text = re.sub(r"  initial begin  // At power-on.*?  end\n", "", usual, flags=re.S)
    assert "issue_layer" in unknown_after_reset(text, USUAL, USUAL.traced_nets, 2012)


@pytest.mark.parametrize(
    "config", [USUAL, SINGLE_PORT, INFERRING, *(random_config(random.Random(n)) for n in (5, 8))]
)
def test_verilator_lint_is_silent_with_every_warning_on(config, tmp_path):
    (tmp_path / "renamed.v").write_text(exported(config))
    command = [find_verilator(), "--lint-only", "-Wall", "renamed.v"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_ports_come_first_in_order_and_each_with_its_meaning(usual):
    assert usual.startswith("// gateprop_core: a 3-4-2 network that learns on chip, with 3 lanes.")
    top = usual[usual.index("\nmodule gateprop_core (") : usual.index("\n);")]
    ports = re.findall(r"(in|out)put +\w+ +(?:\[(\d+):0\])? *(\w+),? +// (.+)", top)
    assert [name for _, _, name, _ in ports[:4]] == ["clk", "rst", "sample_valid", "sample_ready"]
    assert {(way, int(top or 0) + 1, *rest) for way, top, *rest in ports[1:]} == {
        (way, net.width, net.name, net.meaning)
        for way, nets in (("in", USUAL.input_ports), ("out", USUAL.output_ports))
        for net in nets
    }
    assert len(re.findall(r"^// .+\n/\* verilator lint_off", usual, re.M)) == 3
    assert usual.count("lint_off") == 3


def test_modules_registers_and_fields_have_the_sources_names(usual):
    modules = re.findall(r"^module (\w+)", usual, re.M)
    assert {"gateprop_core__lane2", "gateprop_core__sequencer"} < set(modules)
    assert all(name.startswith("gateprop_core") for name in modules)
    assert not re.search(r"\b_\d+_|inline__|\\", usual)
    assert "reg  [31:0] seed," in usual
    assert re.search(r"if \(rst\)[^@]* accumulator <= ", usual)


class Awkward(wiring.Component):
    """Fields, signed and unsigned widths, reserved names, and logic that nothing reads."""

    a: wiring.In(signed(3))
    b: wiring.In(4)
    y: wiring.Out(50)

    def elaborate(self, platform):
        m, inner, a, b = Module(), Module(), self.a, self.b
        m.submodules.output = inner
        pair = Signal(data.StructLayout({"low": 3, "high": signed(4)}), init={"low": 5})
        wire, unread = Signal(4), Signal(4)
        with inner.If(b[0] & ~a[1]):
            inner.d.sync += pair.eq(Cat(a ^ b[:3], pair.high - a))
        inner.d.sync += [wire.eq(wire * a), unread.eq(unread + 1), wire[0].eq(b.any())]
        terms = [~b + wire, (a & pair.high) + b, Mux(~b[1], a, b) >> pair.low, ~(a < b) + b]
        terms += [(b | wire) - (~b[2] ^ b[:2].all()), (b + wire)[:3] == pair.low, -(a | b[:2])]
        terms += [(b[:2] <= 3) ^ (b >= 0) ^ (b[:2] < 3)]
        m.d.comb += self.y.eq(Cat(terms))
        return m


class Tangle(wiring.Component):
    """Random expressions, in which every operator meets every other at several widths."""

    a: wiring.In(signed(3))
    b: wiring.In(4)
    y: wiring.Out(6 * 300)

    def elaborate(self, platform):
        m, draw = Module(), random.Random(0)
        binary = ["add", "sub", "mul", "and_", "or_", "xor", "eq", "ne", "lt", "le", "gt", "ge"]

        def grow(depth):
            if not depth:
                whole = draw.choice([self.a, self.b, self.b, Const(draw.randrange(8))])
                return draw.choice([whole, whole[:2], whole[draw.randrange(len(whole))]])
            x, y, z = (grow(draw.randrange(depth)) for _ in range(3))
            choices = [getattr(operator, name)(x, y) for name in binary]
            choices += [~x, ~x, -x, x.any(), x.all(), x.xor(), x.as_signed(), Cat(x, y)]
            return draw.choice([*choices, x >> Cat(y)[:2], *[Mux(x, y, z)] * 4])

        for at in range(0, len(self.y), 6):
            term = Signal(draw.randint(1, 6), name="term", reset_less=draw.random() < 0.5)
            m.d[draw.choice(["comb", "sync"])] += term.eq(grow(4))
            m.d.comb += self.y[at : at + 6].eq(term)
        return m


@pytest.mark.parametrize(("design", "clocks"), [(Awkward, 6), (Tangle, 2)])
def test_naming_and_layout_change_no_behaviour(design, clocks, tmp_path):
    (tmp_path / "tidy.v").write_text(to_verilog(design(), "tidy"))
    (tmp_path / "plain.il").write_text(rtlil.convert(design(), "plain", emit_src=False))
    yosys(
        tmp_path,
        "read_verilog tidy.v; read_rtlil plain.il; setattr -mod -unset top; proc; flatten",
        "miter -equiv -flatten -make_assert plain tidy both",
        f"sat -verify -prove-asserts -seq {clocks} both",
    )
    subprocess.run([find_program("iverilog"), "-g2005", "tidy.v"], cwd=tmp_path, check=True)


def test_fields_are_nets_and_unread_logic_is_left_out():
    text = to_verilog(Awkward())
    assert re.search(r"output reg +\[2:0\] +pair_low", text)
    assert "unread" not in text


def test_it_names_no_path_and_needs_no_other_file(usual):
    assert not re.search(r"\w/\w|\w\\\w|\.py\b|\$readmem|`include|src =", usual)


def test_another_process_in_another_folder_writes_the_same_bytes(usual, tmp_path):
    program = "from tests.verification.test_verilog import *; print(exported(USUAL), end='')"
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": str(Path(__file__).parents[2])}
    again = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert again == usual.encode()


@pytest.mark.parametrize("name", ["2fast", "a b", "x;y", "", "module"])
def test_a_module_name_that_verilog_would_not_take_is_refused(name):
    with pytest.raises(InputError, match="Verilog"):
        to_verilog(Awkward(), name)
