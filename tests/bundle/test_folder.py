"""Exports over earlier exports, and over users' own files."""

import json

import pytest

from gateprop.bundle.folder import MANIFEST, manifest, write_bundle
from gateprop.errors import InputError
from tests.bundle.bundles import make, random_model, tool
from tests.designs import make_network


def bundle(module, version, *suffixes):
    files = {module + suffix: version for suffix in (".v", *suffixes)} | {"Makefile": version}
    return files | {module + MANIFEST: manifest(files)}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_an_earlier_bundle_is_replaced_whole_and_users_files_stay(tmp_path):
    write_bundle(tmp_path, bundle("a", "old", "_axi.v"))
    (tmp_path / "a_mine.v").write_text("mine")
    assert write_bundle(tmp_path, bundle("a", "new")) == []
    assert contents(tmp_path) == bundle("a", "new") | {"a_mine.v": "mine"}


def test_edited_files_are_kept_under_new_names(tmp_path):
    for edit in ("first", "second"):
        write_bundle(tmp_path, bundle("a", "old", "_axi.v"))
        for name in ("a.v", "a_axi.v"):
            (tmp_path / name).write_text(edit)
        notes = write_bundle(tmp_path, bundle("a", "new"))
    assert notes[0] == "a.v had been edited, and is kept as a.v.2.bak"
    kept = {"a.v.1.bak": "first", "a_axi.v.1.bak": "first"}
    kept |= {"a.v.2.bak": "second", "a_axi.v.2.bak": "second"}
    assert contents(tmp_path) == bundle("a", "new") | kept


@pytest.mark.parametrize("name", ["Makefile", "a.v"])
def test_a_users_own_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} is not from an export of this module"):
        write_bundle(tmp_path, bundle("a", "new"))
    assert contents(tmp_path) == {name: "mine"}


def test_another_module_stays_and_is_mentioned(tmp_path):
    write_bundle(tmp_path, bundle("a", "old", "_axi.v"))
    notes = write_bundle(tmp_path, bundle("b", "new"))
    assert notes == [f"{tmp_path} also holds a, from an earlier export"]
    assert contents(tmp_path) == bundle("a", "old", "_axi.v") | bundle("b", "new")
    with pytest.raises(InputError, match=r"a_axi\.v is not from an export of this module"):
        write_bundle(tmp_path, bundle("a_axi", "new"))


def test_a_manifest_names_nothing_outside_its_folder(tmp_path):
    (tmp_path / "outside.v").write_text("mine")
    write_bundle(tmp_path / "core", {f"a{MANIFEST}": manifest({"../outside.v": "mine"})})
    write_bundle(tmp_path / "core", bundle("a", "new"))
    assert (tmp_path / "outside.v").read_text() == "mine"


@pytest.fixture
def model_file(tmp_path):
    random_model(make_network(2, 2)).save(tmp_path / "model")
    return tmp_path / "model"


def test_the_command_goes_from_axi_to_plain_streams(cli, model_file, tmp_path):
    folder = tmp_path / "core"
    status, out, _ = cli("export", model_file, "-o", folder, "--bus", "axi", "--clock-mhz", 100)
    assert (status, out.split()[:2]) == (0, ["Top", "gateprop_core_axi,"])
    assert "-period 10.000 [get_ports aclk]" in (folder / "gateprop_core.sdc").read_text()

    status, out, err = cli("export", model_file, "-o", folder, "--inference-only", "--json")
    summary = json.loads(out)
    assert (status, err, summary["top"]) == (0, "", "gateprop_core")
    assert (summary["core"]["lanes"], summary["core"]["multipliers"]) == (2, 2)
    assert sorted(summary["files"]) == sorted(map(str, folder.iterdir()))
    assert make(folder)[1].startswith("PASS: gateprop_core: 9 samples inferred, 0 learned")
    assert tool("sha256sum", "-c", f"gateprop_core{MANIFEST}", cwd=folder)[0] == 0


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--module", "../up", "no Verilog name"),
        ("--module", "logic", "reserved word"),
        ("--module", "x" * 300, "at most 100"),
        ("--clock-mhz", "0", "the clock is"),
        ("--clock-mhz", "nan", "the clock is"),
        ("--bus", "avalon", "invalid choice"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(
    cli, model_file, tmp_path, option, value, cause
):
    status, out, err = cli("export", model_file, "-o", tmp_path / "core", option, value)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert list(tmp_path.iterdir()) == [model_file]
