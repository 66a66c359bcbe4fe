"""Keeping a list of recommendations from filling with one painter."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from scmfa.errors import UserError
from scmfa.search.catalogue import Catalogue, Match

Ranker = Callable[[np.ndarray, int], list[Match]]  # the best so many of the works in a mask


def varied(rank: Ranker, catalogue: Catalogue, allowed: np.ndarray, top: int, most: int | None) -> list[Match]:
    """The best `top` of the `allowed` works, with no more than `most` by one painter until the others run out."""
    first = rank(allowed, top)
    if most is None or "artist" not in catalogue.classes:
        return first
    if most < 1:
        raise UserError(f"per_painter must be 1 or more, not {most}")
    chosen: list[Match] = []
    counts, found = Counter[str | int](), first
    while found:
        over: list[Match] = []
        for match in found:
            counts[painter := match.labels.get("artist", match.id)] += 1  # an anonymous work has a painter of its own
            (chosen if counts[painter] <= most else over).append(match)
        if not over:
            break
        seen, theirs = (np.isin(catalogue.ids, [match.id for match in some]) for some in (found, over))
        allowed = allowed & ~seen & ~catalogue.sharing("artist", theirs)
        found = rank(allowed, top - len(chosen))
    chosen += [match for match in first if match not in chosen][: top - len(chosen)]
    return sorted(chosen, key=lambda match: -match.score)
