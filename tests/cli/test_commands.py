import csv
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scmfa
from scmfa import Config
from scmfa.encoders.fisher import Fisher


def read(table):
    with table.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write(table, rows):
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return table


def as_folders(table, folder, painters=slice(None)):
    rows = read(table)
    for painter in sorted({row["artist"] for row in rows})[painters]:
        (folder / painter).mkdir(parents=True)
        for row in rows:
            if row["artist"] == painter:
                shutil.copy(table.parent / row["file"], folder / painter)
    return folder


def test_train_evaluate_and_predict_as_documented(cli, paintings, tiny, monkeypatch):
    monkeypatch.setenv("SCMFA_DATA", str(paintings))
    trained = cli("train", "--task", "artist", "--config", tiny, "--json")
    assert (trained.json["images"], trained.json["skipped"]) == (38, []) and "SCMFA_DATA" in trained.err
    assert "last used" in cli("train", "--task", "Style", "--config", tiny).err

    scores = cli("evaluate", "--json").json
    assert scores["artist"]["n_test"] == 18 and scores["artist"]["accuracy"] > 0.7
    assert "unseen_painters" in scores["style"] and "unseen_painters" not in scores["artist"]
    assert Image.open(scores["style"]["plot"]).width > 300
    assert "95% interval" in cli("evaluate").out

    work = next(row for row in read(paintings) if row["split"] == "test")
    artist, style = cli("predict", paintings.parent / work["file"], "--top", "9", "--explain", "why", "--json").json
    assert style["label"] == work["style"] and style["label"] in style["plausible"] and not style["held_out"]
    assert sum(each["probability"] for each in artist["candidates"]) == pytest.approx(1)
    assert Path(artist["explanation"]).parent == Path("why") and Image.open(artist["explanation"]).width > 300


def test_a_training_work_or_its_copy_gets_the_held_out_answer(cli, paintings, tiny, tmp_path):
    cli("train", paintings, "--task", "artist", "--config", tiny)
    original = paintings.parent / "images" / "misattributed.jpg"
    picture = Image.open(original)
    picture.resize((2 * picture.width, 2 * picture.height)).save(tmp_path / "larger.jpg", quality=70)
    first, second = cli("predict", original, "larger.jpg", "--json").json
    assert first["held_out"] and second["held_out"] and first["candidates"] == second["candidates"]
    assert first["label"] != read(paintings)[-1]["artist"]
    assert "images/misattributed.jpg" not in [work["file"] for work in second["nearest"]]
    assert "held out" in cli("predict", original).out

    found = cli("audit", "--json").json
    assert [sorted(group)[0] for group in found["duplicates"]] == ["images/copy.jpg"]
    assert "images/misattributed.jpg" in [doubt["file"] for doubt in found["doubtful"][:2]]


@pytest.mark.parametrize("split", ["given", "cv"])
def test_random_labels_score_no_better_than_chance_even_with_every_work_twice(cli, own_paintings, tiny, split):
    rng, rows = np.random.default_rng(0), []
    for number, row in enumerate(read(own_paintings)):
        Image.open(own_paintings.parent / row["file"]).save(own_paintings.parent / f"{number}.jpg", quality=80)
        label = rng.choice(list("abcd"))
        rows += [{"file": row["file"], "lot": label, "split": "train"}]
        rows += [{"file": f"{number}.jpg", "lot": label, "split": "test"}]
    scores = cli("evaluate", write(own_paintings, rows), "--split", split, "--config", tiny, "--json").json
    assert scores["lot"]["accuracy"] < 0.5


def test_duplicates_across_a_split_get_a_score_without_them(cli, own_paintings, tiny):
    rows = [row | {"split": "test"} if "copy" in row["file"] else row for row in read(own_paintings)]
    scores = cli("evaluate", write(own_paintings, rows), "--task", "artist", "--config", tiny, "--json").json["artist"]
    assert (scores["n_test"], scores["without_duplicates"]["n_test"]) == (19, 18)


def test_evaluating_another_split_neither_uses_nor_replaces_the_model(cli, own_paintings, tiny):
    cli("train", own_paintings, "--task", "artist", "--config", tiny)
    model = Path("scmfa-workspace/models/artist.safetensors")
    before = model.read_bytes()
    write(own_paintings, [r | {"split": "train" if r["split"] == "test" else "test"} for r in read(own_paintings)])
    result = cli("evaluate", "--json")
    assert result.json["artist"]["n_test"] == 38 and "not kept" in result.err and model.read_bytes() == before


def test_by_artist_cannot_learn_a_label_that_only_names_the_painter(cli, own_paintings, tiny):
    write(own_paintings, [row | {"studio": row["artist"]} for row in read(own_paintings)])
    scores = cli("evaluate", own_paintings, "--task", "studio", "--split", "by-artist", "--config", tiny, "--json").json
    assert scores["studio"]["accuracy"] == 0 and scores["studio"]["n_test"] == 55
    assert "cannot be named" in cli("evaluate", "--task", "artist", "--split", "by-artist", code=2).err


def test_folders_take_one_name_and_another_collection_takes_replace(cli, paintings, tiny, tmp_path):
    first, second = as_folders(paintings, tmp_path / "a", slice(3)), as_folders(paintings, tmp_path / "b", slice(3, 6))
    cli("train", first, "--task", "artist", "--config", tiny)
    assert "cannot also be 'style'" in cli("train", "--task", "style", "--config", tiny, code=2).err
    assert cli("evaluate", "--json").json["artist"]["split"] == "cv"
    assert "--replace" in cli("train", second, "--task", "artist", "--config", tiny, code=2).err
    assert str(first) in cli("audit").err
    cli("train", second, "--task", "artist", "--config", tiny, "--replace")
    cli("train", "--task", "school", "--config", tiny, "--replace")
    assert [path.stem for path in Path("scmfa-workspace/models").iterdir()] == ["school"]


def test_a_tables_options_are_remembered(cli, paintings, tiny, tmp_path):
    rows = [{"Inv": Path(row["file"]).stem, "Hand": row["artist"]} for row in read(paintings)]
    options = "--images", paintings.parent, "--file-column", "Inv", "--artist-column", "Hand"
    cli("train", write(tmp_path / "list.csv", rows), *options, "--config", tiny)
    assert cli("evaluate", "--json").json["artist"]["n_test"] == 55


def test_bad_files_are_counted_and_every_other_keeps_its_label(cli, own_paintings, tiny):
    clean = cli("train", own_paintings, "--task", "artist", "--config", tiny, "--workspace", "clean", "--json").json
    rows, folder = read(own_paintings), own_paintings.parent
    whole = (folder / rows[0]["file"]).read_bytes()
    for number, content in enumerate([b"", b"words", whole[: len(whole) // 2]]):
        (folder / f"bad{number}.jpg").write_bytes(content)
        rows.insert(9 * number, rows[0] | {"file": f"bad{number}.jpg"})
    result = cli("train", write(own_paintings, rows), "--task", "artist", "--config", tiny, "--json")
    assert result.json["tasks"] == clean["tasks"] and len(result.json["skipped"]) == 3
    assert result.err.splitlines()[-1].startswith("3 skipped")
    predicted = cli("predict", folder, "--json")
    assert len(predicted.json) == 56 and "3 of 59 files were skipped" in predicted.err
    assert "No image can be read" in cli("predict", folder / "bad1.jpg", code=2).err


def test_degenerate_pictures_and_lone_labels_give_finite_answers(cli, own_paintings, tiny):
    rows = read(own_paintings)
    for number, shape in enumerate([(1, 1), (16, 200), (900, 1), (300, 300)]):
        Image.new("RGB", shape, (60 * number, 90, 0)).save(own_paintings.parent / f"odd{number}.png")
        rows.append(rows[0] | {"file": f"odd{number}.png", "artist": f"lone {number}" if number % 2 else "Unknown"})
    result = cli("train", write(own_paintings, rows), "--task", "artist", "--config", tiny)
    assert "one work only" in result.err and "2 more have no label" in result.out
    odd = sorted(own_paintings.parent.glob("odd*"))
    assert all(0 < each["probability"] <= 1 for each in cli("predict", *odd, "--explain", "why", "--json").json)


def test_users_text_stays_text(cli, own_paintings, tiny):
    labels = ["[bold]x[/]", "$x^$", "../x", "\x1b[2Jy", "<script>", "=SUM(A1)"]
    renamed = dict(zip(sorted({row["artist"] for row in read(own_paintings)}), labels, strict=True))
    write(own_paintings, [{"file": row["file"], "../../t": renamed[row["artist"]]} for row in read(own_paintings)])
    odd = shutil.copy(own_paintings.parent / "images" / "copy.jpg", "a\udcc9 '[#%]' é🎨$.jpg")
    out = cli("evaluate", own_paintings, "--config", tiny).out + cli("predict", odd, "--explain", "why").out
    assert "[bold]x[/]" in out and "$x^$" in out and "\x1b" not in out and "é🎨" in out
    assert len(list(Path("scmfa-workspace/models").iterdir())) == 1
    assert Path(cli("predict", odd, "--json").json[0]["file"]).is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train"], "set SCMFA_DATA"),
        (["train", "nowhere"], "does not exist"),
        (["train", "TABLE", "--task", "colour"], "The columns are: artist, style, year"),
        (["train", "TABLE", "--preset", "fast"], "best, deep, default, paper"),
        (["train", "TABLE", "--config", "TABLE"], "TOML"),
        (["train", "IMAGES"], "has no labels"),
        (["evaluate", "TABLE", "--split", "painting91"], "not Painting-91"),
        (["predict", "IMAGES"], "scmfa train"),
    ],
)
def test_a_mistake_gets_one_line(cli, paintings, arguments, message):
    paths = {"TABLE": paintings, "IMAGES": paintings.parent / "images"}
    (line,) = cli(*(paths.get(word, word) for word in arguments), code=2).err.splitlines()
    assert message in line


@pytest.mark.parametrize("text", ["sise = 3", "[learning]\nrigde = 1", '[[blocks]]\ndescriptor = "sfit"'])
def test_a_misspelt_config_key_is_named(cli, paintings, text):
    Path("my.toml").write_text(text)
    error = cli("train", paintings, "--config", "my.toml", code=2).err
    assert any(word in error and word in text for word in ("sise", "rigde", "sfit"))


def test_one_class_is_refused_by_name(cli, paintings, tmp_path):
    assert "at least two" in cli("train", as_folders(paintings, tmp_path / "a", slice(1)), code=2).err


def test_clearing_the_cache_keeps_the_models(cli, paintings, tiny):
    cli("train", paintings, "--task", "artist", "--config", tiny)
    scores, size = cli("evaluate", "--json").json, cli("cache", "--json").json["bytes"]
    assert cli("cache", "--clear", "--json").json["freed"] == size > 0
    assert cli("cache", "--json").json["bytes"] == 0
    assert cli("evaluate", "--json").json == scores


def test_help_and_predict_import_nothing_heavy(cli, paintings, tiny):
    def imported(*arguments):
        run = subprocess.run([sys.executable, "-X", "importtime", "-m", "scmfa", *arguments], capture_output=True)
        assert run.returncode == 0
        return {line.rpartition("|")[2].strip() for line in run.stderr.decode().splitlines()}

    cli("train", paintings, "--task", "artist", "--config", tiny)
    assert "numpy" not in imported("--help")
    assert not {"sklearn", "matplotlib", "faiss"} & imported("predict", paintings.parent / "images/copy.jpg")


def test_training_again_keeps_the_config(cli, paintings, tiny):
    cli("train", paintings, "--task", "artist", "--config", tiny)
    assert "as before" in cli("train").err
    assert cli("evaluate", "--json").json["artist"]["preset"] == "tiny.toml"


def test_a_table_of_test_works_scores_the_stored_model_however_it_spells_labels(cli, own_paintings, tiny):
    cli("train", own_paintings, "--task", "style", "--config", tiny)
    expected = cli("evaluate", "--json").json["style"]
    rows = [row | {"style": row["style"].upper()} for row in read(own_paintings) if row["split"] == "test"]
    scores = cli("evaluate", write(own_paintings.with_name("new.csv"), rows), "--json").json["style"]
    assert scores["per_class"] == expected["per_class"] and "unseen_painters" not in scores
    assert "no training works" in cli("evaluate", own_paintings.with_name("new.csv"), "--preset", "paper", code=2).err


def test_models_of_different_sizes_share_a_workspace(cli, paintings, tiny):
    Path("large.toml").write_text(tiny.read_text().replace("size = 128", "size = 200"))
    for place in ("apart", "together"):
        cli("train", paintings, "--task", "style", "--config", "large.toml", "--workspace", place)
    cli("train", "--task", "artist", "--config", tiny, "--workspace", "together")
    cli("index", "--workspace", "together")
    apart, together = (cli("evaluate", "--workspace", place, "--json").json["style"] for place in ("apart", "together"))
    assert apart | {"plot": ""} == together | {"plot": ""}


def test_a_moved_folder_keeps_its_task(cli, paintings, tiny, tmp_path):
    cli("train", as_folders(paintings, tmp_path / "a"), "--task", "artist", "--config", tiny)
    assert cli("audit", (tmp_path / "a").rename(tmp_path / "b"), "--json").json["tasks"] == ["artist"]


def test_a_column_of_titles_is_not_taken_for_painters(cli, own_paintings, tiny):
    rows = [{"file": row["file"], "title": row["file"], "style": row["style"]} for row in read(own_paintings)]
    cli("train", write(own_paintings, rows), "--config", tiny)
    found = cli("influence", "--threshold", "0", "--json").json
    assert not found["artists"]["edges"] and len(found["styles"]["clusters"]) == 3


def test_the_paper_preset_trains_on_its_57_distinct_blocks(cli, paintings):
    table = Config.preset("paper").model_dump()
    assert len({row["channels"] for row in table["blocks"]}) == 8 and len(table["blocks"]) == 24
    assert all(Fisher(**row["encoding"]).components == 256 for row in table["blocks"])
    small = [row | {"encoding": {"components": 2, "dimensions": 8}} for row in table["blocks"]]
    config = Config(**table | {"blocks": small, "size": 96})
    training = scmfa.train(scmfa.Workspace(), scmfa.Collection.load(paintings), "style", config)
    assert len(training.models[0].pipeline.embedders) == 57
    assert training.summary()["tasks"]["style"]["held_out_accuracy"] > 0.7


@pytest.mark.parametrize("preset", ["deep", "best"])
def test_a_preset_adds_one_pass_of_a_network_to_the_default(preset):
    default, blocks = Config.preset().blocks, Config.preset(preset).blocks
    assert blocks[: len(default)] == default and len({row.network() for row in blocks[len(default) :]}) == 1
