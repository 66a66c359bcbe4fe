"""The boxes that JPEG 2000, HEIC and AVIF files are made of (ISO/IEC 15444-1 annex I, and 14496-12)."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple


class Box(NamedTuple):
    """A box's type, and where its content lies in the file."""

    kind: bytes
    start: int
    end: int

    def read(self, stream: BinaryIO) -> bytes:
        stream.seek(self.start)
        return stream.read(self.end - self.start)


def boxes(stream: BinaryIO, start: int = 0, end: int | None = None) -> Iterator[Box]:
    """The boxes that follow one another from `start` to `end`, or to the end of the file."""
    end = stream.seek(0, os.SEEK_END) if end is None else end
    while start + 8 <= end:
        stream.seek(start)
        length, kind = struct.unpack(">I4s", stream.read(8))
        if length == 1:
            length = int.from_bytes(stream.read(8))
        stop = min(start + length, end) if length else end
        if stop < stream.tell():
            return
        yield Box(kind, stream.tell(), stop)
        start = stop
