"""Regions drawn on a picture: the crop, and the heat map."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

_FOR, _AGAINST = (190, 25, 35), (30, 95, 170)


def with_heat(pixels: np.ndarray, heat: np.ndarray) -> Image.Image:
    """The picture in pale grey, red where `heat` (rows, columns) is positive and blue where it is negative."""
    scaled = (heat / max(np.abs(heat).max(), 1e-9)).astype(np.float32)
    smooth = np.asarray(Image.fromarray(scaled).resize(pixels.shape[1::-1], Image.Resampling.BICUBIC))[..., None]
    tones = np.asarray(ImageOps.equalize(Image.fromarray(pixels).convert("L")))[..., None]  # so that dark works show
    grey, strength = 40 + 0.42 * tones + 0.42 * pixels.mean(axis=2, keepdims=True), 0.6 * np.abs(smooth).clip(max=1)
    return Image.fromarray((grey + strength * (np.where(smooth > 0, _FOR, _AGAINST) - grey)).astype(np.uint8))


def with_outline(pixels: np.ndarray, corners: list[list[float]]) -> Image.Image:
    """The picture with a line through four corners, which are shares of it. The line shows on light and on dark."""
    picture = Image.fromarray(pixels)
    points = [(x * picture.width, y * picture.height) for x, y in corners + corners[:2]]
    for colour, width in ("black", 7), ("#ffd23f", 3):
        ImageDraw.Draw(picture).line(points, colour, width, joint="curve")
    return picture
