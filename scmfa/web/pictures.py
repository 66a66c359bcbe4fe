"""The site's pictures, at three levels of detail: a file a work, tiles of the wall, and the whole wall in one image."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scmfa.embedding.dataset import Source
from scmfa.encoders.fusion import unit_rows
from scmfa.encoders.palette import picture_palette
from scmfa.influence.wall import grid_layout
from scmfa.parallel.runner import Runner

_BACKGROUND = (27, 25, 23)
_TILE_CELLS = 16
_TILE_PIXELS = 64
_FILLED = 0.92  # of a cell, by a picture's long side
_OVERVIEW_SIDE = 3000
_WALL_DIMENSIONS = 48
_COLOR_WEIGHT = 1.6


def write_pictures(
    folder: Path, sources: list[Source], appearance: np.ndarray, runner: Runner
) -> tuple[list[str], dict[str, Any]]:
    """Write works/ and wall/ under `folder`. Returns each work's palette, and the wall's layout for wall.js."""
    count = len(sources)
    # The more works, the smaller each, so that the site stays small enough to send.
    side, quality = (600, 82) if count <= 1000 else (300, 62) if count <= 5000 else (176, 62)

    def write_work(work: int) -> tuple[str, np.ndarray]:
        picture = Image.fromarray(sources[work].pixels())
        picture.thumbnail((side, side))
        _save(picture, _work_path(folder, work), quality)
        colors, shares = picture_palette(np.asarray(picture))
        return np.column_stack([colors, (255 * shares).round()]).astype(np.uint8).tobytes().hex(), shares @ colors / 255

    palettes, colors = zip(*runner.map(write_work, range(count), "Writing pictures"), strict=True)
    # From afar the eye sees only colour, so it joins the leading components in deciding what hangs where.
    tones = _COLOR_WEIGHT * (np.array(colors) - np.mean(colors, axis=0))
    with runner.blas(1):
        cells, columns = grid_layout(np.hstack([unit_rows(appearance[:, :_WALL_DIMENSIONS]), tones]))
    return list(palettes), _write_wall(folder, cells, columns, runner)


def _write_wall(folder: Path, cells: np.ndarray, columns: int, runner: Runner) -> dict[str, Any]:
    rows = math.ceil(len(cells) / columns)
    grid = np.pad(cells, (0, rows * columns - len(cells)), constant_values=-1).reshape(rows, columns)
    small = int(np.clip(_OVERVIEW_SIDE // columns, 2, 32))

    def write_tile(corner: tuple[int, int]) -> Image.Image:
        top, left = corner
        works = grid[top : top + _TILE_CELLS, left : left + _TILE_CELLS]
        tile = Image.new("RGB", (works.shape[1] * _TILE_PIXELS, works.shape[0] * _TILE_PIXELS), _BACKGROUND)
        for row, column in np.argwhere(works >= 0).tolist():
            with Image.open(_work_path(folder, works[row, column])) as picture:
                scale = _FILLED * _TILE_PIXELS / max(picture.size)
                width, height = (max(1, round(scale * length)) for length in picture.size)
                place = int((column + 0.5) * _TILE_PIXELS - width / 2), int((row + 0.5) * _TILE_PIXELS - height / 2)
                tile.paste(picture.resize((width, height), reducing_gap=2), place)
        _save(tile, folder / "wall" / f"{top // _TILE_CELLS}-{left // _TILE_CELLS}.webp", 72)
        return tile.resize((works.shape[1] * small, works.shape[0] * small))

    corners = [(top, left) for top in range(0, rows, _TILE_CELLS) for left in range(0, columns, _TILE_CELLS)]
    overview = Image.new("RGB", (columns * small, rows * small))
    for (top, left), tile in zip(corners, runner.map(write_tile, corners, "Hanging the map"), strict=True):
        overview.paste(tile, (left * small, top * small))
    _save(overview, folder / "wall" / "overview.webp", 72)
    return {
        "cells": cells.tolist(),
        "columns": columns,
        "background": _BACKGROUND,
        "filled": _FILLED,
        "overview_pixels": small,
        "tile_cells": _TILE_CELLS,
        "tile_pixels": _TILE_PIXELS,
    }


def _work_path(folder: Path, work: int) -> Path:
    return folder / "works" / str(work // 1000) / f"{work}.webp"


def _save(picture: Image.Image, path: Path, quality: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, quality=quality, method=2)
