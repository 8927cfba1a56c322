"""However a table was saved or typed, it reads as the clean one does, or the cause is named."""

import csv
import gzip
import io
import re

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from gateprop.data import file_bytes, load_dataset, load_inputs
from gateprop.data.file_bytes import File
from gateprop.data.header import Hints
from gateprop.data.text import read_text
from gateprop.errors import InputError

HEADER = ["size", "mass", "colour", "kind"]
ROWS = [
    [
        f"{1.5 + row / 4}",
        f"{900.25 + 37 * row}",
        ("red", "grün")[row % 2],
        ("no", "yes")[row % 3 == 0],
    ]
    for row in range(12)
]


def joined(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def with_cell(row, column, cell):
    rows = [list(each) for each in ROWS]
    rows[row][column] = cell
    return rows


def decimal_commas(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text)


def grouped(text, mark):
    return re.sub(r"\b(\d)(\d{3})\b", rf"\1{mark}\2", text)


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


SPELLINGS = {
    "commas": joined,
    "tabs": lambda rows: joined(rows, "\t"),
    "semicolons": lambda rows: joined(rows, ";"),
    "bars": lambda rows: joined(rows, "|"),
    "spaces": lambda rows: joined(rows, " "),
    "aligned": lambda rows: joined([[cell.rjust(9) for cell in row] for row in rows], " "),
    "doubled tabs": lambda rows: joined(rows, "\t").replace("\tred", "\t\tred", 2),
    "padded": lambda rows: joined(rows, " , "),
    "quoted": lambda rows: joined(quoted(rows)),
    "quoted after a space": lambda rows: joined(quoted(rows), ", "),
    "windows": lambda rows: "\ufeff" + joined(rows, end="\r\n"),
    "old mac": lambda rows: joined(rows, end="\r"),
    "no last line end": lambda rows: joined(rows).rstrip(),
    "blank lines": lambda rows: f"\n{joined(rows[:3])}\n  \n,,,\n{joined(rows[3:])}\n,,,\n",
    "trailing separator": lambda rows: joined(rows, end=",\n"),
    "one trailing separator": lambda rows: joined(rows[:-1]) + joined(rows[-1:], end=",\n"),
    "title": lambda rows: "Survey of 2024\n\n" + joined(rows),
    "padded title": lambda rows: "Survey,,,\n,,,\n" + joined(rows),
    "export details": lambda rows: "Exported,2024-01-01\nRows,12\n\n" + joined(rows),
    "comments": lambda rows: "# made by hand, in a hurry\n" + joined(rows),
    "excel's separator line": lambda rows: "sep=;\n" + joined(rows, ";"),
    "total": lambda rows: joined(rows) + "Total,13245,,\n",
    "decimal commas": lambda rows: decimal_commas(joined(rows, ";")),
    "decimal commas and tabs": lambda rows: decimal_commas(joined(rows, "\t")),
    "thousands commas": lambda rows: grouped(joined(quoted(rows)), ","),
    "thousands points": lambda rows: grouped(decimal_commas(joined(rows, ";")), "."),
    "thousands spaces": lambda rows: grouped(decimal_commas(joined(rows, ";")), "\xa0"),
    "letter case": lambda rows: joined(rows).replace("red", "Red.", 1).replace("no", "NO", 1),
    "split accent": lambda rows: joined(rows).replace("ü", "u\u0308", 1),
    "windows-1252": lambda rows: joined(rows).encode("cp1252"),
    "utf-16": lambda rows: joined(rows, "\t", "\r\n").encode("utf-16"),
    "gzip": lambda rows: gzip.compress(joined(rows).encode()),
}


def assert_is_the_table(data):
    values = data.train.inputs / data.encoding.scale + data.encoding.offset
    expected = [[float(size), float(mass), colour == "red"] for size, mass, colour, _ in ROWS]
    np.testing.assert_allclose(values, expected, rtol=1e-6)
    assert data.encoding.labels == ("no", "yes")
    assert data.train.targets[:, 0].tolist() == [row[3] == "yes" for row in ROWS]


@pytest.mark.parametrize("header", [[HEADER], []], ids=["header", "bare"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(write, spelling, header):
    data = load_dataset(write(SPELLINGS[spelling](header + ROWS)), holdout=0)
    assert_is_the_table(data)
    assert data.encoding.target_names == (("kind",) if header else ("y",))


@pytest.mark.parametrize(
    "top",
    [
        "size,mass,colour,kind\nmm,g,,\n",
        "Body,,Looks,\nsize,mass,colour,kind\n",
        "# size,mass,colour,kind\n",
        ' size ,"mass",colour ,kind\n',
        'size,"mass\n",colour,kind\n',
    ],
)
def test_the_header_is_found_among_units_and_groups(write, top):
    data = load_dataset(write(top + joined(ROWS)), holdout=0)
    assert_is_the_table(data)
    assert data.encoding.input_names == ("size", "mass", "colour=red")


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("0,1,2\n0.5,0.1,1\n0.7,0.2,0\n", ("0", "1", "2"), 2),
        (",0,1,2\n0,0.5,0.1,1\n1,0.7,0.2,0\n", ("", "0", "1", "2"), 2),
        ("0,1,2\n1,1,0\n1,0,1\n", None, 3),
        ("400,410,420,label\n1,2,3,a\n4,5,6,b\n", ("400", "410", "420", "label"), 2),
        ("sky,wind,play\nsun,weak,no\nrain,weak,yes\nsun,strong,no\n", ("sky", "wind", "play"), 3),
        ("sun,weak,no\nrain,weak,yes\nsun,strong,no\n", None, 3),
        ("?,2,a\n1,3,b\n2,4,a\n", None, 3),
        ("1,2,rare\n1,3,b\n2,4,b\n", None, 3),
        ("a,a,b\n1,2,3\n", ("a", "a (2)", "b"), 1),
        ("5.1,3.5,setosa\n", None, 1),
        ("x\n1\n2\n", ("x",), 2),
        ("1\n2\n", None, 2),
        ('a,b,c\n1,5" nail,x\n2,"two\nlines",y\n', ("a", "b", "c"), 2),
        ("a,b\n1,2\nNA,NA\n3,\n", ("a", "b"), 3),
        ("a,b,c,d,e,f\nred,,,,,\nblue,1,2,3,4,5\nred,1,2,3,4,5\n", tuple("abcdef"), 3),
        ("name,a,b,c\nann,,,\nbob,1,2,3\ncy,1,2,3\n", ("name", "a", "b", "c"), 3),
    ],
)
def test_a_first_row_is_told_from_a_header(text, header, rows):
    table = read_text(File.of("t", text.encode()), Hints())
    assert (table.header, len(table)) == (header, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "table.csv is empty"),
        ("\n , \n", "table.csv is empty"),
        (joined([HEADER]), "has a header but no data rows"),
        (joined([HEADER, *ROWS[:4], ROWS[4][:3], *ROWS[5:]]), "row 6 is ragged.* 3 columns .* 4"),
        (joined([HEADER, *ROWS, [*ROWS[0], "7"]]), "row 14 is ragged.* 5 columns .* 4"),
        (joined([HEADER, ROWS[0][:2], *ROWS]), "row 2 is ragged"),
        (joined([HEADER, ROWS[0][2:], *ROWS]), "row 2 is ragged"),
        (joined([ROWS[0][:3], *ROWS]), "row 1 is ragged"),
        (joined([HEADER[:3], *ROWS]), "row 1 is ragged"),
        (joined([[*HEADER, "more"], *ROWS]), "row 1 is ragged"),
        (joined([HEADER, *with_cell(4, 1, "heavy")]), "row 6, column 'mass': 'heavy' is a word"),
        (joined([HEADER, *with_cell(0, 1, "heavy")]), "row 2, column 'mass': 'heavy' is a word"),
        (joined(with_cell(0, 1, "heavy")), "row 1, column 2: 'heavy' is a word"),
        ("T\n\n" + joined([HEADER, *with_cell(1, 0, "-inf")]), "row 5, column 'size': infinity"),
        (
            joined([HEADER, *with_cell(1, 0, "1e200")]),
            r"row 3, column 'size': 1e\+200 is too large",
        ),
        (joined([HEADER, *with_cell(2, 2, '"red')]), "row 4: a quote is never closed"),
        ("a,b\n1,x\n2,x\n", "column 'b' has only one class, 'x'"),
        ("a,b\n1,2024-01-02\n2,2024-01-03\n", "column 'b' holds dates: choose a --target"),
        ("a,b\n1,0.5\n2,inf\n", "row 3, column 'b': infinity"),
        ("a,b\n1,\n2,\n", "no row with a target in column 'b'"),
        ("a\tb\n1,234\tx\n5,678\ty\n", "row 2, column 'a': '1,234' could have a decimal or a thou"),
        (bytes(range(256)), "is not text"),
        (gzip.compress(joined(ROWS).encode())[:-9], "truncated"),
        (b"PK\x03\x04 and no more", "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_file_gets_one_line_with_the_cause(write, content, message):
    with pytest.raises(InputError, match=message) as caught:
        load_dataset(write(content), holdout=0)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("separator", "last", "outcome"),
    [
        (",", "NA,2,a", "filled 1 missing cell"),
        (",", "1,two,a", "row 3001, column 2: 'two' is a word"),
        (",", "1,2,é", "3 classes"),
        (",", "1,2", "row 3001 is ragged"),
        (",", "1,2,a,4", "row 3001 is ragged"),
        ("\t", "\t2\ta", "filled 1 missing cell"),
        ("\t", "1\t\t2\ta", "2 classes"),
    ],
)
def test_a_surprise_far_down_a_large_file_is_seen(write, monkeypatch, separator, last, outcome):
    monkeypatch.setattr(file_bytes, "HEAD_BYTES", 4096)
    monkeypatch.setattr(file_bytes, "_PIECE_BYTES", 1024)
    rows = [[f"{row % 7}.5", f"{row % 5}", "ab"[row % 2]] for row in range(3000)]
    try:
        said = str(
            load_dataset(write((joined(rows, separator) + last).encode("cp1252")), holdout=0).notes
        )
    except InputError as error:
        said = str(error)
    assert outcome in said


def test_a_spoilt_column_can_be_dropped(write):
    path = write(joined([HEADER, *with_cell(4, 1, "heavy")]))
    assert load_dataset(path, drop=["mass"], holdout=0).encoding.input_names == (
        "size",
        "colour=red",
    )


def test_rows_that_are_not_used_are_named(write):
    rows = with_cell(1, 3, "?")
    text = "Survey\n" + joined([HEADER, *rows[:5], [""] * 4, *rows[5:]]) + "Total,1,,\n"
    data = load_dataset(write(text), holdout=0, task="classify")
    assert data.notes == (
        "skipped what stands above the data in row 1",
        "left out row 16: it is a total",
        "skipped 1 empty row: row 8",
        "left out 1 row with no target: row 4",
    )
    assert len(data.train) == 11


def test_signs_beside_numbers_and_short_codes_keep_their_meaning(write):
    text = (
        "share,price,doors,gene,y\n5%,$2,2,aa,A\n10%,$3,5more,Aa,a\n"
        "15%,\u22124,5more,AA,a\n20%,-,2,aa,A\n"
    )
    data = load_dataset(write(text), holdout=0)
    share, price, doors, gene = data.encoding.input_columns
    assert (share.span, price.span) == ((0.05, 0.2), (-4, 3))
    assert (doors.categories, gene.categories) == (("2", "5more"), ("AA", "Aa", "aa"))
    assert data.encoding.labels == ("A", "a")


@pytest.mark.parametrize("negative", ["(1,250.50)", "($1,250.50)", "1250.5-", "\u22121250.5"])
def test_a_negative_number_as_accounts_write_it(write, negative):
    data = load_dataset(write(f'"{negative}",a\n3.5,b\n'), holdout=0)
    assert data.encoding.columns[0].span == (-1250.5, 3.5)


def test_a_workbook_reads_as_its_csv_does_and_keeps_every_digit(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("cover").write(0, 0, "Survey")
        sheet = book.add_worksheet("rows")
        sheet.write_row(2, 1, ["tiny", *HEADER])
        for row, (size, mass, *words) in enumerate(ROWS):
            sheet.write_row(3 + row, 1, [(row + 1) * 1e-13, float(size), float(mass), *words])
    data = load_dataset(path, drop=["tiny"], holdout=0)
    assert_is_the_table(data)
    assert data.notes[0] == "read the sheet 'rows', one of 2"
    assert load_dataset(path, holdout=0).encoding.columns[0].span == (1e-13, 1.2e-12)


def test_hostile_names_and_labels_stay_text(write):
    labels = ("*/ endmodule", "<script>", "=1+1")
    rows = [[str(row % 4), labels[row % 3]] for row in range(9)]
    encoding = load_dataset(write(joined([["^.*$", "=cmd()"], *rows])), holdout=0).encoding
    assert (encoding.input_names, encoding.labels) == (("^.*$",), labels)
    assert load_inputs(write("^.*$\n3\n", "new.csv"), encoding)[0].shape == (1, 1)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    rows=st.lists(
        st.tuples(st.floats(-1e30, 1e30), st.floats(-1e30, 1e30), st.text('xz,;"| ', max_size=5)),
        min_size=3,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_comes_back(rows, separator):
    rows = [(a, b, f"w{word}w") for a, b, word in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("a", "b", "c"), *rows])
    table = read_text(File.of("t", text.getvalue().encode()), Hints())
    assert table.header == ("a", "b", "c")
    assert [(table.value(row, 0), table.value(row, 1)) for row in range(len(table))] == [
        row[:2] for row in rows
    ]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*',,;\t \n\n\n\r"#01a?.-\0é', "2024-01-02", "Total", "1.5"])))
def test_any_text_is_read_or_refused_in_one_line(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes("".join(pieces).encode())
    try:
        data = load_dataset(path)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert np.isfinite(data.train.inputs).all()
