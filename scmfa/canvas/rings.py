"""What a picture is like along the rings that run parallel to an outline, from well outside it to well inside.

A wall, a mat and each moulding of a frame are even along a ring and alike on all four sides. A painting is neither.
"""

from functools import cached_property

import cv2
import numpy as np

from scmfa.canvas.perspective import SQUARE, homography, projected, true_shape

RINGS = 96
DEPTHS = np.linspace(-0.3, 0.38, RINGS)  # inwards from the outline, as shares of its short side
_POINTS = 40  # on one side of a ring


def cue_image(lab: np.ndarray) -> np.ndarray:
    """uint8 (h, w, 4): Lab, and the strength of the finest texture."""
    grain = cv2.convertScaleAbs(cv2.Sobel(lab[..., 0], cv2.CV_16S, 1, 1), alpha=2)  # blind to straight edges
    return np.dstack([lab, cv2.blur(grain, (3, 3))])


def clutter(lab: np.ndarray, corners: np.ndarray) -> float:
    """How busy most of the picture is beyond the frame of a canvas with these corners, as shares. 0 if little is."""
    small, near = cv2.resize(lab, (48, 48), interpolation=cv2.INTER_AREA), np.zeros((48, 48), np.uint8)
    frame = corners + 0.6 * (corners - corners.mean(axis=0))
    cv2.fillConvexPoly(near, np.rint(48 * frame - 0.5).astype(np.int32), (1,))
    detail = np.linalg.norm(cv2.absdiff(small, cv2.medianBlur(small, 5))[near == 0], axis=1)
    return float(np.percentile(detail, 60)) if len(detail) > 0.3 * near.size else 0.0


class Rings:
    """The rings of an outline, (4, 2) pixels, in a picture of this shape. Sides are top, right, bottom and left."""

    def __init__(self, outline: np.ndarray, shape: tuple[int, ...]) -> None:
        self.outline, self.extent = outline, np.array(shape[1::-1])
        sides = true_shape(outline / self.extent, shape)
        self._inset = (1 - 2 * SQUARE) * sides.min() / sides  # how each corner moves with depth
        self._matrix = homography(outline)

    def corners(self, depths: np.ndarray) -> np.ndarray:
        """(4, 2) pixels: the quadrilateral whose sides lie at these depths (4,)."""
        return projected(self._matrix, SQUARE + self._inset * depths[[[3, 0], [1, 0], [1, 2], [3, 2]]])

    def depths(self, corners: np.ndarray) -> np.ndarray:
        """(4, 2): the depth of both ends of each side of a quadrilateral."""
        moved = (projected(np.linalg.inv(self._matrix), corners) - SQUARE) / self._inset
        return np.asarray(moved[[[0, 1], [1, 2], [2, 3], [3, 0]], [[1], [0], [1], [0]]])

    def cues(self, image: np.ndarray) -> np.ndarray:
        """float32 (4, RINGS, cues) from a `cue_image`, each cue of about unit size."""
        x, y = self._points
        seen = cv2.remap(
            image, x.reshape(-1, _POINTS), y.reshape(-1, _POINTS), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        seen = np.ascontiguousarray(seen.transpose(2, 0, 1), np.float32).reshape(4, *x.shape)
        lab, visible = seen[:3], (x > -0.5) & (x < self.extent[0] - 0.5) & (y > -0.5) & (y < self.extent[1] - 0.5)
        colour = _mean(lab)
        varying = lab - colour[..., None]
        across = lab[:, :, np.r_[1:RINGS, -1]] - lab[:, :, np.r_[0, : RINGS - 1]]
        step, rough = _length(across), _length(np.diff(lab, axis=3, append=lab[..., -2:-1]))
        inner, outer = (varying[:, :, (np.arange(RINGS) + shift).clip(0, RINGS - 1)] for shift in (2, -2))
        amounts = [
            _mean(_length(varying)),
            _mean(_length(lab @ _DETRENDED)),  # light may change smoothly along a plain wall
            _mean(rough),
            _mean(seen[3]),
            _mean(step),
            _length(_mean(across)),
            _length(colour - colour[:, [2, 3, 0, 1]]),
            _length(colour - colour.mean(axis=1, keepdims=True)),
            _length(colour[1:] - colour[1:].mean(axis=1, keepdims=True)),
        ]
        shares = [
            colour[0] / 255,
            _mean(step / (step + 4)),
            _mean(step / (step + rough + 2)),
            _mean(visible.astype(np.float32)),
            # What is painted carries on across a painted line, and stops at the canvas's edge.
            0.5 + _mean((inner * outer).sum(axis=0)) / (_mean((inner**2 + outer**2).sum(axis=0)) + 8),
        ]
        sides = np.linalg.norm(np.roll(self.outline, -1, axis=0) - self.outline, axis=1)[:, None]
        plain = [*(colour[1:] - 128) / 25, 4 * DEPTHS, 2 * np.log(sides / self.extent.max()) + 1]
        cues = [np.log1p(each) - 1.8 for each in amounts] + [4 * each - 2 for each in shares] + plain
        return np.stack(np.broadcast_arrays(*cues), axis=2, dtype=np.float32)

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        """x and y (4, RINGS, points), counted as OpenCV does from the centre of the first pixel."""
        starts = (SQUARE[:, None] + self._inset[:, None] * DEPTHS[:, None]) @ self._matrix[:, :2].T + self._matrix[:, 2]
        ends = np.stack([starts, np.roll(starts, -1, axis=0)]).T.astype(np.float32)
        along = np.linspace(0.03, 0.97, _POINTS, dtype=np.float32)
        x, y, w = (ends @ np.stack([1 - along, along])).swapaxes(1, 2)
        return x / w.clip(0.05) - 0.5, y / w.clip(0.05) - 0.5


_TRENDS = np.vander(np.linspace(-1, 1, _POINTS), 3)
_DETRENDED = (np.eye(_POINTS) - _TRENDS @ np.linalg.pinv(_TRENDS)).astype(np.float32)


def _mean(values: np.ndarray) -> np.ndarray:
    """Along each side. A product is several times quicker than `mean` on so short an axis."""
    return values @ np.full(_POINTS, 1 / _POINTS, np.float32)


def _length(colours: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.einsum("i...,i...->...", colours, colours)))
