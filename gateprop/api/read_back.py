"""`read_back`: weights, seed and step from hardware become a model again."""

import os
import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gateprop.data.wording import quote
from gateprop.declaration import checks_arguments
from gateprop.errors import InputError
from gateprop.files import MODEL, PathLike, check_outputs
from gateprop.model import Model, as_model

_MOST_BYTES_A_WORD = 64
_SPARE_BYTES = 1 << 16  # For comments.
_COMMENT = re.compile(r"(//|#).*")
_HEX, _DECIMAL = re.compile(r"(0x)?[0-9a-f]{1,8}"), re.compile(r"-?[0-9]{1,10}")


@checks_arguments
def read_back(
    model: Model | PathLike, dump: PathLike | ArrayLike, output: PathLike | None = None
) -> Model:
    """`model` with the state in `dump`, saved as `output` if given.

    `dump` has all weights, then the seed and the step, as 32-bit words in the order of the C
    header's `read_state`: numbers, or a file of them in hex, decimal or little-endian binary.
    A core with constant weights leaves out the frozen layers.
    """
    check_outputs((output, MODEL), inputs=[dump])
    model = as_model(model)
    count = model.network.weight_count + 2
    frozen = [matrix.ravel() for matrix in model.state.weights[: model.network.frozen]]
    stored = count - sum(map(len, frozen))  # By a core with constant weights.
    if isinstance(dump, str | os.PathLike):
        origin, words = os.fspath(dump), _read_words(Path(dump), count, stored)
    else:
        origin, words = "the dump", np.asarray(dump)
    if words.shape not in ((count,), (stored,)):
        raise InputError(
            f"{origin} has {words.size:,} words, but a {model.network} network needs a list of "
            f"{count:,}: its weights, the seed and the step"
        )
    if words.dtype.kind not in "iu" or words.min() < -(2**31) or words.max() >= 2**32:
        raise InputError(f"{origin} has numbers that are not 32-bit words")
    if len(words) < count:
        words = np.concatenate([*frozen, words.astype(np.int64)])
    try:
        model = model.with_state(model.core().state_from_words(words))
    except InputError as error:
        raise InputError(f"{origin} is not from this model's core: {error}") from None
    if output is not None:
        model.save(output)
    return model


def _read_words(path: Path, count: int, stored: int) -> np.ndarray:
    limit = count * _MOST_BYTES_A_WORD + _SPARE_BYTES
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > limit:
        raise InputError(f"{path} is far too long for {count:,} words")
    # Sign extension fills a weight's top byte with one of two that no UTF-8 text has.
    if b"\0" not in content and b"\xff" not in content:
        return _parse(path, content.decode("utf-8-sig", "replace"))
    if len(content) not in (4 * count, 4 * stored):
        raise InputError(
            f"{path} is neither UTF-8 text nor the {4 * count:,} bytes of a binary dump"
        )
    return np.frombuffer(content, "<u4")


def _parse(path: Path, text: str) -> np.ndarray:
    lines = [re.findall(r"[^\s,;]+", _COMMENT.sub("", line)) for line in text.lower().splitlines()]
    for number, line in enumerate(lines, 1):
        for word in line:
            if not (_HEX.fullmatch(word) or _DECIMAL.fullmatch(word)):
                raise InputError(f"{path}, line {number}: {quote(word)} is not a 32-bit word")
    words = [word for line in lines for word in line]
    may_be_hex, may_be_decimal = (all(map(kind.fullmatch, words)) for kind in (_HEX, _DECIMAL))
    if may_be_hex and (not may_be_decimal or all(len(word) == 8 for word in words)):
        return np.array([int(word, 16) for word in words], np.int64)
    if may_be_decimal and not may_be_hex:
        return np.array([int(word) for word in words], np.int64)
    cause = "could be hex or decimal" if may_be_hex else "mixes hex and decimal"
    raise InputError(f"{path} {cause}: print each word with %08x")
