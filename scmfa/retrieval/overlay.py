"""Whether two pictures show one work, judged by laying one on the other."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from scmfa.retrieval.keypoints import detail, resized

_SPAN, _LEAST_SPAN = 160, 40  # pixels across what the two pictures share
_TRACKED = 10  # points along each side
_FLOW: dict[str, Any] = {"winSize": (15, 15), "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)}
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
_LEAST_SHARED = 0.4  # of one picture or the other. Two that share only a colour chart or a label are two works

# Correlations of fine detail. Two reproductions of one work reach about 0.9, and a copy by hand about 0.6.
_INNER, _CENTRE, _CORE = 0.7, 0.5, 0.3
_LEAST_GRAIN = 0.06
_COLOURFUL, _SAME_COLOURS = 0.06, 0.4
_CELLS = 12


class Overlay(NamedTuple):
    """The part of a work that a picture shows, and the picture bent onto it: uint8 (h, w, 3) each."""

    work: np.ndarray
    picture: np.ndarray
    shown: np.ndarray  # bool (h, w): where the picture reaches


def is_same_work(picture: np.ndarray, work: np.ndarray, mapping: np.ndarray) -> bool:
    """Whether two pictures, uint8 (h, w, 3), agree in detail. `mapping` is a `Candidate`'s."""
    laid = overlay(picture, work, mapping)
    return laid is not None and all(correlations(laid) >= (_INNER, _CENTRE, _CORE)) and not _colours_differ(laid)


def overlay(picture: np.ndarray, work: np.ndarray, mapping: np.ndarray) -> Overlay | None:
    """Refine a rough `mapping` into a homography, by optical flow. None if the two share too little."""
    own, other = (np.array(each.shape[1::-1]) / max(each.shape[:2]) for each in (picture, work))
    outline, scale = (_SQUARE * own) @ mapping[:2, :2].T + mapping[:2, 2], np.sqrt(abs(np.linalg.det(mapping)))
    low = np.maximum(outline.min(axis=0), -other / 2)
    extent = (np.minimum(outline.max(axis=0), other / 2) - low).clip(min=0)
    if extent.prod() < _LEAST_SHARED * min(other.prod(), own.prod() * scale**2):
        return None
    side = min(_SPAN / np.sqrt(extent.prod()), max(work.shape), max(picture.shape) / scale)
    size = np.round(extent * side).astype(int)
    if size.prod() < _LEAST_SPAN**2 or size.min() < _CELLS:
        return None
    work, picture = resized(work, side), resized(picture, side * scale)
    window = np.array([[side, 0, -side * low[0] - 0.5], [0, side, -side * low[1] - 0.5], [0, 0, 1]])
    work = _warped(work, window @ _to_places(work), size)[0]
    homography, target = window @ mapping @ _to_places(picture), _trackable(work)
    for levels, tolerance in (2, 2.0), (0, 1.0):
        if (step := _correction(target, *_warped(picture, homography, size), levels, tolerance)) is None:
            return None
        homography = step @ homography
    return Overlay(work, *_warped(picture, homography, size))


def correlations(laid: Overlay) -> np.ndarray:
    """Of the detail in the middle two thirds, third and sixth. In a wide frame, a work is only the middle."""
    inside = cv2.erode(laid.shown.astype(np.uint8), np.ones((7, 7), np.uint8))
    first, second = (_grain(each) * inside for each in (laid.work, laid.picture))
    cells = np.array([_cells(plane) for plane in (first * second, first**2, second**2)])
    shared, mine, theirs = np.transpose([cells[:, cut:-cut, cut:-cut].mean(axis=(1, 2)) for cut in (2, 4, 5)])
    energy = np.sqrt(mine * theirs)
    # A blank picture agrees with nothing, but the very middle may be blank in both.
    blank = np.array([0, 0, _LEAST_GRAIN])
    return (shared + blank) / np.maximum(energy + blank, [_LEAST_GRAIN, _LEAST_GRAIN / 4, 0])


def _colours_differ(laid: Overlay) -> bool:
    """Whether both are colourful, and not in the same places, as in one print's colourways. A cast or grey passes."""
    whole = _cells(laid.shown.astype(np.float32)) > 0.99
    first, second = (_chroma(_cells(each)[whole]) for each in (laid.work, laid.picture))
    return bool(min(first.std(), second.std()) > _COLOURFUL and np.corrcoef(first, second)[0, 1] < _SAME_COLOURS)


def _chroma(colours: np.ndarray) -> np.ndarray:
    """What is left of colours (n, 3) without their brightness, once their mean is balanced to grey."""
    balanced = colours / (colours.mean(axis=0) + 8)
    return (balanced - balanced.mean(axis=1, keepdims=True)).ravel()


def _correction(
    target: np.ndarray, bent: np.ndarray, shown: np.ndarray, levels: int, tolerance: float
) -> np.ndarray | None:
    """The homography that the flow from `bent` to `target` agrees on, if it does."""
    grid = (np.mgrid[:_TRACKED, :_TRACKED].reshape(2, -1).T + 0.5) / _TRACKED * shown.shape[::-1]
    points = grid[shown[*grid.T[::-1].astype(int)]].astype(np.float32)
    if len(points) < len(grid) / 3:
        return None
    moved, status, _ = cv2.calcOpticalFlowPyrLK(target, _trackable(bent), points, None, maxLevel=levels, **_FLOW)
    if (tracked := status.ravel() > 0).sum() < 8:
        return None
    step, fits = cv2.findHomography(moved[tracked], points[tracked], cv2.RANSAC, tolerance, maxIters=100)
    return step if step is not None and fits.mean() > 0.25 else None


def _cells(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)


def _grain(pixels: np.ndarray) -> np.ndarray:
    """The mixed derivative at an even contrast. It is blind to bands, borders and nested squares."""
    mixed = cv2.Sobel(cv2.GaussianBlur(_grey(pixels), (0, 0), 1.1), -1, 1, 1)
    return mixed / np.sqrt(cv2.blur(mixed * mixed, (9, 9)) + 2)


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)


def _trackable(pixels: np.ndarray) -> np.ndarray:
    return (128 + 48 * detail(_grey(pixels))).clip(0, 255).astype(np.uint8)


def _to_places(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    return np.array([[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2], [0, 0, max(height, width)]])


def _warped(pixels: np.ndarray, homography: np.ndarray, size: Any) -> tuple[np.ndarray, np.ndarray]:
    shown = cv2.warpPerspective(np.ones_like(pixels[..., 0]), homography, size, flags=cv2.INTER_NEAREST)
    return cv2.warpPerspective(pixels, homography, size, borderMode=cv2.BORDER_REPLICATE), shown > 0
