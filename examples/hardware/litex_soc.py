"""A RISC-V computer, built with LiteX, whose program teaches iris to a core on its Wishbone bus.

    pip install litex pythondata-cpu-picorv32
    python examples/hardware/litex_soc.py FOLDER

It needs Verilator, make and g++. For a real board, only `add_network` is needed.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from migen import ClockSignal, Instance, ResetSignal, Signal
from sklearn.datasets import load_iris

import gateprop

HERE = Path(__file__).resolve().parent
FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else "out/litex_soc").resolve()
BASE, SPAN = 0x9000_0000, 0x1000  # Where the CPU does not cache, and the header's IRIS_SPAN.
EPOCHS = 2


def add_network(soc: SoCCore, name: str, sources: list[Path]) -> None:
    """Adds what `gateprop export --bus wishbone --module NAME` wrote."""
    bus, done = wishbone.Interface(data_width=32, addressing="word"), Signal()
    soc.specials += Instance(
        f"{name}_wishbone",
        i_wb_clk_i=ClockSignal(),
        i_wb_rst_i=ResetSignal(),
        i_wb_cyc_i=bus.cyc,
        i_wb_stb_i=bus.stb,
        i_wb_we_i=bus.we,
        i_wb_adr_i=bus.adr[: (SPAN // 4 - 1).bit_length()],
        i_wb_sel_i=bus.sel,
        i_wb_dat_i=bus.dat_w,
        o_wb_dat_o=bus.dat_r,
        o_wb_ack_o=done,
        o_wb_err_o=bus.err,
    )
    soc.comb += bus.ack.eq(done | bus.err)  # Some of LiteX's CPUs wait for `ack` alone.
    soc.bus.add_slave(name, bus, SoCRegion(origin=BASE, size=SPAN, cached=False))
    for source in sources:
        soc.platform.add_source(str(source))


def build_program(defined: dict[str, int]) -> list[int]:
    """The words of the ROM. Zig, which comes with gateprop, compiles C for RISC-V."""
    compiler = [sys.executable, "-m", "ziglang", "cc"]
    target = ["-target", "riscv32-freestanding", "-mcpu=generic_rv32+m", "-O2", "-I."]
    macros = [f"-D{name}={value:#x}u" for name, value in defined.items()]
    sources = ["-T", HERE / "litex_soc.ld", HERE / "litex_soc.c"]
    subprocess.run([*compiler, *target, *macros, *sources, "-o", "rom.bin"], cwd=FOLDER, check=True)
    image = (FOLDER / "rom.bin").read_bytes()
    return np.frombuffer(image + bytes(-len(image) % 4), "<u4").tolist()


def simulate(soc: SoCCore) -> str:
    """What the program prints."""
    verilog = soc.platform.get_verilog(soc, name="soc")
    for name, text in {"soc.v": verilog.main_source, **verilog.data_files}.items():
        (FOLDER / name).write_text(text)
    sources = [HERE / "litex_soc.cc", "soc.v", *(path for path, *_ in soc.platform.sources)]
    options = ["--cc", "--exe", "--build", "--top-module", "soc", "--no-timing", "-Wno-fatal"]
    options += ["-Wno-lint", "-Wno-style", "-Wno-COMBDLY", "-Wno-INITIALDLY"]
    options += ["-MAKEFLAGS", "CXX=g++ LINK=g++ AR=ar OPT_FAST=-O1"]
    subprocess.run(
        ["verilator", *options, *sources], cwd=FOLDER, check=True, stdout=subprocess.PIPE
    )
    return subprocess.check_output(["./obj_dir/Vsoc"], cwd=FOLDER, text=True)


untrained = gateprop.train("iris", hidden=4, epochs=0).model
exported = gateprop.export(untrained, FOLDER, module="iris", bus="wishbone", lanes=2)

# The table goes into the program. Its rows are sorted by class, so they are shuffled first.
iris, order = load_iris(), np.random.default_rng(0).permutation(150)
rows, labels = iris.data[order], iris.target_names[iris.target[order]]
lines = (
    f'{{{{{str(row.tolist())[1:-1]}}}, "{x}"}},\n' for row, x in zip(rows, labels, strict=True)
)
(FOLDER / "flowers.inc").write_text("".join(lines))

uart = [
    Subsignal(f"{way}_{net}", Pins(bits))
    for way in ("source", "sink")
    for net, bits in (("valid", 1), ("ready", 1), ("data", 8))
]
platform = SimPlatform("SIM", [("sys_clk", 0, Pins(1)), ("serial", 0, *uart)])
soc = SoCCore(platform, 50e6, cpu_type="picorv32", integrated_rom_size=0x8000, uart_name="sim")
soc.crg = CRG(platform.request("sys_clk"))
add_network(soc, "iris", [FOLDER / "iris.v", FOLDER / f"{exported.top}.v"])
soc.finalize()
ram = soc.bus.regions["sram"]
places = {"NETWORK": BASE, "UART": soc.csr.regions["uart"].origin, "STACK": ram.origin + ram.size}
soc.init_rom("rom", build_program({**places, "EPOCHS": EPOCHS}))

printed = simulate(soc)
(FOLDER / "weights.hex").write_text(printed)
learned = gateprop.read_back(untrained, FOLDER / "weights.hex", FOLDER / "learned.safetensors")
print(*(line for line in printed.splitlines() if line.startswith("#")), sep="\n")
print(f"With the weights read back, Python gets {(learned.predict(rows) == labels).sum()} right.")
