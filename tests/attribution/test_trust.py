"""Poor pictures, claims and unknown painters, through models of the `default` preset."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps
from sklearn.metrics import roc_auc_score

import scmfa
from scmfa import Collection, Config, UserError, Workspace
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.claim_scores import claim_scores
from scmfa.attribution.unknown import fit_without
from scmfa.attribution.verdicts import OUTLYING
from scmfa.embedding import degradations
from scmfa.embedding.embedders import Batch
from scmfa.embedding.fitting import layout
from scmfa.embedding.vectors import Vectors
from scmfa.features.profile import profile
from scmfa.learning import learner
from scmfa.learning.outliers import outlier_score, picture_outlier_score
from scmfa.networks.hub import PINS
from scmfa.storage import files


@pytest.fixture(scope="module")
def trained(paintings, tmp_path_factory):
    training = scmfa.train(Workspace(tmp_path_factory.mktemp("trust")), Collection.load(paintings), ["artist"])
    return training.dataset, training.models[0]


def painters_of(dataset, rows):
    return np.array(dataset.collection.labels["artist"])[rows]


def test_the_package_has_directions_for_every_block_of_its_presets(monkeypatch):
    def pinned(network):  # as it is once the weights are downloaded
        revision, digest = PINS[network.weights]
        return replace(network, revision=revision, digest=digest)

    monkeypatch.setattr("scmfa.networks.network.Network.pinned", pinned)
    stored = files.read(degradations.PATH, "degradations")[2]
    wanted = {embedder.id for name in ("default", "deep", "best") for embedder, _ in layout(Config.preset(name))[0]}
    assert {name.partition("/")[0] for name in stored} == wanted


def test_a_model_is_blind_to_the_directions_of_damage(trained):
    model = trained[1]
    for block, basis in degradations.bases_of(model.pipeline).items():
        coefficients = model.projection[f"codes/{block}"] * model.projection[f"steps/{block}"]
        assert np.linalg.norm(basis.T @ coefficients) < 0.002 * np.linalg.norm(coefficients)


def test_a_poor_picture_raises_doubt_and_a_clean_one_does_not(trained):
    dataset, model = trained
    rows = dataset.part("test")[::2]

    def answers(damage):
        pictures = [np.array(damage(Image.fromarray(dataset.sources[row].pixels())).convert("RGB")) for row in rows]
        entries = [Batch([lambda size, own=own: own]).entries(model.pipeline.embedders)[0] for own in pictures]
        return model.predict_known(entries, np.full(len(rows), -1))

    clean, poor = (
        answers(lambda image: image),
        answers(lambda image: ImageOps.grayscale(image).filter(ImageFilter.BLUR)),
    )
    assert clean.doubt.mean() < 0.2 < 0.8 < poor.doubt.mean()
    assert (poor.probabilities.max(axis=1) < model.head.probabilities(poor.embedding).max(axis=1)).all()
    sizes = [model.head.plausible(each.probabilities, each.doubt).sum() for each in (clean, poor)]
    assert sizes[0] < sizes[1]
    cached = predict_rows(model, dataset, rows)
    np.testing.assert_allclose(cached.probabilities[~cached.held_out], clean.probabilities[~cached.held_out], atol=1e-4)


def test_a_block_that_is_all_damage_has_no_say(trained):
    dataset, model = trained
    blocks = np.split(
        Vectors(dataset, model.pipeline).blocks(dataset.training[:2]).dense(), np.cumsum(model.pipeline.widths)[:-1], 1
    )
    # Two works that differ only in their palette block, which is then swamped.
    pair = [own if block == 4 else own[[0, 0]] for block, own in enumerate(blocks)]
    before = np.linalg.norm(np.diff(model.project(pair), axis=0))
    pair[4] = pair[4] + 5 * degradations.bases_of(model.pipeline)[4][:, 0]
    assert np.linalg.norm(np.diff(model.project(pair), axis=0)) < 0.05 * before


def test_true_claims_outscore_those_for_a_painter_who_was_left_out(trained):
    dataset, whole = trained
    model, rows = fit_without(dataset, whole, whole.classes[:1]), dataset.part("test")
    found, painters, true, false = predict_rows(model, dataset, rows), painters_of(dataset, rows), [], []
    for label in model.classes:
        claims = np.array(claim_scores(model, found, label))
        true, false = [*true, *claims[painters == label]], [*false, *claims[painters == whole.classes[0]]]
    assert roc_auc_score([1] * len(true) + [0] * len(false), [claim["score"] for claim in true + false]) > 0.9
    assert np.median([claim["others_above"] for claim in true]) < 0.1
    assert np.median([claim["genuine_below"] for claim in false]) < 0.1
    assert all(claim["rival"]["label"] != claim["label"] for claim in true + false)


def test_a_training_work_is_ranked_among_its_painters_others(trained):
    dataset, model = trained
    rows = dataset.sample(dataset.training[painters_of(dataset, dataset.training) == model.classes[2]], 100)
    claims = claim_scores(model, predict_rows(model, dataset, rows), model.classes[2].upper())
    assert sorted(claim["genuine_below"] for claim in claims) == pytest.approx(np.linspace(0, 1, len(rows)))
    assert {claim["genuine_works"] for claim in claims} == {len(rows) - 1}
    with pytest.raises(UserError, match="no label 'Nobody'"):
        claim_scores(model, predict_rows(model, dataset, rows), "Nobody")


def test_two_painters_or_three_works_are_too_few_for_a_claim(trained):
    dataset, whole = trained
    rows, label = dataset.part("test")[:1], whole.classes[0]
    labels = list(dataset.collection.labels["artist"])
    for row in dataset.training[painters_of(dataset, dataset.training) == label][3:]:
        labels[row] = None
    fewer = replace(dataset, collection=replace(dataset.collection, labels={"artist": labels}))
    for model, expected in (
        (whole, False),
        (fit_without(dataset, whole, whole.classes[2:]), True),
        (fit_without(fewer, whole, ()), True),
    ):
        assert claim_scores(model, predict_rows(model, dataset, rows), label)[0]["too_few"] is expected


@pytest.mark.parametrize("largest_square", [learner.LARGEST_SQUARE, 10])
def test_evaluate_reports_the_warning_of_unknown_painters(paintings, tmp_path, tiny, monkeypatch, largest_square):
    monkeypatch.setattr(learner, "LARGEST_SQUARE", largest_square)
    (evaluation,) = scmfa.evaluate(Workspace(tmp_path), Collection.load(paintings), ["artist"], Config.load(tiny))
    rates = evaluation.scores["unknown_labels"]
    assert rates["false_alarms"] < min(rates["caught"], 0.25)
    assert rates["n_known"] == evaluation.scores["n_test"]
    # The streamed solver is refitted without one painter, where the dual leaves each out in turn.
    assert (rates["n_unknown"] < 12) == (largest_square == 10)


def test_a_sepia_print_is_not_foreign_for_its_lack_of_colour_and_grey_noise_still_is(trained):
    dataset, model = trained
    greys = [Image.fromarray(dataset.sources[row].pixels()).convert("L") for row in dataset.part("test")]
    greys.append(Image.fromarray(np.random.default_rng(0).integers(0, 2, (40, 40), np.uint8) * 255).resize((300, 300)))
    profiles = np.stack([profile(np.array(ImageOps.colorize(grey, "#1e0f00", "#fff0d2"))) for grey in greys])
    *prints, noise = picture_outlier_score(model.outliers, profiles)
    assert np.median(prints) < OUTLYING < min(noise, np.median(outlier_score(model.outliers, profiles)))
