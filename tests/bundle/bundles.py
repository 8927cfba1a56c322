"""Models to export, and the tools that users run on a bundle."""

import ctypes
import subprocess
from dataclasses import replace
from pathlib import Path

from gateprop.data import Encoding
from gateprop.data.columns import Signal
from gateprop.golden.learning.plan import Plan
from gateprop.model import Model
from gateprop.sim.drivers.verilog_simulators import find_program
from tests.designs import random_state

BUS_USER = Path(__file__).with_name("bus_user.c").read_text()
STRICT_C = ("-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Werror")


def random_model(network, task="classify", encoding=None, spread=0.25):
    encoding = encoding or Encoding.plain(network.inputs, network.outputs, task)
    state = random_state(network, spread=spread)
    return Model(network=network, encoding=encoding, state=state, plan=Plan(rate=0.25, epochs=1))


def encoding_for(network):
    """Plain columns for any network, be it for signals or not."""
    plain = Encoding.plain(network.signals, network.outputs, "regress")
    signal = Signal(taps=network.front_end.taps, levels=tuple(map(float, network.levels)))
    if network.reconstruct:
        return replace(plain, task="reconstruct", columns=plain.input_columns, signal=signal)
    return replace(plain, signal=signal)


def tool(name, *arguments, cwd):
    """The exit status, and all that was printed."""
    command = [find_program(name), *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600
    )
    return done.returncode, done.stdout


def make(folder, *arguments):
    programs = (f"IVERILOG={find_program('iverilog')}", f"VVP={find_program('vvp')}")
    return tool("make", "-s", *programs, *arguments, cwd=folder)


def compile_header(folder, source='#include "gateprop_core.h"\n', flags=()):
    """A library that exports the header's functions, once it has passed as C99 and as C++."""
    (folder / "user.c").write_text(source)
    for compiler, *language in (("gcc", "-std=c99"), ("g++", "-std=c++11", "-x", "c++")):
        assert tool(compiler, *language, *STRICT_C, "-fsyntax-only", "user.c", cwd=folder) == (
            0,
            "",
        )
    exposed = "#include <stddef.h>\n#include <stdint.h>\n#define static\n#define inline\n"
    (folder / "exposed.c").write_text(exposed + source)
    options = ("-std=c99", "-O2", "-march=native", "-ffp-contract=fast", "-fPIC", *flags)
    # Linking with -ffast-math would change the arithmetic of this whole process.
    assert tool("gcc", *options, "-c", "exposed.c", cwd=folder) == (0, "")
    assert tool("gcc", "-shared", "-o", "user.so", "exposed.o", cwd=folder) == (0, "")
    return ctypes.CDLL(str(folder / "user.so"))


def pointer(array):
    return array.ctypes.data_as(ctypes.c_void_p)
