"""Each work's most similar works, for a whole collection at once."""

import numpy as np

from scmfa.encoders.fusion import unit_rows
from scmfa.neighbors import nearest

_SPARE = 56  # Further candidates, since copies are dropped from among them.


def similar_works(vectors: np.ndarray, groups: np.ndarray, count: int) -> list[list[int]]:
    """For vectors (n, d), up to `count` rows each by falling cosine: none of the row's own group, and one a group."""
    rows = np.ascontiguousarray(unit_rows(vectors), np.float32)
    group_of, similar = groups.tolist(), []
    for work, found in enumerate(nearest(rows, rows, count + _SPARE)):
        firsts = {group_of[work]: work}
        for other in found.tolist():
            if other < 0 or len(firsts) > count:
                break
            firsts.setdefault(group_of[other], other)
        similar.append(list(firsts.values())[1:])
    return similar
