"""`index`, `recommend` and `evaluate --retrieval`, as typed."""

import csv
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

WAYS = ["embedding", "keypoints", "layout"]


@pytest.fixture(scope="module")
def small(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "small.toml"
    path.write_text(tiny.read_text() + "[keypoints]\nwords = 60\n[layout]\nbranches = 200\n")
    return path


def rows_of(table):
    return list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))


def work(table, number):
    return table.parent / rows_of(table)[number]["file"]


def results(cli, *arguments):
    (answer,) = cli("recommend", *arguments, "--json").json
    return answer["results"]


@pytest.mark.parametrize("by", WAYS)
def test_any_folder_is_searched_and_kept_in_step(cli, own_paintings, small, tmp_path, by):
    folder, first = own_paintings.parent / "images", work(own_paintings, 0)
    (folder / "broken.jpg").write_text("not an image")
    Image.open(work(own_paintings, 20)).convert("L").save(folder / "grey.png")
    built = cli("index", folder, "--by", by, "--config", small, "--json").json
    assert (built["images"], built["added"], [skip["file"] for skip in built["skipped"]]) == (57, 57, ["broken.jpg"])

    Image.open(first).resize((200, 200)).save(tmp_path / "outside.jpg", quality=70)
    for query in (first, tmp_path / "outside.jpg"):
        found = results(cli, query, "--top", 99)
        scores = [match["score"] for match in found]
        assert len(found) == 55 and scores == sorted(scores, reverse=True)
        assert not {first.name, "copy.jpg"} & {match["file"] for match in found}

    before = {match["file"]: match["id"] for match in found}
    dropped, edited, renamed = (work(own_paintings, number) for number in (1, 2, 3))
    dropped.unlink()
    Image.open(edited).rotate(180).save(edited)
    renamed.rename(folder / "renamed.jpg")
    Image.open(first).rotate(90).save(folder / "new.jpg")
    changes = cli("index", "--by", by, "--json").json
    assert [changes[key] for key in ("added", "updated", "dropped", "computed")] == [2, 1, 2, 2]
    after = {match["file"]: match["id"] for match in results(cli, first, "--top", 99)}
    assert all(after[name] == before[name] for name in after.keys() & before.keys())
    assert min(after["new.jpg"], after["renamed.jpg"]) >= 57 and dropped.name not in after
    assert cli("index", "--by", by, "--json").json["computed"] == 0


def test_embedding_finds_the_painter_and_ranks_their_works_by_looks(cli, paintings, small):
    cli("train", paintings, "--task", "artist", "--task", "style", "--config", small)
    assert cli("index", "--json").json["tasks"] == ["artist", "style"]
    rows = rows_of(paintings)
    painter, style = rows[18]["artist"], rows[18]["style"]
    orders = set()
    for number in (20, 23, 26):
        found = results(cli, work(paintings, number), "--where", f"Artist={painter.upper()}")
        assert len({round(match["score"], 4) for match in found}) == len(found) == 8
        orders.add(tuple(match["file"] for match in found if match["id"] not in (20, 23, 26)))
    assert len(orders) > 1

    answers = cli("recommend", *(work(paintings, number) for number in range(2, 54, 3)), "--top", 1, "--json").json
    assert (
        np.mean([a["results"][0]["labels"]["style"] == r["style"] for a, r in zip(answers, rows[2::3], strict=True)])
        > 0.8
    )
    for others in (["--other", "artist"], ["--where", f"artist!={painter}"]):
        found = results(cli, work(paintings, 20), *others, "--where", f"style={style}", "--top", 99)
        assert found and all(m["labels"]["artist"] != painter and m["labels"]["style"] == style for m in found)


def test_an_index_follows_its_model_being_trained_and_retrained(cli, own_paintings, small):
    query = work(own_paintings, 5)
    cli("index", own_paintings, "--config", small)
    cli("train", "--task", "artist", "--config", small)
    assert "up to date" in cli("recommend", query).err
    assert cli("index", "--json").json["tasks"] == ["artist"]
    work(own_paintings, 10).unlink()
    cli("train", "--task", "artist", "--config", small)
    assert len(results(cli, query)) == 10
    assert cli("index", "--json").json["computed"] == 0
    assert "not trained with default" in cli("index", "--task", "artist", "--preset", "default", code=2).err


def test_taste_colour_and_region(cli, paintings, small):
    cli("index", paintings, "--by", "keypoints", "--config", small)
    a, b, c = (work(paintings, number) for number in (4, 22, 40))

    def scores(*arguments):
        found = results(cli, *arguments, "--top", 99)
        return {match["id"]: match["score"] for match in found}

    taste, alone = scores("--like", a, "--like", b, "--dislike", c), [scores(each) for each in (a, b, c)]
    assert not {4, 22, 40} & taste.keys()
    assert taste == pytest.approx({i: (alone[0][i] + alone[1][i] - alone[2][i]) / 2 for i in taste}, abs=1e-5)
    words, colours = (scores(a, "--color-weight", weight) for weight in (0, 1))
    assert alone[0] == pytest.approx({i: 0.8 * words[i] + 0.2 * colours[i] for i in words}, abs=1e-5)
    assert scores(a, "--region", "0,0,1,1") == alone[0] != scores(a, "--region", "0,0,1,0.3")
    assert 4 not in scores(a, "--region", "0.5,0.5,0.501,0.501")


def test_a_montage_names_the_painter_and_no_other_column(cli, paintings, small, tmp_path):
    sheets = []
    for painter, value in ("Ann", "1000"), ("Ann", "2000"), ("Bea", "2000"):
        lines = [f"{work(paintings, row)},{painter},{value} euros" for row in (0, 9, 18)]
        (table := tmp_path / "valued.csv").write_text("\n".join(["file,artist,insurance value", *lines]))
        cli("index", table, "--by", "layout", "--config", small)
        cli("recommend", work(paintings, 40), "--montage", "sheet.png")
        sheets.append((tmp_path / "sheet.png").read_bytes())
    assert sheets[0] == sheets[1] != sheets[2]


def test_odd_text_stays_text_and_a_montage_survives_an_absent_collection(cli, paintings, small, tmp_path):
    for number, label in enumerate(["[bold]$x$", "<b>É\x1b[31m", "=SUM(A1)" * 20]):
        (tmp_path / "odd" / label).mkdir(parents=True)
        shutil.copy(work(paintings, 9 * number), tmp_path / "odd" / label / "a#%'.jpg")
    cli("index", "odd", "--by", "layout", "--config", small)
    (tmp_path / "odd").rename(tmp_path / "elsewhere")
    out = cli("recommend", work(paintings, 40), "--montage", "out/sheet.png").out
    assert "[bold]$x$" in out and "\x1b" not in out
    assert Image.open("out/sheet.png").width > 4 * 240
    answers = cli("recommend", "elsewhere", "--montage", "out/sheet.jpg", "--json").json
    assert [Image.open(answer["montage"]).format for answer in answers] == ["JPEG"] * 3
    query = shutil.copy(work(paintings, 40), "query.jpg")
    assert "overwrite" in cli("recommend", query, "--montage", query, code=2).err


def test_mistakes_get_one_line(cli, paintings, small, tmp_path):
    query = work(paintings, 0)
    assert "scmfa index" in cli("recommend", query, code=2).err
    cli("index", paintings, "--by", "layout", "--config", small)
    Image.new("RGB", (9, 9)).save("flat.png")
    (tmp_path / "empty.jpg").touch()
    for arguments, cause in [
        ([], "--like"),
        ([query, "--like", query], "--like"),
        (["absent.jpg"], "does not exist"),
        (["empty.jpg"], "empty"),
        ([query, "--where", "style"], "COLUMN=VALUE"),
        ([query, "--where", "period=x"], "artist, style"),
        ([query, "--where", "style=x"], "nearest labels"),
        (["flat.png", "--other", "artist"], "artist!=NAME"),
        ([query, "--color-weight", "0.5"], "--by keypoints"),
        ([query, "--region", "1,2"], "four shares"),
        ([query, "--region", "0,0,nan,1"], "from 0 to 1"),
        ([query, "--montage", "sheet.txt"], ".png"),
    ]:
        assert cause in cli("recommend", *arguments, "--by", "layout", code=2).err
    assert "Choose one of" in cli("index", "--by", "smell", code=2).err

    path = tmp_path / "scmfa-workspace" / "indexes" / "layout.safetensors"
    path.write_bytes(path.read_bytes()[:-9])
    assert "damaged" in cli("recommend", query, code=2).err
    assert "Building it again" in cli("index", "--by", "layout", "--config", small).err


def test_recommend_imports_no_heavy_library(cli, paintings, small):
    cli("index", paintings, "--by", "keypoints", "--config", small)
    script = f"""
import sys
from scmfa.cli.main import app
app(["recommend", {str(work(paintings, 0))!r}, "--json"], standalone_mode=False)
assert not {{"sklearn", "skimage", "matplotlib"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize("by", WAYS)
def test_retrieval_is_scored_as_recommend_ranks(cli, paintings, small, by):
    tasks = ["--task", "artist", "--task", "style"]
    weight = ["--color-weight", 0.1] * (by == "keypoints")
    scores = cli("evaluate", paintings, "--retrieval", "--by", by, *tasks, *weight, "--config", small, "--json").json
    assert list(scores) == ["artist", "style", "both", "either"]
    assert scores["both"]["precision_at_4"] <= scores["style"]["precision_at_4"] <= scores["either"]["precision_at_4"]

    cli("index", "--by", by, *tasks * (by != "layout"), "--config", small)
    rows = {row["file"]: row for row in rows_of(paintings)}
    tests = [row for row in rows.values() if row["split"] == "test"]
    answers = cli("recommend", *(paintings.parent / row["file"] for row in tests), *weight, "--top", 99, "--json").json
    for part, expected in (("test", scores["artist"]), ("train", scores["artist"]["among_training"])):
        hits = [
            [m["labels"]["artist"] == row["artist"] for m in answer["results"] if rows[m["file"]]["split"] == part][:4]
            for row, answer in zip(tests, answers, strict=True)
        ]
        assert expected["n_test"] == 18
        assert (expected["precision_at_1"], expected["precision_at_4"]) == pytest.approx(
            (np.mean(hits, 0)[0], np.mean(hits))
        )


def test_no_query_is_scored_by_a_label_that_was_taught(cli, own_paintings, small, monkeypatch):
    rows = rows_of(own_paintings)
    for row, label in zip(rows, np.random.default_rng(0).permutation(np.arange(len(rows)) % 4), strict=True):
        row["style"] = f"random {label}"
    with own_paintings.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    cli("train", own_paintings, "--task", "style", "--config", small)
    monkeypatch.setattr("scmfa.search.evaluate.FOLDS", 3)
    scores = cli("evaluate", "--retrieval", "--split", "cv", "--json").json["style"]
    assert scores["n_test"] == 55 and scores["precision_at_4"] < 0.45
    assert (
        "Precision at 1"
        in cli("evaluate", "--retrieval", "--by", "layout", "--split", "by-artist", "--config", small).out
    )
