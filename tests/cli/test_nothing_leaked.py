"""A file that is meant for sharing holds only what was chosen for it."""

import json
import re
import shutil
from pathlib import Path

from scmfa import Workspace, write_report


def test_a_report_holds_public_columns_trained_tasks_and_those_asked_for(cli, trained, edit, report):
    more = {"Title": "Dusk", "Insurance value": "950000 EUR", "Valuation date": "2019", "Mark": "/recto/ signed"}
    edit(lambda rows: (row | more for row in rows))
    data = report()
    assert [column["name"] for column in data["columns"]] == ["artist", "year", "title"]
    assert "950000 EUR" not in json.dumps(data) and "styles" not in data
    out = cli("report").out
    assert "artist, year, title." in out and "Left out: style, insurance value, valuation date, mark." in out
    assert report("--show", "MARK")["columns"][-1]["names"] == ["/recto/ signed"]
    assert "The columns are" in cli("report", "--show", "marks", code=2).err
    assert "mark" in write_report(Workspace(), Workspace().collection(), show=["mark"]).sent


def test_a_column_that_is_left_out_is_not_drawn_as_a_graph(cli, own_paintings, edit, report, tiny):
    edit(lambda rows: ({"file": r["file"], "style": r["style"], "room": f"Vault {r['artist']}"} for r in rows))
    cli("train", own_paintings, "--config", tiny)
    cli("influence", "--task", "room")
    data = report()
    assert "Vault" not in json.dumps(data) and [column["name"] for column in data["columns"]] == ["style"]
    assert report("--show", "room")["influence"]["column"] == "room"


def test_no_shared_file_holds_a_path_of_this_machine(cli, own_paintings, edit, tiny, tmp_path):
    scans = shutil.move(own_paintings.parent / "images", tmp_path / "private-scans")
    edit(lambda rows: [row | {"file": scans / Path(row["file"]).name} for row in [*rows, rows[0] | {"file": "gone"}]])
    cli("evaluate", own_paintings, "--images", scans, "--task", "artist", "--config", tiny)
    cli("influence", "--threshold", -1)
    cli("report")
    files = [
        path for name in ("models", "evaluations", "influence", "report") for path in Path().glob(f"*/{name}/**/*.*")
    ]
    assert len(files) > 15 and not [path for path in files if b"private-scans" in path.read_bytes()]


def test_a_report_of_part_of_a_collection_holds_no_other_work(cli, trained, report):
    cli("evaluate")
    data = report("--where", "style=Stippling")
    assert len(data["files"]) == 20 and not re.search("tiler|swirler", json.dumps(data), re.IGNORECASE)
    assert len(list(Path("scmfa-workspace/report/works").rglob("*.jpg"))) == len(data["files"])
    assert not data["evaluations"] and not data["answers"][0]["outdated"]
    assert "No work passes" in cli("report", "--where", "year<1000", code=2).err
