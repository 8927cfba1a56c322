import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gateprop
from gateprop.errors import InputError
from tests.bundle.bundles import random_model
from tests.designs import make_network, random_state

MODEL = random_model(make_network(3, 2, 2))
COUNT = MODEL.network.weight_count + 2


def printed(pattern, separator="\n", kind=np.uint32, before=""):
    return lambda words: (before + separator.join(pattern % w for w in words.astype(kind))).encode()


FORMS = [
    printed("%08x"),
    printed("%X", "\r\n", before="\ufeff"),
    printed("0x%x", ", "),
    printed("%d", " ", np.int32),
    printed("%u", "\n\n", before="// 0x00000000\n# weights\n"),
    lambda words: words.astype("<u4").tobytes(),
]


def words_of(model):
    return model.core().state_words(model.state)


@given(st.integers(0, 2**32), st.sampled_from(FORMS))
def test_every_form_of_dump_gives_the_same_state(tmp_path_factory, seed, form):
    words = words_of(MODEL.with_state(random_state(MODEL.network, seed, spread=1)))
    path = tmp_path_factory.getbasetemp() / "dump"
    path.write_bytes(form(words))
    for dump in (path, words, words.astype(np.uint32).tolist()):
        assert words_of(gateprop.read_back(MODEL, dump)).tolist() == words.tolist()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "has 0 words, but a 3-2-2 network needs a list of 16"),
        (b"00000001\n" * (COUNT - 1), "has 15 words"),
        (b"00000001\nxxxxxxxx\n", "line 2: 'xxxxxxxx' is not a 32-bit word"),
        (b"0.5\n" * COUNT, "line 1: '0.5' is not a 32-bit word"),
        (b"1000\n" * COUNT, "could be hex or decimal"),
        (b"-1 ff " * (COUNT // 2), "mixes hex and decimal"),
        (b"9999999999\n" * COUNT, "not 32-bit words"),
        (b"00010000\n" * COUNT, "not from this model's core: layer 0 has weights outside"),
        (bytes(4 * COUNT - 1), "nor the 64 bytes of a binary dump"),
        (b"0" * 100_000, "far too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_dump_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "dump").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        gateprop.read_back(MODEL, tmp_path / "dump", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_real_numbers_are_not_words():
    with pytest.raises(InputError, match="not 32-bit words"):
        gateprop.read_back(MODEL, [0.5] * COUNT)


def test_the_command_writes_a_model_file(cli, tmp_path):
    words = words_of(MODEL)
    words[[0, 5, -1]] += 3
    MODEL.save(tmp_path / "old")
    (tmp_path / "dump").write_bytes(FORMS[0](words))
    arguments = ("readback", tmp_path / "old", tmp_path / "dump", "-o", tmp_path / "new")
    status, out, _ = cli(*arguments, "--json")
    assert (status, json.loads(out)["readback"]["changed"]) == (0, 2)
    new = gateprop.Model.load(tmp_path / "new")
    assert (words_of(new).tolist(), new.encoding) == (words.tolist(), MODEL.encoding)
    assert "2 of 14 differ" in cli(*arguments)[1]
