"""Fills the files in `templates`. Users' text goes in only through `c_string` and `markdown`."""

import functools
import re
import textwrap
from collections.abc import Iterable
from typing import Any

import jinja2

from gateprop.golden.bench.nets import Net
from gateprop.golden.numbers.formats import Format

# `?` could start a trigraph. Comment marks and tags are escaped for tools that ignore quotes.
_UNSAFE_IN_C = re.compile(rb'[^ -~]|["\\?<]|(?<=\*)/|(?<=/)[*/]')
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|&~$#!@:]|(?<![^\W_])_|_(?![^\W_])")
_PER_LINE = 10


def c_string(value: object) -> str:
    """An ASCII literal for the UTF-8 bytes. Octal escapes, unlike hex, end by themselves."""
    raw = str(value).encode(errors="backslashreplace")
    return '"' + _UNSAFE_IN_C.sub(lambda byte: b"\\%03o" % byte[0][0], raw).decode() + '"'


def markdown(value: object) -> str:
    """Text for a table's cell that no renderer takes for markup, on one line."""
    shown = "".join(
        c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(value)
    )
    return _MARKDOWN_MARKS.sub(lambda mark: f"&#{ord(mark[0])};", shown)


def c_numbers(numbers: Iterable[int]) -> str:
    """The body of an array's initialiser."""
    words = [f"{number}," for number in numbers]
    lines = (" ".join(words[at : at + _PER_LINE]) for at in range(0, len(words), _PER_LINE))
    return textwrap.indent("\n".join(lines), "    ")


def verilog_range(net: Net) -> str:
    return f"[{net.width - 1}:0] " if net.width > 1 else ""


def dotted(fmt: Format) -> str:
    return f"{fmt.width}.{fmt.frac}"


def thousands(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gateprop.bundle", "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters = (c_string, markdown, c_numbers, verilog_range, dotted, thousands)
    environment.filters |= {function.__name__: function for function in filters}
    return environment
