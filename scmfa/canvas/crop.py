"""What `--crop` takes. It imports nothing heavy, since the command line parses with it."""

from collections.abc import Sequence
from typing import Any

from scmfa.errors import UserError

Corners = list[list[float]]  # four [x, y] as shares of the upright picture, clockwise from the painting's top left
Crop = str | Sequence[float] | Sequence[Sequence[float]]
_SMALLEST_SIDE = 0.01
_FORMS = "auto, none, LEFT,TOP,RIGHT,BOTTOM as shares from 0 to 1 (such as 0.1,0.2,0.9,0.8), or four corners X,Y"


def parse_crop(crop: Crop) -> str | Corners:
    """Any way to give a crop, as "auto", "none" or four corners."""
    if isinstance(crop, str) and (word := crop.strip().lower()) in ("auto", "none"):
        return word
    try:
        parts: Any = crop.split(",") if isinstance(crop, str) else crop
        numbers = [float(n) for part in parts for n in (part if _is_point(part) else [part])]
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) not in (4, 8) or not all(0 <= number <= 1 for number in numbers):
        raise UserError(f"A crop is {_FORMS}, not {str(crop)[:80]!r}.")
    if len(numbers) == 4:
        left, top, right, bottom = numbers
        if min(right - left, bottom - top) < _SMALLEST_SIDE:
            raise UserError("A crop's RIGHT and BOTTOM must be past its LEFT and TOP, by at least 0.01.")
        numbers = [left, top, right, top, right, bottom, left, bottom]
    corners = [numbers[start : start + 2] for start in range(0, 8, 2)]
    if not is_convex(corners):
        raise UserError("A crop's four corners must go clockwise round the painting, from its top left.")
    return corners


def is_convex(corners: Corners) -> bool:
    """Whether the outline turns clockwise at every corner, and has some area."""
    turns = zip(corners, corners[1:] + corners[:1], corners[2:] + corners[:2], strict=True)
    return all(
        (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]) > _SMALLEST_SIDE**2 / 2 for a, b, c in turns
    )


def _is_point(part: Any) -> bool:
    return hasattr(part, "__len__") and not isinstance(part, str) and len(part) == 2
