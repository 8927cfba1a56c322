"""A cell means the same in training and in prediction, and a label comes back as it was written."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from gateprop.data import Encoding, load_dataset, load_inputs
from gateprop.errors import InputError

RANDOM = np.random.default_rng(0)
BODY = "".join(f"{a:.1f},{b:.1f},{a + b:.1f}\n" for a, b in RANDOM.uniform(1, 9, (40, 2)))


def trained(path, **options):
    return Encoding.from_json(load_dataset(path, holdout=0, **options).encoding.to_json())


def first_column(source, encoding, **options):
    inputs = load_inputs(source, encoding, **options)[0]
    return (inputs / encoding.scale + encoding.offset)[:, 0].round(3).tolist()


@pytest.mark.parametrize("header", ["2019,2020,2021", "900,650,400", "0,1,2", "30,60,price"])
def test_figures_unlike_their_columns_are_a_header(write, header):
    data = load_dataset(write(f"{header}\n{BODY}"), holdout=0)
    assert [column.name for column in data.encoding.columns] == header.split(",")
    new = write(header.rpartition(",")[0] + "\n2,3\n", "new.csv")
    assert first_column(new, data.encoding) == [2]
    assert ("--no-header" in data.notes[0]) == header[-1].isdigit()


@pytest.mark.parametrize(
    ("first", "body"),
    [
        ("1,2,3", BODY),
        ("70,20,90", BODY),
        (
            "2019,2020,2021",
            "".join(f"{1500 + n * 97},{3000 - n * n},{n * 150}\n" for n in range(20)),
        ),
        ("2019,2020,2021", "1,2,4\n3,1,6\n"),
        ("2019,2020,kind", "1500,2500,a\n2600,1400,b\n" * 9),
        ("p,q,a", "a,b,a\nb,a,b\nb,b,a\n" * 9),
    ],
    ids=[
        "a count",
        "far from the rest",
        "years among like numbers",
        "years over few rows",
        "two years",
        "words",
    ],
)
def test_a_first_row_in_doubt_is_for_the_user_to_settle(write, first, body):
    path, rows = write(f"{first}\n{body}"), body.count("\n")
    with pytest.raises(InputError, match=r"row 1: .* say --header or --no-header"):
        load_dataset(path)
    options = {"holdout": 0, "keep": [3]}
    assert len(load_dataset(path, header=True, **options).train) == rows
    assert len(load_dataset(path, header=False, **options).train) == rows + 1


@pytest.mark.parametrize("first", ["0,0,0", "5,3,8", "9999,2.5,4.5"])
def test_an_ordinary_first_row_is_data(write, first):
    assert len(load_dataset(write(f"{first}\n{BODY}"), holdout=0).train) == 41


def test_a_name_that_two_columns_have_is_refused(write):
    path = write("a,a,b\n" + BODY)
    with pytest.raises(InputError, match=r"several columns named 'a'.*'#1' or '#2'"):
        load_dataset(path, target="a")
    assert load_dataset(path, target="#2").encoding.target_names == ("a (2)",)
    assert load_dataset(path, target="1,b").encoding.target_names == ("a", "b")


@pytest.fixture
def percent_book(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0%"})
        sheet.write_row(0, 0, ["share", "y"])
        sheet.write_column(1, 0, [0.1, 0.8], percent)
        sheet.write_column(1, 1, ["lo", "hi"])
    return tmp_path / "book.xlsx"


def test_a_percentage_is_one_number_in_text_and_in_a_workbook(write, percent_book):
    text = write("share,y\n10%,lo\n80 %,hi\n")
    for training in (text, percent_book):
        for new in (text, percent_book, pd.DataFrame({"share": ["10%", "80%"]})):
            assert first_column(new, trained(training)) == [0.1, 0.8]


def test_per_cent_without_the_sign_is_never_misread(write):
    signs, bare = write("share,y\n10%,lo\n80%,hi\n"), write("share,y\n10,lo\n80,hi\n", "bare.csv")
    assert first_column(signs, trained(bare)) == [10, 80]
    with pytest.raises(InputError, match=r"row 2, column 'share': 10 has no % sign.* 10% or 0\.1"):
        load_inputs(bare, trained(signs))
    with pytest.raises(InputError, match=r"row 3, .*80 has no % sign"):
        load_dataset(write("share,y\n10%,lo\n80,hi\n"))


def test_a_format_1_encoding_reads_7_per_cent_as_7(write):
    stored = trained(write("share,y\n0.1,lo\n0.8,hi\n")).to_json()
    del stored["fractions"]
    assert first_column(write("share\n0.7%\n"), Encoding.from_json(stored)) == [0.7]


@pytest.mark.parametrize(
    ("training", "new", "value"),
    [
        ("3.158,90;a\n539,5;b\n", "price;y\n3.500;\n", 3500),
        ("3.158,90;a\n539,5;b\n", "price\n3.500\n", 3500),
        ("3.158,90;a\n539,5;b\n", "price\n3,5\n", 3.5),
        ("3.158,90;a\n539,5;b\n", "price\ty\n3,500\t\n", 3.5),
        ("3.158,90;a\n539,5;b\n", "price,y\n3.5,\n", 3.5),
        ("3,158.90;a\n539.5;b\n", "price\ty\n3,500\t\n", 3500),
        ("3158.9;a\n539.5;b\n", "price;y\n3.500;\n", 3.5),
    ],
)
def test_the_training_file_settles_a_mark_that_the_new_one_does_not_show(
    write, training, new, value
):
    encoding = trained(write("price;y\n" + training))
    assert first_column(write(new), encoding) == [pytest.approx(value, abs=0.01)]


def test_a_mark_in_dispute_is_for_the_user_to_settle(write):
    encoding, new = (
        trained(write("price;y\n3,5;a\n2,25;b\n")),
        write("price,y\n3.125,\n", "new.csv"),
    )
    with pytest.raises(InputError, match=r"'3\.125' could have .* --decimal"):
        load_inputs(new, encoding)
    assert first_column(new, encoding, decimal=".") == [3.125]


def test_a_point_before_three_digits_among_semicolons_needs_a_sign_or_an_option(write):
    rows = "price;y\n3.500;a\n980;b\n"
    with pytest.raises(InputError, match=r"'3\.500' could have .* --decimal"):
        load_dataset(write(rows))
    assert trained(write(rows), decimal=",").columns[0].span == (980, 3500)
    assert trained(write(rows + "1.200.000;a\n")).columns[0].span == (980, 1_200_000)
    assert trained(write(rows + "0.125;a\n")).columns[0].span == (0.125, 980)


@pytest.mark.parametrize("target", [1, 2], ids=["first", "last"])
@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["007", "010", "7"], ("007", "7", "010")),
        (["1.1", "1.10", "2.0"], ("1.1", "1.10", "2.0")),
        (["1.1", "1.10", "beta"], ("1.1", "1.10", "beta")),
        (["+1", "-1"], ("-1", "+1")),
        (["10", "9", "9.0"], (9, 10)),
        (["1.0", "2.5"], (1.0, 2.5)),
        (["1.000e+00", "2.000e+00"], (1, 2)),
        (["12345678901234567", "12345678901234568"], ("12345678901234567", "12345678901234568")),
    ],
)
def test_labels_come_back_as_written(write, written, labels, target):
    rows = [[label, str(at)][:: 3 - 2 * target] for at, label in enumerate(written * 4)]
    path = write("a,b\n" + "".join(",".join(row) + "\n" for row in rows))
    data = load_dataset(path, target=target, task="classify", holdout=0)
    assert list(map(repr, data.encoding.labels)) == list(map(repr, labels))
    assert len(np.unique(data.train.targets, axis=0)) == len(labels)
    again = load_dataset(path, encoding=data.encoding, holdout=0)
    assert np.array_equal(again.train.targets, data.train.targets)


def test_many_padded_codes_are_classes(write):
    rows = "".join(f"{row},{row % 30 * 7:03}\n" for row in range(120))
    assert trained(write("x,zip\n" + rows)).labels[:2] == ("000", "007")


def test_codes_said_to_be_categories_are_as_good_as_letters(write):
    codes = RANDOM.integers(1, 4, 30)
    text = "kind,y\n" + "".join(f"{code},{at % 2}\n" for at, code in enumerate(codes))
    frame = pd.DataFrame({"kind": codes, "y": np.arange(30) % 2})
    letters = load_dataset(frame.assign(kind=np.array(list(" abc"))[codes]), holdout=0)
    for source, options in [
        (write(text), {"categorical": "kind"}),
        (frame.to_numpy(float), {"categorical": [1]}),
        (frame.astype({"kind": "category"}), {}),
    ]:
        data = load_dataset(source, holdout=0, **options)
        assert np.array_equal(data.train.inputs, letters.train.inputs)
        inputs, (note,) = load_inputs([[2.0], [7]], data.encoding)
        assert (inputs.tolist(), "unseen" in note) == ([[0, 1, 0], [0, 0, 0]], True)
