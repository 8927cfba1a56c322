"""alkaid's own Verilog for a ReLU network with linear outputs: the same words, and the same class.

alkaid is one of gateprop's extras, so this runs in gateprop's environment.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from alkaid.codegen import RTLModel
from alkaid.trace import FVArrayInput, trace
from alkaid.trace.ops import quantize, relu

from gateprop.golden.bench.nets import Net
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.emit.verilog import DEFAULT_MODULE
from gateprop.model import Model

# In alkaid's measure an adder takes a little over 1, so this puts two in a clock, as gateprop does.
_LATENCY_A_CLOCK = 2.5


class Unrolled(NamedTuple):
    sources: list[Path]
    inputs: Net
    outputs: Net
    latency: int  # In clocks.


def write_verilog(model: Model, rows: np.ndarray, folder: Path) -> Unrolled:
    """Its answers to the scaled `rows` are checked against the golden model's."""
    network = model.network
    inputs = FVArrayInput(network.inputs)
    values = quantize(inputs, 1, _whole_bits(network.input), network.input.frac)
    for stage, weights in zip(network.stages, model.real_weights, strict=True):
        sums, is_last = values @ weights[1:] + weights[0], stage is network.stages[-1]
        word = int(is_last), _whole_bits(stage.output), stage.output.frac
        values = quantize(sums if is_last else relu(sums), *word, "SAT", "RND")
    winner = np.argmax(sums) if network.outputs > 1 else sums[0] >= 0
    logic = trace(inputs, [*values, winner])

    exact_sums, outputs = model.evaluate(rows)
    classes = exact_sums.argmax(axis=1) if network.outputs > 1 else exact_sums[:, 0] >= 0
    words = network.input.real(network.input.quantize(rows))
    assert np.array_equal(logic.predict(words, n_threads=1), np.column_stack([outputs, classes]))

    # An ECP5 has no adders of three terms, and Yosys would build them from many more LUTs.
    rtl = RTLModel(
        logic, folder, DEFAULT_MODULE, latency_cutoff=_LATENCY_A_CLOCK, ternary_fuse=False
    )
    rtl.write()
    (taken,), (given,) = rtl.fsm.inp_signals, rtl.fsm.out_signals
    sources = [path for path in folder.glob("src/**/*.v") if "wrapper" not in path.name]
    nets = (Net(port.name, port.width) for port in (taken, given))
    return Unrolled(sorted(sources), *nets, int(rtl.latency))


def _whole_bits(fmt: Format) -> int:
    return fmt.width - 1 - fmt.frac
