"""The pieces for live signals, each against its golden twin."""

import numpy as np
import pytest

from gateprop.golden.network.activations import Activation
from gateprop.golden.network.answers import nearest_level
from gateprop.golden.network.front_end import FrontEnd, Scaling, to_words, windows
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.signal.delay_line import DelayLine
from gateprop.hdl.signal.scaler import Scaler
from gateprop.hdl.signal.score import Score
from gateprop.hdl.signal.slicer import Slicer
from tests.designs import make_network
from tests.hdl.driver import pipe, words


def test_a_scaler_gives_each_column_its_own_word():
    columns = [
        (Scaling(-31, 2), Format(4, 1)),
        (Scaling(7, -1), Format(6, 3)),
        (Scaling(1, 9), Format(4, 1)),
        (None, Format(5, 3)),
    ]
    codes = np.arange(-32, 32)
    got = pipe(
        Scaler(columns, 6), {"code": np.repeat(codes, 4), "column": np.tile(range(4), len(codes))}
    )
    for place, (scaling, fmt) in enumerate(columns):
        word, saturated = to_words(codes[:, None], [scaling] if scaling else [], fmt)
        assert got["word"][place::4] == word.ravel().tolist()
        assert got["saturated"][place::4] == saturated.ravel().tolist()


@pytest.mark.parametrize("taps", [1, 3])
def test_the_delay_line_starts_at_zero_and_moves_only_when_told(taps):
    samples = words(8, 40).reshape(20, 2)
    move = np.arange(20) % 3 != 1
    inputs = {"move": move, "sample.0": samples[:, 0], "sample.1": samples[:, 1]}
    got = pipe(DelayLine(8, 2, taps), inputs)
    shown = np.array([got[f"window.{place}"] for place in range(2 * taps)]).T
    assert shown.tolist() == windows(samples[move], taps)[np.cumsum(move) - 1].tolist()


def test_the_slicer_finds_the_nearest_level_of_each_output():
    scalings = (Scaling(0, -2), Scaling(1, -1))
    network = make_network(
        *(1, 2),
        output=Activation.LINEAR,
        value=Format(6, 3),
        front_end=FrontEnd(code_bits=4, inputs=(Scaling(0, 0),), targets=scalings),
        levels=(-4, -1, 0, 3),
    )
    outputs, places = np.repeat(np.arange(-32, 32), 2), np.tile([0, 1], 64)
    got = pipe(Slicer(network, [0, 1]), {"output": outputs, "place": places})
    rows = network.level_words[places]
    nearest = [nearest_level(output, row) for output, row in zip(outputs, rows, strict=True)]
    assert got["level"] == [row[at] for row, at in zip(rows, nearest, strict=True)]
    assert got["symbol"] == [network.levels[at] for at in nearest]


@pytest.mark.parametrize("multipliers", [1, 2, 6])
def test_the_score_sums_each_samples_squared_errors(multipliers):
    network = make_network(6, 6, reconstruct=True)
    turns = 6 // multipliers
    errors = np.clip(words(11, 60), -1023, 1023).reshape(-1, multipliers)
    errors[:turns] = -1023
    inputs = {f"errors.{n}": errors[:, n] for n in range(multipliers)}
    got = pipe(Score(network, multipliers), inputs | {"first": np.arange(len(errors)) % turns == 0})
    assert got["score"][turns - 1 :: turns] == (errors.reshape(-1, 6) ** 2).sum(axis=1).tolist()
