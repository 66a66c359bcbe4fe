"""Colour as local features: blocks with their place in the picture, and single pixels."""

import numpy as np
from PIL import Image

from scmfa.features.grid import checked_channel
from scmfa.features.picture import Picture


def color_layout(picture: Picture, *, block: int = 8) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions (n, 2), descriptors (n, 5) and strengths (n,) of a picture's squares of `block` pixels.

    As in MATLAB's example, a descriptor is the square's Lab colour at unit length, then its y and x from -0.5 to 0.5,
    and its strength is the variance of the three colour numbers. Colours are averaged in sRGB, before conversion.
    """
    positions = _centres(picture, block=block)
    small = Picture(np.asarray(Image.fromarray(picture.rgb).reduce(block)))
    lightness, a, b = (small.channel(f"lab.{name}").ravel() for name in "lab")
    colors = np.stack([100 * lightness, 255 * a - 128, 255 * b - 128])
    colors /= np.linalg.norm(colors, axis=0) + 1e-2  # black has no direction, only rounding
    places = np.meshgrid(*(np.linspace(-0.5, 0.5, count) for count in small.rgb.shape[:2]), indexing="ij")
    descriptors = np.column_stack([*colors, *(place.ravel() for place in places)]).astype(np.float32)
    return positions, descriptors, colors.var(axis=0)


def pixel_colors(picture: Picture, *, step: int = 3) -> tuple[np.ndarray, np.ndarray]:
    """Positions (n, 2) and RGB values (n, 3) in [0, 1] of every `step`-th pixel."""
    corners = np.floor(_centres(picture, step=step))
    x, y = corners.astype(np.intp).T
    return corners, picture.rgb[y, x] / np.float32(255)


def _centres(picture: Picture, **side: int) -> np.ndarray:
    """The centres (n, 2), as x, y, of squares that tile the picture. Those at its far edges may be cut short."""
    checked_channel(picture.rgb[:1, :1, 0], **side)
    (length,) = side.values()
    starts = [(np.arange(0, extent, length), extent) for extent in picture.rgb.shape[1::-1]]
    x, y = np.meshgrid(*((start + np.minimum(start + length, extent) - 1) / 2 for start, extent in starts))
    return np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)
