"""One picture of a query and its results, each above its palette."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scmfa.dataset.text import printable
from scmfa.encoders.palette import picture_palette

SIDE, GAP, STRIP, LINE, COLUMNS = 240, 28, 12, 19, 5
CAPTION_LINES = 4
HEIGHT = SIDE + 8 + STRIP + 10 + (CAPTION_LINES + 1) * LINE
WALL, PANEL, INK, FAINT = "#f7f5f0", "#e7e2d6", "#22201c", "#6b665c"


@dataclass(frozen=True)
class Tile:
    """A picture, uint8 (h, w, 3) with a long side of at most SIDE or None if it is gone, and up to three lines.

    The first line wraps, into the room that the others leave.
    """

    pixels: np.ndarray | None
    lines: Sequence[str]
    instead: str = "cannot be read"  # what stands in place of a missing picture


def montage(queries: Sequence[Tile], results: Sequence[Tile]) -> Image.Image:
    """The queries down a darker panel on the left, and the results in rows beside it."""
    columns = min(len(results), max(COLUMNS, int(len(results) ** 0.5)))
    rows = max(-(-len(results) // max(columns, 1)), len(queries))
    panel = SIDE + 2 * GAP
    sheet = Image.new("RGB", (panel + GAP + columns * (SIDE + GAP), GAP + rows * (HEIGHT + GAP)), WALL)
    sheet.paste(PANEL, (0, 0, panel, sheet.height))
    # Pillow's own font lacks most accented letters. matplotlib ships one that has them, and is not imported for it.
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    font = ImageFont.truetype(Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf", 13)
    for row, tile in enumerate(queries):
        _draw_tile(sheet, tile, GAP, GAP + row * (HEIGHT + GAP), font)
    for place, tile in enumerate(results):
        row, column = divmod(place, columns)
        _draw_tile(sheet, tile, panel + GAP + column * (SIDE + GAP), GAP + row * (HEIGHT + GAP), font)
    return sheet


def _draw_tile(sheet: Image.Image, tile: Tile, left: int, top: int, font: ImageFont.FreeTypeFont) -> None:
    draw = ImageDraw.Draw(sheet)
    strip = top + SIDE + 8
    if tile.pixels is None:
        draw.rectangle((left, top, left + SIDE - 1, top + SIDE - 1), outline=FAINT)
        draw.text((left + SIDE / 2, top + SIDE / 2), tile.instead, FAINT, font, "mm")
    else:
        height, width, _ = tile.pixels.shape
        sheet.paste(Image.fromarray(tile.pixels), (left + (SIDE - width) // 2, top + SIDE - height))
        colors, shares = picture_palette(tile.pixels)
        edges = left + np.rint(SIDE * np.cumsum([0, *shares])).astype(int)
        for color, start, end in zip(colors.tolist(), edges[:-1], edges[1:], strict=True):
            sheet.paste(tuple(color), (start, strip, end, strip + STRIP))
    first, *others = tile.lines
    caption = wrapped(first, CAPTION_LINES + 1 - len(others), font.getlength)
    for number, line in enumerate([*caption, *others]):
        color = INK if number < len(caption) else FAINT
        draw.text((left, strip + STRIP + 10 + number * LINE), _fitted(line, font), color, font)


def wrapped(text: str, most: int, width_of: Callable[[str], float]) -> list[str]:
    """At most `most` lines of a tile's width. Words go from the middle: a caption ends in its date and number."""
    words, lines = printable(text).split(), [""]
    for word in words:
        if lines[-1] and width_of(f"{lines[-1]} {word}") > SIDE:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    if len(lines) <= most:
        return lines
    last = words.pop()
    while width_of(f"… {words[-1]} {last}") <= SIDE:
        last = f"{words.pop()} {last}"
    return [*lines[: most - 1], f"… {last}"]


def _fitted(text: str, font: ImageFont.FreeTypeFont) -> str:
    """One line no wider than a tile. The middle goes, since file names tend to differ at their ends."""
    text = printable(text)
    shown, keep = text, min(len(text) // 2, SIDE // 6)
    while font.getlength(shown) > SIDE:
        shown, keep = f"{text[:keep]}…{text[-keep:]}", keep - 1
    return shown
