"""Weber-SIFT: SIFT's cells over the Weber local descriptor (Equation 2 of the paper)."""

import math

import numpy as np

from scmfa.errors import UserError
from scmfa.features.grid import checked_channel
from scmfa.features.histograms import ANGLES, BINS, gradients
from scmfa.features.sift import LINEAR_VOTES, dense_sift, sift_of_votes
from scmfa.features.simd import kernel

_f = np.float32
_OFFSET = 0.02  # Keeps the ratio finite at black.
_HALF = LINEAR_VOTES[:, : BINS // 2] + LINEAR_VOTES[:, BINS // 2 :]
# A pixel darker than its neighbours votes in the first four bins and a lighter one in the last, by θ over half a turn.
_SIGNED_VOTES = np.kron(np.eye(2, dtype=_f), _HALF)


@kernel
def _excite(padded: np.ndarray, out: np.ndarray) -> None:
    for y in range(len(out)):
        above, row, below, line = padded[y], padded[y + 1], padded[y + 2], out[y]
        for x in range(len(line)):
            c = row[x + 1]
            rise = (above[x] - c) + (above[x + 1] - c) + (above[x + 2] - c) + (row[x] - c)
            rise += (below[x] - c) + (below[x + 1] - c) + (below[x + 2] - c) + (row[x + 2] - c)
            # A polynomial arctangent on [0, 1], good to 1e-5, vectorises where the library's does not.
            a, b = abs(rise), abs(c) + _f(_OFFSET)
            r = min(a, b) / max(a, b)
            s = r * r
            low = r * (
                _f(0.999866) + s * (_f(-0.3302995) + s * (_f(0.180141) + s * (_f(-0.085133) + s * _f(0.0208351))))
            )
            line[x] = math.copysign(_f(math.pi / 2) - low if a > b else low, rise)


def excitation(channel: np.ndarray) -> np.ndarray:
    """ξ = arctan(Σ (neighbour - centre) / (centre + 0.02)) over 8 neighbours, for a non-negative (h, w) channel."""
    out, padded = np.empty_like(channel), np.empty(np.add(channel.shape, 2), _f)
    padded[1:-1, 1:-1], padded[0, 1:-1], padded[-1, 1:-1] = channel, channel[0], channel[-1]
    padded[:, 0], padded[:, -1] = padded[:, 1], padded[:, -2]
    _excite(padded, out)
    return out


def weber_sift(
    channel: np.ndarray,
    *,
    step: int = 4,
    bin_size: int = 4,
    terms: str = "both",
    root: bool = False,
    floor: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Positions (n, 2) and descriptors (n, 128) of a non-negative (h, w) channel, laid out as by `dense_sift`.

    With ``terms="both"``, each pixel votes with the weight |ξ| for its orientation θ over half a turn, in one of two
    sets of four bins chosen by the sign of ξ. With ``terms="excitation"`` this is plain SIFT on the map of ξ.
    """
    if terms not in ("both", "excitation"):
        raise UserError(f"terms must be 'both' or 'excitation', not {terms!r}")
    channel = checked_channel(channel, step=step, bin_size=bin_size)
    if min(channel.shape) <= 3 * bin_size:
        return dense_sift(channel, step=step, bin_size=bin_size)
    xi = excitation(channel)
    if terms == "excitation":
        return dense_sift(xi, step=step, bin_size=bin_size, root=root, floor=floor)
    theta, _ = gradients(channel, central=True)
    theta += (xi < 0) * np.uint16(ANGLES)
    return sift_of_votes(theta, np.abs(xi), _SIGNED_VOTES, step, bin_size, root, floor)
