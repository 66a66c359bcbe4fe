"""The graphs against transformers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scmfa.errors import UserError
from scmfa.networks import runtime
from scmfa.networks.checkpoint import Checkpoint
from scmfa.networks.graph import Graph
from scmfa.networks.inputs import token_ids
from scmfa.networks.merging import merge_tokens
from scmfa.networks.network import Network
from scmfa.networks.products import product, quantise

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
STORED = Path(__file__).parents[1] / "fixtures/format-1/release/weights"
POSITIONS = "embeddings.position_embedding.weight"


def oracle(model, rgb, resample="bicubic"):
    model = getattr(model, "vision_model", model)
    is_dino, patch = model.config.model_type == "dinov2", model.config.patch_size
    size = [max(2, round(side / patch)) * patch if is_dino else model.config.image_size for side in rgb.shape[1::-1]]
    pixels = np.asarray(Image.fromarray(rgb).resize(size, Image.Resampling[resample.upper()])) / 255
    pixels = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225) if is_dino else 2 * pixels - 1
    with torch.no_grad():
        output = model(torch.tensor(pixels).float().permute(2, 0, 1)[None], output_hidden_states=True)
    tokens = torch.cat(output.hidden_states[1:])
    tokens = torch.nn.functional.layer_norm(tokens, tokens.shape[-1:]).numpy()
    patches = tokens[:, int(is_dino) :]
    return output.pooler_output[0].numpy(), np.hstack([tokens[:, 0]] * is_dino + [patches.mean(1), patches.std(1)])


def error(found, expected):
    """The largest relative error among outputs."""
    assert [part.shape for part in found] == [part.shape for part in expected]
    return max(np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(found, expected, strict=True))


def run(folder, build, x):
    """The outputs of a small graph."""
    with (folder / "weights").open("wb") as weights:
        graph = Graph(weights)
        graph.save(folder / "graph.onnx", build(graph, graph.input("input", np.float32, list(x.shape))))
    return runtime._load(folder / "graph.onnx", None).run(None, {"input": x})


@pytest.mark.parametrize("name", ["tiny-dinov2", "tiny-siglip"])
def test_stored_models_keep_their_vectors(name, pictures):
    model = transformers.AutoModel.from_pretrained(STORED / name)
    network = Network(str(STORED / name), precision="float32", resample="bicubic")
    for rgb in pictures:
        assert error(network.image(rgb), oracle(model, rgb)) < 1e-5


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("int8", 0.08)])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [("siglip", {}), ("siglip-vision", {}), ("dinov2", {}), ("dinov2", {"use_swiglu_ffn": True, "qkv_bias": False})],
)
def test_pictures_match_transformers(tiny_network, pictures, kind, settings, precision, tolerance):
    model, folder = tiny_network(kind, **settings)
    for rgb, found in zip(pictures, Network(str(folder), precision=precision).images(pictures), strict=True):
        assert error(found, oracle(model, rgb, "bilinear")) < tolerance


@pytest.mark.parametrize("stored_as", [torch.float32, torch.bfloat16])
def test_texts_match_transformers(tiny_network, stored_as):
    model, folder = tiny_network("siglip", lambda model: model.to(stored_as))
    texts = ["Women reading", "", "winter landscape " * 20, "caf\udce9"]
    ids = token_ids(folder / "tokenizer.model", texts, 12)
    assert ids[1].tolist() == [1] + [0] * 11
    assert ids[2, -1] == 1
    expected = torch.nn.functional.normalize(model.float().text_model(torch.tensor(ids)).pooler_output).numpy()
    network = Network(str(folder), precision="float32")
    assert error(network.texts(texts), expected) < 1e-5
    assert network.texts([]).shape == (0, 64)


@pytest.mark.parametrize("settings", [{"precision": "float32"}, {}, {"merge": 4}])
def test_a_vector_has_the_same_bits_whatever_its_batch_or_thread(siglip, pictures, settings):
    network = Network(str(siglip), **settings)
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(network.image, pictures * 8))
    assert max(map(error, threaded, network.images(pictures) * 8)) == 0
    assert np.array_equal(network.texts(["winter", "women reading"])[1], network.texts(["WOMEN reading"])[0])


def test_networks_that_give_other_vectors_are_not_equal_and_share_no_graph(siglip, pictures):
    plain = Network(str(siglip))
    for change in ({"precision": "float32"}, {"resample": "bicubic"}, {"merge": 4}):
        other = replace(plain, **change)
        assert other != plain
        assert error(other.image(pictures[0]), plain.image(pictures[0])) > 1e-4


def test_merging_equal_tokens_changes_nothing(tiny_network):
    model, folder = tiny_network("siglip-vision", lambda m: m.get_parameter(POSITIONS).zero_())
    rgb = np.full((40, 40, 3), (200, 30, 90), np.uint8)
    rgb[:8], rgb[8:16, :16] = (0, 90, 250), (20, 220, 20)
    assert error(Network(str(folder), precision="float32", merge=4).image(rgb), oracle(model, rgb)) < 1e-5


def test_merging_averages_the_closest_pairs_by_size(tmp_path):
    x = np.array([[[1, 0], [0, 1], [0.1, 1], [-1, 0], [-0.2, 1]]], np.float32)
    sizes = np.arange(1.0, 6).reshape(1, 5, 1)
    tokens, sizes = run(tmp_path, lambda graph, x: merge_tokens(graph, x, graph("Identity", sizes), x, 5, 2), x)
    np.testing.assert_allclose(tokens[0], [[1, 0], [-0.07, 1], [-1, 0]], atol=1e-6)
    assert sizes.ravel().tolist() == [1, 10, 4]


def test_eight_bits_survive_an_outlying_channel_and_token(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    x, weight = rng.normal(size=(1, 9, 128)).astype(np.float32), rng.normal(size=(128, 40)).astype(np.float32)
    x[..., 5] += 60
    x[:, 0] *= 1000
    weight[5] = 0

    def worst_token():
        (found,) = run(tmp_path, lambda graph, x: [product(graph, x, weight, "int8")], x)
        return error(found[0], (x @ weight)[0])

    rotated = worst_token()
    monkeypatch.setattr("scmfa.networks.products._BLOCK", 1)
    assert rotated < 0.08 < 0.12 < worst_token()


def test_eight_bit_products_cannot_saturate(tmp_path):
    weight = np.random.default_rng(0).choice([-1.0, 1.0], (64, 16))
    codes = quantise(weight)[0]
    assert 255 * np.abs(codes.astype(int).reshape(32, 2, 16).sum(axis=1)).max() < 2**15

    def brightest(graph, x):
        return [graph("MatMulIntegerToFloat", graph("QuantizeLinear", x, 1.0, np.uint8(0)), codes, 1.0, 1.0)]

    (found,) = run(tmp_path, brightest, np.full((8, 64), 255, np.float32))
    assert np.array_equal(found[0], 255 * codes.sum(axis=0))


@pytest.mark.parametrize(("kind", "merge"), [("siglip", 0), ("siglip", 2), ("dinov2", 0)])
def test_a_gpus_graph_gives_the_same_vectors_in_batches_one_call_at_a_time(
    tiny_network, pictures, monkeypatch, kind, merge
):
    network = Network(str(tiny_network(kind)[1]), merge=merge)
    expected, load, calls = network.images(pictures), runtime._load, []

    class PretendGpu:
        def __init__(self, path, gpu):
            self.session = load(path, None)

        def run(self, names, inputs):
            calls.append((len(inputs["input"]), runtime._gpu.locked()))
            return self.session.run(names, inputs)

    monkeypatch.setattr(runtime._onnxruntime(), "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(runtime, "_load", PretendGpu)
    monkeypatch.setattr(runtime, "_GPU_BATCH", 2)
    assert max(map(error, network.images(pictures, "cuda"), expected)) < 0.02
    assert max(size for size, _ in calls) == 2
    assert all(locked for _, locked in calls)


def test_wrong_inputs_are_named(siglip):
    with pytest.raises(UserError, match="Give uint8"):
        Network(str(siglip)).image(np.zeros((9, 9, 3)))
    with pytest.raises(UserError, match="Give a list"):
        Network(str(siglip)).texts("winter")
    with pytest.raises(UserError, match="cannot read text"):
        Network(str(STORED / "tiny-dinov2")).texts(["winter"])
    with pytest.raises(UserError, match="Set merge to 0"):
        Network(str(STORED / "tiny-dinov2"), merge=1).image(np.zeros((9, 9, 3), np.uint8))


def test_the_real_base_network_matches_transformers_and_finds_pictures_by_words():
    from skimage import data
    from tokenizers import Tokenizer

    network = Network("google/siglip2-base-patch16-224").pinned()
    checkpoint = Checkpoint(network.weights)
    model = transformers.AutoModel.from_pretrained(checkpoint.path.parent)
    photographs = [data.astronaut(), data.chelsea(), data.coffee()]
    texts = ["An astronaut", "eine Katze", "一杯のコーヒー", "Ołga  Boznańska's “Girl”,\n1894 🎨"]

    tokenizer = Tokenizer.from_file(str(checkpoint.file("tokenizer.json")))
    ids = [tokenizer.encode(text.lower()).ids for text in texts]
    assert token_ids(checkpoint.file("tokenizer.model"), texts, 64).tolist() == ids
    with torch.no_grad():
        expected = torch.nn.functional.normalize(model.text_model(torch.tensor(ids)).pooler_output).numpy()
    words = network.texts(texts)
    assert error(words, expected) < 0.08

    expected, found = [oracle(model, rgb, "bilinear") for rgb in photographs], network.images(photographs)
    assert max(map(error, found, expected)) < 0.08
    assert error(replace(network, precision="float32").image(photographs[0]), expected[0]) < 1e-4
    assert [(words @ pooled).argmax() for pooled, _ in found] == [0, 1, 2]
