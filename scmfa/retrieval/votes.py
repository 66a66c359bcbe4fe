"""Which works share keypoints with a picture, and roughly how the two lie on each other.

Codes are looked up by four runs of their bits (multi-index hashing, Norouzi et al. 2012). Two close codes vote for a
scale and a shift between their pictures, and a pair of pictures scores its largest number of votes that agree.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scmfa.retrieval.keypoints import KEPT, Pose, reflected

_CLOSE_BITS, _LOOSE_BITS = 12, 15
_CROWDED = 64  # codes in a bucket. So common a patch is a pattern, a frame's corner or a colour chart
_PAIRS_AT_ONCE = 1 << 20
_SHIFT_BIN, _SCALE_BIN = 0.2, 0.6  # in long sides, and in octaves
_TOLERANCE = 0.025  # of the long side, within which a keypoint fits an alignment
_MOST_SQUASHED = 2.5
_LEAST_VOTES, _LEAST_INLIERS = 3, 10
_ALIGNED, _FOR_A_QUERY, _FOR_A_WORK = 24, 3, 3  # candidates


class Candidate(NamedTuple):
    """A work that a picture may show. `mapping` (3, 3) takes places in the picture to places in the work."""

    work: int
    mapping: np.ndarray
    inliers: int

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.mapping) < 0)


def candidates_for(poses: Sequence[Pose], kept: np.ndarray) -> list[Candidate]:
    """Among `kept` keypoints (n, KEPT), the few works that a query aligns with, the likeliest first."""
    asked = np.concatenate([pose.keypoints for pose in poses])
    posed = np.repeat(np.arange(len(poses)), [len(pose.keypoints) for pose in poses])
    ranked = _ranked(asked, posed, kept, 16)
    ranked = ranked[_among_first(ranked[:, 1], 2)][:_ALIGNED]
    found = filter(None, (_aligned(poses[pose], kept, work) for pose, work in ranked.tolist()))
    return sorted(found, key=lambda candidate: -candidate.inliers)[:_FOR_A_QUERY]


def candidates_among(kept: np.ndarray, new: np.ndarray) -> Iterator[tuple[int, Candidate]]:
    """For the rows `new` of `kept` (n, KEPT), the few other rows that each aligns with, as it is or mirrored."""
    poses = [reflected(kept[new], across) for across in (False, True)]
    asked = np.stack([pose.keypoints for pose in poses], axis=1).ravel()
    # Longer runs hold the buckets of a large collection small, so that the time grows only in step with it.
    ranked = _ranked(asked, np.arange(len(asked)) // KEPT, kept, max(16, kept.size.bit_length() - 2))
    ranked, tried = ranked[new[ranked[:, 0] // 2] != ranked[:, 1]], set()
    for posed, work in ranked[_among_first(ranked[:, 0] // 2, _FOR_A_WORK)].tolist():
        (place, mirrored), row = divmod(posed, 2), int(new[posed // 2])
        if (pair := (min(row, work), max(row, work), mirrored)) not in tried:
            tried.add(pair)
            if found := _aligned(Pose(poses[mirrored].matrix, poses[mirrored].keypoints[place]), kept, work):
                yield row, found


def close_codes(asked: np.ndarray, kept: np.ndarray, bits: int) -> np.ndarray:
    """Pairs (2, m) of places in two lists of codes that are close, and equal in a run of `bits`. Zero is no code."""
    found, filled = [np.zeros(0, np.int64)], np.flatnonzero(asked)
    for start in (0, 16, 32, 64 - bits):
        mine, theirs = ((codes >> start).astype(np.int32) & ((1 << bits) - 1) for codes in (asked[filled], kept))
        order, sizes = filled[np.argsort(mine)], np.bincount(mine, minlength=1 << bits)
        ordered, starts = asked[order], np.cumsum(sizes) - sizes
        sizes[sizes > _CROWDED] = 0
        hit = np.flatnonzero((sizes > 0)[theirs] & (kept != 0))
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes[theirs[hit]]) // _PAIRS_AT_ONCE)) + 1
        for some in np.split(hit, cuts):
            counts = sizes[theirs[some]]
            ends = np.cumsum(counts)
            first = np.arange(counts.sum()) + np.repeat(starts[theirs[some]] - (ends - counts), counts)
            close = np.flatnonzero(np.bitwise_count(ordered[first] ^ np.repeat(kept[some], counts)) <= _CLOSE_BITS)
            found.append(order[first[close]] * len(kept) + some[np.searchsorted(ends, close, side="right")])
        found = [_distinct(found)]
    pairs = np.empty((2, len(found[0])), np.int64)
    np.divmod(found[0], max(len(kept), 1), out=(pairs[0], pairs[1]))
    return pairs


def _distinct(parts: list[np.ndarray]) -> np.ndarray:
    """As `np.unique` of them all, which takes several times the memory. It empties `parts`."""
    values = np.concatenate(parts)
    parts.clear()
    values.sort()
    return values[np.r_[True, values[1:] != values[:-1]][: len(values)]]


def _ranked(asked: np.ndarray, owners: np.ndarray, kept: np.ndarray, bits: int) -> np.ndarray:
    """Rows (m, 2) of an owner of `asked` keypoints and a work that has enough of its votes, the most votes first.

    The `owners` are sorted.
    """
    close = close_codes(np.ascontiguousarray(asked["code"]), kept["code"].ravel(), bits)
    # A collection with many views of each work has too many votes to count at once. No owner's are parted.
    cuts = np.searchsorted(close[0], np.searchsorted(owners, owners[close[0, _PAIRS_AT_ONCE::_PAIRS_AT_ONCE]]))
    pairs, votes = np.hstack([_votes(asked, owners, kept, *some) for some in np.split(close, cuts, axis=1)])
    return np.stack(np.divmod(pairs[np.argsort(-votes, kind="stable")], len(kept)), axis=1)


def _votes(
    asked: np.ndarray, owners: np.ndarray, kept: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """(2, m): each pair of an owner and a work that has enough votes, as one number, and those votes."""
    pairs, pair, sizes = np.unique(owners[first] * len(kept) + second // KEPT, return_inverse=True, return_counts=True)
    several = sizes[pair] >= _LEAST_VOTES
    mine, theirs, pair = asked[first[several]], kept.ravel()[second[several]], pair[several]
    scale = mine["side"] / theirs["side"]
    shift = theirs["place"] - scale[:, None] * mine["place"]
    cells, votes = np.c_[shift / _SHIFT_BIN, np.log2(scale) / _SCALE_BIN], np.zeros(len(pairs), np.int64)
    for offset in (0.5, 0.17, 0.83):  # votes that an edge of one grid parts lie together in another
        cell = pair << 18 | (np.floor(cells + offset).astype(np.int64) & 63) @ [1, 1 << 6, 1 << 12]
        # A keypoint of the work votes once in a cell, though it is found at several levels.
        voters = np.unique(cell * KEPT + second[several] % KEPT, return_counts=True)[0]
        cell, counts = np.unique(voters // KEPT, return_counts=True)
        np.maximum.at(votes, cell >> 18, counts)
    return np.stack([pairs, votes])[:, votes >= _LEAST_VOTES]


def _among_first(owners: np.ndarray, count: int) -> np.ndarray:
    """Whether each item is one of the first `count` of its owner."""
    order, chosen = np.argsort(owners, kind="stable"), np.zeros(len(owners), bool)
    chosen[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order]) < count
    return chosen


def _aligned(pose: Pose, works: np.ndarray, work: int) -> Candidate | None:
    """The work, if enough of its keypoints agree on an affine map."""
    asked, kept = (keypoints[keypoints["code"] != 0] for keypoints in (pose.keypoints, works[work]))
    distances = np.bitwise_count(asked["code"][:, None] ^ kept["code"])
    close = distances.min(axis=0) <= _LOOSE_BITS
    if close.sum() < _LEAST_INLIERS:
        return None
    source, target = (own["place"].astype(np.float32) for own in (asked[distances.argmin(axis=0)[close]], kept[close]))
    affine, fits = cv2.estimateAffine2D(source, target, ransacReprojThreshold=_TOLERANCE, maxIters=300)
    if affine is None or fits.sum() < _LEAST_INLIERS or not np.isfinite(affine).all():
        return None
    if np.linalg.det(affine[:, :2]) < 0.01 or np.linalg.cond(affine[:, :2]) > _MOST_SQUASHED:
        return None
    return Candidate(work, np.r_[np.c_[affine[:, :2] @ pose.matrix, affine[:, 2]], [[0, 0, 1]]], int(fits.sum()))
