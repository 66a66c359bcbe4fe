"""The site's pictures, at three levels of detail: a file a work, tiles of the wall, and the whole wall in one image."""

import io
import math
from collections.abc import Callable, Sequence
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

Save = Callable[[str, bytes], None]


def write_pictures(folder: Path, sources: list[Source], appearance: np.ndarray, runner: Runner) -> dict[str, Any]:
    """Write works/ and wall/ under `folder`, and return what `hang_wall` does."""
    # The more works, the smaller each, so that the site stays small enough to send.
    side, quality = (600, 82) if len(sources) <= 1000 else (300, 62) if len(sources) <= 5000 else (176, 62)

    def save(name: str, content: bytes) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)

    def save_work(work: int, picture: Image.Image) -> None:
        picture.thumbnail((side, side))
        save(f"works/{work // 1000}/{work}.webp", _webp(picture, quality))

    data = hang_wall(sources, appearance, runner, lambda name, content: save(f"wall/{name}", content), save_work)
    return data | {"wall": data["wall"] | {"url": "wall/"}}


def hang_wall(
    sources: list[Source],
    appearance: np.ndarray,
    runner: Runner,
    save: Save,
    on_picture: Callable[[int, Image.Image], None] | None = None,
) -> dict[str, Any]:
    """Each work's `palettes` entry, and the `wall`'s layout for wall.js. Its images go to `save(name, content)`.

    `on_picture(work, picture)` is given each picture as it is read, and may shrink it.
    """

    def read(work: int) -> tuple[str, np.ndarray, bytes]:
        picture = Image.fromarray(sources[work].pixels())
        colors, shares = picture_palette(np.asarray(picture))
        if on_picture:
            on_picture(work, picture)
        scale, small = _FILLED * _TILE_PIXELS / max(picture.size), io.BytesIO()
        width, height = (max(1, round(scale * length)) for length in picture.size)
        # Compressed, since all of them wait in memory for the layout.
        picture.resize((width, height), reducing_gap=2).save(small, "JPEG", quality=92, subsampling=0)
        palette = np.column_stack([colors, (255 * shares).round()]).astype(np.uint8).tobytes().hex()
        return palette, shares @ colors / 255, small.getvalue()

    palettes, colors, smalls = zip(*runner.map(read, range(len(sources)), "Preparing pictures"), strict=True)
    # From afar the eye sees only colour, so it joins the leading components in deciding what hangs where.
    tones = _COLOR_WEIGHT * (np.array(colors) - np.mean(colors, axis=0))
    with runner.blas(1):
        cells, columns = grid_layout(np.hstack([unit_rows(appearance[:, :_WALL_DIMENSIONS]), tones]))
    return {"palettes": list(palettes), "wall": _draw_wall(smalls, cells, columns, runner, save)}


def _draw_wall(smalls: Sequence[bytes], cells: np.ndarray, columns: int, runner: Runner, save: Save) -> dict[str, Any]:
    rows = math.ceil(len(cells) / columns)
    grid = np.pad(cells, (0, rows * columns - len(cells)), constant_values=-1).reshape(rows, columns)
    small = int(np.clip(_OVERVIEW_SIDE // columns, 2, 32))

    def draw_tile(corner: tuple[int, int]) -> Image.Image:
        top, left = corner
        works = grid[top : top + _TILE_CELLS, left : left + _TILE_CELLS]
        tile = Image.new("RGB", (works.shape[1] * _TILE_PIXELS, works.shape[0] * _TILE_PIXELS), _BACKGROUND)
        for row, column in np.argwhere(works >= 0).tolist():
            picture = Image.open(io.BytesIO(smalls[works[row, column]]))
            x, y = (column + 0.5) * _TILE_PIXELS, (row + 0.5) * _TILE_PIXELS
            tile.paste(picture, (int(x - picture.width / 2), int(y - picture.height / 2)))
        save(f"{top // _TILE_CELLS}-{left // _TILE_CELLS}.webp", _webp(tile, 72))
        return tile.resize((works.shape[1] * small, works.shape[0] * small))

    corners = [(top, left) for top in range(0, rows, _TILE_CELLS) for left in range(0, columns, _TILE_CELLS)]
    overview = Image.new("RGB", (columns * small, rows * small))
    for (top, left), tile in zip(corners, runner.map(draw_tile, corners, "Hanging the map"), strict=True):
        overview.paste(tile, (left * small, top * small))
    save("overview.webp", _webp(overview, 72))
    return {
        "cells": cells.tolist(),
        "columns": columns,
        "background": _BACKGROUND,
        "filled": _FILLED,
        "overview_pixels": small,
        "tile_cells": _TILE_CELLS,
        "tile_pixels": _TILE_PIXELS,
    }


def _webp(picture: Image.Image, quality: int) -> bytes:
    content = io.BytesIO()
    picture.save(content, "WEBP", quality=quality, method=2)
    return content.getvalue()
