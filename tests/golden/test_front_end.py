"""Codes become words, and samples become windows."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gateprop.golden.network.front_end import Scaling, to_words, windows
from gateprop.golden.numbers.formats import Format, quantize


@given(st.integers(-2048, 2047), st.integers(-2047, 2047), st.integers(-8, 12))
def test_a_code_gives_the_word_of_its_real_value(code, offset, shift):
    fmt = Format(10, 6)
    words, saturated = to_words(np.array([[code]]), [Scaling(offset, shift)], fmt)
    assert (words.item(), saturated.item()) == quantize((code - offset) / 2**shift / fmt.one, fmt)


def test_a_window_holds_the_latest_samples_and_zeros_before_the_first():
    samples = np.array([[1, 10], [2, 20], [3, 30]])
    assert windows(samples, 2).tolist() == [[0, 0, 1, 10], [1, 10, 2, 20], [2, 20, 3, 30]]
    assert windows(samples[2:], 3, earlier=samples[:2]).tolist() == [[1, 10, 2, 20, 3, 30]]
    assert windows(samples[:0], 3).shape == (0, 6)
