"""Models that take the labels' names as evidence."""

import numpy as np

import scmfa
from scmfa import Collection, Config, Model, Workspace
from scmfa.dataset.decode import decode
from scmfa.networks.network import Network


def test_a_stored_model_scores_names_as_its_network_does(siglip, paintings, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("scmfa.learning.classifier.weigh_names", lambda *_: (1.0, 2.0))  # a random network earns none
    monkeypatch.setattr("scmfa.embedding.names.whitened", lambda names, _: names)
    table = Config.load(tiny).model_dump()
    options = {"weights": str(siglip), "precision": "float32", "resample": "bilinear"}
    table["blocks"] += ({"descriptor": "backbone", "standardize": True, "options": options},)
    workspace, collection = Workspace(tmp_path / "w"), Collection.load(paintings)
    (evaluation,) = scmfa.evaluate(workspace, collection, ["artist"], Config(**table | {"names": True}))
    assert evaluation.scores["without_names"]["accuracy"] > 0.5

    model, network = Model.load(workspace.model_path("artist")), Network(**options)
    pooled = np.stack([network.image(decode(paintings.parent / name, 128))[0] for name in model.names[:5]])
    expected = 2 * pooled @ network.texts([f"a painting by {name}" for name in model.classes]).T
    named = model.known["embedding"][:5, -len(model.classes) :]
    np.testing.assert_allclose(named - named[0], expected - expected[0], atol=1e-3)

    blocks = [np.zeros((5, width), np.float32) for width in model.pipeline.widths]
    blocks[-1] = (pooled - model.pipeline.arrays["mean/2"]) * model.pipeline.arrays["scale/2"]
    np.testing.assert_allclose(model.project(blocks)[:, -len(model.classes) :], named, atol=1e-3)
    assert scmfa.embed(workspace, collection)["embedding_artist"].shape[1] == len(model.projection["offset"])
