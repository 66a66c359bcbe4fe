import csv
import unicodedata
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa import Collection, UserError
from scmfa.dataset.listing import image_names

CLEAN = "file,artist,year,split\na.jpg,Cézanne,1890,train\nb.jpg,Dürer,007,test\n"
EXPECTED = (["a.jpg", "b.jpg"], {"artist": ["Cézanne", "Dürer"], "year": ["1890", "007"]}, ["train", "test"], [])


def load(folder, text, *files, encoding="utf-8", **options):
    for name in files or ("a.jpg", "b.jpg"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    (folder / "t.csv").write_bytes(text.encode(encoding))
    return Collection.load(folder / "t.csv", **options)


def contents(collection):
    return collection.names, collection.labels, collection.split, collection.skipped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", delimiter) for delimiter in (";", "\t", " , ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n,,,\n", ",,\n")),
        "Works on loan, 2024\n\n" + CLEAN,
        "Date,2024,Author,Ann\n" + CLEAN,
        CLEAN.replace("file,", "File (.jpg),"),
        "Image;;;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("file,artist", "File, Artist "),
        CLEAN.replace("file,artist", "Filename,Painter").replace("train", "Train "),
        CLEAN + CLEAN,
    ],
)
def test_same_as_the_clean_table(tmp_path, text, encoding):
    assert contents(load(tmp_path, text, encoding=encoding)) == EXPECTED


@given(
    st.lists(
        st.sampled_from(["Miró", "É", "Ñ", "O\u2019Keeffe", "Krøyer", "Šíma", "½ €", "«a»", "Müller"]), min_size=1
    ),
    st.sampled_from(["utf-8", "utf-16", "utf-16-le"]),
)
def test_encodings(tmp_path_factory, words, encoding):
    label = " ".join(words)
    collection = load(tmp_path_factory.mktemp("t"), f"file;artist\na.jpg;{label}\n", encoding=encoding)
    assert collection.labels == {"artist": [label]}


def test_xlsx(tmp_path):
    load(tmp_path, CLEAN)
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first"])
    sheet = book.create_sheet()
    for row in ["Loans"], [], ["File", "Artist", "Year", "Split"], ["a.jpg", "Cézanne", 1890.0, "train"]:
        sheet.append(row)
    sheet.append(["b.jpg", "Dürer", 7, "test"])
    sheet["C5"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    assert contents(Collection.load(tmp_path / "t.xlsx")) == EXPECTED
    sheet.append(["c.jpg"])
    book.save(tmp_path / "t.xlsx")
    assert "row 6" in Collection.load(tmp_path / "t.xlsx").skipped[0].reason


def artists(folder, cells, **options):
    with (folder / "t.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("file", "artist"), *enumerate(cells)])
    for number in range(len(cells)):
        (folder / f"{number}.jpg").touch()
    return Collection.load(folder / "t.csv", **options).labels["artist"]


def test_spellings_of_one_label(tmp_path):
    cells = ["monet", "Monet", "Monet", "Monet\xa0", unicodedata.normalize("NFD", "Miró"), "Miró"]
    assert artists(tmp_path, cells) == ["Monet"] * 4 + ["Miró"] * 2


def test_unlabelled(tmp_path):
    assert artists(tmp_path, ["", "Unknown", "ANONYMOUS", "n/a", "?"]) == [None] * 5
    assert artists(tmp_path, ["", "Unknown", "Inconnu"], unlabelled=["inconnu"]) == [None, "Unknown", None]


def test_labels_stay_text(tmp_path):
    cells = ["<script>", "=SUM(A1)", "[bold]", "$x$", "../x", 'Monet, "Claude"', "7", "007", "葛飾北斎"]
    assert artists(tmp_path, cells) == cells


def test_accession_numbers_with_images_elsewhere(tmp_path):
    text = "Ref,Who,Artist\n1975.1.12,Monet,x\n1975.1,Degas,y\n9,Klee,z\n"
    files = ("scans/box/1975.1.12.tif", "scans/1975.1.JPG", "scans/a/9.jpg", "scans/b/9.png")
    with pytest.raises(UserError, match=r"--file-column.*Ref, Who, Artist"):
        load(tmp_path, text)
    assert load(tmp_path, text, *files).roles["file"] == "Ref"
    with pytest.raises(UserError, match=r"--artist-column.*Ref, Who, Artist"):
        load(tmp_path, text, file_column="ref", artist_column="maler")
    collection = load(tmp_path, text, images=tmp_path / "scans", file_column="ref", artist_column="who")
    assert collection.names == ["box/1975.1.12.tif", "1975.1.JPG"]
    assert collection.labels == {"artist": ["Monet", "Degas"], "artist 3": ["x", "y"]}
    assert "several images match (row 4" in collection.skipped[0].reason


def test_paths_as_other_systems_write_them(tmp_path):
    files = ["x/a.jpg", unicodedata.normalize("NFD", "x/é.jpg"), "x/e.jpg", "x/B.JPG", "y/a.jpg"]
    collection = load(tmp_path, "file\nx\\a.jpg\nx/é.jpg\ne\nx/b.jpg\nC:\\Scans\\y\\a.jpg\nz/a.jpg\n", *files)
    assert collection.paths == [tmp_path / name for name in files]
    assert [item.file for item in collection.skipped] == ["z/a.jpg"]


def test_absolute_paths_get_relative_names(tmp_path):
    (tmp_path / "tables").mkdir()
    collection = load(tmp_path / "tables", f"file\n{tmp_path}/x/a.jpg\n../y/a.jpg\n", "../x/a.jpg", "../y/a.jpg")
    assert collection.names == ["x/a.jpg", "y/a.jpg"]


def test_images_with_no_folder_in_common_are_named_without_the_machines_paths():
    files = ["/home/ann/art/monet/1.jpg", "/home/ann/loans/1.jpg", "/mnt/vault/scans/2.jpg", "/home/bob/3.jpg"]
    names = image_names(Path("/home/ann/art"), list(map(Path, files)))
    assert names == ["monet/1.jpg", "loans/1.jpg", "2.jpg", "3.jpg"]


@pytest.mark.parametrize("cell", ["monet/1.jpg", "degas/1", "C:\\Export\\monet\\1.jpg", "monet/old/3.jpg"])
def test_a_missing_file_does_not_take_a_namesake_from_a_higher_folder(tmp_path, cell):
    collection = load(tmp_path, f"file\nmonet/2.jpg\n{cell}\n", "1.jpg", "monet/2.jpg", "old/3.jpg")
    assert collection.names == ["monet/2.jpg"] and "missing" in collection.skipped[0].reason


@pytest.mark.parametrize("cell", ["scans/1.jpg", "C:\\Export\\1.jpg", "/export/1.jpg"])
def test_a_path_may_start_above_the_folder_of_images(tmp_path, cell):
    assert load(tmp_path, f"file\n{cell}\n", "scans/1.jpg", images=tmp_path / "scans").names == ["1.jpg"]


def test_an_empty_split_cell_is_for_training(tmp_path):
    assert load(tmp_path, "file,split\na,\nb,test\n").split == ["train", "test"]
    assert load(tmp_path, "file,split\na,\nb,diptych\n").split is None


def test_bad_rows_are_named_and_the_rest_keep_their_labels(tmp_path):
    collection = load(tmp_path, "Title\n\nfile,artist\ngone.jpg,Klee\n,Klee\nb.jpg,Monet, Claude\na.jpg,Degas\n")
    assert (collection.names, collection.labels) == (["a.jpg"], {"artist": ["Degas"]})
    assert [(item.file, item.reason.partition(":")[0]) for item in collection.skipped] == [
        ("gone.jpg", "the file is missing (row 4)"),
        ("row 5", "the file cell is empty (row 5)"),
        ("b.jpg", "more cells than the header has (row 6"),
    ]


def test_one_file_on_two_rows(tmp_path, caplog):
    collection = load(tmp_path, "file,artist,style\na.jpg,Monet,\nb.jpg,Klee,x\n./a.jpg,Manet,y\nb,klee,x\n")
    assert collection.labels == {"artist": [None, "Klee"], "style": ["y", "x"]}
    [warning] = caplog.messages
    assert "a.jpg has artist 'Monet' on row 2 and 'Manet' on row 4" in warning


def test_split_and_same_work(tmp_path, caplog):
    text = "file,split,Same work\na,train,w\nb,test,w\nc,val,\n"
    collection = load(tmp_path, text, "a.jpg", "b.jpg", "c.jpg")
    assert (collection.labels, collection.split) == ({}, ["train", "test", None])
    assert collection.same_work == ["w", "w", None] and "neither train nor test (val)" in caplog.text
    assert load(tmp_path, "file,split\na,train\nb,train\n").split is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("file,artist\n", "no rows"),
        ("file,artist\nz.jpg,Monet\n", r"row 2.*--images"),
        ('file,artist\na.jpg,"Monet\nb.jpg,Klee\n', "row 2.*quote"),
        ("PK\x03\x04", "not a readable xlsx"),
        ("\x89PNG\0\0\0", "not a CSV"),
    ],
)
def test_unusable_tables(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, text, encoding="latin-1")
