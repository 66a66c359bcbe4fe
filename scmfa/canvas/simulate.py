"""Simulated photographs of a painting, for measuring accuracy and for fitting the finder."""

import io
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from scmfa.canvas.crop import Corners
from scmfa.canvas.perspective import SQUARE, homography, projected
from scmfa.canvas.scenery import colour_chart, framed, label, log_uniform, noise, shade_of, wall

_CARDS = np.array([(255,) * 3, (255,) * 3, (240, 236, 225), (200,) * 3, (128,) * 3, (45,) * 3, (0,) * 3])


def simulate(
    pixels: np.ndarray, condition: str, seed: int, size: int | None = None
) -> tuple[np.ndarray, Corners | None]:
    """A picture, uint8 (h, w, 3), under one of `CONDITIONS`, and the corners of the canvas if it is in a scene.

    A scene has a long side of `size`. By default it is large enough to keep the picture's detail.
    """
    rng = np.random.default_rng([seed, CONDITIONS.index(condition)])
    if condition in _DEGRADATIONS:
        return _DEGRADATIONS[condition](pixels, rng), None
    photograph, corners = _scene(pixels, condition, rng, size)
    return photograph, corners.clip(0, 1).tolist()


def _scene(pixels: np.ndarray, kind: str, rng: Generator, size: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Things are laid out in the plane of the wall, in the picture's pixels, and then seen by a camera."""
    view, kind = kind, "wall" if kind == "close" else kind
    thing, opacity, origin = pixels.astype(np.float32), None, (0, 0)
    if kind == "frame" or rng.random() < {"wall": 0.85, "card": 0, "chart": 0.2}[kind]:
        thing, opacity, origin = framed(thing, rng)
    extent = np.array(thing.shape[1::-1], float)
    props = {"wall": _furniture, "chart": _charts}[kind](thing, rng) if kind in ("wall", "chart") else []
    camera = _camera(extent, rng, {"wall": 1.0, "frame": 0.15}.get(kind, 0.05 * (rng.random() < 0.25)))
    seen = np.vstack([SQUARE * extent, *(SQUARE * p.shape[1::-1] + at for p, at in props if kind == "chart")])
    low, high = _view(projected(camera, seen), view, rng)
    square_on = kind == "card" and np.allclose(camera[[0, 1, 2, 2], [1, 0, 0, 1]], 0)
    scale = size / max(high - low) if size else 1 if square_on else rng.uniform(1.2, 1.5)
    camera = np.array([[scale, 0, -scale * low[0]], [0, scale, -scale * low[1]], [0, 0, 1]]) @ camera
    width, height = np.maximum(1, np.rint(scale * (high - low))).astype(int).tolist()

    if kind in ("wall", "frame"):
        photograph = wall(rng, (height, width))
    else:
        paper = shade_of(rng, _CARDS) if rng.random() < 0.6 else rng.choice(_CARDS).astype(np.float32)
        photograph = np.tile(paper, (height, width, 1))
        if kind == "card" and rng.random() < 0.15:
            props = [(label(rng, 1 + int(extent[0] * rng.uniform(0.2, 0.5)), paper), extent * (rng.random() / 2, 1.02))]
    for prop, at in props:
        _place(photograph, prop, camera, at)
    if rng.random() < (0.8 if kind == "wall" else 0.2):
        _shadow(photograph, camera, extent, rng)
    if kind == "wall" and rng.random() < 0.25:  # the side of the frame or stretcher
        edge = np.broadcast_to(thing[0].mean(axis=0) * rng.uniform(0.3, 0.9), thing.shape).astype(np.float32)
        _place(photograph, edge, camera, rng.normal(0, 0.012, 2) * extent.min(), opacity)
    _place(photograph, thing, camera, np.zeros(2), opacity)
    corners = projected(camera, SQUARE * pixels.shape[1::-1] + origin) / (width, height)
    if kind == "wall" or (kind != "card" and rng.random() < 0.6):
        return exposed(photograph, rng, 1.0 if kind == "wall" else 0.5), corners
    return _jpeg(_bytes(photograph), int(rng.integers(88, 98))), corners


def _camera(extent: np.ndarray, rng: Generator, obliqueness: float) -> np.ndarray:
    """The homography of a camera that looks at the middle of a thing, and leaves that where it is."""
    angles = obliqueness * rng.choice([0.25, 0.6, 1]) * rng.normal(0, (0.22, 0.33, 0.06)).clip(-0.65, 0.65)
    turned = np.column_stack([(SQUARE - 0.5) * extent, np.zeros(4)]) @ cv2.Rodrigues(angles)[0].T
    corners = turned[:, :2] / (1 + turned[:, 2:] / (extent.max() * rng.uniform(1.2, 3))) + extent / 2
    return homography(corners) @ np.diag([*(1 / extent), 1])


def _view(points: np.ndarray, kind: str, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The top left and bottom right of what the camera takes in."""
    low, high = points.min(axis=0), points.max(axis=0)
    extent = high - low
    if kind == "wall":
        ratio = rng.choice([1, 4 / 3, 4 / 3, 3 / 2, 16 / 9]) ** (
            1 if (extent[0] > extent[1]) ^ (rng.random() < 0.3) else -1
        )
        shape = np.array([ratio, 1]) if rng.random() < 0.75 else extent
        fill = rng.uniform(0.45, 0.95) if rng.random() < 0.85 or shape is extent else rng.uniform(0.95, 1.15)
        spare = shape * (extent / shape).max() / fill - extent
        before = spare * rng.beta(3, 3, 2)
        return low - before, high + spare - before
    if kind == "close":
        margins = extent.min() * rng.uniform(-0.2, 0.04, (2, 2))
        margins[:, rng.integers(2)] = extent.min() * (rng.uniform(0.05, 0.6, 2) - rng.permutation([0, 0.15]))
    elif kind == "frame":
        margins = extent.min() * rng.uniform(-0.01, 0.025, (2, 2)) * rng.integers(2)
    elif kind == "chart":
        margins = extent.min() * rng.uniform(0.01, 0.1, (2, 2))
    else:
        margins = extent.min() * log_uniform(rng, 0.04, 0.4) * (1 + rng.integers(2) * rng.uniform(-0.6, 0.6, (2, 2)))
        if (layout := rng.random()) < 0.3:  # padded to a square, perhaps on two sides only
            margins = margins * (layout < 0.18 or extent.max() < 1.15 * extent.min()) + (extent.max() - extent) / 2
    return np.rint(low - margins[0]), np.rint(high + margins[1])


def _beside(prop: np.ndarray, extent: np.ndarray, side: int, gap: float, along: float) -> tuple[np.ndarray, np.ndarray]:
    """A prop and its top left, to the left of, above, to the right of or below a thing of this extent."""
    own, axis = np.array(prop.shape[1::-1]), side % 2
    at = along * (extent - own)
    at[axis] = extent[axis] + gap * extent.min() if side > 1 else -own[axis] - gap * extent.min()
    return prop, at


def _furniture(thing: np.ndarray, rng: Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Floors, doors and corners, other paintings, and labels."""
    extent, props = np.array(thing.shape[1::-1], float), []
    long = int(extent.max())
    for side in np.flatnonzero(rng.random(4) < 0.16).tolist():
        depth = 1 + int(long * rng.choice([0.02, 0.08, 0.6, 0.6]))
        shape = (depth, int(2.5 * long)) if side % 2 else (int(2.5 * long), depth)
        strip = cv2.resize(wall(rng, (shape[0] // 3 + 1, shape[1] // 3 + 1)), shape[::-1])
        props.append(_beside(strip, extent, side, rng.uniform(0.05, 0.45), 0.5))
    for side in np.flatnonzero(rng.random(4) < (0.15, 0.04, 0.15, 0.04)).tolist():
        other = cv2.resize(
            thing[::-1, :, rng.permutation(3) if rng.random() < 0.3 else slice(None)],
            None,
            None,
            *rng.uniform(0.5, 0.95, 2),
        )
        props.append(_beside(other, extent, side, rng.uniform(0.15, 0.5), rng.random()))
    for side in np.flatnonzero(rng.random(4) < (0.2, 0.03, 0.35, 0.15)).tolist():
        card = label(rng, 2 + int(long * rng.uniform(0.06, 0.2)))
        props.append(_beside(card, extent, side, rng.uniform(0.03, 0.25), rng.random()))
    return props


def _charts(thing: np.ndarray, rng: Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    extent, props = np.array(thing.shape[1::-1], float), []
    for side in rng.permutation(4)[: rng.integers(1, 3)].tolist():
        chart = colour_chart(rng, 2 + int(extent[1 - side % 2] * rng.uniform(0.3, 1)))
        chart = chart if side % 2 else cv2.transpose(chart)
        props.append(_beside(chart, extent, side, rng.uniform(0.005, 0.08), rng.random()))
    return props


def _place(
    photograph: np.ndarray, thing: np.ndarray, camera: np.ndarray, at: np.ndarray, opacity: np.ndarray | None = None
) -> None:
    """Draw a thing whose top left is `at` on the wall."""
    extent = np.array(thing.shape[1::-1])
    outline = SQUARE * extent + at
    if (outline @ camera[2, :2] + camera[2, 2]).min() < 0.2:  # it reaches behind the camera
        return
    corners = projected(camera, outline)
    low = np.floor(corners.min(axis=0)).clip(0).astype(int)
    high = np.ceil(corners.max(axis=0)).clip(0, photograph.shape[1::-1]).astype(int)
    if (high <= low).any():
        return
    opacity = np.ones(thing.shape[:2], np.float32) if opacity is None else opacity
    if (scale := np.linalg.norm(corners[2] - corners[0]) / np.linalg.norm(extent)) < 0.9:
        extent = np.maximum(1, np.rint(extent * scale)).astype(int)
        thing, opacity = (cv2.resize(each, extent, interpolation=cv2.INTER_AREA) for each in (thing, opacity))
    matrix = homography(corners - low - 0.5) @ np.linalg.inv(homography(SQUARE * extent - 0.5))
    warp = partial(cv2.warpPerspective, M=matrix, dsize=(high - low).tolist())
    colours = warp(thing, flags=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    region = photograph[low[1] : high[1], low[0] : high[0]]
    region += warp(opacity)[..., None] * (colours - region)


def _shadow(photograph: np.ndarray, camera: np.ndarray, extent: np.ndarray, rng: Generator) -> None:
    offset = extent.min() * rng.uniform((-0.04, -0.01), (0.04, 0.07))
    shade, long = np.zeros(photograph.shape[:2], np.uint8), max(photograph.shape)
    cv2.fillConvexPoly(shade, np.rint(projected(camera, SQUARE * extent + offset)).astype(np.int32), (255,))
    soft = cv2.stackBlur(shade, (2 * int(1 + long * log_uniform(rng, 0.002, 0.04)) + 1,) * 2)
    photograph *= 1 - np.float32(rng.uniform(0.15, 0.65) / 255) * soft[..., None]


def exposed(picture: np.ndarray, rng: Generator, strength: float) -> np.ndarray:
    """What a phone makes of it: uneven light, a colour cast, glare, noise and compression."""
    y, x = np.mgrid[-1:1:16j, -1:1:16j]
    spot = np.hypot(x - rng.normal(0, 0.3), y - rng.normal(-0.2, 0.3)) ** 2
    light = rng.normal(0, 0.07) * x + rng.normal(0, 0.07) * y - rng.uniform(0, 0.15) * spot + rng.normal(0.03, 0.08)
    gain = np.exp(strength * (light[..., None] + _cast(rng, 0.06))).astype(np.float32)
    picture = picture * cv2.resize(gain, picture.shape[1::-1])
    if rng.random() < 0.15 * strength:
        picture += rng.uniform(5, 25) * (noise(rng, picture.shape, max(picture.shape) / 2.5) - 0.3).clip(0)
    picture += rng.uniform(0, 2.5 * strength) * rng.standard_normal((*picture.shape[:2], 1), np.float32)
    return _jpeg(_bytes(picture), int(rng.integers(80, 96)))


def _cast(rng: Generator, spread: float) -> np.ndarray:
    """The log gain of red, green and blue under another lamp."""
    return np.array([0.7, 0, -1.3]) * rng.normal(0.4 * spread, spread) + rng.normal(0, spread / 4, 3)


def _bytes(picture: np.ndarray) -> np.ndarray:
    return np.asarray((picture + 0.5).clip(0, 255), np.uint8)


def _jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG", quality=quality)
    return np.array(Image.open(stream))


def _grey(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    """Films differ in what colours they see, and prints in their contrast."""
    tones = pixels @ rng.dirichlet((12, 24, 5)) / 255
    return _bytes(255 * tones ** rng.uniform(0.85, 1.15))[..., None].repeat(3, axis=2)


def _small(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    image = Image.fromarray(pixels)
    image.thumbnail((200, 200), Image.Resampling(rng.choice([Image.Resampling.LANCZOS, Image.Resampling.BICUBIC])))
    return _jpeg(np.array(image), int(rng.integers(50, 86)))


def _detail(pixels: np.ndarray, rng: Generator) -> np.ndarray:
    kept = np.ceil(rng.uniform(0.6, 0.9, 2) * pixels.shape[:2]).astype(int)
    top, left = rng.integers(0, pixels.shape[:2] - kept + 1)
    return pixels[top : top + kept[0], left : left + kept[1]].copy()


_DEGRADATIONS: dict[str, Callable[[np.ndarray, Generator], np.ndarray]] = {
    "grey": _grey,
    "small": _small,
    "blur": lambda pixels, rng: cv2.GaussianBlur(pixels, (0, 0), max(pixels.shape) * rng.uniform(0.002, 0.005)),
    "detail": _detail,
    "cast": lambda pixels, rng: _bytes(pixels * np.exp(_cast(rng, 0.12) + rng.normal(0, 0.1))),
}
# "frame" shows no wall, and "close" is a wall from so near that the frame is cut off.
CONDITIONS = ("wall", "card", "chart", "frame", *_DEGRADATIONS, "close")
