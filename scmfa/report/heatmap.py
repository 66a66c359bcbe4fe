"""The picture that `predict --explain` writes: the work, the regions that support its label, and its nearest works."""

import textwrap
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from scmfa.dataset.decode import decode
from scmfa.dataset.text import printable
from scmfa.errors import UserError
from scmfa.report.plots import save_figure
from scmfa.workflow import store
from scmfa.workflow.explain import Occlusions
from scmfa.workflow.model import Model
from scmfa.workflow.outputs import Outputs
from scmfa.workflow.works import Source, kept_pixels
from scmfa.workflow.workspace import Workspace

_SHOWN_SIZE = 600
_DOUBTS = {"novel": ", but probably none of the known labels", "foreign": ", but not like the collection at all"}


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
        size, digests = model.space.features.size, dict(zip(model.about["names"], model.about["digests"], strict=True))
        heat = occlusions(image, size).support(model, result["label"])
        name = f"{store.file_stem(image.stem)[:40]}-{store.file_stem(model.task)}-{store.key_of(str(image))[:6]}.png"
        files = [near["file"] for near in result["nearest"]]
        nearest = [_known_picture(workspace, known.get(file), digests[file], size) for file in files]
        path = outputs.write(folder / name, partial(save_figure, _figure(shown(image), heat, result, nearest)))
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


def _figure(pixels: np.ndarray, heat: np.ndarray, result: dict[str, Any], nearest: list[np.ndarray | None]) -> Figure:
    figure = Figure(figsize=(11, 7.6), dpi=110, layout="constrained")
    top, bottom = figure.subfigures(2, 1, height_ratios=(2, 1), squeeze=False).flat
    note = ", with this training work held out" if result["held_out"] else _DOUBTS.get(result["verdict"], "")
    figure.suptitle(_text(f"{result['label']} ({result['probability']:.0%}{note})", 90), size=15, parse_math=False)
    work, regions = top.subplots(1, 2)
    work.imshow(pixels)
    work.set_title(_text(Path(result["file"]).name, 60), size=10, parse_math=False)
    extent = (0, pixels.shape[1], pixels.shape[0], 0)
    regions.imshow(pixels.mean(axis=2), cmap="gray", vmin=0, vmax=255, extent=extent)
    reach = max(np.abs(heat).max(), 1e-9)
    regions.imshow(heat, cmap="RdBu_r", vmin=-reach, vmax=reach, alpha=0.6, extent=extent, interpolation="bicubic")
    regions.set_title("Red regions support this label, and blue ones speak against it", size=10)
    bottom.suptitle("The nearest known works", size=11)
    places = bottom.subplots(1, max(len(nearest), 1), squeeze=False)[0]
    for axes, near, picture in zip(places, result["nearest"], nearest, strict=False):
        if picture is not None:
            axes.imshow(picture)
        axes.set_title(f"{_text(near['label'], 28)}\n{_text(Path(near['file']).name, 28)}", size=8, parse_math=False)
    for axes in figure.get_axes():
        axes.set_axis_off()
    return figure


def _text(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(printable(text), width, max_lines=2, placeholder="..."))
