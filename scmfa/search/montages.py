"""Writing recommendations as montages."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from scmfa.attribution.tasks import USUAL_TASKS
from scmfa.canvas.crop import Crop
from scmfa.canvas.reader import Painting
from scmfa.dataset.decode import UnreadableImage
from scmfa.errors import UserError
from scmfa.plots.montage import SIDE, Tile, montage
from scmfa.search.catalogue import Match
from scmfa.search.index import Region, cropped
from scmfa.search.recommend import Recommendation
from scmfa.storage.outputs import Outputs

MOST_TILES, MOST_QUERIES = 400, 20  # a sheet of 20 by 20


def write_montages(
    found: Sequence[Recommendation], path: Path, region: Region | None = None, crop: Crop = "none"
) -> list[Path]:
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
        queries = [Tile(None, [each.text, "searched for"], "words")] if each.text else []
        queries += [Tile(_thumbnail(own, region, crop), [own.name, "liked"]) for own in each.liked]
        queries += [Tile(_thumbnail(own), [own.name, "disliked"]) for own in each.disliked]
        results = [_result(rank, match) for rank, match in enumerate(each.results[:MOST_TILES], 1)]
        written.append(outputs.write(target, partial(montage(queries[:MOST_QUERIES], results).save, quality=92)))
    return written


def _result(rank: int, match: Match) -> Tile:
    if match.caption == match.file:
        # A montage is sent to other people, and the other columns may hold a valuation or a lender.
        first, *others = [match.labels[name] for name in (*USUAL_TASKS, "label") if name in match.labels] or [""]
        lines = [f"{rank}. {Path(match.file).name}", first, " · ".join([*others, f"score {match.score:.2f}"])]
    else:
        lines = [f"{rank}. {match.caption}", f"score {match.score:.2f}"]
    return Tile(_thumbnail(Path(match.path)), [line for line in lines if line])


def _thumbnail(path: Path, region: Region | None = None, crop: Crop = "none") -> np.ndarray | None:
    try:
        pixels = Painting(path, crop).pixels(SIDE)
    except UnreadableImage:
        return None
    return cropped(pixels, region) if region else pixels
