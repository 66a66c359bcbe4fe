"""What a picture may cost to decode, and the gate that keeps all threads together within that."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PIL import Image, PngImagePlugin

from scmfa.errors import UserError

MAX_PIXELS = 1_000_000_000
MAX_DECODE_BYTES = 4_000_000_000
MAX_PNG_TEXT_BYTES = 64 * 2**20  # Pillow's own limit for all of a file's text

# Bytes a pixel for the codecs that hold several full copies while they work.
_WHOLE_FRAME_CODECS = {"WEBP": 17, "AVIF": 16, "HEIF": 16}


def check_limits(kind: str, size: tuple[int, int], memory: int) -> None:
    """Refuse a picture of this format and stored size, which takes `memory` bytes to decode, if it is past a limit."""
    width, height = size
    if width * height > MAX_PIXELS:
        raise UserError(f"{width} x {height} pixels is past the limit of 1 gigapixel; save a smaller copy")
    if memory > MAX_DECODE_BYTES:
        raise UserError(
            f"decoding {width} x {height} pixels of this {kind} takes {memory / 1e9:.1f} GB, past the limit "
            f"of {MAX_DECODE_BYTES / 1e9:g} GB; save a smaller copy or a baseline JPEG"
        )


def decode_bytes(image: Any, stored: tuple[int, int]) -> int:
    """Estimate from its header the peak memory of loading an opened image. `stored` is its size before `draft`."""
    pixels = image.width * image.height
    if image.format in _WHOLE_FRAME_CODECS:
        return pixels * _WHOLE_FRAME_CODECS[image.format]
    needed = pixels * (1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4)
    if image.format in ("JPEG", "MPO") and image.info.get("progressive"):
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
    """Suspends Pillow's process-wide limits while any decode runs, then gives the host its values back.

    Pillow has no limits per call. Its defaults refuse a museum scan, and a PNG with over 1 MB of XMP or of profile.
    `MAX_PIXELS` and `MAX_PNG_TEXT_BYTES` stand in for them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._saved = Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._saved = Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK
                Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = None, MAX_PNG_TEXT_BYTES
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = self._saved


memory_gate = MemoryGate(1_000_000_000)
pillow_limit_lifted = _PillowLimitLifted()
