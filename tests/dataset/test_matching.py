from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa import UserError
from scmfa.dataset.finder import Finder
from scmfa.dataset.matching import match_cells
from scmfa.dataset.words import DEFAULT_WORDS

NAMES = ["Étude à l'huile 1", "SK-A 22", "RF 1975.1.3"]


@pytest.mark.parametrize(
    "form",
    [
        "https://museum.example/files/{escaped}.jpg",
        "https://museum.example/files/{name}.jpg?width=300#top",
        "https://museum.example/objects/{escaped}/",
        "https://museum.example/objects/{escaped}/a-title",
        "https://museum.example/iiif/{escaped}/full/max/0/default.jpg",
        "https://museum.example/object.php?lang=en&id={escaped}",
        "https://wiki.example/wiki/File:{underscored}.jpg",
        "/files/{escaped}.jpg",
        "D:\\Export\\2024\\{name}.jpg",
        "file:///Users/ann/{escaped}.jpg",
        "{name}.tif",
        "{underscored}",
    ],
)
def test_each_way_to_name_a_file(catalogue, form):
    cells = [form.format(name=n, escaped=quote(n), underscored=n.replace(" ", "_")) for n in [*NAMES, "gone 4"]]
    files = [f"images/{name}.jpg" for name in NAMES]
    collection = catalogue([("Link", "Artist"), *((cell, "Klee") for cell in cells)], files)
    assert collection.names == files and [record.key for record in collection.records] == cells[:3]
    assert [item.reason for item in collection.skipped] == ["the file is missing (row 5)"]


def test_an_accession_number_with_a_slash(catalogue):
    files = ["RF_1975_3.jpg", "RF_19_753.jpg"]
    assert catalogue([["Inv"], ["RF 1975/3"], ["RF 19/753"]], files).names == files


@pytest.mark.parametrize(
    ("missing", "stranger"), [("x/c.jpg", "y/c.jpg"), ("x/c.png", "x/c.jpg"), ("c.jpg", "x/c_.jpg"), ("a.jpg", "z.jpg")]
)
def test_a_missing_file_never_takes_a_strangers_picture(catalogue, missing, stranger):
    collection = catalogue([["file"], ["x/a.jpg"], ["x/b.jpg"], [missing]], ["x/a.jpg", "x/b.jpg", stranger])
    assert [item.file for item in collection.skipped] == [missing] and collection.reading.unlisted == [stranger]


def test_files_of_one_name_do_not_share_the_one_that_is_there(catalogue):
    rows = [["file"], *([f"https://museum.example/{name}"] for name in ("o1/front.jpg", "o2/front.jpg", "o3/a.jpg"))]
    assert catalogue(rows, ["images/front.jpg", "images/a.jpg"]).names == ["images/a.jpg"]


def test_another_folders_numbered_files_are_not_taken(catalogue):
    with pytest.raises(UserError, match="none of the files"):
        catalogue([["file"], ["monet/1.jpg"], ["monet/2.jpg"]], ["manet/1.jpg", "manet/2.jpg"])


def test_repeated_base_names(catalogue):
    files = [f"o{i}/front.jpg" for i in range(150)]
    rows = [["file"], *([f"C:\\Export\\o{i}\\front.jpg"] for i in range(151))]
    assert catalogue(rows, files).names == files


@pytest.mark.parametrize("joint", ["|", "; ", ",", " ", "\n", "^^"])
@pytest.mark.parametrize("start", ["", "https://museum.example/files/"])
def test_several_files_in_a_cell_are_views(catalogue, joint, start):
    rows = [("file", "artist"), (f"{start}a.jpg{joint}{start}b.jpg", "Klee"), (f"{start}c, d.jpg", "Marc")]
    collection = catalogue(rows, ["a.jpg", "b.jpg", "c, d.jpg"])
    assert collection.labels == {"artist": ["Klee", "Klee", "Marc"]}
    assert collection.same_work == ["row 2", "row 2", None] and collection.find(rows[1][0]) == [0, 1]


@pytest.mark.parametrize("header", [("Image 1", "Image 2"), ("https://tropy.org/v1/tropy#path",) * 2])
def test_repeated_columns_are_views(catalogue, header):
    collection = catalogue([header, ("a.jpg", "b.jpg"), ("c.jpg", "")], ["a.jpg", "b.jpg", "c.jpg"])
    assert (collection.same_work, collection.labels, collection.skipped) == (["row 2", "row 2", None], {}, [])


@pytest.mark.parametrize("cell", ["1975.1", "1975.1.jpg"])
@pytest.mark.parametrize("other", ["tif/1975.1.tif", "jpg/1975.1.tif", "thumbs/1975.1.jpg", "vault/1975.1.jp2"])
def test_a_master_and_its_access_copy_are_one_work(catalogue, cell, other):
    collection = catalogue([["file"], [cell]], ["jpg/1975.1.jpg", other])
    assert collection.names == ["jpg/1975.1.jpg"]
    assert (collection.reading.spare_copies, collection.reading.unlisted) == ([other], [])


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    root = tmp_path_factory.mktemp("images")
    for name in "a/1.jpg", "b/1.jpg", "a/é 2.png", "3.tif":
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).touch()
    return Finder(root)


PIECES = [*"ab123é /\\|;,?#%:=&\0", ".jpg", ".png", ".tif", "https://h/", "file://", "C:", "%20", "%ff"]


@given(st.lists(st.text().map("x{}".format) | st.lists(st.sampled_from(PIECES)).map("".join), max_size=4))
def test_any_cells_match_only_real_files(finder, cells):
    matches = match_cells(filter(finder.may_find, cells), finder, DEFAULT_WORDS)
    assert all(finder.path(image).is_file() for image in matches.images.values())


@given(
    st.sampled_from(["a/1.jpg", "b/1.jpg", "a/é 2.png"]),
    st.sampled_from(["", "./", "C:/Export/", "/mnt/x/", "https://museum.example/x/"]),
    st.lists(
        st.sampled_from([str.upper, lambda text: text.replace("/", "\\"), lambda text: text.removesuffix(".jpg")])
    ),
)
def test_a_path_finds_its_own_file_however_it_is_written(finder, image, start, changes):
    cell = image
    for change in changes:
        cell = change(cell)
    assert finder.may_find(start + cell) and finder.find(start + cell) == [image]
