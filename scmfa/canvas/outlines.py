"""Quadrilaterals of long straight edges, any of which may be a frame or a canvas.

The lines that run down a picture are those that run across the transposed one. The picture's own edges count as lines
too, since a photograph often cuts the frame off.
"""

import cv2
import numpy as np

from scmfa.canvas.lines import RIM, SHORTEST_SIDE, Lines, lines_across
from scmfa.features.simd import kernel

_PLAIN = 3  # Lab levels between neighbouring pixels
_GAP_COST = 1.5  # of a pixel of outline with no edge, where one with an edge gains 1
_LEAST_SUPPORT, _LEAST_SIDE_SUPPORT = 0.7, 0.35
_LEAST_MERIT = 0.45  # long sides of the picture
_OUTLINES = 3


def outlines(lab: np.ndarray) -> list[np.ndarray]:
    """The likeliest few, best first, in uint8 (h, w, 3). Each is (4, 2) pixels, clockwise from the top left."""
    planes = list(cv2.split(lab))
    return _quadrilaterals(planes) or _against_a_plain_ground(planes[0])


def _against_a_plain_ground(lightness: np.ndarray) -> list[np.ndarray]:
    """A busy painting may be, on average, the colour of its card or wall. Its edge is then where texture begins."""
    texture = cv2.morphologyEx(lightness, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    rims = sorted(cv2.mean(rim)[0] for rim in (texture[:RIM], texture[-RIM:], texture[:, :RIM], texture[:, -RIM:]))
    if rims[1] > _PLAIN and rims[3] > 4 * _PLAIN:  # two sides of a card, or four of a wall
        return []
    ground = _PLAIN + int(2 * rims[1])
    return _quadrilaterals([cv2.morphologyEx(texture, cv2.MORPH_CLOSE, np.ones((5, 5))).clip(ground, ground + 15)])


def _quadrilaterals(planes: list[np.ndarray]) -> list[np.ndarray]:
    extent = np.array(planes[0].shape[::-1])
    across, down = lines_across(planes), lines_across([cv2.transpose(plane) for plane in planes])
    # Where each line across meets each line down.
    x = (down.offsets + down.slopes * across.offsets[:, None]) / (1 - down.slopes * across.slopes[:, None])
    y = across.offsets[:, None] + across.slopes[:, None] * x
    x, y = x + extent[0] / 2, y + extent[1] / 2
    (top, bottom), (left, right) = _pairs(across, extent.max()), _pairs(down, extent.max())
    scores, shortest = np.zeros((len(top), len(left))), SHORTEST_SIDE * extent.max()
    _score(top, bottom, left, right, _up_to(across, x), _up_to(down, y.T), shortest, scores)
    rows, columns = np.nonzero(scores > _LEAST_MERIT * extent.max())
    if not len(rows):
        return []
    meets = (
        np.stack([top[rows], top[rows], bottom[rows], bottom[rows]], 1),
        np.stack([left[columns], right[columns], right[columns], left[columns]], 1),
    )
    quads = np.stack([x[meets], y[meets]], axis=2)
    # A painting is what the photographer aimed at.
    astray = np.linalg.norm(quads.mean(axis=1) / extent - 0.5, axis=1)
    merit = (
        scores[rows, columns] * (1 - astray) * (astray < 0.3) * (np.abs(quads / extent - 0.5) < 0.7).all(axis=(1, 2))
    )
    likely = merit > max(_LEAST_MERIT * extent.max(), 0.6 * merit.max())
    quads = quads[likely][np.argsort(-merit[likely], kind="stable")]
    chosen: list[np.ndarray] = []
    while len(quads) and len(chosen) < _OUTLINES:
        chosen.append(best := quads[0])
        quads = quads[np.abs(quads - best).max(axis=(1, 2)) > 0.15 * np.linalg.norm(best[2] - best[0])]
    return chosen


def _pairs(lines: Lines, long_side: int) -> tuple[np.ndarray, ...]:
    """The lines that could be opposite sides."""
    apart = lines.offsets - lines.offsets[:, None] > SHORTEST_SIDE * long_side
    return np.divmod(np.flatnonzero(apart & (np.abs(lines.slopes - lines.slopes[:, None]) < 0.6)), len(apart))


def _up_to(lines: Lines, meets: np.ndarray) -> np.ndarray:
    """(lines, others, 2): each line's visible length and its support, up to where it meets each other one."""
    places = np.rint(meets).clip(0, lines.support.shape[1] - 1).astype(int)
    return np.ascontiguousarray(np.dstack([places, lines.support[np.arange(len(places))[:, None], places]]))


@kernel
def _score(
    top: np.ndarray, bottom: np.ndarray, left: np.ndarray, right: np.ndarray, across: np.ndarray, down: np.ndarray,
    shortest: float, scores: np.ndarray,
) -> None:  # fmt: skip
    """The support of each pair of pairs of lines, less its gaps. It stays zero unless two sides are found."""
    for i in range(len(top)):
        for j in range(len(left)):
            total, found, real = 0.0, 0.0, 0
            for side in range(4):
                table, start, end = (across, left[j], right[j]) if side < 2 else (down, top[i], bottom[i])
                line = (top[i], bottom[i], left[j], right[j])[side]
                length, support = (
                    table[line, end, 0] - table[line, start, 0],
                    table[line, end, 1] - table[line, start, 1],
                )
                if length < shortest or (line >= 2 and support < _LEAST_SIDE_SUPPORT * length):
                    break
                if line >= 2:  # it is no edge of the picture
                    total, found, real = total + length, found + support, real + 1
                if side == 3 and real >= 2 and found >= _LEAST_SUPPORT * total:
                    scores[i, j] = found - _GAP_COST * (total - found)
