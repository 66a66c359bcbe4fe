import csv

import numpy as np
import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from scmfa import Collection, UserError
from scmfa.dataset.spreadsheet import write_table


def load(folder, data, **options):
    for i in range(4):
        (folder / f"{i}.jpg").touch()
    (folder / "t.csv").write_bytes(data)
    return Collection.load(folder / "t.csv", **options)


def table(names):
    return "file;artist\n" + "".join(f"{i}.jpg;{name}\n" for i, name in enumerate(names))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Albrecht Dürer", "Paul Cézanne", "Joan Miró"]),
        ("mac-roman", ["Albrecht Dürer", "Paul Cézanne", "Joan Miró"]),
        ("cp1250", ["Józef Chełmoński", "Stanisław Wyspiański", "Leon Wyczółkowski"]),
        ("cp1251", ["Илья Репин", "Иван Шишкин", "Исаак Левитан"]),
    ],
)
def test_a_guessed_encoding_is_named_with_names(tmp_path, caplog, encoding, names):
    data = table(names).encode(encoding)
    assert load(tmp_path, data, encoding=encoding).labels["artist"] == names and not caplog.text
    assert load(tmp_path, data).labels["artist"] == names
    assert names[0] in caplog.text and "--encoding" in caplog.text


def test_a_stray_byte_is_never_silent(tmp_path, caplog):
    data = table(["Dürer", "Cézanne", "Miró"]).encode() + b"3.jpg;Klee\xa9\n"
    load(tmp_path, data)
    assert "--encoding utf-8" in caplog.text
    assert load(tmp_path, data, encoding="utf-8").labels["artist"][0] == "Dürer" and "row 5" in caplog.text
    for encoding in "klingon", "hex":
        with pytest.raises(UserError, match="--encoding"):
            load(tmp_path, data, encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late_and_a_cell_may_be_long(tmp_path, encoding):
    text = "file,artist,note\n" + f"0.jpg,Klee,{'x' * 140_000}\n" + "0.jpg,Klee,\n" * 99 + "1.jpg,Albrecht Dürer,\n"
    assert load(tmp_path, text.encode(encoding)).labels["artist"] == ["Klee", "Albrecht Dürer"]


def test_a_zero_byte_in_a_cell(tmp_path):
    assert load(tmp_path, table(["Klee", "Marc\0"]).encode()).labels["artist"] == ["Klee", "Marc"]


def test_words_bullet_is_utf_8(tmp_path):
    assert load(tmp_path, table(["\uf0b7 Dürer"] * 4).encode()).labels["artist"] == ["\uf0b7 Dürer"] * 4


@pytest.mark.parametrize(
    ("delimiter", "later"), [*((d, text) for d in ",\t" for text in ('12" wide', 'wide 12"', '"a b"')), ("\t", "x")]
)
def test_a_stray_quote_swallows_no_rows(tmp_path, caplog, delimiter, later):
    text = f'file,note,artist\n0.jpg,"A fine head,Klee\n1.jpg,,Marc\n2.jpg,{later},Dix\n3.jpg,,Arp\n'
    assert load(tmp_path, text.replace(",", delimiter).encode()).labels["artist"] == ["Klee", "Marc", "Dix", "Arp"]
    assert "quote opens on row 2" in caplog.text


def test_a_cell_of_several_lines_is_one_cell(tmp_path, caplog):
    collection = load(tmp_path, b'file,artist,note\n0.jpg,Klee,"one\ntwo, three, ""4"""\n1.jpg,Marc,\n')
    assert collection.labels["note"] == ['one two, three, "4"', None] and not caplog.text


def workbook(folder, value, number_format="General"):
    (folder / "a.jpg").touch()
    book = openpyxl.Workbook()
    book.active.append(["file", "x"])
    book.active.append(["a.jpg", value])
    book.active["B2"].number_format = number_format
    book.save(folder / "t.xlsx")
    return Collection.load(folder / "t.xlsx").labels["x"][0]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        ("Monet_x000D_", "General", "Monet"),
        (1975.1, "0.00_ ", "1975.10"),
        (1975.1, "0.00_);[Red](0.00)", "1975.10"),
        (42, '"SK-A-"0000', "SK-A-0042"),
        (12345, r"00\.00", "123.45"),
        (7, "##0", "7"),
        (1975.125, "0.00", "1975.125"),
        (1890, "#,##0", "1890"),
    ],
)
def test_xlsx_cells_as_they_are_shown(tmp_path, value, number_format, shown):
    assert workbook(tmp_path, value, number_format) == shown


def test_a_formula_with_no_stored_value_is_named(tmp_path, caplog):
    assert workbook(tmp_path, "=A2") is None and "formula on row 2" in caplog.text


TEXTS = ["007", "1975.10", "=SUM(A1)", "#N/A", "a\x00\x1b\r\nb", "_x0041_", " é ", '"a", b']


def test_a_written_workbook_keeps_text_and_numbers(tmp_path):
    write_table(tmp_path / "out.XLSX", ["=a"], [TEXTS, [1, 0.5, np.int64(3), np.float32(0.1), None, float("nan")]])
    with (tmp_path / "out.XLSX").open("rb") as stream:
        header, texts, numbers = openpyxl.load_workbook(stream).active.iter_rows()
    assert [(unescape(cell.value), cell.data_type) for cell in (header[0], *texts)] == [
        (t, "s") for t in ["=a", *TEXTS]
    ]
    assert [cell.value for cell in numbers[:6]] == [1, 0.5, 3, 0.1, None, None]


def test_a_written_csv_quotes_text_and_runs_no_formula(tmp_path):
    write_table(tmp_path / "out.csv", ["a"], [TEXTS, [-1, 0.5, "\udcc9"]])
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        _, texts, others = csv.reader(stream, quoting=csv.QUOTE_NONNUMERIC)
    assert texts == [text.replace("=", "'=") for text in TEXTS] and others == [-1, 0.5, "\\xc9"]


def test_a_table_of_another_format_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"\.csv or \.xlsx"):
        write_table(tmp_path / "a.ods", ["a"], [])
    assert not any(tmp_path.iterdir())
