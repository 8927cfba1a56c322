import json
import pkgutil
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

import gateprop
from gateprop import board
from gateprop.board import bitstream
from gateprop.board.baud import bit_clocks, check_baud
from gateprop.board.boards import board_core
from gateprop.errors import DoesNotFitError
from gateprop.fpga.devices import find_device
from gateprop.fpga.ecp5 import ECP5
from gateprop.fpga.resources import Resources
from gateprop.hdl.board.top import BoardTop
from tests.designs import make_network

ICE40_PREAMBLE = bytes.fromhex("7eaa997e")


def test_a_perceptron_becomes_an_icebreaker_bitstream_that_meets_timing(cli, tmp_path):
    gateprop.train("and", tmp_path / "and", perceptron=True)
    command = ("board", "build", tmp_path / "and", "--board", "icebreaker", "-o", tmp_path / "out")
    status, out, _ = cli(*command, "--inference-only", "--json")
    summary = json.loads(out)
    assert status == 0
    assert summary["synth"]["fmax_mhz"] >= summary["board"]["clock_mhz"] == 30
    assert ICE40_PREAMBLE in (tmp_path / "out" / "gateprop.bin").read_bytes()[:64]
    log = (tmp_path / "out" / "nextpnr.log").read_text()
    assert "Derived frequency constraint of 30.0 MHz" in log
    assert "module gateprop_board (" in (tmp_path / "out" / "gateprop_board.v").read_text()


@pytest.mark.parametrize("name", board.BOARDS)
def test_each_boards_top_takes_its_pins_from_the_platform(name):
    chosen = board.BOARDS[name]
    plan = pkgutil.resolve_name(chosen.platform)().prepare(BoardTop(chosen.pins, ("i", "o")))
    if name == "icebreaker":
        wanted = ["clk12_0__io 35", "rx__io 6", "tx__io 9", "led_0__io 11", "led_1__io 37"]
    else:
        pins = {"clk25_0": "G2", "rx": "M1", "tx": "L4", "gpio0": "L2", "en": "F1"}
        wanted = [f'{port}__io" SITE "{pin}"' for port, pin in pins.items()]
    constraints = plan.files.get("top.pcf") or plan.files["top.lpf"]
    assert [pin for pin in wanted if pin not in constraints] == []


@pytest.mark.parametrize(("name", "input_mhz"), [("icebreaker", 12), ("ulx3s", 25)])
def test_each_clock_is_made_exactly_and_divides_into_3_megabaud(name, input_mhz, tmp_path):
    chosen = board.BOARDS[name]
    for mhz in chosen.clocks_mhz:
        family = find_device(chosen.device).family
        pll = family.write_pll(tmp_path / "pll.v", input_mhz, mhz, on_pad=True)
        assert bit_clocks(pll.mhz, 3_000_000) * 3 == pll.mhz == mhz
        assert all(port in (tmp_path / "pll.v").read_text() for port in pll.ports)


@pytest.mark.parametrize("input_mhz", [12, 25, 100])
def test_an_ecp5s_pll_keeps_to_its_data_sheet_at_any_clock(input_mhz, tmp_path):
    for mhz in range(18, 276, 21):
        pll = ECP5.write_pll(tmp_path / "pll.v", input_mhz, mhz, on_pad=False)
        found = re.findall(r"CLK(\w+)_DIV\((\d+)\)", (tmp_path / "pll.v").read_text())
        divider = {name: int(value) for name, value in found}
        detector = input_mhz / divider["I"]
        oscillator = detector * divider["FB"] * divider["OP"]
        assert detector >= 10 and 400 <= oscillator <= 800
        assert oscillator / divider["OS"] == pll.mhz == pytest.approx(mhz, rel=0.015)


@pytest.mark.parametrize(
    ("baud", "nearest"), [(2_400_000, "2,000,000"), (2_500_000, "[23],000,000"), (1_700_000, "1,5")]
)
def test_a_baud_rate_must_come_out_of_the_boards_serial_chip(baud, nearest, iris, tmp_path):
    with pytest.raises(gateprop.InputError, match=f"cannot make .* the nearest is {nearest}"):
        board.build(iris, tmp_path, board="ulx3s", baud=baud)
    check_baud(baud, board.BOARDS["icebreaker"].ftdi_baud)


def test_every_board_takes_the_usual_baud_rates():
    for each in board.BOARDS.values():
        for baud in (9_600, 115_200, 921_600, 1_000_000, 1_500_000, 2_000_000, 3_000_000):
            check_baud(baud, each.ftdi_baud)


def test_a_baud_rate_must_come_out_of_the_clock():
    assert [bit_clocks(30, baud) for baud in (115_200, 921_600, 2_000_000)] == [260, 33, 15]
    assert bit_clocks(25, 3_000_000) is None  # 8 clocks would be 4% fast.
    assert bit_clocks(12, 3_000_000) is None


def test_mnist_gets_single_port_banks_on_the_icebreaker_only():
    cores = [
        board_core(make_network(784, 64, 10), board.BOARDS[n]) for n in ("icebreaker", "ulx3s")
    ]
    assert [(core.lanes, core.single_port) for core in cores] == [(4, True), (8, False)]


def test_a_network_too_large_names_a_board_that_it_fits():
    with pytest.raises(DoesNotFitError, match=r"SPRAMs.*--board ulx3s --lanes"):
        board_core(make_network(784, 128, 10), board.BOARDS["icebreaker"])


@pytest.fixture
def slow_design(monkeypatch):
    """Stands in for the tools, with a design that reaches 19 MHz. Lists the clocks built for."""
    built = []
    placement = SimpleNamespace(used=Resources())
    monkeypatch.setattr(
        bitstream._Attempt, "synthesize", lambda _, link: built.append(link.bit_clocks)
    )
    monkeypatch.setattr(bitstream._Attempt, "place", lambda *_: (placement, 19.0))
    monkeypatch.setattr(bitstream._Attempt, "pack", lambda *_: {"gateprop.bin": b""})
    return built


def test_a_design_that_misses_timing_gets_a_slower_clock_and_its_uart(slow_design, iris, tmp_path):
    own_board = replace(board.BOARDS["icebreaker"], programmer="flash")
    built = board.build(iris, tmp_path, board=own_board)
    assert (built.mhz, slow_design) == (18, [10, 6])
    assert built.load_command == f"flash {tmp_path / 'gateprop.bin'}"


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--mhz", 30), 1, "reaches 19.0 MHz, short of its clock of 30 MHz"),
        (("--mhz", 25), 2, "does not divide into bits of 3,000,000 baud"),
        (("--mhz", "nan"), 2, "the PLL makes"),
        (("--lanes", 64), 1, "does not fit"),
    ],
)
def test_a_build_that_cannot_be_right_writes_nothing(
    slow_design, cli, iris_file, tmp_path, options, status, cause
):
    found = cli(
        "board", "build", iris_file, "--board", "icebreaker", "-o", tmp_path / "out", *options
    )
    assert (found[0], found[2].count("\n"), cause in found[2]) == (status, 1, True)
    assert not (tmp_path / "out").exists()
