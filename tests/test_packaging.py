"""What users install, and what they compile with."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import gateprop

ROOT = Path(__file__).parent.parent
PACKAGES = {
    "gateprop": "gateprop",
    **{name: f"gateprop/{name}" for name in ("golden", "hdl", "sim")},
}


def test_the_wheel_holds_every_source_file_and_no_other(tmp_path):
    source, expected = tmp_path / "source", set()
    for folder, installed in PACKAGES.items():
        junk = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=junk)
        files = (path for path in (source / folder).rglob("*") if path.is_file())
        expected |= {
            f"{installed}/{path.relative_to(source / folder).as_posix()}" for path in files
        }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name
    } == expected


def test_without_a_system_compiler_the_one_from_pypi_builds_the_simulator(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEPROP_CACHE", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", "")
    assert gateprop.run("and", perceptron=True).passed
    assert list(tmp_path.glob("cxxrtl/*/build.log"))
