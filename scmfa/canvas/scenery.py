"""What surrounds a painting in a simulated photograph: frames, mats, walls, labels and colour charts.

Pictures here are float32 (h, w, 3) from 0 to 255.
"""

import itertools

import cv2
import numpy as np
from numpy.random import Generator

_GOLD, _WOOD, _BLACK, _WHITE = (185, 145, 65), (105, 68, 40), (28, 26, 25), (228, 224, 214)
_FINISHES = np.array(
    [_GOLD, _GOLD, _GOLD, (120, 92, 42), _WOOD, (60, 38, 26), (190, 155, 115), _BLACK, _WHITE, (160,) * 3]
)
_PRIMARIES = np.array([(200, 35, 30), (30, 55, 140), (240, 205, 50)])
_WALLS = np.array(
    [_WHITE, _WHITE, (205, 195, 175), (190,) * 3, (135,) * 3, (65,) * 3, (120, 45, 45), (70, 95, 80), (80, 100, 130)]
)


def noise(rng: Generator, shape: tuple[int, ...], across: float, down: float | None = None) -> np.ndarray:
    """(h, w, 1): blotches of this size in pixels, with a deviation of about one."""
    coarse = rng.standard_normal((int(shape[0] / (down or across)) + 2, int(shape[1] / across) + 2), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def shade_of(rng: Generator, colours: np.ndarray, stray: float = 0.1) -> np.ndarray:
    """A colour near one of these or, with the chance `stray`, any colour."""
    near = rng.choice(colours) * rng.uniform(0.8, 1.12) * rng.normal(1, 0.03, 3)
    return np.clip(rng.uniform(20, 235, 3) if rng.random() < stray else near, 0, 255).astype(np.float32)


def framed(picture: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    """The picture in a frame and perhaps a mat, the frame's opacity (h, w, 1), and the picture's left and top in it."""
    short, left, top = min(picture.shape[:2]), 0, 0
    if rng.random() < 0.3:  # the frame's lip shades the canvas
        lip = 1 - rng.uniform(0.2, 0.6) * np.exp(-np.arange(len(picture)) / (short * rng.uniform(0.005, 0.03)))
        picture = picture * lip[:, None, None].astype(np.float32)
    if matted := rng.random() < 0.25:
        left = 1 + int(short * rng.uniform(0.04, 0.25))
        top, bottom = (left, left) if rng.random() < 0.6 else (1 + int(left * rng.uniform(0.7, 1.4)), int(1.3 * left))
        colour = shade_of(rng, np.array([_WHITE, _WHITE, (240,) * 3, (215, 200, 170), _BLACK])).tolist()
        picture = cv2.copyMakeBorder(picture, top, bottom, left, left, cv2.BORDER_CONSTANT, value=colour)
    width = 2 + int(short * (rng.uniform(0.01, 0.09) if matted or rng.random() < 0.3 else rng.uniform(0.05, 0.26)))
    frame, opacity = _frame(rng, (picture.shape[0] + 2 * width, picture.shape[1] + 2 * width), width)
    frame[width:-width, width:-width] = picture
    return frame, opacity, (left + width, top + width)


def _frame(rng: Generator, shape: tuple[int, int], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Mouldings run round the frame. Each has a finish and a relief that catches the light, and some are carved."""
    x, y = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in shape[::-1])
    upright, depth = x < y[:, None], np.minimum(np.minimum(x, y[:, None]), width - 1)
    side = np.where(upright, 2 + (np.arange(shape[1]) > x), np.arange(shape[0])[:, None] > y[:, None])
    count = rng.integers(1, min(8, 2 + width // 2))
    band = np.searchsorted(np.sort(rng.uniform(0, width, count - 1)), np.arange(width))
    main = shade_of(rng, _FINISHES)
    finishes = np.array([main if rng.random() < 0.7 else shade_of(rng, _FINISHES) for _ in range(count)])
    phase = np.cumsum(rng.uniform(1, 5 * count, count)[band] / width) + rng.uniform(0, 7, count)[band]
    relief = rng.uniform(0, 0.4) * (rng.random() < 0.85)
    light = rng.normal(1, rng.uniform(0, 0.25), count)[band] + relief * np.sin(phase)
    lit = rng.random() * (rng.normal(0, 0.15, (4, 1)) + relief * rng.normal(0, 1, (4, 1)) * np.cos(phase))
    frame = (finishes[band] * (light + lit).clip(0.15)[..., None]).astype(np.float32).reshape(-1, 3)
    frame, opacity = frame.take(side * width + depth, axis=0), np.ones((*shape, 1), np.float32)
    texture = 1 + rng.uniform(0, 0.12) * noise(rng, shape, max(shape) / rng.uniform(2, 12))
    if rng.random() < 0.55:
        grain = max(1.2, width * log_uniform(rng, 0.05, 0.4))
        carving = noise(rng, shape, grain)
        if rng.random() < 0.4:  # beads and flutes
            along = np.where(upright, y[:, None], x).astype(np.float32)
            carving = 0.5 * carving + np.sin(along * np.float32(rng.uniform(1, 2.5) / grain))[..., None]
        carved = rng.uniform(0.05, 0.42) * np.where(rng.random(count) < 0.7, 1, 0.15)
        texture += carved[band].astype(np.float32)[depth][..., None] * carving
        if rng.random() < 0.4:  # a scrolled outline, which swells at the corners
            cut = width * rng.uniform(0.1, 0.3) * (1 + 0.6 * noise(rng, shape, max(2, width / 2))[..., 0])
            opacity[(depth < np.minimum(cut, width / 2)) & (np.maximum(x, y[:, None]) > 1.5 * width)] = 0
    return frame * texture.clip(0.1), opacity


def wall(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    """Paint, plaster, cloth, boards or bricks."""
    long, kind = max(shape), rng.random()
    pattern = 1 + rng.uniform(0, 0.03) * noise(rng, shape, long / rng.uniform(2, 10))
    if kind < 0.25:
        pattern += log_uniform(rng, 0.01, 0.09) * noise(rng, shape, long / log_uniform(rng, 20, 250))
    elif kind < 0.32:
        pattern += rng.uniform(0.02, 0.12) * noise(rng, shape, long / rng.uniform(15, 120), long)
    elif kind < 0.42:
        period = max(3, int(long / rng.uniform(8, 30)))
        tile = noise(rng, (period, 2 * period), period / 3)[..., 0]
        if kind < 0.37:
            tile = 0.2 * tile
            tile[: 1 + period // 12] = tile[:, : 1 + period // 12] = rng.choice([-3, 3])
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        pattern += (
            rng.uniform(0.02, 0.1) * tile[rows % period, (columns + rows // period * period) % (2 * period), None]
        )
    return pattern * shade_of(rng, _WALLS)


def label(rng: Generator, width: int, paper: np.ndarray | None = None) -> np.ndarray:
    """A few lines of print."""
    card = np.empty((int(rng.integers(40, 150)), 120, 3), np.float32)
    card[:] = shade_of(rng, np.array([_WHITE, (250,) * 3, (120,) * 3]), 0) if paper is None else paper
    ink = (20,) * 3 if card.mean() > 100 else (230,) * 3
    for line in range(16, len(card) - 6, 16):
        ends = np.cumsum(rng.integers(5, 22, 8))
        for start, end in zip(ends[:-1], ends[1:].clip(max=112), strict=True):
            card[line - 5 : line, start : end - 3] = ink
    return cv2.resize(card, (width, max(1, width * len(card) // 120)), interpolation=cv2.INTER_AREA)


def colour_chart(rng: Generator, length: int) -> np.ndarray:
    """A strip of colour patches, grey steps or both, on black."""
    columns, cell = int(rng.choice([6, 9, 12, 18])), 12
    greys = np.linspace(245, 20, columns)[None, :, None].repeat(3, axis=2)
    colours = rng.choice([25, 70, 150, 225], (rng.integers(1, 4 if columns < 9 else 3), columns, 3))
    patches = [greys, colours, np.vstack([colours, greys])][rng.integers(3)]
    chart: np.ndarray = patches.repeat(cell, axis=0).repeat(cell, axis=1).astype(np.float32)
    if rng.random() < 0.6:
        chart[::cell] = chart[:, ::cell] = 15
    chart = cv2.copyMakeBorder(chart, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=(15, 15, 15))
    return cv2.resize(chart, (length, max(1, length * len(chart) // chart.shape[1])), interpolation=cv2.INTER_AREA)


def abstract_painting(rng: Generator, size: int = 300) -> np.ndarray:
    """uint8 (h, w, 3): nested squares, a square on a ground, colour fields or a grid. None has a frame."""
    kind = rng.integers(4)
    ratio = 1 if rng.random() < (0.75, 0.6, 0.1, 0.3)[kind] else rng.uniform(0.65, 1.5)
    extent = 2 * np.rint(size * np.array([ratio, 1]) / max(ratio, 1)).astype(int)
    picture = np.empty((extent[1], extent[0], 3), np.uint8)
    picture[:] = colour = shade_of(rng, np.array([_WHITE]), 0.15 if kind % 2 else 0.85)

    def paint(box: np.ndarray, colour: np.ndarray, skew: float = 0) -> None:
        corners = np.asarray(box)[[[0, 1], [2, 1], [2, 3], [0, 3]]] + rng.normal(0, skew, (4, 2))
        cv2.fillConvexPoly(picture, np.rint(corners * extent).astype(np.int32), colour.clip(0, 255).tolist())

    if kind == 0:
        step, sunk, contrast = rng.uniform(0.06, 0.125), rng.choice([0, 0.5, 0.5]), rng.uniform(12, 80)
        for inset in step * np.sort(rng.permutation([1, 2, 3])[: rng.integers(2, 4)]):
            colour = (colour + rng.normal(0, contrast, 3)).clip(10, 245)
            paint(np.array([inset, inset * (1 + sunk), 1 - inset, 1 - inset * (1 - sunk)]), colour)
    elif kind == 1:
        box = (
            rng.uniform(0.08, 0.3) * np.array([1, 1, -1, -1]) + (0, 0, 1, 1) + rng.integers(2) * rng.normal(0, 0.04, 4)
        )
        paint(box, shade_of(rng, np.array([_BLACK, _BLACK, (190, 40, 30)]), 0.3), rng.choice([0, 0.005, 0.025]))
    elif kind == 2:
        margin = rng.uniform(0.03, 0.12)
        cuts = np.r_[margin / 2, np.sort(rng.uniform(0.2, 0.8, rng.integers(1, 3))), 1 - margin / 2]
        for top, bottom in itertools.pairwise(cuts):
            paint(np.array([margin, top + margin / 2, 1 - margin, bottom - margin / 2]), rng.uniform(10, 245, 3))
    else:
        xs, ys = (np.r_[0, np.sort(rng.uniform(0.04, 0.96, rng.integers(2, 9))), 1] for _ in "xy")
        for (left, right), (top, bottom) in itertools.product(itertools.pairwise(xs), itertools.pairwise(ys)):
            if rng.random() < 0.3:
                paint(np.array([left, top, right, bottom]), rng.choice(_PRIMARIES))
        half, coloured = rng.uniform(0.004, 0.02), rng.random() < 0.3
        for box in [(x - half, 0, x + half, 1) for x in xs[1:-1]] + [(0, y - half, 1, y + half) for y in ys[1:-1]]:
            paint(np.array(box), rng.choice(_PRIMARIES) if coloured else np.array(_BLACK))
    surface: np.ndarray = cv2.resize(picture, extent // 2, interpolation=cv2.INTER_AREA).astype(np.float32)
    if kind == 2 and rng.random() < 0.8:
        surface = cv2.GaussianBlur(surface, (0, 0), rng.uniform(0.5, 5))
    for grain in (1, 3, 10, 60) if rng.random() < 0.8 else ():
        surface += rng.integers(2) * log_uniform(rng, 0.7, 7) * noise(rng, surface.shape, grain)
    return surface.clip(0, 255).astype(np.uint8)
