"""Which regions of a picture support an attribution, found by hiding each in turn."""

from collections.abc import Sequence

import numpy as np

from scmfa.attribution.classifier import Classifier
from scmfa.dataset.copies import perceptual_hash
from scmfa.embedding.embedders import Batch, Embedder
from scmfa.learning.head import DISTANCE, evidence
from scmfa.parallel.runner import Runner

CELLS = 49  # about this many regions, on a grid that follows the picture's aspect


def cell_masks(shape: tuple[int, ...]) -> np.ndarray:
    """Soft masks (rows, columns, h, w) that sum to one at every pixel. A hard edge would be a feature of its own."""
    height, width = shape[:2]
    counts = [max(1, min(CELLS, round(np.sqrt(CELLS * ratio)))) for ratio in (height / width, width / height)]

    def bands(length: int, count: int) -> np.ndarray:
        position = ((np.arange(length) + 0.5) * count / length - 0.5).clip(0, count - 1)
        return (1.5 - 2 * np.abs(position - np.arange(count)[:, None])).clip(0, 1).astype(np.float32)

    return bands(height, counts[0])[:, None, :, None] * bands(width, counts[1])[None, :, None, :]


def encode_hidden(
    embedders: Sequence[Embedder], pixels: np.ndarray, masks: Sequence[np.ndarray], runner: Runner
) -> list[list[bytes]]:
    """The entries of the picture under each mask (h, w), which fades it to its mean colour where it is one."""
    fading = (pixels.mean(axis=(0, 1)) - pixels).astype(np.float32)

    def hidden(mask: np.ndarray) -> list[bytes]:
        return Batch([lambda size: np.rint(pixels + mask[..., None] * fading).astype(np.uint8)], runner.device).entries(
            embedders
        )[0]

    return list(runner.map(hidden, masks, "Explaining"))


def label_scores(model: Classifier, embedding: np.ndarray, label: str) -> np.ndarray:
    """How far the linear discriminant of `label` stands above the mean of all labels', for each row (m, d).

    The other kinds of evidence level off or fall again beyond a class, where the clearest works lie.
    """
    scores = evidence(model.head.arrays, embedding)[DISTANCE]
    return scores[:, model.classes.index(label)] - scores.mean(axis=1)


class Occlusions:
    """One picture, whole and with each region hidden. They are encoded once for all models with the same features."""

    def __init__(self, pixels: np.ndarray, runner: Runner) -> None:
        self._pixels, self._runner, self._masks = pixels, runner, cell_masks(pixels.shape)
        self._encoded: dict[tuple[str, ...], list[list[bytes]]] = {}

    def support(self, model: Classifier, label: str) -> np.ndarray:
        """(rows, columns): the answer's score for `label`, shared out by how far it falls when each region is hidden.

        A hidden region is a flat patch, which moves the score by itself. That common part is taken out.
        """
        embedders, masks = model.pipeline.embedders, self._masks
        if (key := tuple(each.id for each in embedders)) not in self._encoded:
            every = [np.zeros_like(masks[0, 0]), *(mask for row in masks for mask in row)]
            self._encoded[key] = encode_hidden(embedders, self._pixels, every, self._runner)
        with self._runner.blas(1):
            encoded = self._encoded[key]
            hidden = label_scores(model, model.project(model.pipeline.normalised(encoded[1:])), label)
            (whole,) = label_scores(
                model, model.predict_encoded(encoded[:1], [""], perceptual_hash(self._pixels)[None]).embedding, label
            )
        return (hidden.mean() - hidden + max(whole, 0) / len(hidden)).reshape(masks.shape[:2])
