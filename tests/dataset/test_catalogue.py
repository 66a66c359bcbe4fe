import json

import pytest

from scmfa import Collection, UserError
from scmfa.dataset.check import check
from scmfa.dataset.record import Record
from scmfa.dataset.text import tags

DC = "http://purl.org/dc/elements/1.1/"


@pytest.mark.parametrize(
    ("header", "decoys"),
    [
        ("Object Number,Artist Display Name,Title,Object Date", "Artist Display Bio,Artist Begin Date,AccessionYear"),
        ("accessionnum,attribution,title,displaydate", "attributioninverted,beginyear,lastdetectedmodification"),
        ("objectInventoryNumber,objectCreator,objectTitle,objectCreationDate", "objectType,Edit date,Artist died"),
        ("thumbnailUrl,artist,title,dateText", "artistId,artistRole,year,acquisitionYear"),
        (f"https://tropy.org/v1/tropy#path,{DC}creator,{DC}title,{DC}date", f"{DC}rights"),
        ("file,Dublin Core:Creator,Dublin Core:Title,Dublin Core:Date", "Dublin Core:Source,Image"),
        ("image,creatorLabel,itemLabel,inception", "item,creator"),
        ("Numéro d'inventaire,Auteur,Titre de l'œuvre,Date de création", "Date d'acquisition,Précisions auteur"),
        ("Inv.-Nr.,Künstler/in,Titel,Datierung", "Erwerbungsdatum"),
        ("Objectnummer,Vervaardiger,Titel,Datering", "Verwervingsdatum"),
        ("Inventario,Autore,Titolo,Datazione", "Data di acquisto"),
        ("Nº de inventario,Autor/a,Título,Fecha", "Fecha de ingreso"),
    ],
)
def test_parts_are_found_from_any_headers(catalogue, header, decoys):
    header, decoys = header.split(","), decoys.split(",")
    filler = ["http://x.example/1"] * len(decoys)
    rows = [decoys + header, [*filler, "1975.1", "Klee", "Senecio", "c. 1922"]]
    collection = catalogue(rows, ["images/1975.1.jpg"])
    assert [collection.roles[part] for part in ("file", "artist", "title", "date")] == header
    [record] = collection.records
    assert (record.painter, record.title, record.years, record.key) == ("Klee", "Senecio", (1922, 1922), "1975.1")


def test_the_file_column_is_the_one_that_names_the_images(catalogue):
    rows = [("Image", "Width", "Code", "Artist"), *(("yes", 1, f"w{i}", "Klee") for i in range(4))]
    assert catalogue(rows, ["1.jpg", "w0.jpg", "w1.jpg", "w3.jpg"]).roles["file"] == "Code"


def test_thumbnails_are_the_last_choice_and_a_cell_is_no_header(catalogue):
    rows = [("objectid", "template", "image_small", "object_location")]
    rows += [(f"i{i}", "image", f"/objects/small/i{i}_sm.jpg", f"/objects/i{i}.jpg") for i in range(2)]
    files = ["objects/i0.jpg", "objects/i1.jpg", "objects/small/i0_sm.jpg", "objects/small/i1_sm.jpg"]
    collection = catalogue(rows, files)
    assert (collection.roles["file"], collection.names) == ("object_location", files[:2])
    assert collection.reading.unlisted == []


def test_a_few_images_deep_in_a_long_table(catalogue, monkeypatch):
    monkeypatch.setattr("scmfa.dataset.table._CELLS_HELD", 4)
    rows = [("Width", "Object ID", "Maker"), *((500 + i % 3, i, f"P{i}") for i in range(600))]
    collection = catalogue(rows, ["500.jpg", "501.jpg", "599.jpg"])
    assert collection.labels["artist"] == ["P500", "P501", "P599"]
    assert {item.reason.partition(" (")[0] for item in collection.skipped} == {"the file is missing"}


def test_a_table_with_no_header(catalogue, caplog):
    collection = catalogue([("x/a.jpg", 0), ("y/b.jpg", 1)], ["x/a.jpg", "y/b.jpg"])
    assert collection.labels == {"column 2": ["0", "1"]} and "no header" in caplog.text


def test_options_name_the_columns(catalogue):
    rows, files = [("file", "Hand", "Called", "When"), ("a.jpg", "Klee", "Senecio", "1922")], ["a.jpg"]
    collection = catalogue(rows, files, artist_column="hand", title_column="CALLED", date_column="when")
    assert collection.records[0].caption() == "Klee, Senecio, 1922"
    assert Collection.load(collection.path, **json.loads(json.dumps(collection.options))) == collection
    for part in "title", "date":
        with pytest.raises(UserError, match=f"--{part}-column.*Hand, Called"):
            catalogue(rows, files, **{f"{part}_column": "x"})


def test_names_and_years_in_two_columns(catalogue):
    rows = [("file", "Artist First Name", "Artist Last Name", "Begin Year", "End Year")]
    [record] = catalogue([*rows, ("a.jpg", "Paul", "Klee", 1920, 1922)], ["a.jpg"]).records
    assert (record.painter, record.years) == ("Paul Klee", (1920, 1922))


@pytest.mark.parametrize(
    ("header", "harmless", "doubt"),
    [
        ("Artist Prefix", "Painted by", "Copy after"),
        ("artistRole", "artist", "attributed to"),
        ("Qualifier", "autograph", "not by"),
        ("Attribution", "Klee", "Circle of Klee"),
        ("Artist Suffix", ", Paris", "and Workshop"),
    ],
)
def test_a_qualifier_in_its_own_column(catalogue, header, harmless, doubt):
    rows = [("file", header, "Artist"), ("a", "", "Klee"), ("b", harmless, "Klee"), ("c", doubt, "Klee")]
    collection = catalogue(rows, ["a.jpg", "b.jpg", "c.jpg"])
    assert (collection.labels["artist"], collection.roles["qualifier"]) == (["Klee", "Klee", None], header)
    assert (collection.records[2].painter, collection.records[2].qualifier) == ("Klee", doubt)


@pytest.fixture
def museum(catalogue):
    rows = [
        ("Scan", "Inv. No.", "Maker", "Object Title", "Dated", "Medium", "Tags", "Notes"),
        ("a.jpg", "007", "Paul Klee", "WOMAN I", "1920s", "oil", "river|landscape", "x"),
        ("b.jpg", "007", "Paul Klee", "WOMAN I", "1920s", "oil", "landscape|river", "x"),
        ("c.jpg", "7", "Klee, Paul", "Woman I", "n.d.", "ink", "", "y"),
        ("d.jpg", "8", "After Paul Klee", "Anonymous", "", "ink", "", "y"),
        ("e.jpg", "9", "anoniem", "", "", "NULL", "", ""),
        ("f.jpg", "A10", "Franz Marc", "", "", "oil", "", ""),
        ("g.jpg", "11", "Franz Marc", "", "", "oil", "", ""),
        ("h.jpg", "12", "F. Marc", "", "", "oil", "", ""),
        *((f"gone{i}.jpg", i, "Paul Klee", "", "", "", "", "") for i in (20, 21)),
    ]
    return catalogue(rows, [f"{letter}.jpg" for letter in "abcdefghz"])


def test_records(museum):
    assert museum.records[0] == Record(
        "a.jpg", "007", "WOMAN I", "Paul Klee", None, "Paul Klee", "1920s", (1920, 1929), "oil", "007"
    )
    assert museum.records[3].caption() == "After Paul Klee, Anonymous (8)"
    assert museum.labels["object title"][:4] == ["WOMAN I", "WOMAN I", "Woman I", "Anonymous"]
    assert museum.without_labels(["anonymous"]).labels["object title"] == museum.labels["object title"]
    assert museum.same_work[:3] == ["row 2", "row 2", None] and museum.key_column == "Inv. No."
    assert [museum.find(text) for text in ("007", "7", " a10", "70")] == [[0, 1], [2], [5], []]
    assert museum.subset([3, 0]).records == [museum.records[3], museum.records[0]]
    assert museum.subset([3, 0]).find("007") == [1]


def test_columns_tasks_and_tags(museum):
    typed = {"Painter": "artist", "MAKER": "artist", "title": "object title", "Date": "dated", "accession": "inv. no."}
    assert {name: museum.column(name) for name in typed} == typed
    with pytest.raises(UserError, match=r"no column 'style'.*medium"):
        museum.column("style")
    assert museum.tasks == ["artist", "medium"]
    assert tags(museum.labels["tags"][1]) == ["river", "landscape"] and tags(None) == []


def test_check(museum):
    result = check(museum)
    summary = json.loads(json.dumps(result.summary()))
    assert (summary["works"], summary["images"], summary["enough"]) == (7, 8, True)
    assert summary["painters"] == {"Paul Klee": 2, "Franz Marc": 2, "F. Marc": 1}
    assert summary["merged"] == {"Paul Klee": ["Klee, Paul"]} and summary["similar"] == [["F. Marc", "Franz Marc"]]
    assert summary["unlabelled"] == {"qualified": {"After Paul Klee": 1}, "anonymous": {"anoniem": 1}}
    for lines in result.lines(), result.short_lines():
        assert "2 skipped: the file is missing. The first is gone20.jpg (row 10)." in lines
        assert "1 of the folder's 9 images has no row: z.jpg." in lines
    assert "  painter: Maker" in result.lines()
    assert "too little" in check(museum.subset([0, 1, 2])).lines()[-1]


def folders(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return Collection.load(root)


def test_folders_are_read_as_painters_once_they_are_named_so(tmp_path):
    collection = folders(tmp_path, "Dutch School/1.jpf", "Klee/1.jpx", "Workshop of Klee/1.j2c")
    assert collection.records[1].caption() == "Klee/1.jpx" and collection.key_column is None
    painters = collection.named("artist")
    assert painters.labels == {"artist": [None, "Klee", None]} and painters.records[2].qualifier == "Workshop of"
    assert painters.named("style").labels == {"style": ["Dutch School", "Klee", "Workshop of Klee"]}


def test_check_notices_folders_that_are_versions_of_one_set(tmp_path):
    collection = folders(tmp_path, "full/Klee/a.jpg", "full/Marc/b.jpg", "resized/a.jpg", "resized/b.jpg")
    assert any("inside 'full'" in line for line in check(collection).short_lines())
