"""Which works are learned from and scored, and under which labels."""

from pathlib import Path

import pytest
from PIL import Image

from scmfa import Collection, Config, Model, Workspace, evaluate, train


def painters():
    return Model.load("scmfa-workspace/models/artist.safetensors").classes


@pytest.fixture
def french(own_paintings, edit, tiny):
    """Options for a table whose `author` is its cataloguer, and whose unknown painters are "inconnu"."""
    edit(
        lambda rows: (
            {"Inv": row["file"], "Peintre": row["artist"].replace("Tiler A", "inconnu"), "author": "AB"[number % 2]}
            for number, row in enumerate(rows)
        )
    )
    Path("french.toml").write_text('unlabelled = ["inconnu"]\n' + tiny.read_text())
    return "--file-column", "Inv", "--artist-column", "Peintre", "--config", "french.toml"


@pytest.mark.parametrize("event", ["move", "model alone", "preset", "another column"])
def test_how_the_table_is_read_stays_with_the_model(cli, own_paintings, french, tiny, tmp_path, event):
    cli("train", own_paintings, *french)
    before, table = painters(), own_paintings
    if event in ("move", "model alone"):
        table = table.parent.rename(tmp_path / "moved") / table.name
    if event == "model alone":
        Path("scmfa-workspace/scmfa-workspace.sqlite").write_text("")
    if event == "preset":
        cli("index", "--by", "layout", "--preset", "default")
    if event == "another column":
        cli("audit", "--artist-column", "author")
    cli("train", table, "--config", tiny)
    assert painters() == before and len(before) == 5 and "inconnu" not in before


def test_a_setting_that_is_dropped_is_named(cli, own_paintings, paintings, french):
    cli("train", own_paintings, *french)
    assert "has no column 'Peintre'" in cli("audit", paintings).err
    assert "'Peintre', and now has 'author'" in cli("train", "--artist-column", "author").err


def test_a_configs_unlabelled_holds_in_python(own_paintings, tmp_path, tiny):
    config = Config.load(tiny).model_copy(update={"unlabelled": ("tiler a",)})
    (model,) = train(Workspace(tmp_path / "w"), Collection.load(own_paintings), ["artist"], config).models
    assert len(model.classes) == 5 and "Tiler A" not in model.classes


def test_every_work_is_trained_on_or_counted_with_the_reason(cli, own_paintings, edit, tiny):
    edit(lambda rows: [rows[0] | {"split": ""}, rows[1] | {"split": "later"}, *rows[2:]])
    summary = cli("train", own_paintings, "--task", "artist", "--config", tiny, "--json").json
    assert (summary["images"], summary["left_out"]) == (37, {"test": 18, "neither_part": 1})
    assert "18 marked test, 1 with a split that is neither" in cli("train").out


def test_a_view_of_a_training_work_is_scored_by_that_works_held_out_answer(own_paintings, edit, tiny, tmp_path):
    with Image.open(own_paintings.parent / "images/misattributed.jpg") as picture:
        picture.crop((12, 12, *picture.size)).save(own_paintings.with_name("detail.jpg"))
    edit(lambda rows: [*rows, rows[-1] | {"file": "detail.jpg", "split": "test"}])
    edit(lambda rows: (row | {"same_work": "w" * (number >= 55)} for number, row in enumerate(rows)))
    workspace = Workspace(tmp_path / "w")
    (scored,) = evaluate(workspace, Collection.load(own_paintings), ["artist"], Config.load(tiny))
    held_out = Model.load(workspace.model_path("artist")).known["probabilities"][-1]
    assert scored.predicted[-1] == held_out.argmax() != scored.truth[-1]
    assert scored.scores["without_duplicates"]["n_test"] == 18


def test_a_style_named_none_is_not_the_style_of_unlabelled_works(cli, own_paintings, edit, report, tiny):
    rows = edit(
        lambda rows: (r | {"style": "None" if n < 18 else r["style"] * (n % 4 > 0)} for n, r in enumerate(rows))
    )
    cli("train", own_paintings, "--task", "style", "--config", tiny)
    doubted = [rows[doubt["work"]]["file"] for doubt in report()["audit"]["doubtful"]]
    assert doubted == [doubt["file"] for doubt in cli("audit", "--json").json["doubtful"]]


def test_two_labels_that_hold_the_same_pictures_are_named(cli, trained, edit):
    assert "same pictures" not in cli("train").err
    edit(lambda rows: [*rows[:-2], rows[-2] | {"artist": "Tiler A"}, rows[-1]])
    assert "Stippler A and Tiler A share 1" in cli("train").err
