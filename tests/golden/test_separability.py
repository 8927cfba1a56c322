"""The test for overlap, against linear programming and on tables whose answer is known."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from gateprop.data import Examples
from gateprop.defaults.separability import classes_overlap


def a_line_separates(inputs, yes):
    signed = np.c_[inputs, np.ones(len(inputs))] * np.where(yes, 1, -1)[:, None]
    zero, ones = np.zeros(signed.shape[1]), np.ones(len(inputs))
    return linprog(zero, A_ub=-signed, b_ub=-ones, bounds=(None, None)).success


@given(st.integers(1, 14), st.integers(1, 5), st.integers(1, 3), st.integers(0, 2**32 - 1))
def test_it_agrees_with_linear_programming(rows, inputs, outputs, seed):
    """On a small grid, where rows often coincide or lie in one line."""
    random = np.random.default_rng(seed)
    table, targets = (
        random.integers(-2, 3, (rows, inputs)),
        random.integers(2, size=(rows, outputs)),
    )
    assert classes_overlap(Examples(table, targets)) != all(
        a_line_separates(table, y) for y in targets.T
    )


def test_a_long_table_with_a_hairline_gap_does_not_overlap_but_a_noisy_one_does():
    random = np.random.default_rng(0)
    table = random.normal(size=(100_000, 3)).astype(np.float32)
    sums = table @ [[1], [-2], [0.5]] + 0.3
    assert not classes_overlap(Examples(table, sums > 0))
    assert classes_overlap(Examples(table, sums + random.normal(0, 0.1, sums.shape) > 0))


def test_a_table_too_wide_to_test_is_taken_to_overlap_if_it_is_long():
    table = np.random.default_rng(0).normal(size=(1500, 700)).astype(np.float32)
    labels = np.arange(1500)[:, None] % 2
    assert classes_overlap(Examples(table, labels))
    assert not classes_overlap(Examples(table[:50], labels[:50]))
