"""Copies of one trained NAND perceptron, wired into XOR and a full adder: one step network."""

from itertools import pairwise, product

import numpy as np
from _course import check_in_hardware, picture, report_hardware

import gateprop
from gateprop.plot import BLUE, INK, MUTED, PALE

# Each gate and its sources. Four gates make `xor` from `a` and `b`, and four more make `sum`.
INPUTS, OUTPUTS = ["a", "b", "c"], ["carry", "xor", "sum"]
GATES = {
    "n1": ["a", "b"],
    "n2": ["a", "n1"],
    "n3": ["n1", "b"],
    "xor": ["n2", "n3"],
    "n4": ["xor", "c"],
    "n5": ["xor", "n4"],
    "n6": ["n4", "c"],
    "sum": ["n5", "n6"],
    "carry": ["n1", "n4"],
}
VOTES = 3  # A gate with three sources fires if at least this many of them do.

training = gateprop.train("nand", perceptron=True, rate=0.125, decay=0, epochs=100, seed=0)
nand = training.model.real_weights[0].ravel()
print("the NAND's bias and weights:", nand.round(3))
check_in_hardware(training)

# The bias and the weights of a unit with one source (a wire), with two, and with three.
UNITS = {1: [-0.5, 1], 2: nand, 3: [0.5 - VOTES, 1, 1, 1]}


def depth(name: str) -> int:
    return 0 if name in INPUTS else 1 + max(map(depth, GATES[name]))


# A layer sees only the layer before it, so a signal that is needed later passes through wires.
layers, needed = [], OUTPUTS
for level in range(max(map(depth, OUTPUTS)), 0, -1):
    layers.insert(0, {name: GATES[name] if depth(name) == level else [name] for name in needed})
    needed = list(dict.fromkeys(source for sources in layers[0].values() for source in sources))
layers.insert(0, {name: [] for name in INPUTS})

weights = []
for before, units in pairwise(layers):
    rows = ["bias", *before]
    matrix = np.zeros((len(rows), len(units)))
    for column, sources in enumerate(units.values()):
        matrix[[rows.index(name) for name in ("bias", *sources)], column] = UNITS[len(sources)]
    weights.append((matrix[1:], matrix[0]))

bits = np.array(list(product((0, 1), repeat=3)))
adder = gateprop.import_network(
    weights, activations=["step"] * len(weights), input_range=(0, 1), task="multilabel"
).model
answers = adder.predict(bits)
right = 2 * answers[:, OUTPUTS.index("carry")] + answers[:, OUTPUTS.index("sum")] == bits.sum(1)
print(f"the network adds {right.sum()} of the 8 inputs rightly")
report_hardware(gateprop.verify(adder, (bits, answers), samples=8, inference_only=True))

with picture(__file__, 3.3) as figure:
    circuit, truth = figure.subplots(1, 2, width_ratios=[3, 1])
    places = [{name: (len(units) - 1) / 2 - y for y, name in enumerate(units)} for units in layers]
    for x, units in enumerate(layers):
        for name, sources in units.items():
            y, is_gate = places[x][name], len(sources) > 1
            for source in sources:
                look = {"color": BLUE} if is_gate else {"color": PALE, "zorder": 1, "linewidth": 3}
                circuit.plot([x - 1, x], [places[x - 1][source], y], **look)
            circuit.plot(x, y, "o", markersize=33, color=BLUE if is_gate else PALE, zorder=3)
            circuit.text(x, y, name, ha="center", va="center", color="white" if is_gate else INK)
    circuit.set_title(f"{len(GATES)} perceptrons (blue), and wires")
    circuit.margins(y=0.17)
    circuit.set_axis_off()
    table = truth.table(np.c_[bits, answers], colLabels=INPUTS + OUTPUTS, bbox=(0, 0, 1, 0.97))
    table.auto_set_font_size(False)
    for (_, column), cell in table.get_celld().items():
        is_output = column >= len(INPUTS)
        cell.set(edgecolor="white", facecolor=PALE if is_output else "white", width=2 + is_output)
        cell.set_text_props(ha="center", color=INK if is_output else MUTED)
    truth.set_title("What the network answers")
    truth.set_axis_off()
