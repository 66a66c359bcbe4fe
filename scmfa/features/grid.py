"""What every dense descriptor shares: its checked input and its grid of positions."""

import numpy as np

from scmfa.errors import UserError


def checked_channel(channel: np.ndarray, **lengths: int) -> np.ndarray:
    """``channel`` as C-contiguous float32 (h, w), once it and the named lengths in pixels are found valid."""
    for name, length in lengths.items():
        if not isinstance(length, int | np.integer) or length < 1:
            raise UserError(f"{name} must be a whole number of pixels, 1 or more, not {length!r}")
    channel = np.require(channel, np.float32, ["C", "W", "E"])
    if channel.ndim != 2:
        raise UserError(f"a channel has shape (h, w), not {channel.shape}: pass one colour plane at a time")
    if not np.isfinite(channel).all():
        raise UserError("the channel holds NaN or infinite values: replace them first")
    return channel


def window_centres(shape: tuple[int, ...], span: int, step: int) -> np.ndarray:
    """The centres, float32 (rows, columns, 2) as x, y, of the ``span``-pixel squares that fit, ``step`` apart."""
    y, x = (np.arange(0, length - span + 1, step) + (span - 1) / 2 for length in shape)
    centres = np.empty((len(y), len(x), 2), np.float32)
    centres[..., 0], centres[..., 1] = x, y[:, None]
    return centres
