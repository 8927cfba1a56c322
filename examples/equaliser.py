"""An equaliser follows a drifting channel, with its own decisions as its only targets.

Symbols of -3, -1, 1 and 3 pass through an echo and an overdriven amplifier into a 10-bit ADC. The
core takes one raw code and gives one symbol.
"""

import numpy as np
from _course import picture, report_hardware

import gateprop
from gateprop import plot

KNOWN, LIVE, DRIFT = 4000, 40_000, 1

random = np.random.RandomState(1)
symbols = random.choice([-3, -1, 1, 3], KNOWN + LIVE)
age = DRIFT * np.clip(np.arange(-KNOWN, LIVE) / LIVE, 0, None)
sent = symbols / 3
echoed = (1 - 0.2 * age) * sent + (0.1 + 0.3 * age) * np.roll(sent, 1)
heard = np.tanh(1.1 * echoed) + 0.1 * echoed**2 - 0.12 * age + 0.012 * random.randn(len(sent))
codes = np.round(500 + 360 * heard).astype(int)

known, live = (codes[:KNOWN], symbols[:KNOWN]), (codes[KNOWN:], symbols[KNOWN:])
model = gateprop.train(known, task="regress", taps=7, lag=3, raw_inputs=True).model
# The live symbols only score the answers.
answers: list[np.ndarray] = []
result = gateprop.adapt(model, live, decide_after=0, answers=answers.append)
report_hardware(result.verification)
print(f"{result.outcome}; symbols wrong at the end:")
for learner in ("fixed", "lms", "frozen"):
    print(f"  {learner}: {result.summary()['running'][-1][learner]:.2%}")

with picture(__file__, 3.3) as figure:
    before, after, errors = figure.subplots(1, 3, width_ratios=[1, 1, 1.3])
    shown = np.arange(6, LIVE, 7)
    dots = {"markersize": 1.2, "markeredgewidth": 0}
    before.plot(shown, live[0][shown], "o", color=plot.MUTED, **dots)
    before.set(title="ADC codes", xlabel="row", xticks=[])
    after.plot(shown, np.concatenate(answers)[shown], "o", color=plot.BLUE, **dots)
    after.set(title="The network's answers", xlabel="row", xticks=[], yticks=[-3, -1, 1, 3])
    plot.tracking(errors, result)
    errors.set(title="Symbols wrong", xticks=[0, LIVE // 2, LIVE])
    figure.legend(loc="outside lower center", ncols=4)
