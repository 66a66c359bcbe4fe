"""SURF (Bay et al. 2008), at the keypoints that mahotas detects or on a grid."""

import numpy as np

from scmfa.errors import UserError
from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.simd import kernel

SIDE = 20  # a descriptor samples a square of SIDE x SIDE points, one scale apart, in 4 x 4 cells
GRID_SCALES = (1, 2)
FLOOR = 0.8  # added to a descriptor's length, so that the noise of a flat patch is not stretched to look like texture
_WINDOW = np.exp(-((np.arange(SIDE) - (SIDE - 1) / 2) ** 2) / (2 * 7.0**2))
_WINDOW *= 4 / _WINDOW.sum()


@kernel
def _describe_upright(integral: np.ndarray, points: np.ndarray, window: np.ndarray, out: np.ndarray) -> None:
    for p in range(len(points)):
        y, x, scale = points[p, 0], points[p, 1], points[p, 2]
        half = max(1, int(scale + 0.5))
        for row in range(SIDE):
            v = int(y + (row - (SIDE - 1) / 2) * scale + 1)
            if v < half or v + half >= integral.shape[0]:
                continue
            above, level, below = integral[v - half], integral[v], integral[v + half]
            for column in range(SIDE):
                u = int(x + (column - (SIDE - 1) / 2) * scale + 1)
                if u < half or u + half >= integral.shape[1]:
                    continue
                left, right = u - half, u + half
                weight = window[row] * window[column] / (half * half)
                dx = below[right] - above[right] + below[left] - above[left] - 2 * (below[u] - above[u])
                dy = below[right] - below[left] + above[right] - above[left] - 2 * (level[right] - level[left])
                cell = 4 * (4 * (row // 5) + column // 5)
                out[p, cell] += weight * dx
                out[p, cell + 1] += weight * dy
                out[p, cell + 2] += weight * abs(dx)
                out[p, cell + 3] += weight * abs(dy)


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
        sums = np.zeros((len(points), 64), np.float32)
        integral = np.pad(plane.cumsum(axis=0).cumsum(axis=1), (1, 0))
        _describe_upright(integral, np.ascontiguousarray(points), _WINDOW, sums)
        lengths = np.sqrt(np.abs(sums).sum(axis=1))
        descriptors = np.copysign(np.sqrt(np.abs(sums)), sums) / (lengths[:, None] + FLOOR)
        strengths = points[:, 3] if detect else lengths
    else:
        points = mahotas_surf.descriptors(255 * plane, points)
        descriptors, strengths = np.nan_to_num(points[:, 6:]).astype(np.float32), points[:, 3]
    return points[:, 1::-1].astype(np.float32), descriptors, strengths.astype(np.float32)
