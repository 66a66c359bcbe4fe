"""Colour as local features: blocks with their place in the picture, and single pixels."""

import numpy as np
from PIL import Image

from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.picture import Picture


def color_layout(
    picture: Picture, *, block: int = 5, position: float = 0.15, unit: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions (n, 2), descriptors (n, 5) and strengths (n,) of a picture's squares of `block` pixels.

    A descriptor is the square's Lab colour over 100, then its y and x, which span `position` across the picture. Its
    strength is the variance of the three colour numbers. Colours are averaged in sRGB, before conversion.

    MATLAB's example has `block=16, position=1, unit=True`. Its unit-length colours make all greys one colour.
    """
    corners = _corners(picture, block=block)
    small = picture if block == 1 else Picture(np.asarray(Image.fromarray(picture.rgb).reduce(block)))
    lightness, a, b = (small.channel(f"lab.{name}").ravel() for name in "lab")
    colors = np.array([lightness, 2.55 * a - 1.28, 2.55 * b - 1.28])
    if unit:
        colors /= np.linalg.norm(colors, axis=0) + 1e-4  # black has no direction, only rounding
    x, y = (position * (along / max(along[-1], 1) - 0.5) for along in corners.T)
    return corners + (block - 1) / 2, np.column_stack([*colors, y, x]), colors.var(axis=0)


def pixel_colors(picture: Picture, *, step: int = 3) -> tuple[np.ndarray, np.ndarray]:
    """Positions (n, 2) and RGB values (n, 3) in [0, 1] of every `step`-th pixel."""
    return _corners(picture, step=step), picture.rgb[::step, ::step].reshape(-1, 3) / np.float32(255)


def _corners(picture: Picture, **side: int) -> np.ndarray:
    """The top left pixels (n, 2), as x, y, of squares that tile the picture. The keyword names their side."""
    checked_channel(picture.rgb[:1, :1, 0], **side)
    return window_centres(picture.rgb.shape[:2], 1, *side.values()).reshape(-1, 2)
