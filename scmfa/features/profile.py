"""A picture's profile: a few dozen numbers on its tones and its roughness, to tell what kind of picture it is.

The two kernels give what Pillow's YCbCr and bilinear resizing do, on which stored models were fitted. They take a
quarter of its time, which benchmarks/report.py shows.
"""

import cv2
import numpy as np

from scmfa.features.simd import kernel

# No finer than half the usual working size, where a JPEG's blur and a scan's sharpness would tell more than the paint.
_SIDES = (144, 72, 36)
_CELLS = 18
_QUANTILES = np.array([0.05, 0.3, 0.7, 0.97])
TONES = np.r_[0:4, 12:16, 24:28, 36:40]  # the places in a profile that describe luma alone
_COARSEST_EDGES = [27, 31, 35]  # those of the strongest edges of Y, Cb and Cr at the coarsest scale
_FAINT = 10
_JPEG_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.16874, -0.33126, 0.5], [0.5, -0.41869, -0.08131]])
# For each of R, G and B, what each tone adds to Y, Cb and Cr, in 64ths and 16 bits apart. Red brings the offsets.
_SHARES = (64 * _JPEG_YCBCR.T[:, None] * np.arange(256)[:, None] + 0.5).astype(np.int64) @ (1 << np.array([0, 16, 32]))
_SHARES[0] += (128 * 64 << 16) + (128 * 64 << 32)
_WEIGHT_BITS = 22


@kernel
def _turned_ycbcr(rgb: np.ndarray, shares: np.ndarray, ycbcr: np.ndarray) -> None:
    """From uint8 (h, w, 3) to uint8 (w, h, 3)."""
    for y in range(len(rgb)):
        for x in range(len(ycbcr)):
            total = shares[0, rgb[y, x, 0]] + shares[1, rgb[y, x, 1]] + shares[2, rgb[y, x, 2]]
            ycbcr[x, y, 0], ycbcr[x, y, 1], ycbcr[x, y, 2] = total >> 6, total >> 22, total >> 38


@kernel
def _resample_and_turn(rows: np.ndarray, sums: np.ndarray, turned: np.ndarray) -> None:
    """From uint8 (h, 3 w) to uint8 (w, side, 3), by a triangle filter down the rows. `sums` is int32 (3 w,)."""
    scale = len(rows) / turned.shape[1]
    reach = scale if scale > 1 else 1.0
    for place in range(turned.shape[1]):
        centre, total = (place + 0.5) * scale, 0.0
        first, last = max(int(centre - reach + 0.5), 0), min(int(centre + reach + 0.5), len(rows))
        for row in range(first, last):
            total += reach - abs(row + 0.5 - centre)
        for x in range(len(sums)):
            sums[x] = 1 << _WEIGHT_BITS - 1
        for row in range(first, last):
            weight = np.int32((reach - abs(row + 0.5 - centre)) / total * (1 << _WEIGHT_BITS) + 0.5)
            for x in range(len(sums)):
                sums[x] += weight * rows[row, x]
        for x in range(len(turned)):
            for channel in range(3):
                turned[x, place, channel] = sums[3 * x + channel] >> _WEIGHT_BITS


def ycbcr_squares(rgb: np.ndarray, sides: list[int]) -> list[np.ndarray]:
    """The picture in YCbCr, resized to uint8 (side, side, 3) for each of `sides`. Its columns become rows."""

    def resampled(pixels: np.ndarray, side: int) -> np.ndarray:
        rows, turned = pixels.reshape(len(pixels), -1), np.empty((pixels.shape[1], side, 3), np.uint8)
        _resample_and_turn(rows, np.empty(rows.shape[1], np.int32), turned)
        return turned

    ycbcr = np.empty((rgb.shape[1], len(rgb), 3), np.uint8)
    _turned_ycbcr(np.require(rgb, np.uint8, ["C", "W"]), _SHARES, ycbcr)
    return [resampled(resampled(ycbcr, side), side) for side in sides]


def profile(rgb: np.ndarray) -> np.ndarray:
    """float32 (52,): quantiles of local gradient energy, by scale and YCbCr channel, and of the colours themselves."""
    squares, slopes = ycbcr_squares(rgb, [side + 1 for side in _SIDES]), []
    for square in squares:
        across, down = cv2.absdiff(square[1:, 1:], square[:-1, 1:]), cv2.absdiff(square[1:, 1:], square[1:, :-1])
        steps = np.add(down, across, dtype=np.float32)
        slopes.append(cv2.resize(steps, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA))
    measures = np.log(np.stack(slopes) + 0.5).transpose(0, 3, 1, 2).reshape(-1, _CELLS**2)
    luma, blue, red = squares[-1].reshape(-1, 3).T / np.float32(30)
    colours = np.stack([luma, blue, red, np.hypot(blue - 128 / 30, red - 128 / 30)])
    ordered = np.sort(measures), np.sort(colours)
    quantiles = [values[:, (_QUANTILES * values.shape[1]).astype(int)] for values in ordered]
    return np.concatenate(quantiles, axis=None).astype(np.float32)


def is_monochrome(profiles: np.ndarray) -> np.ndarray:
    """Which pictures (m,) are grey or of one tint, as a sepia print is: colour has faint edges beside luma."""
    edges = profiles[:, _COARSEST_EDGES]
    return edges[:, 1:].max(axis=1) < edges[:, 0] - np.log(_FAINT)
