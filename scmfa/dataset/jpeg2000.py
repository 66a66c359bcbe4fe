"""JPEG 2000: OpenJPEG decodes the codestream, through imagecodecs, and the boxes say what its samples mean."""

import io
import mmap
import struct
from collections import defaultdict
from collections.abc import Iterable
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from scmfa.dataset.boxes import Box, boxes
from scmfa.dataset.cicp import rgb_profile
from scmfa.dataset.master import CHANNELS, Encoding, Master, Rows, is_linear
from scmfa.dataset.tones import band_converter
from scmfa.errors import UserError

_START = b"\xff\x4f\xff\x51"
_ROMM = 21  # ProPhoto RGB
_ENUMERATED_MODES = {12: "CMYK", 15: "L", 16: "RGB", 17: "L", 18: "YCbCr", _ROMM: "RGB"}
_PROFILE_MODES = {b"GRAY": "L", b"RGB ": "RGB", b"CMYK": "CMYK"}


def open_jpeg2000(stream: BinaryIO) -> Master:
    """The first picture of a JP2 or JPX file, or of a bare codestream."""
    stream.seek(0)
    if stream.read(4) == _START:
        codestream, header = Box(b"jp2c", 0, stream.seek(0, io.SEEK_END)), defaultdict[bytes, list[bytes]](list)
    else:
        codestream, header = _read_boxes(stream)
    # The SIZ marker: the picture's extent, then each component's depth and subsampling.
    stream.seek(codestream.start)
    start, right, bottom, left, top, count = struct.unpack(">4s4x4I16xH", stream.read(42))
    if start != _START or not count or right <= left or bottom <= top:
        raise ValueError("its codestream has no valid header")
    components = list(struct.iter_unpack("3B", stream.read(3 * count)))
    depths = {(depth & 0x7F) + 1 for depth, _, _ in components}
    subsampled = any((across, down) != (1, 1) for _, across, down in components)
    size, bits = (right - left, bottom - top), max(depths)
    mode, profile = _colour_space(header[b"colr"], count)

    if header[b"pclr"] or subsampled or len(depths) > 1:
        if bits > 8:
            raise UserError(
                f"{bits}-bit JPEG 2000 with a palette or unequal channels is not supported; save it as TIFF"
            )
        return Master("JPEG 2000", size, 20 * size[0] * size[1], lambda: _load_by_pillow(stream), profile)
    if count < CHANNELS[mode]:
        raise ValueError("it has too few channels for its colour space")
    order, opacity = _channels(header[b"cdef"], CHANNELS[mode], count)
    linear = profile if bits > 8 and is_linear(profile, mode) else None
    encoding = Encoding(
        mode, 2**bits - 1, alpha=CHANNELS[mode] if opacity else None, premultiplied=opacity == 2, linear_profile=linear
    )

    def load() -> Rows:
        samples = _decode(stream, codestream).reshape(size[1], size[0], count)
        if samples.dtype.kind == "i":  # signed samples have mid grey at 0
            samples = samples.view(f"u{samples.itemsize}")
            samples += 2 ** (bits - 1)
        return lambda top, bottom: encoding.band(samples[top:bottom, :, order])

    # OpenJPEG holds 4 bytes a sample and its code blocks, beside the result.
    memory = int(size[0] * size[1] * count * (4.5 + (1 if bits <= 8 else 2 if bits <= 16 else 4)))
    return Master("JPEG 2000", size, memory, load, None if linear else profile)


def _read_boxes(stream: BinaryIO) -> tuple[Box, defaultdict[bytes, list[bytes]]]:
    """The first codestream, and the content of the boxes that describe its colours."""
    header = defaultdict[bytes, list[bytes]](list)

    def search(found: Iterable[Box]) -> Box | None:
        for box in found:
            if box.kind == b"jp2c":
                return box
            if box.kind in (b"jp2h", b"jpch", b"jplh", b"cgrp"):
                search(boxes(stream, box.start, box.end))
            elif box.kind in (b"colr", b"cdef", b"pclr"):
                header[box.kind].append(box.read(stream))
        return None

    if codestream := search(boxes(stream)):
        return codestream, header
    raise ValueError("it has no codestream")


def _colour_space(specifications: list[bytes], count: int) -> tuple[str, bytes | None]:
    """The Pillow mode and ICC profile. A file may give several, and a full profile (method 3) is the most exact."""
    for content in sorted(specifications, key=lambda content: -content[0]):
        method, body = content[0], content[3:]
        if method in (2, 3) and body[16:20] in _PROFILE_MODES:
            return "L" if count < 3 else _PROFILE_MODES[body[16:20]], body
        if method == 1 and (space := int.from_bytes(body[:4])) in _ENUMERATED_MODES:
            if space == _ROMM:
                return "RGB", rgb_profile((0.3457, 0.3585), (0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), 1.8)
            return "L" if count < 3 else _ENUMERATED_MODES[space], None
    if specifications or count > 4:
        raise UserError("its colour space is not grey, RGB, sYCC or CMYK; save it as RGB")
    return "L" if count < 3 else "RGB", None


def _channels(definitions: list[bytes], colours: int, count: int) -> tuple[list[int], int]:
    """The components to take, colours first, and the kind of opacity: 0 for none, 1 for plain, 2 for premultiplied."""
    if not definitions:
        return list(range(min(count, colours + 1))), int(count == colours + 1)
    channels = sorted((kind, place, index) for index, kind, place in struct.iter_unpack(">3H", definitions[0][2:]))
    order = [index for kind, _, index in channels if kind == 0][:colours]
    if len(order) < colours:
        raise ValueError("it has too few channels for its colour space")
    return next((([*order, index], kind) for kind, _, index in channels if kind in (1, 2)), (order, 0))


def _decode(stream: BinaryIO, codestream: Box) -> np.ndarray:
    """Given the codestream alone, imagecodecs converts no colours. Mapping the file saves a copy of it."""
    try:
        mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, AttributeError):  # not a file on disk
        return imagecodecs.jpeg2k_decode(codestream.read(stream))
    with mapped, memoryview(mapped)[codestream.start : codestream.end] as data:
        return imagecodecs.jpeg2k_decode(data)  # type: ignore[arg-type]


def _load_by_pillow(stream: BinaryIO) -> Rows:
    """Pillow reads the 8-bit layouts that imagecodecs does not."""
    image = Image.open(stream, formats=("JPEG2000",))
    convert = band_converter(image)
    image.load()
    return lambda top, bottom: convert(image.crop((0, top, image.width, bottom)))
