import itertools
from importlib import metadata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gateprop.errors import ToolError
from gateprop.golden.numbers.formats import signed_digits
from gateprop.golden.pipelined import shared_sums
from gateprop.golden.pipelined.adder_graph import ONE, Range
from gateprop.golden.pipelined.adder_trees import adder_graph
from gateprop.hdl.pipelined.adders import Adders
from tests.hdl.driver import pipe

BYTE = Range(-128, 127)
MATRIX = np.random.default_rng(0).integers(-128, 128, (12, 8))


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(shared_sums, "cache_folder", lambda: tmp_path)


@st.composite
def problems(draw):
    """A matrix of up to 32 bits, offsets, the inputs' ranges, and every corner of those."""
    reach = 1 << draw(st.sampled_from([1, 3, 7, 15, 31]))
    shape = array_shapes(min_dims=2, max_dims=2, max_side=5)
    matrix = draw(
        arrays(np.int64, shape, elements=st.integers(-reach, reach - 1), fill=st.nothing())
    )
    offsets = [draw(st.integers(-64 * reach, 64 * reach)) for _ in matrix.T]
    ends = st.lists(st.integers(-40, 40), min_size=2, max_size=2)
    inputs = [Range(*sorted(draw(ends))) for _ in matrix]
    return matrix, offsets, inputs, np.array(list(itertools.product(*inputs)))


@given(problems())
def test_a_graph_gives_the_product_within_ranges_that_it_reaches(problem):
    matrix, offsets, inputs, corners = problem
    graph, expected = adder_graph(matrix, offsets, inputs), corners @ matrix + offsets
    assert np.array_equal(graph.evaluate(corners), expected)
    ends = list(zip(expected.min(axis=0), expected.max(axis=0), strict=True))
    assert [graph.range_of(term) for term in graph.outputs] == ends
    terms = [*itertools.chain(*graph.adders), *graph.outputs]
    assert all(abs(term.factor) == 1 << term.shift for term in terms if term.node != ONE)


@settings(max_examples=40)
@given(problems())
def test_the_hardware_gives_it_too_with_a_sample_on_every_clock(problem):
    matrix, offsets, inputs, corners = problem
    between = np.random.default_rng(0).integers(
        *np.array(inputs).T, (8, len(inputs)), endpoint=True
    )
    rows = np.vstack([corners, between])
    unit = Adders(adder_graph(matrix, offsets, inputs))
    seen = pipe(unit, {f"input{n}": column for n, column in enumerate(rows.T)})
    shown = np.column_stack([seen[f"output{n}"] for n in range(len(offsets))])
    assert np.array_equal(shown, rows @ matrix + offsets)


def test_sharing_saves_a_third_of_the_adders_and_costs_little_time():
    graph, digits = adder_graph(MATRIX, [1] * 8, [BYTE] * 12), signed_digits(MATRIX)
    assert len(graph.adders) < 2 / 3 * digits.sum()
    assert graph.clocks <= 4


def test_zeros_powers_of_two_and_inputs_that_never_change_cost_nothing():
    matrix = np.array([[4, 0, 0], [0, 0, 1], [0, 77, 0]])
    assert adder_graph(matrix, [0, 5, 0], [BYTE, BYTE, Range(3, 3)]).adders == ()


def test_a_solution_is_kept_and_a_damaged_one_is_not_used(monkeypatch, tmp_path):
    solved, solve = [], shared_sums._solve
    monkeypatch.setattr(shared_sums, "_solve", lambda *given: solved.append(1) or solve(*given))
    first = adder_graph(MATRIX, [0] * 8, [BYTE] * 12)
    assert (adder_graph(MATRIX, [0] * 8, [BYTE] * 12), len(solved)) == (first, 1)
    (path,) = tmp_path.glob("adders/*")
    kept = path.read_text()
    for damaged in (kept[:100], kept.replace("-", "", 1), "[[[[999, 1]]], []]", "7"):
        path.write_text(damaged)
        assert adder_graph(MATRIX, [0] * 8, [BYTE] * 12) == first
    assert len(solved) == 5


def test_a_wrong_solution_is_refused(monkeypatch):
    solve = shared_sums._solve
    monkeypatch.setattr(shared_sums, "_solve", lambda matrix, inputs: solve(matrix | 1, inputs))
    with pytest.raises(ToolError, match="do not make these weights"):
        adder_graph(MATRIX, [0] * 8, [BYTE] * 12)


def test_without_alkaid_the_message_names_the_extra(monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", missing)
    with pytest.raises(ToolError, match=r"pip install 'gateprop\[constants\]'"):
        adder_graph(MATRIX, [0] * 8, [BYTE] * 12)
