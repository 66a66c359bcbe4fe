"""Writing what `predict --explain` shows for each result."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.attribution.explain import Occlusions
from scmfa.attribution.model import Model
from scmfa.dataset.decode import decode
from scmfa.embedding.dataset import Source, kept_pixels
from scmfa.errors import UserError
from scmfa.plots.figures import save_figure
from scmfa.plots.heatmap import heatmap_figure
from scmfa.storage import files
from scmfa.storage.outputs import Outputs
from scmfa.storage.workspace import Workspace

_SHOWN_SIZE = 600


def write_explanations(
    workspace: Workspace, models: list[Model], results: list[dict[str, Any]], folder: Path
) -> list[dict[str, Any]]:
    """Draw each of `predict`'s results into `folder`, and return them with the path under `explanation`."""
    outputs = Outputs(folder)
    by_task, known = {model.task: model for model in models}, _known_files(workspace)
    # An image's results follow each other, so it is decoded and encoded once for them all.
    shown = lru_cache(1)(partial(decode, size=_SHOWN_SIZE))
    occlusions = lru_cache(1)(lambda image, size: Occlusions(decode(image, size), workspace.runner))
    explained = []
    for result in results:
        model, image = by_task[result["task"]], Path(result["file"])
        size, digests = model.pipeline.size, dict(zip(model.names, model.digests, strict=True))
        heat = occlusions(image, size).support(model, result["label"])
        name = f"{files.file_stem(image.stem)[:40]}-{files.file_stem(model.task)}-{files.key_of(str(image))[:6]}.png"
        names = [near["file"] for near in result["nearest"]]
        nearest = [_known_picture(workspace, known.get(file), digests[file], size) for file in names]
        path = outputs.write(folder / name, partial(save_figure, heatmap_figure(shown(image), heat, result, nearest)))
        explained.append(result | {"explanation": str(path), "support": heat.tolist()})
    return explained


def _known_files(workspace: Workspace) -> dict[str, Path]:
    """The collection's files by name. A model that came without its images shows their names alone."""
    try:
        collection = workspace.collection()
    except UserError:
        return {}
    return dict(zip(collection.names, collection.paths, strict=True))


def _known_picture(workspace: Workspace, path: Path | None, digest: str, size: int) -> np.ndarray | None:
    """A training work, from the cache or else from its file, unless that is gone or now holds another picture."""
    if path is None or not digest.isalnum():  # the digest names a cache entry, and the model may be a stranger's
        return None
    try:
        return Source(path, digest, size, kept_pixels(workspace, size)).pixels()
    except UserError:
        return None
