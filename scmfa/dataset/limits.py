"""What a picture may cost to decode, and the gate that keeps all threads together within that."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PIL import Image
from PIL.ExifTags import Base as Tag

MAX_PIXELS = 1_000_000_000
MAX_DECODE_BYTES = 4_000_000_000

# Bytes a pixel for the codecs that hold several full copies while they work.
_WHOLE_FRAME_CODECS = {"WEBP": 17, "AVIF": 16, "HEIF": 16, "JPEG2000": 20}


def decode_bytes(image: Any, stored: tuple[int, int]) -> int:
    """Estimate from its header the peak memory of loading an opened image. `stored` is its size before `draft`."""
    pixels = image.width * image.height
    if image.format in _WHOLE_FRAME_CODECS:
        return pixels * _WHOLE_FRAME_CODECS[image.format]
    needed = pixels * (1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4)
    if image.format == "TIFF":
        tags = image.tag_v2
        if tags.get(Tag.Orientation, 1) != 1:  # the reader turns a full copy upright
            needed *= 2
        if image.info.get("compression") != "raw":  # libtiff maps the file, and unpacks a whole strip or tile at a time
            needed += sum(tags.get(Tag.TileByteCounts, tags.get(Tag.StripByteCounts, ())))
            piece = tags.get(Tag.TileWidth, image.width) * tags.get(
                Tag.TileLength, tags.get(Tag.RowsPerStrip, image.height)
            )
            needed += min(piece, pixels) * len(image.getbands()) * max(tags.get(Tag.BitsPerSample, (1,))) // 8
    elif image.format in ("JPEG", "MPO") and image.info.get("progressive"):
        # Every 16-bit coefficient is kept until the last scan, whatever the output scale.
        samples = [across * down for _, across, down, _ in image.layer]
        needed += 2 * stored[0] * stored[1] * sum(samples) // max(samples)
    return needed


class MemoryGate:
    """Lets threads hold `budget` bytes between them. A larger request runs alone, and a small one never waits."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._held = 0
        self._released = threading.Condition()
        self._queue = threading.Lock()  # keeps a stream of medium requests from starving a large one

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        if amount < self._budget // 256:
            yield
            return
        with self._queue, self._released:
            self._released.wait_for(lambda: self._held == 0 or self._held + amount <= self._budget)
            self._held += amount
        try:
            yield
        finally:
            with self._released:
                self._held -= amount
                self._released.notify_all()


class _PillowLimitLifted:
    """Suspends Pillow's process-wide pixel limit while any decode runs, then gives the host its value back.

    Pillow has no limit per call, and its default refuses a museum scan. `MAX_PIXELS` stands in for it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._saved: int | None = None

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._saved, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                Image.MAX_IMAGE_PIXELS = self._saved


memory_gate = MemoryGate(1_000_000_000)
pillow_limit_lifted = _PillowLimitLifted()
