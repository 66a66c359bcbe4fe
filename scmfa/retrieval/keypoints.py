"""A picture's keypoints, each with a 64-bit code, which is little enough to keep for every work of a collection.

Keypoints are the peaks of the Hessian's determinant on a pyramid. A code is the signs of the 8 x 8 lowest cosine
coefficients of the upright patch around one. So exposure does not change it, and that of a mirrored or turned picture
follows without the picture. benchmarks/same_work.py times this beside OpenCV's SIFT.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

KEYPOINTS_VERSION = 1  # raising it has every image read and compared again
# `place` is (x, y) from the picture's centre, in long sides. `side` is the long side of its level of the pyramid.
KEYPOINT = np.dtype([("code", "<u8"), ("place", "<f2", 2), ("side", "u1")])
_KEPT_BY_SIDE = {112: 24, 89: 20, 71: 16, 56: 12}
KEPT = sum(_KEPT_BY_SIDE.values())
# A query may show the work small, or only a detail of it.
_ASKED_BY_SIDE = {side: side // 2 for side in (224, 188, 158, 133, 112, 94, 79, 67, 56, 47, 40, 33)}
_TILTS = (0, -14, 14)  # degrees. A code bears about half of that

_SAMPLES, _PATCH = np.arange(16) - 7.5, 24
_OFFSETS = (_SAMPLES + 1j * _SAMPLES[:, None]).ravel() * _PATCH / 16
_COSINES = np.cos(np.pi * np.arange(8)[:, None] * (_SAMPLES + 8) / 16)
_BASIS = np.kron(_COSINES, _COSINES).T.astype(np.float32)
_FAINTEST = 0.02
_MARGIN = 4


class Pose(NamedTuple):
    """The keypoints that a picture would have if the `matrix` (2, 2) turned or mirrored it about its centre."""

    matrix: np.ndarray
    keypoints: np.ndarray


def kept_keypoints(pixels: np.ndarray) -> np.ndarray:
    """KEYPOINT (KEPT,): what a collection keeps of a picture, uint8 (h, w, 3). Zeros fill up a plain picture's."""
    (found,), row = _keypoints(pixels, _KEPT_BY_SIDE, [0]), np.zeros(KEPT, KEYPOINT)
    row[: len(found)] = found
    return row


def query_poses(pixels: np.ndarray) -> list[Pose]:
    """Many more keypoints over more scales: level and tilted, each way up, and mirrored."""
    poses = []
    for tilt, keypoints in zip(_TILTS, _keypoints(pixels, _ASKED_BY_SIDE, _TILTS), strict=True):
        levelling = cv2.getRotationMatrix2D((0, 0), tilt, 1)[:, :2]
        keypoints["place"] = keypoints["place"] @ levelling.T
        for choice in product([False, True], repeat=3) if tilt == 0 else [(False,), (True,)]:
            pose = reflected(keypoints, *choice)
            poses.append(pose._replace(matrix=pose.matrix @ levelling))
    return poses


def reflected(keypoints: np.ndarray, across: bool, down: bool = False, transposed: bool = False) -> Pose:
    """Keypoints of any shape, once their picture is mirrored from side to side, from top to bottom, and transposed."""
    bits = np.unpackbits(np.ascontiguousarray(keypoints["code"]).view(np.uint8)).reshape(-1, 8, 8)
    odd, posed = np.arange(8, dtype=np.uint8) % 2, keypoints.copy()
    bits = bits ^ (odd * across) ^ (odd * down)[:, None]
    matrix = np.diag(1 - 2 * np.array([across, down], np.float32))[:: -1 if transposed else 1]
    posed["code"] = _packed(bits.swapaxes(1, 2) if transposed else bits).reshape(posed.shape) * (posed["code"] != 0)
    posed["place"] = keypoints["place"] @ matrix.T
    return Pose(matrix, posed)


def resized(picture: np.ndarray, side: float) -> np.ndarray:
    """A plane or a colour picture, with this long side."""
    scale = side / max(picture.shape[:2])
    size = [max(1, round(length * scale)) for length in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def detail(plane: np.ndarray) -> np.ndarray:
    """A float32 plane's fine detail at an even contrast, so that dark passages count as bright ones do."""
    fine = cv2.GaussianBlur(plane, (5, 5), 0.8) - cv2.GaussianBlur(plane, (15, 15), 3)
    return fine / np.sqrt(cv2.blur(fine * fine, (19, 19)) + 2)


def _keypoints(pixels: np.ndarray, counts: dict[int, int], tilts: Sequence[float]) -> list[np.ndarray]:
    grey = resized(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 1.4 * max(counts)).astype(np.float32)
    found: list[list[np.ndarray]] = [[np.zeros(0, KEYPOINT)] for _ in tilts]
    for side, count in counts.items():
        plane = detail(resized(grey, side))
        points = _peaks(plane, count)
        for own, tilt in zip(found, tilts if len(points) else [], strict=False):
            own.append(level := np.zeros(len(points), KEYPOINT))
            level["code"], level["side"] = _codes(plane, points, tilt), side
            level["place"] = (points + 0.5 - np.array(plane.shape[::-1]) / 2) / side
    return [np.concatenate(own) for own in found]


def _peaks(plane: np.ndarray, count: int) -> np.ndarray:
    """The (x, y) of the strongest blobs, (at most count, 2), to a fraction of a pixel. A straight edge has none."""
    smooth = cv2.GaussianBlur(plane, (7, 7), 1.3)
    xx, yy, xy = (cv2.Sobel(smooth, -1, dx, dy) for dx, dy in ((2, 0), (0, 2), (1, 1)))
    response, inner = xx * yy - xy * xy, (slice(_MARGIN, -_MARGIN),) * 2
    highest = cv2.dilate(response, np.ones((5, 5), np.uint8))
    y, x = np.add(np.nonzero((response >= np.maximum(highest, _FAINTEST))[inner]), _MARGIN)
    strongest = np.argsort(-response[y, x], kind="stable")[:count]
    y, x = y[strongest], x[strongest]
    before, after = response[[y, y - 1], [x - 1, x]], response[[y, y + 1], [x + 1, x]]
    return (np.array([x, y]) + (after - before) / (4 * response[y, x] - 2 * (before + after) + 1e-6)).T


def _codes(plane: np.ndarray, points: np.ndarray, tilt: float) -> np.ndarray:
    offsets = _OFFSETS * np.exp(1j * np.radians(tilt))
    x, y = (np.add.outer(*both, dtype=np.float32) for both in zip(points.T, (offsets.real, offsets.imag), strict=True))
    return _packed(cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_CONSTANT) @ _BASIS > 0)


def _packed(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits.reshape(-1, 64), axis=1).view("<u8").ravel()
