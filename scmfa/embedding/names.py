"""Labels' names as vectors, in the space of a pipeline's network."""

from collections.abc import Sequence

import numpy as np

from scmfa.embedding.embedders import Embedder, NetworkEmbedder
from scmfa.embedding.fitting import APPEARANCE_WORKS
from scmfa.embedding.vectors import Vectors
from scmfa.learning.names import Names, whitened
from scmfa.storage.files import key_of
from scmfa.storage.workspace import Workspace

_PROMPTS = {"artist": ("a painting by {}",)}
_OTHER_PROMPTS = ("{} art", "{} painting")


def reading_block(embedders: Sequence[Embedder]) -> int | None:
    """The place of the first embedder whose vectors can be compared with words."""
    networks = ((place, each) for place, each in enumerate(embedders) if isinstance(each, NetworkEmbedder))
    return next((place for place, each in networks if not each.layers and each.network.reads_text()), None)


def text_vectors(workspace: Workspace, embedder: Embedder, texts: Sequence[str]) -> np.ndarray:
    """Unit rows (n, D), through the cache."""
    assert isinstance(embedder, NetworkEmbedder)
    namespace, runner = workspace.cache.namespace(f"texts-{embedder.id}"), workspace.runner

    def vector(text: str) -> np.ndarray:
        if entry := namespace.get(key_of(text)):
            return np.frombuffer(entry, np.float32)
        (new,) = embedder.network.texts([text], runner.device)
        namespace.put(key_of(text), new.tobytes())
        return new

    return np.stack(list(runner.map(vector, texts, "Reading names")))


def names_of(vectors: Vectors, task: str, classes: Sequence[str]) -> Names | None:
    """None if no network of the pipeline reads words."""
    dataset, pipeline = vectors.dataset, vectors.pipeline
    if (block := reading_block(pipeline.embedders)) is None:
        return None
    prompts = _PROMPTS.get(task, _OTHER_PROMPTS)
    texts = [prompt.format(name.replace("_", " ")) for name in classes for prompt in prompts]
    said = text_vectors(dataset.workspace, pipeline.embedders[block], texts).reshape(len(classes), len(prompts), -1)
    sample = dataset.training_sample(APPEARANCE_WORKS)
    works = vectors.blocks(sample).read(block, sample)(slice(None), 1)
    return Names(block, whitened(said.mean(axis=1) / pipeline.arrays[f"scale/{block}"], works))
