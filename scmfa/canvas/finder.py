"""Finding the canvas in a photograph: straight edges propose outlines, and a small network judges what lines them."""

from typing import NamedTuple

import numpy as np

from scmfa.canvas.crop import Corners, is_convex

FINDER_SIZE = 300
FINDER_VERSION = 2  # raising it makes workspaces look at their images again
_SURE = 0.85  # cutting into a reproduction is worse than leaving a frame
_LARGEST_SHARE = 0.85  # of the picture. A thinner border does no harm
_BUSIEST_WALL = 4  # Lab levels of clutter. Each further one costs a logit: it may be a picture within a painting
_TRIM = 0.5  # pixels off each side, since an edge's own pixels are half frame


class Candidate(NamedTuple):
    corners: np.ndarray  # (4, 2) shares
    probability: float


def find_canvas(pixels: np.ndarray) -> Corners | None:
    """The canvas in uint8 (h, w, 3) with a long side of `FINDER_SIZE`, or None if the picture is best left whole."""
    best = likeliest(pixels)
    if best is None or best.probability < _SURE:
        return None
    corners, (x, y) = best.corners.round(4).tolist(), best.corners.T
    area = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    return corners if area < _LARGEST_SHARE and is_convex(corners) else None


def likeliest(pixels: np.ndarray) -> Candidate | None:
    """What is most like a canvas, if the picture has any outline."""
    import cv2  # a collection that has been read needs none of these

    from scmfa.canvas.judge import judge, shipped_weights
    from scmfa.canvas.outlines import outlines
    from scmfa.canvas.rings import DEPTHS, Rings, clutter, cue_image

    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)
    if min(lab.shape[:2]) < 24 or not (found := [Rings(outline, lab.shape) for outline in outlines(lab)]):
        return None
    image = cue_image(lab)
    present, begins = judge(np.stack([rings.cues(image) for rings in found]), shipped_weights())
    best = int(np.argmax(present - np.arange(len(found))))
    rings, logits = found[best], begins[best]
    # The mean near each side's likeliest ring places it between rings.
    near = np.abs(np.arange(len(DEPTHS)) - logits.argmax(axis=1, keepdims=True)) <= 2
    chances = near * np.exp(logits - logits.max(axis=1, keepdims=True))
    short = np.linalg.norm(np.diff(rings.outline, axis=0), axis=1).min()
    corners = rings.corners(chances @ DEPTHS / chances.sum(axis=1) + _TRIM / short) / rings.extent
    corners = corners.clip(0, 1)
    logit = present[best] - max(0, clutter(lab, corners) - _BUSIEST_WALL)
    return Candidate(corners, float(1 + np.tanh(logit / 2)) / 2)
