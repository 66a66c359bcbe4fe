"""Quadrilaterals of long straight edges, any of which may be a frame or a canvas.

A Hough transform finds the lines that run roughly across the picture, and the same on the transposed picture finds
those that run down it. The picture's own edges count as lines too, since a photograph often cuts the frame off.
"""

from typing import NamedTuple

import cv2
import numpy as np

_SLOPE_STEP, _SLOPE_BINS, _VOTES_EACH_WAY = 0.01, 50, 5  # so up to 27 degrees
_FAINTEST_EDGE = 1.2  # Lab levels a pixel, of 255
_SHORTEST_CHAIN = 10  # pixels of edge. Brushwork makes shorter ones, which would be most of the votes
_ALONG = np.array([0, 0, 1, 3, 5, 6, 5, 3, 1, 0, 0]) / 24  # smoothing along a line, which steadies its slope
_LINES = 14  # each way
_SHORTEST_SIDE = 0.13  # of the picture's long side
_RIM = 3  # pixels, within which an edge is no more than the picture's own
_PLAIN = 3  # Lab levels between neighbouring pixels
_GAP_COST = 1.5  # of a pixel of outline with no edge, where one with an edge gains 1
_LEAST_SUPPORT = 0.7
_LEAST_MERIT = 0.45  # long sides of the picture
_OUTLINES = 3


class _Lines(NamedTuple):
    """Lines y = offset + slope * x, in pixels from the picture's centre. The first two are the picture's edges."""

    offsets: np.ndarray
    slopes: np.ndarray
    support: np.ndarray  # (lines, width + 1): how much of each line, up to each x, has an edge along it


def outlines(lab: np.ndarray) -> list[np.ndarray]:
    """The likeliest few, best first, in uint8 (h, w, 3). Each is (4, 2) pixels, clockwise from the top left."""
    return _quadrilaterals(lab) or _against_a_plain_ground(lab)


def _against_a_plain_ground(lab: np.ndarray) -> list[np.ndarray]:
    """A busy painting may be, on average, the colour of its card or wall. Its edge is then where texture begins."""
    texture = cv2.morphologyEx(lab[..., 0], cv2.MORPH_GRADIENT, np.ones((3, 3)))
    rims = sorted(np.rot90(texture, turn)[:_RIM].mean() for turn in range(4))
    if rims[1] > _PLAIN and rims[3] > 4 * _PLAIN:  # two sides of a card, or four of a wall
        return []
    ground = _PLAIN + int(2 * rims[1])
    return _quadrilaterals(cv2.morphologyEx(texture, cv2.MORPH_CLOSE, np.ones((5, 5))).clip(ground, ground + 15))


def _quadrilaterals(lab: np.ndarray) -> list[np.ndarray]:
    extent = np.array(lab.shape[1::-1])
    across, down = _lines(lab), _lines(cv2.transpose(lab))
    # Where each line across meets each line down.
    x = (down.offsets + down.slopes * across.offsets[:, None]) / (1 - down.slopes * across.slopes[:, None])
    y = across.offsets[:, None] + across.slopes[:, None] * x
    x, y = x + extent[0] / 2, y + extent[1] / 2
    (top, bottom), (left, right) = _pairs(across, extent.max()), _pairs(down, extent.max())
    (upper, lower), (first, last) = (
        [_side(across, x, lines, left, right) for lines in (top, bottom)],
        [_side(down, y.T, lines, top, bottom).swapaxes(1, 2) for lines in (left, right)],
    )
    lengths, supported, real = np.stack([upper, last, lower, first], axis=1)
    total, found = (lengths * real).sum(axis=0), (supported * real).sum(axis=0)
    score = found - _GAP_COST * (total - found)
    usable = (real.sum(axis=0) >= 2) & (found >= _LEAST_SUPPORT * total)
    usable &= (lengths.min(axis=0) >= _SHORTEST_SIDE * extent.max()) & (supported >= 0.35 * lengths * real).all(axis=0)
    rows, columns = np.nonzero(usable)
    meets = (
        np.stack([top[rows], top[rows], bottom[rows], bottom[rows]], 1),
        np.stack([left[columns], right[columns], right[columns], left[columns]], 1),
    )
    quads = np.stack([x[meets], y[meets]], axis=2)
    # A painting is what the photographer aimed at.
    astray = np.linalg.norm(quads.mean(axis=1) / extent - 0.5, axis=1)
    merit = score[usable] * (1 - astray) * (astray < 0.3) * (np.abs(quads / extent - 0.5) < 0.7).all(axis=(1, 2))
    likely = merit > max(_LEAST_MERIT * extent.max(), 0.6 * merit.max(initial=0))
    quads = quads[likely][np.argsort(-merit[likely], kind="stable")]
    chosen: list[np.ndarray] = []
    while len(quads) and len(chosen) < _OUTLINES:
        chosen.append(best := quads[0])
        quads = quads[np.abs(quads - best).max(axis=(1, 2)) > 0.15 * np.linalg.norm(best[2] - best[0])]
    return chosen


def _lines(lab: np.ndarray) -> _Lines:
    height, width = lab.shape[:2]
    energy, mixed = np.zeros((2, height, width), np.float32)
    for channel in cv2.split(lab):
        dy = cv2.sepFilter2D(channel, cv2.CV_32F, _ALONG, np.array([-0.5, 0, 0.5]))
        dx = cv2.sepFilter2D(channel, cv2.CV_32F, np.gradient(-_ALONG), np.array([0.25, 0.5, 0.25]))
        cv2.accumulateSquare(dy, energy)
        cv2.accumulateProduct(dx, dy, mixed)
    peak = (energy >= cv2.dilate(energy, np.ones((3, 1)))) & (energy > _FAINTEST_EDGE**2)
    peak &= np.abs(mixed) < (_SLOPE_BINS + _VOTES_EACH_WAY) * _SLOPE_STEP * energy
    peak[:_RIM] = peak[-_RIM:] = False
    edges = np.flatnonzero(peak)
    chains: np.ndarray = cv2.connectedComponents(peak.view(np.uint8))[1].ravel()[edges]
    edges = edges[np.bincount(chains)[chains] >= _SHORTEST_CHAIN]
    strength = energy.ravel()[edges]
    slope, weight = -mixed.ravel()[edges] / strength, strength / (strength + 4 * _FAINTEST_EDGE**2)
    y, x = np.divmod(edges, width)

    # Each edge votes for the lines through it that have nearly its own slope.
    most, spread = _SLOPE_BINS + 2 * _VOTES_EACH_WAY, np.arange(-_VOTES_EACH_WAY, _VOTES_EACH_WAY + 1, dtype=np.float32)
    margin = int(most * _SLOPE_STEP * width / 2) + 2
    bins = np.rint(slope / _SLOPE_STEP)[:, None] + spread
    rows = (y + margin + 0.5).astype("f4")[:, None] - bins * (_SLOPE_STEP * (x + 0.5 - width / 2)).astype("f4")[:, None]
    shape = (2 * most + 1, height + 2 * margin)
    cells = ((bins + most) * shape[1] + np.floor(rows)).astype(np.intp).ravel()
    votes = np.bincount(cells, weight.repeat(len(spread)), shape[0] * shape[1]).astype(np.float32).reshape(shape)
    votes = cv2.sepFilter2D(votes, -1, np.array([0.6, 1, 0.6]), np.array([0.25, 0.5, 0.25]))
    peaks = np.flatnonzero(
        (votes >= cv2.dilate(votes, np.ones((13, 5)))) & (votes > 0.6 * _SHORTEST_SIDE * max(height, width))
    )
    bins, rows = np.divmod(peaks[np.argsort(-votes.ravel()[peaks], kind="stable")[:_LINES]], shape[1])
    offsets = np.r_[-height / 2, height / 2, rows - margin + 0.5 - height / 2]
    slopes = np.r_[0, 0, (bins - most) * _SLOPE_STEP]

    slope_at, weight_at = np.zeros((2, height * width), np.float32)
    slope_at[edges], weight_at[edges] = slope, np.sqrt(weight)
    path = (offsets[:, None] + slopes[:, None] * (np.arange(width) + 0.5 - width / 2) + height / 2).astype(int)
    near = (path + np.arange(-1, 2)[:, None, None]).clip(0, height - 1) * width + np.arange(width)
    along = (weight_at[near] * (np.abs(slope_at[near] - slopes[:, None]) < 0.25)).max(axis=0)
    return _Lines(offsets, slopes, np.pad(along.cumsum(axis=1), ((0, 0), (1, 0))))


def _pairs(lines: _Lines, long_side: int) -> tuple[np.ndarray, ...]:
    """The lines that could be opposite sides."""
    apart = lines.offsets - lines.offsets[:, None] > _SHORTEST_SIDE * long_side
    return np.nonzero(apart & (np.abs(lines.slopes - lines.slopes[:, None]) < 0.6))


def _side(lines: _Lines, meets: np.ndarray, own: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """(3, own, start): each side's visible length, its support, and whether it is other than the picture's edge."""
    places = np.rint(meets).clip(0, lines.support.shape[1] - 1).astype(int)
    table = np.stack([places, np.take_along_axis(lines.support, places, axis=1), places * 0]).astype(np.float32)
    sides = table[:, :, end] - table[:, :, start]
    sides[2, 2:] = 1
    return sides[:, own]
