import io
import itertools

import numpy as np
import pytest

from scmfa.networks import network

SIZES = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 4}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache folder, and no network loaded."""
    monkeypatch.setenv("SCMFA_CACHE", str(tmp_path / "cache"))
    network._session.cache_clear()
    yield tmp_path / "cache"
    network._session.cache_clear()


@pytest.fixture(scope="session")
def pictures():
    """Smooth random pictures: wide, tall, square, wide again, and a sliver."""
    from PIL import Image

    rng = np.random.default_rng(0)
    sizes = [(90, 61), (45, 70), (32, 32), (90, 61), (60, 3)]
    return [np.asarray(Image.fromarray(rng.integers(256, size=(9, 9, 3), dtype=np.uint8)).resize(s)) for s in sizes]


@pytest.fixture(scope="session")
def tiny_network(tmp_path_factory):
    """Makes a random network, and returns transformers' model and its folder. `edit` may change the model first."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    from sentencepiece import SentencePieceTrainer

    tokenizer, words = io.BytesIO(), itertools.permutations(["women", "reading", "winter", "landscape"])
    special = {"pad_id": 0, "eos_id": 1, "bos_id": 2, "unk_id": 3}
    SentencePieceTrainer.train(
        sentence_iterator=map(" ".join, words), model_writer=tokenizer, model_type="bpe", vocab_size=40, **special
    )

    def make(kind, edit=lambda model: None, **settings):
        torch.manual_seed(0)
        vision = SIZES | {"image_size": 40, "patch_size": 8} | settings
        if kind == "dinov2":
            model = transformers.Dinov2Model(transformers.Dinov2Config(**vision))
        elif kind == "siglip-vision":
            model = transformers.SiglipVisionModel(transformers.SiglipVisionConfig(intermediate_size=80, **vision))
        else:
            text = SIZES | {"vocab_size": 40, "max_position_embeddings": 12, "bos_token_id": 2, "eos_token_id": 1}
            towers = {"text_config": text, "vision_config": vision}
            config = transformers.SiglipConfig(**{k: v | {"intermediate_size": 80} for k, v in towers.items()})
            model = transformers.SiglipModel(config)
        model.eval().requires_grad_(False)
        for parameter in model.parameters():  # biases of zero and gains of one would hide mistakes
            parameter += 0.1 * torch.randn_like(parameter)
        edit(model)
        folder = tmp_path_factory.mktemp(kind)
        model.save_pretrained(folder)
        (folder / "tokenizer.model").write_bytes(tokenizer.getvalue())
        return model, folder

    return make


@pytest.fixture
def siglip(tiny_network):
    """The folder of a tiny SigLIP, for a test to edit."""
    return tiny_network("siglip")[1]
