"""The text of each file of a bundle."""

from concurrent.futures import ThreadPoolExecutor

from gateprop.bundle import vectors
from gateprop.bundle.buses import BUSES
from gateprop.bundle.design import Design
from gateprop.bundle.encoding_facts import encoding_facts
from gateprop.bundle.folder import MANIFEST, manifest
from gateprop.bundle.rendering import render
from gateprop.bundle.timing import clocks
from gateprop.golden.bench.architecture import Architecture
from gateprop.hdl.build_core import build_core
from gateprop.hdl.bus.word_layout import SUMMARY, whole_bytes
from gateprop.hdl.emit.memories import with_hex_files
from gateprop.hdl.emit.verilog import DEFAULT_MODULE, to_verilog
from gateprop.hdl.lib.outside import about
from gateprop.model import Model

_QUIET_CLOCKS = 200  # Besides a core's latency: after them, nothing more can come out of it.


def bundle_files(model: Model, core: Architecture, module: str = DEFAULT_MODULE) -> dict[str, str]:
    """The text of each file, by its name in the folder."""
    return design_files(Design(model, core, module))


def design_files(design: Design) -> dict[str, str]:
    # Yosys is another process, so it works while this one follows the golden model.
    with ThreadPoolExecutor(1) as pool:
        sources = pool.submit(_sources, design)
        companions = _companions(design)
        files = sources.result()
    contents = [name for name in files if name.endswith(".hex")]
    description = render("fusesoc.core", design=design, module=design.module, contents=contents)
    files |= companions | {f"{design.module}.core": description}
    return files | {design.module + MANIFEST: manifest(files)}


def _sources(design: Design) -> dict[str, str]:
    module = design.module
    text = to_verilog(build_core(design.core, design.model.state), module)
    files = with_hex_files(text, module) if design.hex_files else {f"{module}.v": text}
    return files | design.bus.wrapper_files()


def _companions(design: Design) -> dict[str, str]:
    module, core, bus = design.module, design.core, design.bus
    values = {"design": design, "module": module, "core": core, "network": core.network}
    values |= {"bus": bus, "layout": bus.layout, "SUMMARY": SUMMARY} | encoding_facts(design)
    made = bus.vectors(design.model.state)
    slowest = (core.network.update_delay + 3) * core.sample_clocks(learning=core.learning)
    linger = _QUIET_CLOCKS + core.bank_count + 2 * core.host_read_clocks
    quickest = core.sample_clocks(learning=False, nonzero_inputs=0)
    kinds = {"Inferred": False, "Learned from": True} if core.learning else {"Inferred": False}
    timing = {kind: clocks(design, learn=learn) for kind, learn in kinds.items()}
    return {
        f"{module}_datasheet.md": render(
            "datasheet.md",
            **values,
            about=about(core),
            timing=timing,
            skips_zeros=quickest < core.sample_clocks(learning=False),
        ),
        f"{module}.h": render(
            "header.h",
            **values,
            weight_bits=whole_bytes(core.network.weight_bits),
            weights=core.state_words(design.model.state)[:-2].tolist(),
        ),
        f"{module}.sdc": render("clock.sdc", **values),
        f"{module}_tb.v": render(
            "testbench.v",
            **values,
            steps=vectors,
            vectors=made,
            linger=linger,
            patience=slowest + core.latency + 3 * linger,
        ),
        f"{module}_stimulus.hex": made.stimulus_text(),
        f"{module}_expected.hex": made.expected_text(),
        "Makefile": render("Makefile", MANIFEST=MANIFEST, buses=list(BUSES)[1:]),
    }
