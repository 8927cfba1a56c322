"""Missing, old and failing tools, and the cache of what they build."""

import ctypes
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateprop.errors import ToolError
from gateprop.golden.jit import kernel
from gateprop.golden.numbers.rounding import saturate
from gateprop.sim.build import build_cache
from gateprop.sim.build.build_cache import cached_build
from gateprop.sim.build.compiler import compile_library
from gateprop.sim.drivers.icarus import IcarusDriver
from gateprop.sim.drivers.source import Source
from gateprop.sim.drivers.verilator import VerilatorDriver
from gateprop.sim.drivers.verilog_simulators import find_program

SOURCE = Source("module m; endmodule", "m")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEPROP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Hides all programs. Returns a function that adds a shell script as one."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))

    def add(path, script=""):
        program = tmp_path / path
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        return str(program)

    return add


def test_a_missing_simulator_says_what_to_install(install):
    with pytest.raises(
        ToolError, match=r"^iverilog was not found: install Debian's or conda-forge"
    ):
        IcarusDriver(SOURCE, [], [], preloaded=True)
    with pytest.raises(ToolError, match=r"^verilator was not found: install Debian's or"):
        VerilatorDriver(SOURCE, [], [], preloaded=True)


def test_an_old_simulator_says_where_to_get_a_newer(install):
    install("bin/verilator", "echo 'Verilator 4.038 2020-07-11'")
    with pytest.raises(ToolError, match=r"4\.038 is too old: install .* version 5 or later"):
        VerilatorDriver(SOURCE, [], [], preloaded=True)


def test_the_environments_own_simulators_come_first(install):
    install("bin/vvp")
    own = install("simulators/bin/vvp")
    assert find_program("vvp") == own


def test_a_failing_compiler_names_its_log(install, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", install("bin/broken", "echo 'out of memory'; exit 3"))
    with pytest.raises(ToolError, match=r"^the C\+\+ compiler failed; its log is .*build.log$"):
        compile_library(["a.cc"], tmp_path / "a.so", tmp_path)
    assert (tmp_path / "build.log").read_text() == "out of memory\n"


def test_a_library_is_built_in_a_cache_that_is_named_from_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GATEPROP_CACHE", "my cache")
    header, source = tmp_path / "parts" / "a.h", tmp_path / "build" / "a.cc"
    function = 'extern "C" [[gnu::visibility("default")]] int answer() { return VALUE; }'
    for path, text in ((header, "#define VALUE 7"), (source, f"#include <parts/a.h>\n{function}")):
        path.parent.mkdir()
        path.write_text(text)
    compile_library([source.name], source.with_suffix(".so"), header)
    assert ctypes.CDLL(str(source.with_suffix(".so"))).answer() == 7


def writing(text):
    return lambda folder: (folder / "product").write_text(text)


def built(ingredient, text):
    return (cached_build("kind", [ingredient], writing(text)) / "product").read_text()


def test_a_build_is_reused_only_for_the_same_ingredients():
    assert [built("a", "1"), built("a", "2"), built("b", "3")] == ["1", "1", "3"]


def test_two_runs_at_once_build_once_and_neither_sees_half_a_build():
    begun, builds = threading.Event(), []

    def slowly(folder):
        builds.append(folder)
        writing("half")(folder)
        begun.set()
        threading.Event().wait(0.3)
        writing("whole")(folder)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(cached_build, "kind", ["a"], slowly)
        begun.wait()
        second = cached_build("kind", ["a"], slowly)
        assert (second / "product").read_text() == "whole"
    assert (first.result(), len(builds)) == (second, 1)


def test_a_run_that_is_killed_in_a_build_spoils_nothing(cache):
    program = (
        "from gateprop.sim.build.build_cache import cached_build\n"
        "cached_build('kind', ['a'], lambda f: ((f / 'product').touch(), input('begun\\n')))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as builder:
        builder.stdout.readline()
        builder.kill()
    assert len(list(cache.glob("kind/*.partial/product"))) == 1
    assert built("a", "whole") == "whole"
    assert not list(cache.glob("kind/*.partial"))


DAMAGES = {
    "truncated": lambda content: content[: len(content) // 2],
    "emptied": lambda content: b"",
    "one bit flipped": lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
}


@pytest.mark.parametrize("name", ["product", "checksums"])
@pytest.mark.parametrize("damage", [*DAMAGES, "deleted"])
def test_a_damaged_build_is_made_again(cache, name, damage):
    built("a", "the first build")
    (path,) = cache.glob(f"kind/*/{name}")
    path.unlink() if damage == "deleted" else path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [built("a", "the second"), built("a", "the third")] == ["the second"] * 2


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_kernel_is_compiled_again(cache, damage):
    def loaded_from_cache():
        compiled = kernel(saturate.py_func)
        assert compiled(9, 7) == 7
        return bool(compiled.stats.cache_hits)

    assert [loaded_from_cache(), loaded_from_cache()] == [False, True]
    (path,) = (path for path in cache.rglob("*") if path.is_file())
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [loaded_from_cache(), loaded_from_cache()] == [False, True]


def test_a_failed_build_is_tried_again():
    with pytest.raises(ZeroDivisionError):
        cached_build("kind", ["a"], lambda folder: (writing("half")(folder), 1 / 0))
    assert built("a", "whole") == "whole"


def test_the_build_that_was_used_longest_ago_makes_room(monkeypatch):
    monkeypatch.setattr(build_cache, "KEPT_BUILDS", 2)
    for age, name in enumerate("ab"):
        os.utime(cached_build("kind", [name], writing("old")), (age, age))
    assert [built(name, "new") for name in "acab"] == ["old", "new", "old", "new"]
