"""Small raw patches (Varma and Zisserman 2009), for texture that is too fine for gradient histograms."""

import math

import numpy as np

from scmfa.errors import UserError
from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.simd import kernel, load, no_unrolling, store, total, zeros

_f = np.float32
_LANES = 8
_VISIBLE = 0.02  # The contrast at which compression sets in.


@kernel
def _cut(pixels: np.ndarray, corners: np.ndarray, width: int, size: int, mask: np.ndarray, out: np.ndarray) -> None:
    # A patch's row is one vector. Its spare lanes are masked out of the sums, and overwritten by the next row.
    no_unrolling()
    inside = load(mask, 0, _LANES)
    for n in range(len(corners)):
        sums = squares = zeros(_LANES)
        for y in range(size):
            row = (load(pixels, corners[n] + y * width, _LANES) - pixels[corners[n]]) * inside
            sums += row
            squares += row * row
        shift = total(sums) / _f(size * size)
        length = math.sqrt(max(total(squares) - shift * total(sums), _f(1e-12)))
        mean, gain = pixels[corners[n]] + shift, math.log(_f(1) + length / _f(_VISIBLE)) / length
        for y in range(size):
            store(out, (n * size + y) * size, (load(pixels, corners[n] + y * width, _LANES) - mean) * gain)


def patches(channel: np.ndarray, *, step: int = 3, size: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """Centres (n, 2), as x, y, and pixels (n, size²) of squares ``step`` apart in one (h, w) channel.

    Each loses its mean, and its length L becomes log(1 + L / 0.02), after Weber's law.
    """
    channel = checked_channel(channel, step=step, size=size)
    if size > _LANES:
        raise UserError(f"a patch's size is at most {_LANES}, not {size}: use the option shrink for a wider view")
    centres = window_centres(channel.shape, size, step).reshape(-1, 2)
    x, y = (centres - (size - 1) / 2).astype(np.intp).T
    width, out = channel.shape[1], np.empty(len(centres) * size * size + _LANES, _f)
    mask = (np.arange(_LANES) < size).astype(_f)
    _cut(np.append(channel, np.zeros(_LANES, _f)), y * width + x, width, int(size), mask, out)
    return centres, out[:-_LANES].reshape(-1, size * size)
