"""A formula gives on a vector what it gives on each of the vector's integers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateprop.golden.jit import kernel
from gateprop.golden.numbers import vectors
from gateprop.golden.numbers.vectors import load, store, total, where, width, zeros

WORDS = st.lists(st.integers(-(2**15), 2**15 - 1), min_size=16, max_size=16)
TABLE = np.arange(100, 116)


def formula(a, b, table):
    mixed = where(a < b, (a * b + 3) >> 2, min(a - b, 77) << 1) ^ (max(a, b) | 5)
    return mixed + (a > 9) + (a != b) + vectors.look_up(table, b & 15)


compiled_formula = kernel(formula)


@kernel
def in_vectors(a, b, table, results):
    like, found = zeros(np.int64, 8), 0
    for at in range(0, len(a), width(like)):
        values = compiled_formula(load(a, at, like), load(b, at, like), table)
        store(results, at, values)
        found += total(values)
    return found


@kernel
def dot(a, b):
    like = zeros(np.int16, 16)
    return total(vectors.widened(vectors.pair_products(load(a, 0, like), load(b, 0, like))))


@given(WORDS, WORDS)
def test_operators_act_on_each_integer(a, b):
    results = np.zeros(17, np.int32)
    found = in_vectors(np.int16(a), np.int32(b), TABLE, results)
    expected = [formula(*pair, TABLE) for pair in zip(a, b, strict=True)]
    assert (results.tolist(), found) == ([*expected, 0], sum(expected))


@given(WORDS, WORDS)
def test_pairs_of_products_add_up_to_the_dot_product(a, b):
    b = np.maximum(b, -32767)  # Only two products of the lowest words overflow a pair.
    assert dot(np.int16(a), np.int16(b)) == np.dot(a, b)


def test_an_array_with_gaps_is_refused():
    with pytest.raises(Exception, match="gaps"):
        dot(np.zeros(32, np.int16)[::2], np.zeros(16, np.int16))
