"""Which regions of a picture support an attribution, found by hiding each in turn."""

import numpy as np

from scmfa.workflow.model import Model
from scmfa.workflow.runner import Runner

CELLS = 49  # about this many regions, on a grid that follows the picture's aspect


def cell_masks(shape: tuple[int, ...]) -> np.ndarray:
    """Soft masks (rows, columns, h, w) that sum to one at every pixel. A hard edge would be a feature of its own."""
    height, width = shape[:2]
    counts = [max(1, min(CELLS, round(np.sqrt(CELLS * ratio)))) for ratio in (height / width, width / height)]

    def bands(length: int, count: int) -> np.ndarray:
        position = ((np.arange(length) + 0.5) * count / length - 0.5).clip(0, count - 1)
        return (1.5 - 2 * np.abs(position - np.arange(count)[:, None])).clip(0, 1).astype(np.float32)

    return bands(height, counts[0])[:, None, :, None] * bands(width, counts[1])[None, :, None, :]


def hide(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The picture, faded to its mean colour where `mask` (h, w) is one."""
    return np.rint(pixels + mask[..., None] * (pixels.mean(axis=(0, 1)) - pixels)).astype(np.uint8)


def label_scores(model: Model, pictures: list[np.ndarray], label: str, runner: Runner) -> np.ndarray:
    """How far each picture's score for `label` stands above its mean score for all labels."""
    encoded = list(runner.map(model.space.features.on(runner.device).encode, pictures, "Explaining"))
    with runner.blas(1):
        logits = model.head.logits(model.project(model.space.fresh(encoded))[0])
    return logits[:, model.classes.index(label)] - logits.mean(axis=1)


def support(model: Model, pixels: np.ndarray, label: str, runner: Runner) -> np.ndarray:
    """(rows, columns): how much the score of `label` falls when each region is hidden."""
    masks = cell_masks(pixels.shape)
    hidden = [hide(pixels, mask) for row in masks for mask in row]
    whole, *scores = label_scores(model, [pixels, *hidden], label, runner)
    return (whole - np.array(scores)).reshape(masks.shape[:2])
