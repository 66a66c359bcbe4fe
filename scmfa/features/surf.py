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
def _pool(responses: np.ndarray, rows: np.ndarray, columns: np.ndarray, window: np.ndarray, out: np.ndarray) -> None:
    pitch = responses.shape[1]
    for p in range(len(out)):
        for cell in range(16):
            top, left, total = 5 * (cell >> 2), 5 * (cell & 3), zeros(4)
            for row in range(top, top + 5):
                line = zeros(4)
                for column in range(left, left + 5):
                    line += load(responses, 4 * (rows[p, row] * pitch + columns[p, column]), 4) * window[column]
                total += line * window[row]
            store(out, 64 * p + 4 * cell, total)


def _upright_sums(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each point's windowed Haar responses (n, 64). Points whose wavelets have one size share one map of responses."""
    integral, sums = np.pad(plane.cumsum(axis=0).cumsum(axis=1), (1, 0)), np.empty((len(points), 64), np.float32)
    halves = np.maximum((points[:, 2] + 0.5).astype(int), 1)
    for own in members(halves):
        half, responses = halves[own[0]], np.zeros((*integral.shape, 4), np.float32)
        _haar(integral, half, responses)
        # A sample beyond the picture moves to its border, where no wavelet fits and the response is zero.
        offsets = (np.arange(SIDE) - (SIDE - 1) / 2) * points[own, 2:3]
        rows, columns = ((points[own, i, None] + offsets + 1).astype(int).clip(0, plane.shape[i]) for i in (0, 1))
        pooled = np.empty((len(own), 64), np.float32)
        _pool(responses, rows, columns, (_WINDOW / half).astype(np.float32), pooled)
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
    plane = checked_channel(channel, step=step).astype(np.float64)
    if not isinstance(max_points, int) or max_points < 1:
        raise UserError(f"max_points must be a whole number, 1 or more, not {max_points!r}")
    if detect or not upright:
        from mahotas.features import surf as mahotas_surf

    # Points are rows of y, x, scale, strength and sign, as mahotas has them.
    if detect:
        points = mahotas_surf.interest_points(255 * plane, 3, 4, max_points=max_points)
    else:
        grid = window_centres(plane.shape, min(step, *plane.shape), step).reshape(-1, 2)[:, ::-1]
        points = np.vstack([np.hstack([grid, np.full((len(grid), 3), float(scale))]) for scale in GRID_SCALES])

    if upright:
        sums = _upright_sums(plane, points)
        lengths = np.sqrt(np.abs(sums).sum(axis=1))
        descriptors = np.copysign(np.sqrt(np.abs(sums)), sums) / (lengths[:, None] + FLOOR)
        strengths = points[:, 3] if detect else lengths
    else:
        points = mahotas_surf.descriptors(255 * plane, points)
        descriptors, strengths = np.nan_to_num(points[:, 6:]).astype(np.float32), points[:, 3]
    return points[:, 1::-1].astype(np.float32), descriptors, strengths.astype(np.float32)
