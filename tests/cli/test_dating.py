import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scmfa import Collection, Config, Model, Workspace
from scmfa.attribution.fit import fit_model
from scmfa.attribution.ruled_out import note_dates
from scmfa.attribution.train import save
from scmfa.embedding.dataset import scan


def changed(name, **cells):
    """For `edit`: other cells in the rows of the files with this name."""
    return lambda rows: [row | cells if name in row["file"] else row for row in rows]


def test_a_date_model_is_trained_asked_scored_and_kept_current(cli, own_paintings, edit, tiny):
    edit(changed("tiler-a-0", year="1910s"))
    edit(changed("swirler-a-01", year="n.d."))
    out = cli("train", own_paintings, "--task", "date", "--config", tiny).out
    assert "year: learned the years 1872 to" in out and "1 more have no date" in out
    path, images = Path("scmfa-workspace/models/year.safetensors"), own_paintings.parent / "images"
    written, trained = path.stat().st_mtime_ns, cli("train", "--json").json["tasks"]["year"]
    assert path.stat().st_mtime_ns == written and trained["held_out_error"] < 10

    queries = images / "stippler-a-03.jpg", images / "tiler-b-01.jpg"
    early, late = cli("predict", *queries, "--task", "date", "--json").json
    assert early["interval"][0] <= early["estimate"] < 1900 < late["estimate"] <= late["interval"][1]
    assert (early["held_out"], late["held_out"]) == (False, True) and "label" not in early
    assert Model.load(path).predict(queries[0])[0]["interval"] == early["interval"]
    assert f"about {early['estimate']}" in cli("predict", queries[0], "--output", "dates.csv").out
    assert str(early["estimate"]) in Path("dates.csv").read_text("utf-8")
    assert [Path(each["file"]).name for each in cli("predict", "--unlabelled", "--json").json] == ["swirler-a-01.jpg"]

    given, unseen = (cli("evaluate", "--split", split, "--json").json["year"] for split in ("given", "by-artist"))
    assert given["mean_error"] < given["guess_error"] / 2 and given["coverage"] > 0.8 and Path(given["plot"]).is_file()
    assert min(unseen["mean_error"], given["unseen_painters"]["mean_error"]) > given["mean_error"]
    assert "On unseen painters" in cli("evaluate", "--split", "cv").out

    assert cli("audit", "--json").json["misdated"] == []
    edit(changed("stippler-a-03", artist="Anonymous", year="1990"))
    (doubt,) = cli("audit", "--json").json["misdated"]
    assert doubt["expected"] == early["interval"] and "looks like" in doubt["reason"]

    edit(changed("tiler-b-01", year="1925"))
    assert "changed after the year model" in cli("predict", queries[0]).err
    cli("train")
    assert path.stat().st_mtime_ns != written and "changed after" not in cli("predict", queries[0]).err


def test_every_command_lives_beside_a_date_model(cli, trained, tiny, report):
    query = trained.parent / "images" / "tiler-a-03.jpg"
    cli("index")
    cli("train", "--task", "year", "--config", tiny)
    found = cli("recommend", query, "--where", "date<1885", "--top", 99, "--json")
    years = {int(match["labels"]["year"]) for match in found.json[0]["results"]}
    assert (min(years), max(years)) == (1872, 1884) and "trained after" not in found.err
    assert cli("index", "--json").json["tasks"] == ["artist"]
    assert "gives years" in cli("index", "--task", "year", code=2).err
    assert "gives years" in cli("evaluate", "--retrieval", "--task", "year", code=2).err
    assert list(cli("evaluate", "--retrieval", "--json").json) == ["artist"]
    assert ["explanation" in each for each in cli("predict", query, "--explain", "why", "--json").json] == [True, False]
    assert set(cli("evaluate", "--json").json) == {"artist", "year"}
    cli("embed", "--no-vectors", "--where", "date>=1924", "--output", "late.npz")
    arrays = np.load("late.npz")
    assert {"embedding_artist", "embedding_year"} < set(arrays)
    late = sum(record.years[0] >= 1924 for record in Collection.load(trained).records)
    assert {len(array) for array in arrays.values()} == {late}
    cli("influence")
    report()


def test_too_few_dates_are_refused(cli, own_paintings, edit, tiny):
    edit(lambda rows: [row | {"year": "1650"} for row in rows])
    assert "nothing to learn" in cli("train", own_paintings, "--task", "date", "--config", tiny, code=2).err
    edit(lambda rows: [row | {"year": str(1650 + i) if i < 3 else "n.d."} for i, row in enumerate(rows)])
    assert "at least 10 dated works" in cli("train", own_paintings, "--task", "date", "--config", tiny, code=2).err


def test_dates_learned_as_labels_answer_as_they_did_until_trained_again(cli, own_paintings, tiny):
    workspace, config = Workspace(), Config.load(tiny)
    with workspace.writing():
        dataset = scan(workspace, Collection.load(own_paintings), config.size, config.crop)
        save(dataset, fit_model(dataset, "year", config))
    query = own_paintings.parent / "images" / "tiler-a-03.jpg"
    assert cli("predict", query, "--json").json[0]["label"].isdigit()
    assert "mean_error" in cli("evaluate", "--json").json["year"]
    cli("train")
    assert "estimate" in cli("predict", query, "--json").json[0]


@pytest.mark.parametrize("stipplers_year", ["1884", "1600"])
def test_a_painter_whom_the_date_rules_out_is_not_suggested(cli, own_paintings, edit, tiny, stipplers_year):
    edit(changed("stippler-a", year=stipplers_year))
    edit(changed("tiler-a-03", artist="Swirler B"))
    edit(changed("stippler-a-03", artist="Swirler B", year="1890"))
    edit(changed("stippler-a-06", artist="Anonymous", year="1890"))
    cli("train", own_paintings, "--task", "artist", "--config", tiny)
    suggested = {doubt["suggested"] for doubt in cli("audit", "--json").json["doubtful"]}
    (answer,) = cli("predict", "--unlabelled", "--json").json
    is_out = stipplers_year == "1600"
    assert "Tiler A" in suggested and ("Stippler A" in suggested) != is_out
    assert answer["label"] == "Stippler A" and ("Stippler A" in answer["ruled_out"]) == is_out
    assert ("1890, rules out" in cli("predict", "--unlabelled").out) == is_out


def test_audit_finds_a_mistyped_year_with_no_model(cli, own_paintings, edit):
    edit(changed("swirler-a-02", year="1990"))
    (found,) = cli("audit", own_paintings, "--output", "audit.csv", "--json").json["misdated"]
    assert (found["file"], found["date"], found["expected"]) == ("images/swirler-a-02.jpg", "1990", [1888, 1905])
    assert found["reason"] in [
        row["year warning"] for row in csv.DictReader(Path("audit.csv").read_text("utf-8").splitlines())
    ]
    assert found["reason"] in cli("audit").out
    assert cli("audit", "--where", "date<1900", "--json").json["misdated"] == []


def test_each_upload_is_held_against_its_own_estimate(own_paintings):
    def answers(interval):
        painter = {"task": "artist", "label": "Tiler A", "candidates": [], "plausible": ["Tiler A", "Stippler A"]}
        return [each | {"file": "upload"} for each in (painter, {"task": "year", "estimate": 0, "interval": interval})]

    early, _, late, _ = note_dates(Collection.load(own_paintings), answers([1800, 1830]) + answers([1900, 1930]))
    assert (early["ruled_out"], late["ruled_out"], late["date_warning"]) == (["Tiler A"], [], None)
    assert "speaks against" in early["date_warning"] and early["date_warning"].endswith("allows is Stippler A.")


def test_audit_leaves_out_details_that_the_table_ties_to_their_work(cli, own_paintings, edit):
    images = own_paintings.parent / "images"
    with Image.open(images / "swirler-a-01.jpg") as whole:
        whole.crop((40, 30, whole.width - 30, whole.height - 40)).save(images / "detail.jpg", quality=95)
    edit(lambda rows: [*rows, rows[9] | {"file": "images/detail.jpg"}])
    assert len(cli("audit", own_paintings, "--json").json["duplicates"]) == 2
    edit(
        lambda rows: [
            row | {"same_work": "x" * ("detail" in row["file"] or "swirler-a-01" in row["file"])} for row in rows
        ]
    )
    assert len(cli("audit", own_paintings, "--json").json["duplicates"]) == 1
