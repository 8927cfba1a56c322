"""Rounding and saturation, pinned to APyTypes."""

import numpy as np
import pytest
from apytypes import APyFixed, OverflowMode, QuantizationMode
from hypothesis import given
from hypothesis import strategies as st

from gateprop.errors import InputError
from gateprop.golden.network import neuron
from gateprop.golden.numbers.formats import Format, quantize
from gateprop.golden.numbers.rounding import round_shift, saturate

formats = st.builds(Format, st.integers(2, 18), st.integers(0, 20))


def word(raw, frac):
    return APyFixed(raw % 2**48, bits=48, frac_bits=frac)


def cast(number, fmt, quantization):
    narrow = number.cast(
        bits=fmt.width, frac_bits=fmt.frac, quantization=quantization, overflow=OverflowMode.SAT
    )
    return round(float(narrow) * fmt.one)


@given(st.integers(-(2**30), 2**30) | st.integers(-300, 300), st.integers(0, 24), formats)
def test_narrowing_rounds_ties_up_then_saturates(raw, frac, fmt):
    ours = saturate(round_shift(raw, frac - fmt.frac), fmt.highest)
    assert ours == cast(word(raw, frac), fmt, QuantizationMode.TIES_POS)


@given(st.integers(-(2**30), 2**30) | st.integers(-300, 300), st.integers(0, 24), formats)
def test_real_numbers_are_quantized_by_the_same_rule(raw, frac, fmt):
    assert fmt.quantize(raw / 2**frac) == cast(word(raw, frac), fmt, QuantizationMode.TIES_POS)


@pytest.mark.parametrize("mode", [QuantizationMode.TIES_POS, QuantizationMode.TRN])
@given(
    st.integers(-(2**15), 2**15 - 1), st.integers(-5000, 5000), st.integers(-600, 600), st.data()
)
def test_an_undithered_update_is_one_multiply_add(mode, weight, delta, value, data):
    fmt, shift = Format(16, 12), data.draw(st.integers(-3, 14))
    offset = 1 << (shift - 1) if mode == QuantizationMode.TIES_POS and shift > 0 else 0
    ours = saturate(neuron.moved_weight(weight, delta, value, offset, shift), fmt.highest)
    exact = word(weight, fmt.frac) + word(delta, fmt.frac + shift - 8) * word(value, 8)
    assert ours == cast(exact, fmt, mode)


def test_saturations_are_counted():
    raw, saturated = quantize([8.99, -8.0, -8.01, 7.9, np.inf], Format(8, 4))
    assert (raw.tolist(), saturated) == ([127, -128, -128, 126, 127], 2)


def test_nan_is_refused():
    with pytest.raises(InputError, match="NaN"):
        Format(8, 4).quantize([0.5, np.nan])


@given(st.floats(1e-3, 1e3), st.integers(12, 24))
def test_holding_is_the_finest_format_that_reaches_past_a_magnitude(magnitude, width):
    fmt = Format.holding(magnitude, width)
    assert magnitude < -fmt.lowest / fmt.one <= 2 * magnitude
