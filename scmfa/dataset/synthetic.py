"""A small collection by invented, procedural painters, for the demo and for tests.

A style is a technique, and a painter is a setting of it. Painters share palettes and subjects, and each work strays
from its painter's habits, so attribution has to read the handling and does not always succeed.
"""

import csv
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw

SIZE = 300
_OVERSAMPLE = 2  # Pillow draws without antialiasing
_ASPECTS = (0.72, 0.8, 1.0, 1.2, 1.33, 1.5)
# High sky, low sky, sun, then far, middle and near ground.
_PALETTES = np.array(
    [
        [ImageColor.getrgb(f"#{colour}") for colour in palette.split()]
        for palette in (
            "6fa3c7 f3e6c4 f6b73c 8fa9b8 7c9c4f 2f5d47",
            "7d6ba8 f7c59a fff1c9 c77b86 7a4e7d 32305a",
            "4f9aa3 f2e3bd e4572e e0ac4f c06a38 5c3a32",
            "14295c 4a7fb5 f9d65c 35608f 2a6a6a 12283a",
            "3d7cc0 bfe0e6 fff3b0 5f9a8c e8b93f a8642a",
            "c4472f f5b25b fff0c2 b8653f 3f6f73 1e3342",
            "9db4cf f6e4dc e9806e b9c3d9 6f87ad 34426b",
        )
    ],
    dtype=float,
)


class _Work(NamedTuple):
    """The canvas, and the hand on that day: `mark` is the size of a touch in pixels and `manner` is in [0, 1]."""

    canvas: Image.Image
    draw: ImageDraw.ImageDraw
    width: int
    height: int
    palette: np.ndarray
    mark: float
    manner: float
    rng: np.random.Generator


def _landscape(work: _Work, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Invent hills, trees, a sun and perhaps a lake. Returns the colour (n, 3) and the contours' angle (n,) at x, y."""
    rng, palette, aspect = work.rng, work.palette, work.width / work.height
    u, v = x / work.height, y / work.height
    shore = rng.uniform(0.62, 0.75) if rng.random() < 0.4 else 1.1
    water = v > shore
    v = np.where(water, shore - 1.5 * (v - shore), v)
    horizon = min(shore, 1) * rng.uniform(0.48, 0.66)
    across, down = u - rng.uniform(0.2, 0.8) * aspect, v - rng.uniform(0.35, 0.6) * horizon
    from_sun = np.hypot(across, down) / rng.uniform(0.06, 0.1)
    colour = _mix(palette[0], palette[1], v / horizon + 0.15 * np.sin(4 * u + 14 * v + rng.uniform(0, 7)))
    colour = _mix(colour, palette[2], np.where(from_sun < 1, 1, 0.6 * np.exp(0.7 * (1 - from_sun))))
    angle = np.where(from_sun < 3, np.arctan2(across, -down), 0.6 * np.sin(7 * u + 5 * v + rng.uniform(0, 7)))
    for layer in range(3):
        rate, phase, rise = rng.uniform(3, 7), rng.uniform(0, 7), rng.uniform(0.035, 0.07)
        level = horizon + layer * (min(shore, 1) - horizon) / 3
        depth = v - level - rise * (np.sin(rate * u + phase) + 0.3 * np.sin(2.3 * rate * u))
        colour = np.where(depth[:, None] > 0, _mix(palette[3 + layer], palette[1], 1.3 * depth), colour)
        angle = np.where(depth > 0, np.arctan(rise * rate * np.cos(rate * u + phase)), angle)
    grove = rng.choice([0.18, 0.82]) * aspect
    for _ in range(rng.integers(0, 4)):
        trunk, tall, foot = grove + rng.normal(0, 0.09), rng.uniform(0.25, 0.55), min(shore, 0.95)
        up = np.clip((foot - v) / tall, 0, 1)
        inside = np.abs(u - trunk) < 0.26 * tall * np.sqrt(up) * (1 - up)
        colour[inside], angle[inside] = 0.75 * palette[5], np.pi / 2
    return _mix(colour, palette[0], 0.3 * water), np.where(water, 0, angle)


def _mix(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    return first + (second - first) * np.clip(share, 0, 1)[:, None]


def _inks(colours: np.ndarray) -> list[tuple[int, ...]]:
    return list(map(tuple, colours.clip(0, 255).astype(int).tolist()))


def _touches(work: _Work, spacing: float) -> tuple[np.ndarray, np.ndarray, list[tuple[int, ...]]]:
    """Lay in a landscape, and return the points (n, 2), contour angles (n,) and broken colours of touches over it."""
    columns, rows = round(work.width / spacing), round(work.height / spacing)
    grid = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * (work.width / columns, work.height / rows)
    points = grid + work.rng.normal(0, 0.25 * spacing, grid.shape)
    colours, angles = _landscape(work, *points.T)
    wash = Image.fromarray(colours.reshape(rows, columns, 3).astype(np.uint8))
    work.canvas.paste(wash.resize((work.width, work.height), Image.Resampling.BILINEAR))
    colours = _mix(colours, work.rng.choice(work.palette, len(points)), work.rng.exponential(0.09, len(points)))
    colours += work.rng.normal(0, 12, (len(points), 1)) + work.rng.normal(0, 6, colours.shape)
    order = work.rng.permutation(len(points))
    return points[order], angles[order], _inks(colours[order])


def _stipple(work: _Work) -> None:
    """Dots, which `manner` stretches into level dabs."""
    points, _, inks = _touches(work, work.mark)
    radii = work.mark * work.rng.uniform(0.4, 0.65, (len(points), 1)) * (1 + work.manner, 1 - 0.4 * work.manner)
    for box, ink in zip(np.hstack([points - radii, points + radii]).tolist(), inks, strict=True):
        work.draw.ellipse(box, ink)


def _swirl(work: _Work) -> None:
    """Tapered strokes along the contours, which `manner` curls."""
    points, angles, inks = _touches(work, 1.5 * work.mark)
    steps = np.linspace(-1, 1, 5)
    heading = angles[:, None] + work.rng.normal(0, 0.1, (len(points), 1))
    heading = heading + 1.3 * work.manner * work.rng.normal(0, 1, (len(points), 1)) * steps
    direction = np.exp(1j * heading)
    spine = np.cumsum(direction, axis=1) * work.mark * work.rng.uniform(1.1, 2.0, (len(points), 1))
    spine += points[:, :1] + 1j * points[:, 1:] - spine[:, 2:3]
    edge = 1j * direction * work.mark * 0.5 * (1.1 - steps**2)
    outlines = np.hstack([spine + edge, (spine - edge)[:, ::-1]])
    for outline, ink in zip(outlines.view(float).tolist(), inks, strict=True):
        work.draw.polygon(outline, ink)


def _tile(work: _Work) -> None:
    """A grid of flat shapes, round or angular as `manner` goes from 0 to 1."""
    rng, draw = work.rng, work.draw
    columns, rows = max(2, round(work.width / work.mark)), max(2, round(work.height / work.mark))
    step = np.array([work.width / columns, work.height / rows])
    for cell in np.ndindex(columns, rows):
        ground, figure, accent = _inks(rng.permutation(work.palette)[:3] + rng.normal(0, 5, (3, 3)))
        corners = (cell + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])) * step
        draw.rectangle(corners[::2].ravel().tolist(), ground)
        turn, angular, centred = int(rng.integers(4)), rng.random() < work.manner, rng.random() < 0.3
        pivot = corners.mean(axis=0) if centred else corners[turn]
        for scale, ink in ((1, figure), (0.5, accent))[: rng.integers(1, 3)]:
            reach = scale * step * (0.46 if centred else 1)
            if angular:
                rim = (corners + np.roll(corners, 1, axis=0)) / 2 if centred else np.delete(corners, turn - 2, axis=0)
                draw.polygon((pivot + scale * (rim - pivot)).ravel().tolist(), ink)
            else:
                start, end = (0, 360) if centred else (90 * turn, 90 * turn + 90)
                draw.pieslice([*(pivot - reach), *(pivot + reach)], start, end, ink)


class _Painter(NamedTuple):
    name: str
    style: str
    technique: Callable[[_Work], None]
    mark: float
    manner: float
    palettes: tuple[int, ...]
    debut: int


# The styles take turns, so that the first few painters already cover them all.
_PAINTERS = (
    _Painter("Stippler A", "Stippling", _stipple, 8, 0.0, (0, 1, 6), 1872),
    _Painter("Swirler A", "Swirling", _swirl, 6, 0.1, (3, 4, 5), 1888),
    _Painter("Tiler A", "Tiling", _tile, 125, 0.05, (2, 5, 6), 1912),
    _Painter("Stippler B", "Stippling", _stipple, 13, 0.05, (1, 2, 6), 1884),
    _Painter("Swirler B", "Swirling", _swirl, 10, 0.15, (0, 4, 5), 1899),
    _Painter("Tiler B", "Tiling", _tile, 105, 0.95, (2, 3, 5), 1924),
    _Painter("Stippler C", "Stippling", _stipple, 10, 0.8, (0, 2, 6), 1895),
    _Painter("Swirler C", "Swirling", _swirl, 7.5, 0.85, (1, 3, 4), 1908),
    _Painter("Tiler C", "Tiling", _tile, 68, 0.45, (1, 2, 5), 1937),
)


def _paint(painter: _Painter, rng: np.random.Generator) -> Image.Image:
    aspect = rng.choice(_ASPECTS)
    width, height = (_OVERSAMPLE * round(SIZE * min(1, ratio)) for ratio in (aspect, 1 / aspect))
    canvas = Image.new("RGB", (width, height))
    palette = _PALETTES[rng.choice(painter.palettes)] + rng.normal(0, 6, (6, 3))
    mark, manner = painter.mark * rng.lognormal(0, 0.11), float(np.clip(rng.normal(painter.manner, 0.12), 0, 1))
    painter.technique(_Work(canvas, ImageDraw.Draw(canvas), width, height, palette.clip(0, 255), mark, manner, rng))
    pixels = np.asarray(canvas.reduce(_OVERSAMPLE))
    grain = rng.integers(-4, 5, (*pixels.shape[:2], 1), dtype=np.int16)
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def paint_collection(
    folder: str | os.PathLike[str],
    *,
    works_per_painter: int = 16,
    painters: int = len(_PAINTERS),
    flaws: bool = True,
    seed: int = 0,
) -> Path:
    """Paint into `folder/images`, and return the path of the table (file, artist, style, year, split).

    There are up to nine painters in three styles, and every third work is for testing. With `flaws`, two more training
    works give an audit something to find: `copy.jpg`, a recompressed copy of the first work, and `misattributed.jpg`,
    which is by the second painter but is filed under the first.
    """
    if not 2 <= painters <= len(_PAINTERS) or works_per_painter < 1:
        raise ValueError(
            f"painters must be 2 to 9 and works_per_painter positive, not {painters} and {works_per_painter}"
        )
    images = Path(folder) / "images"
    images.mkdir(parents=True, exist_ok=True)
    rows = []

    def hang(picture: Image.Image, name: str, painter: _Painter, number: int, quality: int = 92) -> None:
        picture.save(images / f"{name}.jpg", quality=quality)
        year, split = painter.debut + 20 * number // works_per_painter, "test" if number % 3 == 2 else "train"
        rows.append((f"images/{name}.jpg", painter.name, painter.style, year, split))

    for index, painter in enumerate(_PAINTERS[:painters]):
        for number in range(works_per_painter):
            name = f"{painter.name.lower().replace(' ', '-')}-{number + 1:02}"
            hang(_paint(painter, np.random.default_rng([seed, index, number])), name, painter, number)
    if flaws:
        first, second = _PAINTERS[:2]
        hang(_paint(first, np.random.default_rng([seed, 0, 0])), "copy", first, 0, quality=60)
        hang(_paint(second, np.random.default_rng([seed, 1, works_per_painter])), "misattributed", first, 0)
    table = Path(folder) / "paintings.csv"
    with table.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("file", "artist", "style", "year", "split"), *rows])
    return table
