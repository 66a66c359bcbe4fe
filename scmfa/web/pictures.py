"""The front end's pictures: one of each work, and the wall of all of them as an overview and as tiles."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from scmfa.encoders.fusion import unit_rows
from scmfa.influence.wall import grid_layout
from scmfa.parallel.runner import Runner
from scmfa.web.thumbnails import Thumbnails, encode_jpeg

_BACKGROUND = (27, 25, 23)
_TILE_CELLS = 16
_TILE_PIXELS = 64
_FILLED = 0.92  # of a cell, by a picture's long side
_OVERVIEW_SIDE = 3000
_QUALITY = 75
_WALL_DIMENSIONS = 48
_COLOR_WEIGHT = 1.6
_WORKS_IN_FOLDER = 1000

Save = Callable[[str, bytes], object]


def write_pictures(folder: Path, thumbnails: Thumbnails, appearance: np.ndarray, runner: Runner) -> dict[str, Any]:
    """Write works/ and wall/ under `folder`, and return what `draw_wall` does."""
    (wall := folder / "wall").mkdir()
    data = draw_wall(thumbnails, appearance, runner, lambda name, content: (wall / name).write_bytes(content))
    for number, first in enumerate(range(0, len(thumbnails), _WORKS_IN_FOLDER)):
        (works := folder / f"works/{number}").mkdir(parents=True)
        for work in range(first, min(first + _WORKS_IN_FOLDER, len(thumbnails))):
            (works / f"{work}.jpg").write_bytes(thumbnails[work].jpeg)
    return data | {"wall": data["wall"] | {"url": "wall/"}}


def draw_wall(thumbnails: Thumbnails, appearance: np.ndarray, runner: Runner, save: Save) -> dict[str, Any]:
    """Each work's `palettes` entry, and the `wall`'s layout for wall.js. Its images go to `save(name, content)`."""
    thumbnails.prepare()
    palettes = [thumbnails[work].palette for work in range(len(thumbnails))]
    # From afar the eye sees only colour, so it joins the leading components in deciding what hangs where.
    colors = np.array([palette[:, 3] / 255 @ palette[:, :3] for palette in palettes]) / 255
    tones = _COLOR_WEIGHT * (colors - colors.mean(axis=0))
    with runner.blas(1):
        cells, columns = grid_layout(np.hstack([unit_rows(appearance[:, :_WALL_DIMENSIONS]), tones]))
    wall = _draw_tiles(thumbnails, cells, columns, runner, save)
    return {"palettes": [palette.tobytes().hex() for palette in palettes], "wall": wall}


def _draw_tiles(thumbnails: Thumbnails, cells: np.ndarray, columns: int, runner: Runner, save: Save) -> dict[str, Any]:
    rows = math.ceil(len(cells) / columns)
    grid = np.pad(cells, (0, rows * columns - len(cells)), constant_values=-1).reshape(rows, columns)
    small = int(np.clip(_OVERVIEW_SIDE // columns, 2, 32))
    overview = np.empty((rows * small, columns * small, 3), np.uint8)
    empty = np.full((_TILE_PIXELS, _TILE_PIXELS, 3), _BACKGROUND[::-1], np.uint8)

    def draw_tile(corner: tuple[int, int]) -> None:
        top, left = corner
        works = grid[top : top + _TILE_CELLS, left : left + _TILE_CELLS]
        tile = np.tile(empty, (*works.shape, 1))
        for row, column in np.argwhere(works >= 0).tolist():
            picture = thumbnails.bgr(works[row, column], round(_FILLED * _TILE_PIXELS))
            height, width = picture.shape[:2]
            y, x = int((row + 0.5) * _TILE_PIXELS - height / 2), int((column + 0.5) * _TILE_PIXELS - width / 2)
            tile[y : y + height, x : x + width] = picture
        save(f"{top // _TILE_CELLS}-{left // _TILE_CELLS}.jpg", encode_jpeg(tile, _QUALITY))
        part = overview[top * small : (top + _TILE_CELLS) * small, left * small : (left + _TILE_CELLS) * small]
        part[:] = cv2.resize(tile, part.shape[1::-1], interpolation=cv2.INTER_AREA)

    corners = [(top, left) for top in range(0, rows, _TILE_CELLS) for left in range(0, columns, _TILE_CELLS)]
    list(runner.map(draw_tile, corners, "Drawing the map"))
    save("overview.jpg", encode_jpeg(overview, _QUALITY))
    return {
        "cells": cells.tolist(),
        "columns": columns,
        "background": _BACKGROUND,
        "filled": _FILLED,
        "overview_pixels": small,
        "tile_cells": _TILE_CELLS,
        "tile_pixels": _TILE_PIXELS,
    }
