"""SURF (Bay et al. 2008), at the keypoints that mahotas detects or on a grid."""

import numpy as np

from scmfa.dataset.splits import members
from scmfa.errors import UserError
from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.simd import kernel, load, store, zeros

SIDE = 20  # a descriptor samples a square of SIDE x SIDE points, one scale apart, in 4 x 4 cells
GRID_SCALES = (1, 2)
FLOOR = 0.8  # added to a descriptor's length, so that the noise of a flat patch is not stretched to look like texture
_WINDOW = np.exp(-((np.arange(SIDE) - (SIDE - 1) / 2) ** 2) / (2 * 7.0**2))
_WINDOW *= 4 / _WINDOW.sum()


@kernel
def _integrate(plane: np.ndarray, integral: np.ndarray) -> None:
    for v in range(len(plane)):
        row, above, below, across = plane[v], integral[v], integral[v + 1], 0.0
        for u in range(len(row)):
            across += row[u]
            below[u + 1] = above[u + 1] + across


@kernel
def _haar(integral: np.ndarray, half: int, out: np.ndarray) -> None:
    """dx, dy, |dx| and |dy| of the square about each corner of the pixels, where it fits."""
    for v in range(half, len(integral) - half):
        above, level, below, line = integral[v - half], integral[v], integral[v + half], out[v]
        for left in range(integral.shape[1] - 2 * half):
            u, right = np.uintp(left + half), np.uintp(left + 2 * half)
            dx = below[right] - above[right] + below[left] - above[left] - 2 * (below[u] - above[u])
            dy = below[right] - below[left] + above[right] - above[left] - 2 * (level[right] - level[left])
            line[u, 0], line[u, 1], line[u, 2], line[u, 3] = dx, dy, abs(dx), abs(dy)


@kernel
def _pool(responses: np.ndarray, points: np.ndarray, window: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """A sample beyond the picture moves to its border, where no wavelet fits and the response is zero."""
    height, pitch = responses.shape[:2]
    for p in range(len(out)):
        for i in range(SIDE):
            offset = (i - (SIDE - 1) / 2) * points[p, 2]
            places[0, i] = 4 * pitch * min(max(int(points[p, 0] + offset + 1), 0), height - 1)
            places[1, i] = 4 * min(max(int(points[p, 1] + offset + 1), 0), pitch - 1)
        for cell in range(16):
            top, left, total = 5 * (cell >> 2), 5 * (cell & 3), zeros(4)
            for row in range(top, top + 5):
                line = zeros(4)
                for column in range(left, left + 5):
                    line += load(responses, places[0, row] + places[1, column], 4) * window[column]
                total += line * window[row]
            store(out, 64 * p + 4 * cell, total)


def _upright_sums(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each point's windowed Haar responses (n, 64). Points whose wavelets have one size share one map of responses."""
    integral, sums = np.zeros(np.add(plane.shape, 1)), np.empty((len(points), 64), np.float32)
    _integrate(plane, integral)
    halves, responses = np.maximum((points[:, 2] + 0.5).astype(int), 1), np.empty((*integral.shape, 4), np.float32)
    for own in members(halves):
        half, pooled = halves[own[0]], np.empty((len(own), 64), np.float32)
        responses[:half] = responses[-half:] = responses[:, :half] = responses[:, -half:] = 0
        _haar(integral, half, responses)
        _pool(responses, points[own], (_WINDOW / half).astype(np.float32), np.empty((2, SIDE), np.intp), pooled)
        sums[own] = pooled
    return sums


def surf(
    channel: np.ndarray, *, step: int = 8, detect: bool = False, upright: bool = True, max_points: int = 1500
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions (n, 2) as x, y, descriptors (n, 64) and strengths (n,) of one (h, w) channel in [0, 1].

    The points lie on a grid `step` apart, at two scales, or with `detect` are the `max_points` strongest blobs of the
    Hessian. Without `upright`, mahotas turns each descriptor to its point's own orientation, as in the paper.

    An upright descriptor is the paper's U-SURF under a wider window, with a signed square root of each sum.
    """
    plane = checked_channel(channel, step=step)
    if not isinstance(max_points, int) or max_points < 1:
        raise UserError(f"max_points must be a whole number, 1 or more, not {max_points!r}")
    if detect or not upright:
        from mahotas.features import surf as mahotas_surf

    # Points are rows of y, x, scale, strength and sign, as mahotas has them.
    if detect:
        points = mahotas_surf.interest_points(255 * plane.astype(np.float64), 3, 4, max_points=max_points)
    else:
        grid = window_centres(plane.shape, min(step, *plane.shape), step).reshape(-1, 2)[:, ::-1]
        points = np.vstack([np.hstack([grid, np.full((len(grid), 3), float(scale))]) for scale in GRID_SCALES])

    if upright:
        sums = _upright_sums(plane, points)
        descriptors = np.abs(sums)
        lengths = np.sqrt(descriptors.sum(axis=1))
        np.copysign(np.sqrt(descriptors, out=descriptors), sums, out=descriptors)
        descriptors /= lengths[:, None] + FLOOR
        strengths = points[:, 3] if detect else lengths
    else:
        points = mahotas_surf.descriptors(255 * plane.astype(np.float64), points)
        descriptors, strengths = np.nan_to_num(points[:, 6:]).astype(np.float32), points[:, 3]
    return points[:, 1::-1].astype(np.float32), descriptors, strengths.astype(np.float32)
