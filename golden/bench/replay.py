"""Turns rows as a learner takes them, windows of words, into samples as the ports take them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gateprop.golden.bench.actions import Samples
from gateprop.golden.network.front_end import Scaling
from gateprop.golden.network.shape import Network


def through_ports(network: Network, rows: Samples) -> Samples:
    """Samples that make the network see `rows`, whatever its delay line held before.

    Where a window does not follow from the one before it, its older samples go first. They are
    answered and not learned from.
    """
    front_end, signals = network.front_end, network.signals
    if not network.is_for_signals or not len(rows):
        return rows
    rows = rows[:]
    windows = rows.inputs[rows.order]
    sent = np.ones((len(windows), front_end.taps), bool)
    sent[1:, :-1] = (windows[1:, :-signals] != windows[:-1, signals:]).any(axis=1, keepdims=True)
    row, tap = np.nonzero(sent)
    words = windows.reshape(len(windows), -1, signals)[row, tap]
    targets = None
    if rows.targets is not None and not network.reconstruct:
        targets = to_codes(rows.targets[rows.order][row], front_end.targets, front_end.code_bits)
    rows = rows.take(row)
    inputs = to_codes(words, front_end.inputs, front_end.code_bits)
    learn = rows.learn & (tap == front_end.taps - 1)
    return replace(rows, inputs=inputs, targets=targets, order=None, learn=learn)


def to_codes(words: np.ndarray, scalings: Sequence[Scaling], code_bits: int) -> np.ndarray:
    """Port values from which `to_words` makes `words`, if any do."""
    if not scalings:
        return words
    offsets, shifts = np.array([(each.offset, each.shift) for each in scalings]).T
    # Rounding up lets the highest word saturate again.
    codes = offsets - ((-words.astype(np.int64) << np.maximum(shifts, 0)) >> np.maximum(-shifts, 0))
    return np.clip(codes, -(1 << (code_bits - 1)), (1 << (code_bits - 1)) - 1)
