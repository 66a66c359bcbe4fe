"""A small JPEG and the palette of each work. The cache keeps them, so an image is decoded for them once."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scmfa.embedding.dataset import Dataset, Source
from scmfa.embedding.embedders import VERSION
from scmfa.encoders.palette import picture_palette

_COLORS = 6
# libjpeg decodes at these fractions of the size in a fraction of the time.
_REDUCED = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}


class Thumbnail(NamedTuple):
    palette: np.ndarray  # uint8 (k, 4): the red, green and blue of each dominant colour, and its share of 255
    jpeg: memoryview


class Thumbnails:
    """Those of a dataset's works, by row. The more works, the smaller each, so that a report can still be sent."""

    def __init__(self, dataset: Dataset) -> None:
        side, self._quality = (600, 82) if len(dataset) <= 1000 else (300, 62) if len(dataset) <= 5000 else (176, 62)
        self._dataset, size = dataset, dataset.sources[0].size
        self._side = min(side, size)
        self._cache = dataset.workspace.cache.namespace(f"thumbnails-{VERSION}-{size}-{self._side}-{self._quality}")

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, row: int) -> Thumbnail:
        source = self._dataset.sources[row]
        entry = self._cache.get(source.key) or memoryview(self._make(source, source.pixels()))
        palette = np.frombuffer(entry, np.uint8, 4 * _COLORS).reshape(-1, 4)
        return Thumbnail(palette[palette[:, 3] > 0], entry[palette.size :])

    def prepare(self, profiled: Sequence[int] | np.ndarray = ()) -> None:
        """Make those that the cache lacks. The rows `profiled` get their profiles too, from the same decoding."""
        lacking = set(self._dataset.keys) - self._cache.names()

        def read(source: Source) -> np.ndarray:
            pixels = source.pixels()
            if source.key in lacking:
                lacking.discard(source.key)
                self._make(source, pixels)
            return pixels

        if len(profiled):
            self._dataset.profiles(np.asarray(profiled), read)
        rest = {source.key: source for source in self._dataset.sources if source.key in lacking}
        runner = self._dataset.workspace.runner.local
        list(runner.spread(lambda source: len(read(source)), list(rest.values()), "Preparing pictures"))

    def bgr(self, row: int, side: int) -> np.ndarray:
        """uint8 (h, w, 3) in OpenCV's order of channels, with a long side of `side`."""
        mode = next((mode for factor, mode in _REDUCED.items() if self._side >= factor * side), cv2.IMREAD_COLOR)
        return _resized(np.asarray(cv2.imdecode(np.frombuffer(self[row].jpeg, np.uint8), mode)), side)

    def _make(self, source: Source, pixels: np.ndarray) -> bytes:
        (colors, shares), palette = picture_palette(pixels, _COLORS), np.zeros((_COLORS, 4), np.uint8)
        palette[: len(colors), :3], palette[: len(colors), 3] = colors, (255 * shares).round()
        small = cv2.cvtColor(_resized(pixels, self._side), cv2.COLOR_RGB2BGR)
        self._cache.put(source.key, entry := palette.tobytes() + encode_jpeg(small, self._quality))
        return entry


def encode_jpeg(bgr: np.ndarray, quality: int) -> bytes:
    """WebP is a fifth smaller, and takes twelve times as long. Pillow's encoder would hold the GIL."""
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _resized(pixels: np.ndarray, side: int) -> np.ndarray:
    if (scale := side / max(pixels.shape[:2])) == 1:
        return pixels
    height, width = (max(1, round(scale * length)) for length in pixels.shape[:2])
    # Averaging over areas blurs a slight reduction, and interpolating aliases a strong one.
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC if scale > 0.7 else cv2.INTER_AREA)
