"""Images as the Python interface takes them: paths, arrays or Pillow images, in lists."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from scmfa.collection.decode import decode, decode_open
from scmfa.errors import UserError
from scmfa.features.picture import Picture

ImageLike = np.ndarray | Image.Image | str | os.PathLike[str]


def as_picture(image: ImageLike, size: int) -> Picture:
    """A file or an array as a `Picture` with a long side of ``size``.

    An array is (h, w) or (h, w, 3), of unsigned integers over their whole range or of floats in [0, 1].
    """
    if isinstance(image, str | os.PathLike):
        return Picture(decode(image, size))
    if isinstance(image, Image.Image):
        return Picture(decode_open(image, size))
    pixels = np.asarray(image)
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size or pixels.dtype.kind not in "ufb":
        raise UserError(
            f"an image is a path or an array of shape (h, w) or (h, w, 3), of unsigned integers or floats, "
            f"not {pixels.dtype} of shape {pixels.shape}"
        )
    if pixels.dtype != np.uint8:
        shares = pixels / np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else pixels
        if not (shares.min() >= -1e-3 and shares.max() <= 1 + 1e-3):
            raise UserError(f"a float image lies in [0, 1], not in [{shares.min():g}, {shares.max():g}]: rescale it")
        pixels = np.rint(shares * 255.0).astype(np.uint8)
    return Picture(decode_open(Image.fromarray(pixels), size))


def listed_images(images: Iterable[ImageLike]) -> list[ImageLike]:
    listed = [] if isinstance(images, str | os.PathLike | Image.Image) else list(images)
    if not listed:
        raise UserError("X must be a list of one or more images: put a single image in a list")
    return listed


def on_threads(function: Callable[[int], Any], rows: Iterable[int], n_jobs: int | None) -> list[Any]:
    """`function` of each row, on `n_jobs` threads, or on one a core if that is -1."""
    jobs = n_jobs or 1
    with threadpool_limits(1), ThreadPoolExecutor(jobs if jobs > 0 else os.cpu_count()) as pool:
        return list(pool.map(function, rows))
