"""Each work's most similar works, for a whole collection at once."""

import math

import faiss
import numpy as np

from scmfa.encoders.fusion import unit_rows

_EXACT_UP_TO = 8000
_PROBED_LISTS = 12
_SPARE = 56  # Further candidates, since copies are dropped from among them.
_BATCH = 2048


def similar_works(vectors: np.ndarray, groups: np.ndarray, count: int) -> list[list[int]]:
    """For vectors (n, d), up to `count` rows each by falling cosine: none of the row's own group, and one a group."""
    rows = np.ascontiguousarray(unit_rows(vectors), np.float32)
    index: faiss.Index = faiss.IndexFlatIP(rows.shape[1])
    if len(rows) > _EXACT_UP_TO:
        index = faiss.IndexIVFFlat(index, rows.shape[1], math.isqrt(len(rows)), faiss.METRIC_INNER_PRODUCT)
        index.nprobe = _PROBED_LISTS
        index.train(rows)
    index.add(rows)

    group_of, similar = groups.tolist(), []
    for start in range(0, len(rows), _BATCH):
        for work, found in enumerate(index.search(rows[start : start + _BATCH], count + _SPARE)[1].tolist(), start):
            firsts = {group_of[work]: work}
            for other in found:
                if other < 0 or len(firsts) > count:
                    break
                firsts.setdefault(group_of[other], other)
            similar.append(list(firsts.values())[1:])
    return similar
