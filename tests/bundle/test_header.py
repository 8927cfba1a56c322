"""The compiled header against the golden model, and users' text in every file."""

import ctypes
import html
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import gateprop
from gateprop.bundle.rendering import c_string, markdown
from gateprop.data import Encoding, load_dataset, load_inputs
from gateprop.data.columns import CategoryColumn, LabelColumn, NumberColumn, ValueColumn
from gateprop.golden.network.learner import FixedLearner, raw_rate
from gateprop.golden.network.shape import Activation
from gateprop.golden.numbers.formats import Format
from gateprop.training import raw_examples
from tests.bundle.bundles import BUS_USER, compile_header, make, pointer, random_model
from tests.designs import make_network

AWKWARD = (
    *("*/ endmodule", "<script>alert(1)</script>", "=1+1", "what??/", "back\\slash\\", "a\nb\r"),
    *("größe 名前 🙂", '"; //', "a|b `c` **d** [e](f) &amp;", "{{ 1 }} $(shell x)", "\x017"),
)
COLUMNS = (
    NumberColumn(AWKWARD[0], 3.25, None),
    CategoryColumn(AWKWARD[1], AWKWARD[2:7], 3),
    CategoryColumn(AWKWARD[2], ("no", "yes"), 1),
    NumberColumn(AWKWARD[5], -1e-3, None),
    CategoryColumn("constant", ("only",), 0),
)
OFFSET = np.array([1000.1, 0, 0, 0.5, 0, 0, 0.5, -0.3, 0])
SCALE = np.array([1 / 3, 1, 1, 2, 1, 1, 2, 1e4 / 7, 1])
TARGETS = {
    "classify": [LabelColumn(AWKWARD[6], AWKWARD)],
    "multilabel": [LabelColumn("u", AWKWARD[:2]), LabelColumn("v", (2, 4))],
    "regress": [ValueColumn("u", 1e5 / 3, 1 / 700), ValueColumn("v", -0.1, 9.7)],
}
NETWORKS = {
    "classify": make_network(9, 2, len(AWKWARD), output=Activation.TANH),
    "multilabel": make_network(9, 2, output=Activation.STEP, value=Format(8, 4)),
    "regress": make_network(9, 2, output=Activation.LINEAR, value=Format(32, 22)),
}


class Header:
    def __init__(self, task, folder):
        network = NETWORKS[task]
        columns = (*COLUMNS, *TARGETS[task])
        encoding = Encoding(
            task=task,
            named=True,
            columns=columns,
            outputs=network.outputs,
            offset=OFFSET,
            scale=SCALE,
        )
        self.model, self.folder = random_model(network, encoding=encoding), folder
        self.core = gateprop.export(self.model, folder, single_port=task == "classify").core
        self.library = compile_header(folder, BUS_USER, ["-ffast-math"] * (task == "classify"))
        self.word = {"classify": np.int16, "multilabel": np.int8, "regress": np.int32}[task]

    def __call__(self, name, *arguments, returns=ctypes.c_int):
        function = getattr(self.library, f"gateprop_core_{name}")
        function.restype = returns
        return function(*(pointer(a) if isinstance(a, np.ndarray) else a for a in arguments))

    def cell(self, column, value):
        if isinstance(value, str):
            return self("category", column, value.encode())
        return np.nan if value is None else value

    def targets(self, wanted):
        frame = np.zeros(9 + self.model.network.outputs, self.word)
        assert self("encode_targets", wanted, frame) >= 0
        return frame[9:].tolist()


@pytest.fixture(scope="module")
def headers(tmp_path_factory):
    return {task: Header(task, tmp_path_factory.mktemp(task)) for task in TARGETS}


def table(rows, targets=()):
    kinds = {c.name: pl.Float64 if isinstance(c, NumberColumn) else pl.String for c in COLUMNS}
    return pl.DataFrame(rows, kinds, orient="row").with_columns(**dict(targets))


def assert_encodes_alike(header, rows):
    learner = FixedLearner(header.model.network, header.model.state)
    expected = learner.encode_inputs(load_inputs(table(rows), header.model.encoding)[0])
    frames, saturated = np.zeros(expected.shape, header.word), 0
    for row, frame in zip(rows, frames, strict=True):
        cells = np.array([header.cell(*pair) for pair in enumerate(row)], float)
        saturated += header("encode_inputs", cells, frame)
    assert frames.tolist() == expected.tolist()
    assert saturated == learner.saturated_inputs


def words(*known):
    return st.sampled_from([*known, "unseen", None])


NUMBERS = st.floats(-1e30, 1e30) | st.floats(990, 1010) | st.floats(-0.302, -0.298) | st.none()
ROWS = st.tuples(
    NUMBERS, words(*AWKWARD[2:7]), words("no", "yes", "No", " YES "), NUMBERS, words("only")
)
FULL_ROW = (1000.0, "=1+1", "no", -0.3, "only")


@given(st.sampled_from(list(TARGETS)), st.lists(ROWS, max_size=8))
def test_inputs_are_the_golden_models_words(headers, task, rows):
    assert_encodes_alike(headers[task], [FULL_ROW, *rows])


@pytest.mark.parametrize("task", TARGETS)
def test_inputs_at_ties_round_through_float32(headers, task):
    fmt = NETWORKS[task].input
    ties = np.array([fmt.lowest - 1, fmt.lowest, -4, -1, 0, 37, fmt.highest - 1, fmt.highest]) + 0.5
    scaled = np.outer(ties / fmt.one, 1 + np.array([-1e-6, -1e-9, 0, 1e-9, 1e-6])).ravel()
    values = scaled / SCALE[0] + OFFSET[0]
    exact = (values - OFFSET[0]) * SCALE[0]
    assert (fmt.quantize(exact) != fmt.quantize(exact.astype(np.float32))).any()
    assert_encodes_alike(headers[task], [(value, *FULL_ROW[1:]) for value in values.tolist()])


def golden_targets(header, columns):
    count = len(next(iter(columns.values())))
    source = table([FULL_ROW] * count, {k: pl.Series(v) for k, v in columns.items()})
    rows = load_dataset(source, holdout=0, encoding=header.model.encoding).train
    return raw_examples(header.model, rows)[1].tolist()


def test_labels_become_the_golden_models_targets(headers):
    header = headers["classify"]
    classes = [header("class", label.encode()) for label in AWKWARD]
    assert classes == list(range(len(AWKWARD)))
    assert list(map(header.targets, classes)) == golden_targets(header, {AWKWARD[6]: AWKWARD})
    assert header("class", b" */ EndModule ") == 0
    assert header("class", b"*/") == header("encode_targets", -1, np.zeros(20, np.int16)) == -1


def test_several_labels_go_in_and_come_out(headers):
    header = headers["multilabel"]
    found = [header.targets(np.array(pair, np.intc)) for pair in ([0, 1], [1, 0])]
    assert found == golden_targets(header, {"u": AWKWARD[:2], "v": [4, 2]})
    labels = [header("decode", *pair, returns=ctypes.c_char_p) for pair in enumerate(found[0])]
    assert labels == [AWKWARD[0].encode(), b"4"]


def test_regression_goes_in_and_comes_out_in_the_users_units(headers):
    header, rng = headers["regress"], np.random.default_rng(0)
    wanted = rng.normal([33_000, 0], [2_000, 30], (200, 2))
    raw = list(map(header.targets, wanted))
    assert raw == golden_targets(header, {"u": wanted[:, 0], "v": wanted[:, 1]})
    outputs = NETWORKS["regress"].layers[-1].output.real(raw)
    decoded = [[header("decode", *x, returns=ctypes.c_double) for x in enumerate(r)] for r in raw]
    assert decoded == header.model.encoding.decode(outputs, outputs).tolist()
    assert header("encode_targets", np.array([1, np.nan]), np.zeros(11, np.int32)) == -1


@given(st.floats(0, 1.99))
def test_rates_are_the_golden_models_words(headers, rate):
    found = headers["classify"]("encode_rate", ctypes.c_double(rate))
    assert found == raw_rate(NETWORKS["classify"], rate)


@pytest.mark.parametrize("task", TARGETS)
def test_init_loads_only_banks_that_start_empty(headers, task):
    header, written, word = headers[task], {}, ctypes.c_uint32
    reader = ctypes.CFUNCTYPE(word, word)(written.get)
    writer = ctypes.CFUNCTYPE(None, word, word)(written.__setitem__)
    header.library.attach(reader, writer)
    assert header("init", ctypes.c_size_t(0)) == 0
    words = header.core.state_words(header.model.state) % 2**32
    expected = dict(zip(header.core.state_addresses.tolist(), words.tolist(), strict=True))
    assert written == (expected if header.core.single_port else {})


def cells(text):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return re.findall(r"<td>(.*?)</td>", page, re.DOTALL)


def test_users_text_stays_text_in_every_file(headers):
    folder = headers["classify"].folder
    assert make(folder)[0] == 0
    shown = cells((folder / "gateprop_core_datasheet.md").read_text(encoding="utf-8"))
    for label in AWKWARD:
        printable = label.replace("\n", "\\n").replace("\r", "\\r").replace("\x01", "\\x01")
        assert html.escape(printable).replace("&#x27;", "'") in shown
    for path in folder.glob("gateprop_core*"):
        text = path.read_text(encoding="utf-8")
        assert path.suffix == ".md" or text.isascii()
        assert "*/ endmodule" not in text
        assert "<script>" not in text


@given(
    st.text(st.characters(exclude_categories="CZ"), min_size=1)
    | st.text("_*a|\\`~<&!#[](", min_size=1)
)
def test_any_printable_text_is_one_plain_cell(text):
    (cell,) = cells(f"| a |\n|---|\n| {markdown(text)} |")
    assert "<" not in cell
    assert html.unescape(cell) == text


@given(st.text() | st.text('?/*"\\\n07'))
def test_a_c_string_holds_exactly_the_utf8_bytes(text):
    body = c_string(text)[1:-1]
    assert not re.search(r'\?|"|\*/|/\*|//|[^ -~]', body)
    assert body.encode().decode("unicode_escape").encode("latin-1") == text.encode()


def test_a_lone_output_stands_for_the_second_class_and_pixels_share_a_row(tmp_path):
    model = random_model(make_network(20, 1))
    model = replace(model, encoding=Encoding.plain(20, 1, "classify", ["no", "yes"], scale=0.125))
    gateprop.export(model, tmp_path, clock_mhz=75)
    library, frame = compile_header(tmp_path), np.full(21, 7, np.int16)
    for wanted, target in enumerate([0, 256]):
        library.gateprop_core_encode_targets(wanted, pointer(frame))
        assert frame[-1] == target
    datasheet = (tmp_path / "gateprop_core_datasheet.md").read_text()
    assert "| 0 | no |\n| 1 | yes |" in datasheet
    assert datasheet.endswith("| 0 to 19 | x1 to x20 | 0.0 | 0.125 |\n")
    assert "-period 13.333 [get_ports clk]" in (tmp_path / "gateprop_core.sdc").read_text()


def test_wild_cells_and_marked_gaps_are_encoded_as_in_python(tmp_path):
    columns = NumberColumn("a", 2.0, (1.0, 3.0), (-9.0, 13.0), True), NumberColumn("b", 0.5, None)
    encoding = Encoding(
        task="classify",
        named=False,
        columns=(*columns, LabelColumn("y", (0, 1))),
        outputs=1,
        offset=np.array([2, 0.5, 0]),
        scale=np.array([0.125, 2, 1]),
    )
    model = random_model(make_network(3, 1), encoding=encoding)
    gateprop.export(model, tmp_path)
    encode = compile_header(tmp_path, BUS_USER).gateprop_core_encode_inputs
    rows = np.array([[1, 1], [13, np.nan], [13.5, 1], [-999, 0], [np.nan, 0]])
    frames = np.zeros((len(rows), 3), np.int16)
    for row, frame in zip(rows, frames, strict=True):
        encode(pointer(row), pointer(frame))
    expected = model.network.input.quantize(load_inputs(rows, encoding)[0])
    assert frames.tolist() == expected.tolist()
    assert (frames[:, 1] > 0).tolist() == [False, False, True, True, True]
