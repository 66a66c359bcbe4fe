"""The one reader of a painting, for queries and collections alike."""

import math
from functools import cached_property
from pathlib import Path

import numpy as np

from scmfa.canvas.crop import Corners, Crop, parse_crop
from scmfa.canvas.finder import FINDER_SIZE, find_canvas
from scmfa.canvas.perspective import magnification, straightened
from scmfa.dataset.decode import ImageLike, decode_any
from scmfa.dataset.digests import file_digest

_OVERSAMPLING = 1.5  # so that straightening, which blurs a little, is not the last resampling
_LARGEST_READ = 6000


class Painting:
    """The painting that an image shows. Nothing is read until it is asked for.

    Parameters
    ----------
    image : path, bytes, Pillow image or array
        Bytes are the content of an image file.
    crop : str or sequence
        "auto" finds the canvas, and "none" takes the whole image. Otherwise left, top, right and bottom, or four
        corners clockwise from the top left, as shares of the upright image.
    name : str
        What an error calls an image that was given as bytes.

    Attributes
    ----------
    corners : list of four [x, y], or None
        Of the painting, as shares, clockwise from its top left. None if it is the whole image.

    Examples
    --------
    >>> from scmfa import Painting
    >>> Painting("paintings/images/copy.jpg").corners is None
    True
    >>> painting = Painting("paintings/images/copy.jpg", crop="0,0,0.5,1")
    >>> painting.corners[2], max(painting.pixels(300).shape)
    ([0.5, 1.0], 300)
    """

    def __init__(self, image: ImageLike, crop: Crop = "auto", name: str = "") -> None:
        self.image, self.crop, self.name = image, parse_crop(crop), name
        self._whole: dict[int, np.ndarray] = {}
        self._cropped: dict[int, np.ndarray] = {}

    @cached_property
    def digest(self) -> str:
        """The digest of the image's file, or "" for an image that has none."""
        image = Path(self.image) if isinstance(self.image, str) else self.image
        return file_digest(image) if isinstance(image, Path | bytes) else ""

    @property
    def corners(self) -> Corners | None:
        if self.crop == "auto":
            self.crop = find_canvas(self.whole(FINDER_SIZE)) or "none"
        return None if isinstance(self.crop, str) or self.crop == [[0, 0], [1, 0], [1, 1], [0, 1]] else self.crop

    def whole(self, size: int) -> np.ndarray:
        """The upright image without the crop.

        Parameters
        ----------
        size : int
            The long side.

        Returns
        -------
        pixels : uint8 (h, w, 3)
            In sRGB.
        """
        if size not in self._whole:
            self._whole[size] = decode_any(self.image, size, self.name)
        return self._whole[size]

    def pixels(self, size: int) -> np.ndarray:
        """The painting as seen from in front.

        Parameters
        ----------
        size : int
            The long side.

        Returns
        -------
        pixels : uint8 (h, w, 3)
            In sRGB.
        """
        if self.corners is None:
            return self.whole(size)
        if size not in self._cropped:
            corners, shape = np.array(self.corners), self.whole(FINDER_SIZE).shape
            needed = math.ceil(_OVERSAMPLING * FINDER_SIZE * magnification(corners, shape, size))
            large = decode_any(self.image, min(needed, _LARGEST_READ), self.name, exact=False)
            self._cropped[size] = straightened(large, corners, size)
        return self._cropped[size]
