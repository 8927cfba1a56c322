"""A network identifies a non-linear system on line, and follows it when it changes.

The plant is y[k+1] = y[k] / (1 + y[k]**2) + gain * u[k]**3. The network sees each sample once, in
time order, and answers before it learns. After 7,000 samples, the gain falls from 1 to 0.4.
"""

import numpy as np
from _course import picture, report_hardware

import gateprop
from gateprop.plot import BLUE, INK, MUTED, ORANGE, log_scale

STEPS, FAULT, RATE = 12_000, 7000, 1 / 32

u = np.random.RandomState(0).uniform(-1.5, 1.5, STEPS)
y = np.zeros(STEPS + 1)
for k in range(STEPS):
    y[k + 1] = y[k] / (1 + y[k] ** 2) + (1 if k < FAULT else 0.4) * u[k] ** 3
inputs, targets = np.column_stack([y[:-1], u]), y[1:]

# The first 200 samples set the scaling and the number formats; the weights start random.
first = inputs[:200], targets[:200]
model = gateprop.train(first, hidden=16, rate=RATE, holdout=0, epochs=0).model
answers: list[np.ndarray] = []
result = gateprop.adapt(model, (inputs, targets), rate=RATE, answers=answers.append, check_all=True)
predicted = np.concatenate(answers)
report_hardware(result.verification)

# The yardstick is the best linear model of the healthy plant, fitted with hindsight.
terms = np.column_stack([inputs, np.ones(STEPS)])
linear = terms @ np.linalg.lstsq(terms[:FAULT], targets[:FAULT])[0]
errors, linear_errors = (
    np.sqrt(np.square(answers - targets).reshape(-1, 100).mean(axis=1))
    for answers in (predicted, linear)
)
before, after = errors[FAULT // 100 - 5 : FAULT // 100].mean(), errors[-5:].mean()
yardstick = linear_errors[: FAULT // 100].mean()
print(f"RMS error: {before:.3f} before the fault, {after:.3f} at the end; linear {yardstick:.3f}")

with picture(__file__, 3.5) as figure:
    curve, trace = figure.subplots(1, 2)
    ends = range(100, STEPS + 1, 100)
    curve.plot(ends, errors, color=BLUE, label="network, learning")
    curve.plot(ends, linear_errors, color=ORANGE, label="linear model, fixed")
    log_scale(curve)
    curve.axvline(FAULT, color=MUTED, linestyle=":", label="the gain falls")
    curve.set(xlabel="sample", ylabel="RMS error over 100 samples", title="One step ahead")
    last = np.arange(STEPS - 60, STEPS)
    trace.plot(last, targets[last], color=INK, linewidth=1, label="plant")
    trace.plot(last, predicted[last], "o", color=BLUE, markersize=4)
    trace.set(xlabel="sample", ylabel="y", title="The last 60 samples")
    figure.legend(loc="outside lower center", ncols=4)
