"""A handful of works gives right answers, modest probabilities and an honest figure."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scmfa
from scmfa import Collection, Config, FisherEncoder, Model, Workspace
from scmfa.dataset.synthetic import paint_collection

SIZES = [(5, 5), (3, 3, 3), (5, 5, 5), (10, 10), (10, 2), (3, 3, 3, 3, 3)]


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    """Fourteen files for each of six synthetic painters, which the vocabulary never saw."""
    collection = Collection.load(
        paint_collection(tmp_path_factory.mktemp("s"), works_per_painter=14, painters=6, flaws=False)
    )
    return dict(zip(collection.labels["artist"][::14], np.reshape(collection.paths, (6, 14)).tolist(), strict=True))


def table(works, sizes, name="works.csv"):
    with Path(name).open("w", newline="") as file:
        rows = [(path, painter) for painter, size in sizes.items() for path in works[painter][:size]]
        csv.writer(file).writerows([("file", "artist"), *rows])
    return name


def test_random_small_collections(cli, works):
    rng, trials = np.random.default_rng(0), []
    for sizes in SIZES:
        chosen = dict(zip(rng.permutation(list(works)).tolist(), sizes, strict=False))
        claimed = cli("train", table(works, chosen), "--replace", "--json").json["tasks"]["artist"]["held_out_accuracy"]
        answers = cli("predict", *(path for painter in chosen for path in works[painter][10:]), "--json").json
        truth = np.repeat(list(chosen), 4)
        right = np.array([answer["label"] for answer in answers]) == truth
        nearest = np.array([answer["nearest"][0]["label"] for answer in answers]) == truth
        sure = np.array([answer["probability"] > 0.9 for answer in answers])
        flagged = [answer["verdict"] != "known" for answer in answers]
        assert right.mean() > 1 / len(sizes)
        trials.append([right.mean(), nearest.mean(), claimed, np.mean(sure & ~right), np.mean(flagged)])
    accuracy, nearest, claimed, sure_and_wrong, flagged = np.mean(trials, axis=0)
    assert accuracy > nearest - 0.02 and abs(claimed - accuracy) < 0.08
    assert sure_and_wrong < 0.03 and flagged < 0.15


def test_train_and_evaluate_give_one_figure_and_call_it_rough(cli, works):
    trained = cli("train", table(works, {"Tiler A": 4, "Tiler B": 4, "Swirler A": 4})).out
    figure = trained.partition("Cross-validated accuracy: ")[2].splitlines()[0]
    assert "of 12 works (95% interval" in figure and "rough" in figure and figure in cli("evaluate").out


def test_a_stranger_is_flagged_and_a_trimmed_training_work_is_not(cli, works):
    cli("train", table(works, {"Stippler A": 6, "Swirler A": 6}))
    picture = Image.open(works["Stippler A"][0])
    picture.crop((9, 9, picture.width - 9, picture.height - 9)).save("trimmed.png")
    trimmed, *strangers = cli("predict", "trimmed.png", *works["Tiler A"][:5], "--json").json
    assert (trimmed["label"], trimmed["verdict"]) == ("Stippler A", "known")
    assert all(answer["verdict"] != "known" for answer in strangers)
    assert "%" not in cli("predict", works["Tiler A"][0]).out.partition("Closest to ")[2].splitlines()[0]


@pytest.mark.parametrize("again", ["Tiler A/again", "Tiler A copy"])
def test_copies_count_once(cli, works, again):
    for painter in ("Tiler A", "Tiler B", "Swirler A"):
        Path("images", painter).mkdir(parents=True)
        for path in works[painter][:5]:
            shutil.copy(path, Path("images", painter))
    new = [works[painter][-1] for painter in works]
    once = cli("train", "images", "--task", "artist", "--json").json, cli("predict", *new, "--json").json
    shutil.copytree("images/Tiler A", "moved")
    shutil.move("moved", Path("images", again))
    twice = cli("train", "--json").json, cli("predict", *new, "--json").json
    assert twice[0]["tasks"]["artist"]["cross_validation"] == once[0]["tasks"]["artist"]["cross_validation"]
    for first, second in zip(once[1], twice[1], strict=True):
        assert (first["label"], first["verdict"]) == (second["label"], second["verdict"])
        assert first["probability"] == pytest.approx(second["probability"], abs=0.02)
        assert len({work["score"] for work in second["nearest"]}) == 5


def test_the_map_agrees_with_the_answer(cli, works):
    cli("train", table(works, {"Tiler A": 5, "Swirler A": 5}))
    answers = cli("predict", works["Tiler A"][0], works["Tiler A"][9], "--explain", "why", "--json").json
    assert all(np.sum(each["support"]) > 0 and np.mean(np.greater(each["support"], 0)) > 0.4 for each in answers)


def test_painters_of_one_style_are_alike_among_four(cli, works):
    sizes = dict.fromkeys(["Swirler A", "Swirler B", "Tiler A", "Stippler A"], 8)
    first, second, correlation = cli("influence", table(works, sizes), "--json").json["artists"]["strongest"]
    assert (first, second) == ("Swirler A", "Swirler B") and correlation > 0.3


def test_another_collection_encodes_nothing_twice(cli, works):
    cli("train", table(works, {"Tiler A": 3, "Tiler B": 3}))
    before = {path: path.stat().st_mtime_ns for path in Path("scmfa-workspace/cache").glob("vectors-*/[!.]*")}
    cli("train", table(works, {"Tiler A": 3, "Swirler A": 1}), "--replace")
    after = {path: path.stat().st_mtime_ns for path in Path("scmfa-workspace/cache").glob("vectors-*/[!.]*")}
    assert before.items() <= after.items() and len(after) * 6 == len(before) * 7


def test_a_mixture_fitted_on_the_collection_is_no_larger_than_it(cli, works):
    sizes = {"Tiler A": 4, "Swirler A": 4, "Stippler A": 4}
    config = Config.preset().model_copy(update={"vocabulary": "collection"})
    (model,) = scmfa.train(Workspace(), Collection.load(table(works, sizes)), None, config).models
    assert {len(each.state["weights"]) for each in model.pipeline.embedders} == {12}
    answers = model.predict([path for painter in sizes for path in works[painter][10:]])
    assert [answer["label"] for answer in answers] == np.repeat(list(sizes), 4).tolist()

    encoder = FisherEncoder(n_components=16).fit(works["Tiler A"][:3])
    assert np.count_nonzero(encoder.weights_) == 3 and encoder.transform(works["Tiler B"][:1]).shape == (1, 2048)


def test_a_small_model_of_the_first_release_says_how_to_retrain_it(caplog):
    folder = Path(__file__).parents[1] / "fixtures" / "format-1"
    Model.load(folder / "models" / "artist.safetensors").predict([folder / "query.png"])
    assert "scmfa train --task artist" in caplog.text
