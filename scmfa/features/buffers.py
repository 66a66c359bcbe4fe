"""Arrays for kernels to write in."""

import ctypes
import math

import numpy as np

# glibc hands freed memory back to the system once it exceeds twice the largest block freed so far, up to 32 MiB. Each
# picture's descriptors would then be paged in anew, at a tenth of the encoding's cost. This block is never touched.
np.empty(30 << 20, np.uint8)


def aligned(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two. An item has at most 4 bytes."""
    block = np.empty(math.prod(shape) + 16, np.float32)
    return np.ndarray(shape, dtype, block, -ctypes.addressof(ctypes.c_char.from_buffer(block.data)) % 64)


def padded(array: np.ndarray, width: int) -> np.ndarray:
    """An `aligned` float32 copy whose last axis is filled with zeros up to ``width``."""
    out = aligned(*array.shape[:-1], width)
    out[..., : array.shape[-1]], out[..., array.shape[-1] :] = array, 0
    return out
