"""The long straight edges that run roughly across a picture, by a Hough transform."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from scmfa.features.simd import kernel

SHORTEST_SIDE = 0.13  # of the picture's long side
RIM = 3  # pixels, within which an edge is no more than the picture's own
_SLOPE_STEP, _SLOPE_BINS, _VOTES_EACH_WAY = 0.01, 50, 5  # so up to 27 degrees
_MOST_BINS = _SLOPE_BINS + 2 * _VOTES_EACH_WAY
_FAINTEST = 1.2**2  # the squared gradient of an edge, in Lab levels of 255
_SHORTEST_CHAIN = 10  # pixels of edge. Brushwork makes shorter ones, which would be most of the votes
_LINES = 14
_REACH = 4  # of the smoothing along a line, which steadies its slope
_f = np.float32


class Lines(NamedTuple):
    """Lines y = offset + slope * x, in pixels from the picture's centre. The first two are the picture's edges."""

    offsets: np.ndarray
    slopes: np.ndarray
    support: np.ndarray  # (lines, width + 1): how much of each line, up to each x, has an edge along it


def lines_across(planes: list[np.ndarray]) -> Lines:
    """The strongest few in a picture's channels, each uint8 (h, w)."""
    height, width = planes[0].shape
    energy, mixed = np.zeros((2, height, width), _f)
    for plane in planes:
        padded = cv2.copyMakeBorder(plane, 0, 0, _REACH, _REACH, cv2.BORDER_REFLECT_101)
        _add_gradients(padded, *np.empty((2, padded.shape[1]), _f), energy, mixed)
    peaks = np.zeros((height, width), np.uint8)
    _mark_peaks(energy, mixed, peaks)
    before, after = np.zeros((2, width + 2, height + 2), np.uint8)
    _chain_lengths(columns := cv2.transpose(peaks), before, 1)
    _chain_lengths(columns, after, -1)
    edges = np.flatnonzero(before + after > _SHORTEST_CHAIN)
    margin = int(_MOST_BINS * _SLOPE_STEP * width / 2) + 2
    votes, weights = np.zeros((2 * _MOST_BINS + 1, height + 2 * margin), _f), np.zeros((height, width), _f)
    _vote(edges, energy, mixed, weights, votes)

    votes = cv2.sepFilter2D(votes, -1, np.array([0.6, 1, 0.6]), np.array([0.25, 0.5, 0.25]))
    highest = cv2.dilate(votes, np.ones((13, 5), np.uint8))
    cells = np.flatnonzero((votes >= highest) & (votes > 0.6 * SHORTEST_SIDE * max(height, width)))
    bins, rows = np.divmod(cells[np.argsort(-votes.ravel()[cells], kind="stable")[:_LINES]], votes.shape[1])
    offsets = np.concatenate([[-height / 2, height / 2], rows - margin + 0.5 - height / 2])
    lines = Lines(
        offsets, np.concatenate([[0, 0], (bins - _MOST_BINS) * _SLOPE_STEP]), np.zeros((len(offsets), width + 1), _f)
    )
    _add_support(energy, mixed, weights, *lines)
    return lines


@kernel
def _add_gradients(
    padded: np.ndarray, rise: np.ndarray, mean: np.ndarray, energy: np.ndarray, mixed: np.ndarray
) -> None:
    """Add dy² and dx dy. Along the row, dy is smoothed by (1 3 5 6 5 3 1) / 24, and dx by the derivative of that."""
    for y in range(RIM - 1, len(padded) - RIM + 1):
        above, row, below, squares, products = padded[y - 1], padded[y], padded[y + 1], energy[y], mixed[y]
        for x in range(len(row)):
            rise[x], mean[x] = _f(below[x]) - _f(above[x]), _f(above[x]) + _f(2) * _f(row[x]) + _f(below[x])
        for x in range(len(squares)):
            dy = rise[x + 1] + rise[x + 7] + _f(3) * (rise[x + 2] + rise[x + 6]) + _f(5) * (rise[x + 3] + rise[x + 5])
            dy = (dy + _f(6) * rise[x + 4]) * _f(1 / 48)
            dx = mean[x + 8] - mean[x] + _f(3) * (mean[x + 7] - mean[x + 1] + mean[x + 5] - mean[x + 3])
            dx = (dx + _f(4) * (mean[x + 6] - mean[x + 2])) * _f(1 / 192)
            squares[x] += dy * dy
            products[x] += dx * dy


@kernel
def _mark_peaks(energy: np.ndarray, mixed: np.ndarray, peaks: np.ndarray) -> None:
    """Edges that are stronger than those above and below them, and not too steep."""
    for y in range(RIM, len(energy) - RIM):
        above, row, below, products, out = energy[y - 1], energy[y], energy[y + 1], mixed[y], peaks[y]
        for x in range(len(row)):
            level = abs(products[x]) < _f((_SLOPE_BINS + _VOTES_EACH_WAY) * _SLOPE_STEP) * row[x]
            out[x] = (row[x] >= above[x]) & (row[x] >= below[x]) & (row[x] > _f(_FAINTEST)) & level


@kernel
def _chain_lengths(columns: np.ndarray, lengths: np.ndarray, step: int) -> None:
    """How many columns, up to `_SHORTEST_CHAIN`, each peak's chain reaches back. `lengths` has a border of zeros."""
    for n in range(len(columns)):
        x = n if step > 0 else len(columns) - 1 - n
        peaks, last, out = columns[x], lengths[x + 1 - step], lengths[x + 1]
        for y in range(len(peaks)):
            out[y + 1] = peaks[y] * (min(max(last[y], last[y + 1], last[y + 2]), np.uint8(_SHORTEST_CHAIN)) + 1)


@kernel
def _vote(edges: np.ndarray, energy: np.ndarray, mixed: np.ndarray, weights: np.ndarray, votes: np.ndarray) -> None:
    """Each edge gets its weight, and votes for the lines through it that have nearly its own slope."""
    height, width = energy.shape
    for n in range(len(edges)):
        column, place = divmod(np.uint32(edges[n]), np.uint32(height + 2))
        x, y = np.intp(column) - 1, np.intp(place) - 1
        weights[y, x] = weight = energy[y, x] / (energy[y, x] + _f(4 * _FAINTEST))
        own, run = round(-mixed[y, x] / energy[y, x] / _SLOPE_STEP), _f(_SLOPE_STEP * (x + 0.5 - width / 2))
        row = _f(y + (votes.shape[1] - height) // 2 + 0.5)
        for slope in range(own - _VOTES_EACH_WAY, own + _VOTES_EACH_WAY + 1):
            votes[np.uintp(slope + _MOST_BINS), np.uintp(np.int32(row - _f(slope) * run))] += weight


@kernel
def _add_support(
    energy: np.ndarray, mixed: np.ndarray, weights: np.ndarray, offsets: np.ndarray, slopes: np.ndarray,
    support: np.ndarray,
) -> None:  # fmt: skip
    height, width = weights.shape
    for line in range(len(offsets)):
        for x in range(width):
            path, best = int(offsets[line] + slopes[line] * (x + 0.5 - width / 2) + height / 2), _f(0)
            for y in range(max(path - 1, 0), min(path + 2, height)):
                along = abs(mixed[y, x] + _f(slopes[line]) * energy[y, x]) < _f(0.25) * energy[y, x]
                best = max(best, weights[y, x] * _f(along))
            support[line, x + 1] = support[line, x] + math.sqrt(best)
