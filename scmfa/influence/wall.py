"""Hang a collection on a grid so that neighbours look alike.

This is sorting by linear assignment, after Barthel and others: blur the grid of vectors, let small sets of nearby
works swap to the cells whose blurred vectors suit them best, and repeat with less blur. Time is linear in the works.
"""

import math

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

_ASPECT = 1.45
_ROUNDS = 80
_SWAP_SIDE = 7


def grid_layout(vectors: np.ndarray, seed: int = 0) -> tuple[np.ndarray, int]:
    """For vectors (n, d < 128): the work in each cell (n,), row by row, and the number of columns."""
    count = len(vectors)
    columns = min(count, math.ceil(math.sqrt(count * _ASPECT)))
    rows = math.ceil(count / columns)
    y, x = np.divmod(np.arange(count), columns)
    random = np.random.default_rng(seed)
    cells = random.permutation(count)
    # The last column counts works, so that the blur can be a mean over filled cells only.
    weighted = np.column_stack([vectors, np.ones(count)]).astype(np.float32)
    grid = np.zeros((rows * columns, weighted.shape[1]), np.float32)

    for radius in np.geomspace(max(columns / 3, 1), 1, _ROUNDS).round().astype(int):
        grid[:count] = weighted[cells]
        box = 2 * int(radius) + 1
        blurred = cv2.blur(grid.reshape(rows, columns, -1), (box, box), borderType=cv2.BORDER_CONSTANT)
        blurred = blurred.reshape(grid.shape)[:count] - grid[:count] / box**2  # Or a work would vote for staying put.
        wanted = blurred[:, :-1] / np.maximum(blurred[:, -1:], 0.5 / box**2)

        side = max(_SWAP_SIDE, 2 * box)
        down, across = random.integers(side, size=2)
        window = (y + down) // side * (columns + 2) + (x + across) // side
        # Half of the works sit each round out: if all moved at once, neighbours would chase each other for ever.
        moving = np.flatnonzero(random.random(count) < 0.5)
        moving = moving[np.argsort(window[moving] + random.random(len(moving)))]
        for start in range(0, len(moving), _SWAP_SIDE**2):
            swap = moving[start : start + _SWAP_SIDE**2]
            cells[swap] = cells[swap[linear_sum_assignment(wanted[swap] @ grid[swap, :-1].T, maximize=True)[1]]]
    return cells, columns
