"""The picture of the network, and its tables of weights."""

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex

import gateprop
from gateprop.report.diagram import network_figure, weight_tables
from gateprop.report.style import BLUE, ORANGE
from tests.report.pages import words


def lines_of(model):
    axes = network_figure(model).axes[0]
    return [each for each in axes.collections if isinstance(each, LineCollection)]


def test_each_weight_is_a_line_with_its_sign_and_size(finished):
    model = finished[0].model
    for lines, matrix in zip(lines_of(model), model.real_weights, strict=True):
        weights = matrix[1:].ravel()
        assert [to_hex(c) for c in lines.get_colors()] == [
            ORANGE if w < 0 else BLUE for w in weights
        ]
        assert np.corrcoef(lines.get_linewidths(), np.abs(weights))[0, 1] == pytest.approx(1)


def test_the_page_lists_a_small_networks_weights_by_name(finished):
    run, folder = finished
    first, last = run.model.real_weights
    text = words((folder / "report.html").read_text().replace("<td>", " <td>"))
    assert "<i>a</i> " + " ".join(f"{weight:.3f}" for weight in first[1]) in text
    assert "bias " + " ".join(f"{weight:.3f}" for weight in last[0]) in text


def test_a_large_network_is_drawn_in_part_and_not_listed():
    model = gateprop.train("digits", hidden=32, epochs=0).model
    assert [len(lines.get_segments()) for lines in lines_of(model)] == [10 * 10, 10 * 10]
    assert weight_tables(model) == ()
