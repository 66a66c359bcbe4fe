"""Colour as local features: blocks with their place in the picture, and single pixels."""

from functools import lru_cache

import numpy as np
from PIL import Image

from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.picture import Picture
from scmfa.features.simd import kernel


def color_layout(
    picture: Picture, *, block: int = 5, position: float = 0.15, unit: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions (n, 2), descriptors (n, 5) and strengths (n,) of a picture's squares of `block` pixels.

    A descriptor is the square's Lab colour over 100, then its y and x, which span `position` across the picture. Its
    strength is the variance of the three colour numbers. Colours are averaged in sRGB, before conversion.

    MATLAB's example has `block=16, position=1, unit=True`. Its unit-length colours make all greys one colour.
    """
    checked_channel(picture.rgb[:1, :1, 0], block=block)
    centres, places = _squares(picture.rgb.shape[:2], block, position)
    small = picture if block == 1 else Picture(np.asarray(Image.fromarray(picture.rgb).reduce(block)))
    descriptors, strengths = places.copy(), np.empty(len(places), np.float32)
    _fill_colors(*(small.channel(f"lab.{name}").ravel() for name in "lab"), bool(unit), descriptors, strengths)
    return centres.copy(), descriptors, strengths


def pixel_colors(picture: Picture, *, step: int = 3) -> tuple[np.ndarray, np.ndarray]:
    """Positions (n, 2) and RGB values (n, 3) in [0, 1] of every `step`-th pixel."""
    checked_channel(picture.rgb[:1, :1, 0], step=step)
    colors = picture.rgb[::step, ::step].reshape(-1, 3) / np.float32(255)
    return window_centres(picture.rgb.shape[:2], 1, step).reshape(-1, 2), colors


@lru_cache(maxsize=64)
def _squares(shape: tuple[int, int], block: int, position: float) -> tuple[np.ndarray, np.ndarray]:
    """The centres (n, 2) of the squares that tile a picture, and their descriptors (n, 5) without the colours."""
    corners = window_centres(shape, 1, block).reshape(-1, 2)
    x, y = (position * (along / max(along[-1], 1) - 0.5) for along in corners.T)
    return corners + (block - 1) / 2, np.column_stack([*np.zeros((3, len(x))), y, x]).astype(np.float32)


@kernel
def _fill_colors(
    lightness: np.ndarray, a: np.ndarray, b: np.ndarray, unit: bool, descriptors: np.ndarray, strengths: np.ndarray
) -> None:
    scale, middle = np.float32(2.55), np.float32(1.28)
    for i in range(len(strengths)):
        u, v, w = lightness[i], scale * a[i] - middle, scale * b[i] - middle
        if unit:
            length = np.sqrt(u * u + v * v + w * w) + np.float32(1e-4)  # black has no direction, only rounding
            u, v, w = u / length, v / length, w / length
        descriptors[i, 0], descriptors[i, 1], descriptors[i, 2] = u, v, w
        strengths[i] = ((u - v) ** 2 + (v - w) ** 2 + (w - u) ** 2) / np.float32(9)
