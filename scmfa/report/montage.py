"""One picture of a query and its results, each above its palette."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scmfa.dataset.decode import UnreadableImage, decode
from scmfa.dataset.text import printable
from scmfa.encoders.palette import picture_palette
from scmfa.errors import UserError
from scmfa.workflow.catalogue import Match
from scmfa.workflow.image_index import Region, cropped
from scmfa.workflow.outputs import Outputs
from scmfa.workflow.recommend import Recommendation

SIDE, GAP, STRIP, LINE, COLUMNS = 240, 28, 12, 19, 5
MOST_TILES, MOST_QUERIES = 400, 20  # a sheet of 20 by 20
HEIGHT = SIDE + 8 + STRIP + 10 + 3 * LINE
WALL, PANEL, INK, FAINT = "#f7f5f0", "#e7e2d6", "#22201c", "#6b665c"


@dataclass(frozen=True)
class Tile:
    """A picture, uint8 (h, w, 3) with a long side of at most SIDE or None if it is gone, and up to three lines."""

    pixels: np.ndarray | None
    lines: Sequence[str]


def write_montages(found: Sequence[Recommendation], path: Path, region: Region | None = None) -> list[Path]:
    """Draw each recommendation at `path`, or beside it under a number where there are several."""
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise UserError(f"A montage is a .png, .jpg or .webp file, not {path}. Change its name.")
    targets = [path] if len(found) == 1 else [path.with_stem(f"{path.stem}-{n + 1}") for n in range(len(found))]
    shown = {own.resolve() for each in found for own in each.liked + each.disliked}
    shown |= {Path(match.path).resolve() for each in found for match in each.results}
    if any(target.resolve() in shown for target in targets):
        raise UserError(f"The montage {path} would overwrite one of its own pictures. Change its name.")
    outputs, written = Outputs(path.parent), []
    for target in (path, *targets):  # `path` too, since a painting in its place shows that FILE was left out
        outputs.require_free(target)
    for each, target in zip(found, targets, strict=True):
        queries = [Tile(_thumbnail(own, region), [own.name, "liked"]) for own in each.liked]
        queries += [Tile(_thumbnail(own), [own.name, "disliked"]) for own in each.disliked]
        results = [_result(rank, match) for rank, match in enumerate(each.results[:MOST_TILES], 1)]
        written.append(outputs.write(target, partial(montage(queries[:MOST_QUERIES], results).save, quality=92)))
    return written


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
        _hang(sheet, tile, GAP, GAP + row * (HEIGHT + GAP), font)
    for place, tile in enumerate(results):
        row, column = divmod(place, columns)
        _hang(sheet, tile, panel + GAP + column * (SIDE + GAP), GAP + row * (HEIGHT + GAP), font)
    return sheet


def _result(rank: int, match: Match) -> Tile:
    first, *others = match.labels.values() or [""]
    lines = [f"{rank}. {Path(match.file).name}", first, " · ".join([*others, f"score {match.score:.2f}"])]
    return Tile(_thumbnail(Path(match.path)), [line for line in lines if line])


def _thumbnail(path: Path, region: Region | None = None) -> np.ndarray | None:
    try:
        pixels = decode(path, SIDE)
    except UnreadableImage:
        return None
    return cropped(pixels, region) if region else pixels


def _hang(sheet: Image.Image, tile: Tile, left: int, top: int, font: ImageFont.FreeTypeFont) -> None:
    draw = ImageDraw.Draw(sheet)
    strip = top + SIDE + 8
    if tile.pixels is None:
        draw.rectangle((left, top, left + SIDE - 1, top + SIDE - 1), outline=FAINT)
        draw.text((left + SIDE / 2, top + SIDE / 2), "cannot be read", FAINT, font, "mm")
    else:
        height, width, _ = tile.pixels.shape
        sheet.paste(Image.fromarray(tile.pixels), (left + (SIDE - width) // 2, top + SIDE - height))
        colors, shares = picture_palette(tile.pixels)
        edges = left + np.rint(SIDE * np.cumsum([0, *shares])).astype(int)
        for color, start, end in zip(colors.tolist(), edges[:-1], edges[1:], strict=True):
            sheet.paste(tuple(color), (start, strip, end, strip + STRIP))
    for number, line in enumerate(tile.lines):
        draw.text((left, strip + STRIP + 10 + number * LINE), _fitted(line, font), FAINT if number else INK, font)


def _fitted(text: str, font: ImageFont.FreeTypeFont) -> str:
    """One line no wider than a tile. The middle goes, since file names tend to differ at their ends."""
    text = printable(text)
    shown, keep = text, min(len(text) // 2, SIDE // 6)
    while font.getlength(shown) > SIDE:
        shown, keep = f"{text[:keep]}…{text[-keep:]}", keep - 1
    return shown
