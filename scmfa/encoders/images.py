"""Images as the Python interface takes them: paths, arrays or Pillow images, in lists."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from scmfa.dataset.decode import ImageLike, decode_any
from scmfa.encoders.base import State
from scmfa.encoders.block import Block, pooled_sample
from scmfa.errors import UserError
from scmfa.features.picture import Picture


def as_picture(image: ImageLike, size: int) -> Picture:
    """A file or an array as a `Picture` with a long side of ``size``."""
    return Picture(decode_any(image, size))


def listed_images(images: Iterable[ImageLike]) -> list[ImageLike]:
    # The rows of one colour picture would each pass for a grey picture a few pixels wide.
    one_array = isinstance(images, np.ndarray) and (images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4))
    listed = [] if one_array or isinstance(images, str | bytes | os.PathLike | Image.Image) else list(images)
    if not listed:
        raise UserError("X must be a list of one or more images: put a single image in a list")
    return listed


def on_threads(function: Callable[[int], Any], rows: Iterable[int], n_jobs: int | None) -> list[Any]:
    """`function` of each row, on `n_jobs` threads, or on one a core if that is -1."""
    jobs = n_jobs or 1
    with threadpool_limits(1), ThreadPoolExecutor(jobs if jobs > 0 else os.cpu_count()) as pool:
        return list(pool.map(function, rows))


def fit_on_images(
    block: Block,
    images: list[ImageLike],
    most: int,
    size: int,
    random_state: int | np.random.RandomState | None,
    n_jobs: int | None,
    classes: np.ndarray | None = None,
) -> State:
    """A block's state, fitted on at most `most` of the images, which may have `classes` (n,)."""
    from sklearn.utils import check_random_state  # slow to import, and a query never needs it

    block.check()
    if not isinstance(size, int | np.integer) or size < 1:
        raise UserError(f"size must be a whole number of pixels, 1 or more, not {size!r}")
    rng = check_random_state(random_state)
    chosen, seed = rng.permutation(len(images))[:most].tolist(), rng.randint(2**31 - 1)
    run = partial(on_threads, n_jobs=n_jobs)
    samples, owners = pooled_sample(block, lambda row: as_picture(images[row], size), chosen, seed, classes, run)
    if not len(samples):
        raise UserError(f"the descriptor or extractor finds nothing in any image at size={size}: check it, or the size")
    with threadpool_limits(1):
        return block.fit(samples, seed, owners)
