"""Copies of one trained NAND perceptron, wired into XOR and a full adder: one step network."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
from _course import check_in_hardware, save

import gateprop
from gateprop.data import Encoding
from gateprop.golden.network.state import State
from gateprop.report.style import BLUE, INK, MUTED, PALE, canvas, styled

# Each unit is the NAND of two signals from the layer before, or a wire that passes one on.
# Four gates make `xor` from `a` and `b`; four more make `sum` from `xor` and `c`.
LAYERS = [
    {"a": [], "b": [], "c": []},
    {"a": ["a"], "n1": ["a", "b"], "b": ["b"], "c": ["c"]},
    {"n2": ["a", "n1"], "n1": ["n1"], "n3": ["n1", "b"], "c": ["c"]},
    {"n1": ["n1"], "xor": ["n2", "n3"], "c": ["c"]},
    {"n1": ["n1"], "xor": ["xor"], "n4": ["xor", "c"], "c": ["c"]},
    {"carry": ["n1", "n4"], "xor": ["xor"], "n5": ["xor", "n4"], "n6": ["n4", "c"]},
    {"carry": ["carry"], "xor": ["xor"], "sum": ["n5", "n6"]},
]

training = gateprop.train("nand", perceptron=True, rate=0.125, decay=0, epochs=100, seed=0)
gate = training.model
print("the NAND's bias and weights:", gate.real_weights[0].ravel().round(3))
check_in_hardware(training)

weights = []
for before, units in pairwise(LAYERS):
    rows = ["bias", *before]
    matrix = np.zeros((len(rows), len(units)), int)
    for column, sources in enumerate(units.values()):
        # A wire fires when 2 * input - 1 >= 0.
        values = gate.state.weights[0].ravel() if len(sources) == 2 else [-1, 2]
        matrix[[rows.index(name) for name in ("bias", *sources)], column] = values
    weights.append(matrix)

layers = tuple(replace(gate.network.layers[0], neurons=len(units)) for units in LAYERS[1:])
adder = gateprop.Model(
    network=replace(gate.network, inputs=3, layers=layers),
    encoding=Encoding.plain(inputs=3, outputs=3, task="multilabel"),
    state=State(tuple(weights)),
    plan=gate.plan,
)

bits = np.array(list(product((0, 1), repeat=3)))
a, b, c = bits.T
answers = adder.predict(bits)
assert np.array_equal(answers, np.c_[(a + b + c) // 2, a ^ b, (a + b + c) % 2])

check = gateprop.verify(adder, (bits, answers), samples=8, inference_only=True)
assert check.passed
print(f"the {adder.network} network adds all 8 inputs rightly")
print(f"  hardware: {check.lockstep.cycles:,} cycles, no mismatch")

with styled():
    figure = canvas(3.3)
    circuit, truth = figure.subplots(1, 2, width_ratios=[3, 1])
    places = [{name: (len(units) - 1) / 2 - y for y, name in enumerate(units)} for units in LAYERS]
    for x, units in enumerate(LAYERS):
        for name, sources in units.items():
            y, is_gate = places[x][name], len(sources) == 2
            for source in sources:
                look = {"color": BLUE} if is_gate else {"color": PALE, "zorder": 1, "linewidth": 3}
                circuit.plot([x - 1, x], [places[x - 1][source], y], **look)
            circuit.plot(x, y, "o", markersize=33, color=BLUE if is_gate else PALE, zorder=3)
            circuit.text(x, y, name, ha="center", va="center", color="white" if is_gate else INK)
    circuit.set(title="Nine NAND perceptrons (blue), and wires", ylim=(-2, 2))
    circuit.set_axis_off()
    table = truth.table(np.c_[bits, answers], colLabels=[*"abc", *LAYERS[-1]], bbox=(0, 0, 1, 0.97))
    table.auto_set_font_size(False)
    for (_, column), cell in table.get_celld().items():
        cell.set(
            edgecolor="white", facecolor=PALE if column > 2 else "white", width=2 + column // 3
        )
        cell.set_text_props(ha="center", color=INK if column > 2 else MUTED)
    truth.set_title("What the network answers")
    truth.set_axis_off()
    save(figure, __file__)
