"""Asking about a picture: the work that it shows, a claim, and the words and page for both."""

import csv
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from scmfa import (
    Collection,
    Config,
    Corrections,
    Model,
    UserError,
    Workspace,
    attribute,
    audit,
    claim_page,
    predict_unlabelled,
    train,
)
from scmfa.attribution.claims import finding
from scmfa.attribution.wording import crop_as_typed, in_words
from scmfa.canvas.crop import parse_crop
from scmfa.dataset.synthetic import paint_collection
from scmfa.embedding.embedders import Batch

NAMES = {"Stippler A": "Sérusier, Paul", "Tiler A": "Gris, Juan", "Swirler A": "Munch, Edvard"}
TRAINING, TEST = "images/tiler-a-01.jpg", "images/tiler-a-03.jpg"


def rewrite(table, change):
    rows = list(change(list(csv.DictReader(table.read_text("utf-8").splitlines()))))
    with table.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])


def detail(source, path):
    with Image.open(source) as picture:
        picture.crop((picture.width // 8, picture.height // 6, *picture.size)).save(path)
    return path


def trained(table, tiny):
    workspace = Workspace(table.parent / "workspace", jobs=1)
    train(workspace, Collection.load(table), ["artist", "style"], Config.load(tiny))
    return workspace


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    table = paint_collection(tmp_path_factory.mktemp("museum"), works_per_painter=18, painters=4, flaws=False)
    described = lambda n: {"title": f"<b>Study</b> {n}", "accession number": f"1950.{n}", "insured for": "9,999,999"}  # noqa: E731
    rewrite(
        table,
        lambda rows: (r | {"artist": NAMES.get(r["artist"], r["artist"])} | described(n) for n, r in enumerate(rows)),
    )
    return table


@pytest.fixture(scope="module")
def workspace(table, tiny):
    return trained(table, tiny)


@pytest.fixture
def own(table, tiny, workspace, tmp_path):
    """A table and a workspace for a test to change."""
    copy = shutil.copytree(table.parent, tmp_path / "own") / table.name
    return copy, trained(copy, tiny)


@pytest.fixture(scope="module")
def offered(tmp_path_factory):
    """A work by Gris that is not in the collection."""
    return (
        paint_collection(tmp_path_factory.mktemp("offered"), works_per_painter=1, painters=3, seed=5).parent / TRAINING
    )


@pytest.mark.parametrize("name", [TRAINING, TEST])
def test_a_detail_is_named_as_its_work_and_held_out_if_that_was_learned(table, workspace, tmp_path, name):
    whole = attribute(workspace, table.parent / name)
    answers = attribute(workspace, detail(table.parent / name, tmp_path / "detail.png"))
    labels = Collection.load(table).labels
    for answer, original in zip(answers, whole, strict=True):
        label = labels[answer["task"]][Collection.load(table).names.index(name)]
        assert (answer["same_work"]["file"], answer["same_work"]["label"]) == (name, label)
        assert answer["held_out"] == (name == TRAINING) == (answer["candidates"] == original["candidates"])
        assert name not in [near["file"] for near in answer["nearest"]]


def test_a_model_alone_knows_copies_and_mirror_images_of_its_training_works(table, workspace, offered, tmp_path):
    ImageOps.mirror(Image.open(table.parent / TRAINING)).save(mirror := tmp_path / "mirror.jpg")
    images = [mirror, table.parent / TEST, offered]
    alone = Model.load(workspace.model_path("artist")).predict(images)
    assert [each["same_work"] for each in alone] == [
        {"file": TRAINING, "label": "Gris, Juan", "mirrored": True},
        None,
        None,
    ]
    assert alone[0]["held_out"] and "mirrored" in in_words(attribute(workspace, mirror)[0])["notes"][0]
    assert attribute(workspace, offered, ["artist"]) == Model.load(workspace.model_path("artist")).predict(offered)


def test_bytes_are_answered_as_their_file_is_and_encoded_once(workspace, offered, monkeypatch):
    expected, calls, entries = attribute(workspace, offered, crop="0.1,0,1,0.9"), [], Batch.entries
    monkeypatch.setattr(Batch, "entries", lambda *given: calls.append(1) or entries(*given))
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda _: attribute(workspace, offered.read_bytes(), crop=[0.1, 0, 1, 0.9]), range(2)))
    assert both == [[each | {"file": "upload"} for each in expected]] * 2 and len(calls) == 2
    assert expected[0]["crop"] == [[0.1, 0], [1, 0], [1, 0.9], [0.1, 0.9]]
    with pytest.raises(UserError, match="upload: not an image"):
        attribute(workspace, b"no picture")


def test_the_work_is_named_as_the_catalogue_has_it_now(own, offered, tmp_path):
    table, workspace = own
    query = detail(table.parent / TEST, tmp_path / "detail.png")
    rewrite(table, lambda rows: (row | {"artist": "Circle of Gris"} if row["file"] == TEST else row for row in rows))
    (answer,) = attribute(workspace, query, ["artist"])
    assert answer["same_work"]["label"] is None and "as Circle of Gris" in in_words(answer)["notes"][-1]
    exact = shutil.copy(table.parent / TEST, tmp_path / "exact.jpg")
    shutil.copy(offered, table.parent / TEST)
    assert [each["same_work"] for each in attribute(workspace, [query, exact], ["artist"])] == [None, None]
    (workspace.path / "works.safetensors").write_bytes(b"damaged")
    assert attribute(workspace, table.parent / TRAINING, ["artist"])[0]["same_work"]["key"] == "1950.36"


def test_the_audit_the_folds_and_suggestions_know_a_detail(own, tiny):
    table, workspace = own
    for source, name in (TRAINING, "a.png"), ("images/tiler-a-02.jpg", "b.png"):
        detail(table.parent / source, table.with_name(name))
    added = [{"file": "a.png", "artist": "Gris, Juan"}, {"file": "b.png", "artist": "Anonymous"}]
    rewrite(table, lambda rows: [*rows, *(rows[36] | row | {"accession number": row["file"]} for row in added)])
    collection = Collection.load(table)
    assert audit(workspace, collection).duplicates == [[TRAINING, "a.png"], ["images/tiler-a-02.jpg", "b.png"]]
    (model,) = train(workspace, collection, ["artist"]).models
    groups = dict(zip(model.names, model.known["groups"], strict=True))
    assert groups["a.png"] == groups[TRAINING] and len(set(groups.values())) == len(groups) - 1
    (suggested,) = predict_unlabelled(workspace, collection, claim="gris")
    assert suggested["same_work"]["file"] == "images/tiler-a-02.jpg" and suggested["held_out"] and suggested["claim"]


@pytest.mark.parametrize("typed", ["Sérusier, Paul", "paul SERUSIER", "serusier", "Paul Sérusier (1864-1927)"])
def test_a_claim_is_spelt_any_way_and_goes_to_one_model(workspace, offered, typed):
    artist, style = attribute(workspace, offered, claim=typed)
    assert "claim" not in style and artist["claim"]["label"] == "Sérusier, Paul"
    assert artist["claim"]["rival"]["label"] == "Gris, Juan" and artist["claim"]["finding"] != "consistent"
    assert {near["label"] for near in artist["claim"]["nearest"]} == {"Sérusier, Paul"}


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--claim", "Munk"], "Munch, Edvard"), (["--claim", " "], "is empty"), (["--date", "soon"], "is no date")],
)
def test_a_bad_claim_or_date_is_explained(cli, workspace, offered, options, message):
    assert message in cli("predict", offered, "--workspace", workspace.path, *options, code=2).err


@pytest.mark.parametrize(
    ("below", "above", "plausible", "verdict", "expected"),
    [
        (0.4, 0.01, True, "known", "consistent"),
        (0.4, 0.01, False, "known", "inconclusive"),
        (0.4, 0.01, True, "novel", "inconclusive"),
        (0.4, 0.01, True, "foreign", "inconclusive"),
        (0.4, 0.30, True, "known", "inconclusive"),
        (0.0, 0.01, True, "known", "inconclusive"),
        (0.0, 0.10, True, "known", "inconclusive"),
        (0.0, 0.30, True, "novel", "doubtful"),
    ],
)
def test_a_finding_needs_both_shares(below, above, plausible, verdict, expected):
    scores = {"genuine_below": below, "others_above": above, "genuine_works": 12, "too_few": False}
    assert finding(scores, plausible, verdict) == expected
    assert finding(scores | {"too_few": True}, plausible, verdict) == "too few works"


def test_a_claim_that_the_date_rules_out_is_not_consistent(workspace, offered):
    free, dated = (attribute(workspace, offered, ["artist"], claim="Gris", date=date)[0] for date in (None, "1500"))
    assert (free["claim"]["finding"], dated["claim"]["finding"]) == ("consistent", "inconclusive")
    assert "the date does not" in in_words(dated)["claim"][0] and "1500" in in_words(dated)["claim"][-1]


def test_the_command_says_closest_to_and_writes_the_claim_to_a_table(cli, workspace, offered):
    options = "--workspace", workspace.path, "--crop", "0,0,1,0.9", "--claim", "gris", "--output", "answers.csv"
    out = cli("predict", offered, *options).out
    assert "Closest to Gris, Juan" in out and "artist is" not in out and out.count("(crop 0,0,1,0.9)") == 1
    (claim,) = [each["claim"] for each in cli("predict", offered, *options, "--json").json if "claim" in each]
    (row,) = csv.DictReader(Path("answers.csv").read_text("utf-8-sig").splitlines())
    assert (row["claim"], row["finding"], row["crop"]) == ("Gris, Juan", claim["finding"], "0,0,1,0.9")
    assert float(row["accepted works that score lower"]) == round(claim["genuine_below"], 3)
    assert row["finding in words"].split(". ")[0] in out


def test_names_with_commas_are_listed_with_semicolons(workspace, offered, capsys):
    from scmfa.cli.attribute import print_predictions

    print_predictions([attribute(workspace, offered)[0] | {"plausible": list(NAMES.values())}])
    assert "Plausible: Sérusier, Paul; Gris, Juan; Munch, Edvard\n" in capsys.readouterr().out


def test_a_claims_page_is_one_file_that_shows_only_what_it_should(cli, table, workspace, tmp_path):
    query = detail(table.parent / TRAINING, tmp_path / "<offer>.png")
    options = "--workspace", workspace.path, "--claim", "gris", "--crop", "0,0,0.9,1", "--explain", "why", "--json"
    answer, _ = cli("predict", query, *options).json
    (path,) = Path("why").glob("[!.]*")
    page = path.read_text("utf-8")
    assert str(path) == answer["explanation"] and np.ndim(answer["support"]) == 2
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 8  # given, cropped, known, regions, 4 works
    text = re.sub(r'src="[^"]*"', "", page)
    assert all(sentence in text for sentence in in_words(answer)["claim"]) and "no authentication" in text
    assert "&lt;b&gt;Study&lt;/b&gt; 36" in text and "1950.36" in text and "&lt;offer&gt;.png" in text
    assert not any(secret in text for secret in ("<b>", "<script", "9,999,999", "images/", str(tmp_path.parent)))


def test_a_page_needs_a_claim_but_no_collection(workspace, offered, tmp_path):
    shutil.copytree(workspace.path / "models", tmp_path / "sent" / "models")
    sent, content = Workspace(tmp_path / "sent", jobs=1), offered.read_bytes()
    assert claim_page(sent, content, attribute(sent, content, claim="Munch")).count("No image is at hand") == 4
    with pytest.raises(UserError, match="no claim"):
        claim_page(sent, content, attribute(sent, content))


def test_a_painter_of_two_works_has_too_few_to_tell(own, offered):
    table, workspace = own
    rewrite(table, lambda rows: rows[:38] + rows[54:])
    train(workspace, Collection.load(table), ["artist"])
    (answer,) = attribute(workspace, offered, ["artist"], claim="Gris")
    assert answer["claim"]["finding"] == "too few works" and "too few works to tell" in in_words(answer)["claim"][0]


@given(st.lists(st.floats(0, 0.2), min_size=8, max_size=8))
def test_the_crop_that_is_printed_can_be_typed_back(insets):
    corners = np.abs(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - np.reshape(insets, (4, 2)))
    np.testing.assert_allclose(parse_crop(crop_as_typed(corners.tolist())), corners, atol=0.006)


def test_an_answer_and_a_claims_page_say_that_the_catalogue_has_changed_since_training(own, offered, caplog):
    table, workspace = own
    assert "has changed" not in claim_page(workspace, offered, attribute(workspace, offered, claim="Gris"))
    assert "changed after" not in caplog.text
    Corrections(workspace, Collection.load(table)).correct(TRAINING, "artist", "Follower of Juan Gris")
    assert "has changed" in claim_page(workspace, offered, attribute(workspace, offered, claim="Gris"))
    assert "changed after the artist model" in caplog.text
    (answer,) = attribute(workspace, table.parent / TRAINING, ["artist"], collection=Collection.load(table))
    assert answer["same_work"]["attribution"] == "Follower of Juan Gris"


def test_a_date_that_cannot_be_checked_is_not_passed_over_in_silence(own, offered, caplog):
    table, workspace = own
    table.unlink()
    attribute(workspace, offered, date="1500")
    assert "rules no painter out" in caplog.text
