"""Dominant colours: a picture's own, and its shares of a palette that a whole collection has in common."""

from collections import Counter

import cv2
import numpy as np

_STOP = cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 6, 1.0  # iterations, and a move of one tone


def picture_palette(rgb: np.ndarray, count: int = 6) -> tuple[np.ndarray, np.ndarray]:
    """A picture's own k <= `count` dominant colours, uint8 (k, 3), and their shares of its area (k,), largest first."""
    # Pixels are picked, not averaged, since a blend of two colours is in the picture nowhere.
    pixels = cv2.resize(rgb, (28, 28), interpolation=cv2.INTER_NEAREST_EXACT).reshape(-1, 3).astype(np.float32)
    cv2.setRNGSeed(1)  # each thread has its own
    _, labels, centres = cv2.kmeans(pixels, count, np.empty(0, np.int32), _STOP, 1, cv2.KMEANS_PP_CENTERS)
    areas = Counter[tuple[int, ...]]()  # a picture of few colours has equal centres
    for centre, area in zip(centres.round().tolist(), np.bincount(labels.ravel()).tolist(), strict=True):
        areas[tuple(centre)] += area
    colors, counts = zip(*areas.most_common(), strict=True)
    return np.array(colors, np.uint8), np.array(counts) / len(pixels)
