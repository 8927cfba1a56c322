"""Several integers that kernels work on at once, with the operators that they use on one.

So a formula is written once, and serves a lone neuron and a row of them alike. The compiler's own
vector loops take longer to set up than a small layer takes to finish. Without the compiler, every
vector is one plain integer: the bodies here say what each function means, and `vector_code` has
what it compiles to. Nothing here checks bounds.
"""

from typing import Any

import numpy as np

from gateprop.golden.numbers import vector_code as code

Ints = Any  # An integer, or a vector of them.


@code.compiled_as(code.zeros, lambda kind, count: code.Vector(kind.dtype, count.literal_value))
def zeros(kind: type[np.signedinteger], count: int) -> Ints:
    """A vector of `count`, which must be a constant. Others are made like it."""
    return 0


@code.compiled_as(code.width, lambda like: code.INTEGER)
def width(like: Ints) -> int:
    return 1


@code.compiled_as(code.load, code.common)
def load(array: np.ndarray, at: int, like: Ints) -> Ints:
    """As many as `like` has, from `at` on."""
    return int(array[at])


@code.compiled_as(code.store, lambda *_: code.NOTHING)
def store(array: np.ndarray, at: int, values: Ints) -> None:
    array[at] = values


@code.compiled_as(code.look_up, code.common)
def look_up(table: np.ndarray, places: Ints) -> Ints:
    return int(table[places])


@code.compiled_as(code.where, code.common)
def where(condition: Ints, yes: Ints, no: Ints) -> Ints:
    """It takes no branch, which data would mispredict."""
    return yes if condition else no


@code.compiled_as(lambda call: call.argument(0), code.wide)
def widened(values: Ints) -> Ints:
    """To 64 bits each."""
    return values


@code.compiled_as(code.total, lambda values: code.INTEGER)
def total(values: Ints) -> int:
    """Their sum, which must fit one of them."""
    return values


@code.compiled_as(code.pair_products, lambda a, b: code.Vector(code.HALF, a.count // 2))
def pair_products(a: Ints, b: Ints) -> Ints:
    """`a * b` of 16-bit vectors, with neighbours added up: half as many, of 32 bits."""
    return a * b


@code.compiled_as(code.part, lambda array, places: array)
def part(array: np.ndarray, places: slice) -> np.ndarray:
    """A slice, without the tests that Python's rules for slices cost."""
    return array[places]
