"""A picture's keypoints, each with a 64-bit code, which is little enough to keep for every work of a collection.

Keypoints are the peaks of the Hessian's determinant on a pyramid. A code is the signs of the 8 x 8 lowest cosine
coefficients of the upright patch around one. So exposure does not change it, and that of a mirrored or turned picture
follows without the picture. benchmarks/same_work.py times this beside OpenCV's SIFT.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from scmfa.features.simd import kernel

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
_BASIS = np.ascontiguousarray(np.kron(_COSINES, _COSINES).T, np.float32)
_FAINTEST = 0.02
_MARGIN = 4
_NEIGHBOURHOOD = np.ones((5, 5), np.uint8)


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
    odd, posed = np.arange(8, dtype=np.uint8) % 2, keypoints.copy()
    codes = keypoints["code"].ravel() ^ _packed((odd * across) ^ (odd * down)[:, None])
    if transposed:
        codes = _packed(np.unpackbits(codes.view(np.uint8)).reshape(-1, 8, 8).swapaxes(1, 2))
    matrix = np.diag(1 - 2 * np.array([across, down], np.float32))[:: -1 if transposed else 1]
    posed["code"] = codes.reshape(posed.shape) * (posed["code"] != 0)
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
    found, end = np.zeros((len(tilts), sum(counts.values())), KEYPOINT), 0
    for side, count in counts.items():
        plane = detail(resized(grey, side))
        if len(points := _peaks(plane, count)):
            level, end = found[:, end : end + len(points)], end + len(points)
            level["code"], level["side"] = [_codes(plane, points, tilt) for tilt in tilts], side
            level["place"] = (points + 0.5 - np.array(plane.shape[::-1]) / 2) / side
    return list(found[:, :end])


def _peaks(plane: np.ndarray, count: int) -> np.ndarray:
    """The (x, y) of the strongest blobs, (at most count, 2), to a fraction of a pixel. A straight edge has none."""
    response, peaks = np.zeros_like(plane), np.empty((plane.size, 3))
    _hessian(cv2.GaussianBlur(plane, (7, 7), 1.3), response)
    peaks = peaks[: _list_peaks(response, cv2.dilate(response, _NEIGHBOURHOOD), peaks)]
    return peaks[peaks[:, 2].argsort(kind="stable")[:count], :2]


@kernel
def _hessian(plane: np.ndarray, response: np.ndarray) -> None:
    """Its determinant, from Sobel's second derivatives, but at the plane's edge."""
    for y in range(len(plane) - 2):
        above, level, below, out = plane[y], plane[y + 1], plane[y + 2], response[y + 1]
        for x in range(len(level) - 2):
            corners = above[x] + above[x + 2] + below[x] + below[x + 2] - np.float32(4) * level[x + 1]
            cross = np.float32(2) * (level[x] + level[x + 2] - above[x + 1] - below[x + 1])
            mixed = above[x] - above[x + 2] - below[x] + below[x + 2]
            out[x + 1] = (corners + cross) * (corners - cross) - mixed * mixed


@kernel
def _list_peaks(response: np.ndarray, highest: np.ndarray, peaks: np.ndarray) -> int:
    """Rows of x, y and minus the response, and their number. Each place is the top of a parabola."""
    count = 0
    for y in range(_MARGIN, len(response) - _MARGIN):
        for x in range(_MARGIN, response.shape[1] - _MARGIN):
            top = response[y, x]
            if top >= max(highest[y, x], _FAINTEST):
                left, right = response[y, x - 1], response[y, x + 1]
                up, down = response[y - 1, x], response[y + 1, x]
                peaks[count, 0] = x + (right - left) / (4 * top - 2 * (left + right) + 1e-6)
                peaks[count, 1] = y + (down - up) / (4 * top - 2 * (up + down) + 1e-6)
                peaks[count, 2] = -top
                count += 1
    return count


def _codes(plane: np.ndarray, points: np.ndarray, tilt: float) -> np.ndarray:
    x, y = np.ascontiguousarray(points.T, np.float32)[..., None] + _offsets(tilt)
    return _packed(cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_CONSTANT) @ _BASIS > 0)


@cache
def _offsets(tilt: float) -> np.ndarray:
    """The x and y (2, 1, 256) of a tilted patch's samples, from its centre."""
    offsets = _OFFSETS * np.exp(1j * np.radians(tilt))
    return np.array([[offsets.real], [offsets.imag]], np.float32)


def _packed(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits.reshape(-1, 64), axis=1).view("<u8").ravel()
