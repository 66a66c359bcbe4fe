"""A museum's own table goes in, and answers come back in one that joins it."""

import csv
import shutil
from pathlib import Path

import openpyxl
import pytest

from scmfa import Model, Workspace

DOUBTED = {2: "Workshop of Stippler A", 20: "Unidentified artist", 29: "After Stippler B"}


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def catalogue(cli, paintings, tiny):
    """Trained on. Work n has the accession number 00n.10, and its picture is behind a URL."""
    shutil.copytree(paintings.parent / "images", "images")
    rows = [
        {
            "Object Number": f"{number:03}.10",
            "Image URL": f"https://example.org/{row['file']}?width=300",
            "Artist Display Name": DOUBTED.get(number, row["artist"]),
            "Title": f"=Study {number}",
            "Object Date": f"c. {row['year']}",
            "Tags": "river|night" if number % 2 else "river",
            "Insurance value": 1000 + number,
        }
        for number, row in enumerate(read(paintings))
    ]
    with Path("objects.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return cli("train", "objects.csv", "--config", tiny)


def test_check_and_train_say_how_it_was_read(cli, catalogue):
    found = cli("check", "--json").json
    assert found["roles"]["artist"] == "Artist Display Name" and len(found["painters"]) == 6 and found["enough"]
    assert "qualified" in cli("check").out and "6 painters" in catalogue.out and "scmfa check" in catalogue.out
    assert len(Model.load(Workspace().model_path("artist")).names) == 53
    assert "free text" in cli("train", "--task", "title", code=2).err


def test_suggestions_come_back_as_text_under_the_tables_key(cli, catalogue):
    results = cli("predict", "--unlabelled", "--output", "answers.xlsx", "--json").json
    assert [result["attribution"] for result in results] == list(DOUBTED.values())
    header, *rows = openpyxl.load_workbook("answers.xlsx").active.values
    assert header[0] == "Object Number" and [row[0] for row in rows] == ["002.10", "020.10", "029.10"]
    assert rows[1][header.index("suggested artist")] == "Tiler A"
    assert "=Study 20" in cli("predict", "020.10").out.splitlines()[0]
    assert "accession number" in cli("predict", "999.10", code=2).err


def test_the_users_table_is_never_written_to(cli, catalogue):
    before = Path("objects.csv").read_bytes()
    cli("index")
    for command in (["predict", "--unlabelled"], ["audit"], ["recommend", "001.10"]):
        assert "will not overwrite" in cli(*command, "--output", "objects.csv", code=2).err
    assert Path("objects.csv").read_bytes() == before


def test_audit_and_recommend_take_numbers_and_give_them_back(cli, catalogue):
    cli("audit", "--output", "audit.csv")
    rows = {row["Object Number"]: row for row in read("audit.csv")}
    assert rows["055.10"]["suggested artist"] == "Swirler A" and rows["000.10"]["same picture as"] == "054.10"
    found = cli("audit", "055.10", "--json").json
    assert [doubt["key"] for doubt in found["doubtful"]] == ["055.10"] and not found["duplicates"]

    cli("index")
    filters = "--where", "painter=Tiler A", "--where", "tags=night"
    assert "=Study 19" in cli("recommend", "018.10", *filters, "--output", "like.csv", "--montage", "like.png").out
    assert {row["Object Number"] for row in read("like.csv")} == {"019.10", "021.10", "023.10", "025.10"}


def test_a_sheet_has_one_row_for_a_work_with_several_views(cli, catalogue):
    rows, files = read("objects.csv"), [row["Image URL"].split("/", 3)[3].split("?")[0] for row in read("objects.csv")]
    shutil.copy(files[19], "images/access.jpg")
    views = {19: [files[19], "images/access.jpg"], 20: [files[20], files[3]]}
    rows = [row | {"Image URL": "|".join(views.get(n, [files[n]]))} for n, row in enumerate(rows) if n != 3]
    with Path("objects.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    assert "images (" in cli("train").out

    for given in (views[20], views[20][::-1]):
        cli("predict", *given, "--output", "answers.csv")
        assert [row["suggested artist"] for row in read("answers.csv")] == ["Tiler A"]
    cli("audit", "--output", "audit.csv")
    assert {row["Object Number"] for row in read("audit.csv") if row["same picture as"]} == {"000.10", "054.10"}
    cli("index")
    cli("recommend", "018.10", "--top", 100, "--output", "like.csv")
    found = read("like.csv")
    assert len({row["Object Number"] for row in found}) == len(found) == int(found[-1]["rank"]) == len(rows) - 1
    assert {row["query"] for row in found} == {"018.10"}  # and not the path of its image


def test_a_number_is_not_denied_when_the_table_is_gone(cli, catalogue):
    Path("objects.csv").rename("moved.csv")
    assert "objects.csv cannot be read" in cli("predict", "020.10", code=2).err


def test_inverted_names_are_listed_apart(cli, catalogue):
    Path("objects.csv").write_text(Path("objects.csv").read_text().replace(",Swirler A,", ',"Gogh, Vincent van",'))
    assert "Gogh, Vincent van; " in cli("train").out


def test_dates_reach_the_graph_and_only_the_record_reaches_the_report(cli, catalogue):
    cli("influence", "--threshold", "-1")
    assert all(1870 < int(row["year"]) < 1950 for row in read("scmfa-workspace/influence/nodes.csv"))
    assert cli("report", "--json").json["left_out"] == ["tags", "insurance value"]
    assert "example.org" not in Path("scmfa-workspace/report/data.js").read_text()


@pytest.mark.parametrize("place", ["https://intranet.example.org/", "/srv/intranet/", "C:\\intranet\\"])
def test_an_identifier_that_is_a_url_or_a_path_stays_out_of_the_report(cli, catalogue, place):
    rows = [{"Identifier": place + row.pop("Object Number")} | row for row in read("objects.csv")]
    with Path("objects.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    assert "identifier" in cli("report", "--json").json["left_out"]
    assert "intranet" not in Path("scmfa-workspace/report/data.js").read_text()


def test_untrained_folders_are_just_labels_in_the_graph(cli, paintings):
    for row in read(paintings)[:18:2]:
        Path("folders", row["artist"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(paintings.parent / row["file"], Path("folders", row["artist"]))
    assert "2 of 2 labels are linked" in cli("influence", "folders", "--threshold", "-1").out


def test_a_config_extends_the_words_and_the_model_keeps_them(cli, catalogue, tiny):
    Path("objects.csv").write_text(Path("objects.csv").read_text().replace("Workshop of", "Pracownia"))
    Path("polish.toml").write_text(tiny.read_text() + '[words]\nqualifiers = ["pracownia"]\n')
    assert cli("train", "--config", "polish.toml", "--json").json["tasks"]["artist"]["classes"] == 6
    assert len(cli("check", "--json").json["painters"]) == 6


def test_search_in_words_shares_its_vectors_with_deep(cli, catalogue):
    pytest.importorskip("transformers", reason="it downloads a network, as only the full checks do")
    lines = Path("objects.csv").read_text().splitlines()
    Path("few.csv").write_text("\n".join(lines[n] for n in (0, 1, 2, 19, 20, 22)))
    where = "--workspace", "words"
    tiles, dots = cli("search", "geometric shapes", "pointillist dots", "--data", "few.csv", *where, "--json").json
    assert [each["results"][0]["labels"]["artist"] for each in (tiles, dots)] == ["Tiler A", "Stippler A"]
    cli(
        "search", "a picture", "--like", "018.10", "--top", 2, "--output", "found.csv", "--montage", "found.png", *where
    )
    assert {row["Object Number"] for row in read("found.csv")} == {"019.10", "021.10"}
    entries = {path: path.stat().st_mtime_ns for path in Path("words/cache").glob("vectors-*/[!.]*")}
    assert cli("train", "--preset", "deep", *where, "--json").json["tasks"]["artist"]["held_out_accuracy"] == 1
    assert len(list(Path("words/cache").glob("vectors-*"))) == 7 and len(entries) == 10
    assert all(path.stat().st_mtime_ns == before for path, before in entries.items())
