"""TIFF through tifffile, a row of strips or tiles at a time, so that a scan is never in memory whole."""

import logging
import math
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from scmfa.dataset.master import CHANNELS, Encoding, Master, Rows, is_linear
from scmfa.dataset.tones import white_level
from scmfa.errors import UserError

# A damaged file is reported once, as a skip. Without a handler, logging would also print tifffile's notes on it.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_MODES = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "P",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "RGB",  # the codec converts it
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.ICCLAB: "LAB",
}
_MOST_PAGES = 64
_Samples = Callable[[int, int], np.ndarray]


def open_tiff(stream: BinaryIO, frame: int = 0) -> Master:
    """The first full-size picture of a TIFF, or a later page if `frame` is not 0."""
    file = tifffile.TiffFile(stream, name="image", offset=0)
    if not file.pages:
        raise ValueError("it has no page")
    page: Any = file.pages[frame] if frame else _full_size_page(file)
    mode = _mode(page)
    profile = page.iccprofile if isinstance(page.iccprofile, bytes) else None
    size = page.imagewidth, page.imagelength
    if _needs_libtiff(page):
        memory = file.filehandle.size + 4 * size[0] * size[1] + _strip_bytes(page)
        return Master("TIFF", size, memory, lambda: _load_by_libtiff(page), profile, _orientation(page))
    linear = profile if page.dtype.itemsize > 1 and is_linear(profile, mode) else None
    # A band on its way to 8 bits; then a row of strips, the row before it, the codec's output and its input.
    memory = 64_000_000 if page.is_final else 64_000_000 + 3 * _strip_bytes(page) + max(page.databytecounts)
    memory = min(memory, 64 * size[0] * size[1] * page.samplesperpixel)
    return Master(
        "TIFF", size, memory, lambda: _load(page, mode, linear), None if linear else profile, _orientation(page)
    )


def _full_size_page(file: Any) -> Any:
    pages = [page for top in islice(file.pages, _MOST_PAGES) for page in (top, *islice(top.pages or (), _MOST_PAGES))]
    pictures = [page for page in pages if not (page.is_reduced or page.is_mask)]
    if not pictures:
        return max(pages, key=lambda page: page.imagewidth * page.imagelength)
    return next(page for page in pictures if not any(_is_thumbnail(page, other) for other in pictures))


def _is_thumbnail(page: Any, other: Any) -> bool:
    """Many programs do not mark a thumbnail, and some give it a fixed shape such as 160 x 120."""
    side = max(page.imagewidth, page.imagelength, 1)
    scale = max(other.imagewidth, other.imagelength) / side
    if scale <= 2 or side > 512:
        return False
    misfit = max(abs(other.imagewidth / scale - page.imagewidth), abs(other.imagelength / scale - page.imagelength))
    return bool(misfit <= 2 or (side <= 256 and scale >= 4))


def _mode(page: Any) -> str:
    """The Pillow mode of a page's colours. Refuses what cannot be read rightly."""
    if page.photometric in (PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV):
        raise UserError("an HDR image (LogLuv), which has no one look in sRGB; export it as SDR")
    if page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
        raise UserError("camera raw data; develop it and export it as TIFF or JPEG")
    mode = _MODES.get(page.photometric)
    inks = page.samplesperpixel - len(page.extrasamples)
    if mode is None or page.samplesperpixel < CHANNELS[mode]:
        name = getattr(page.photometric, "name", page.photometric)
        raise UserError(f"its colour space ({name}, {inks} channels) is not supported; save it as RGB")
    if mode == "CMYK" and (inks != 4 or page.tags.valueof("InkSet", 1) != 1):
        raise UserError("its inks are not CMYK; save it as RGB")
    if mode == "L" and inks > 2:
        raise UserError(f"it has {inks} bands and does not say which are colours; save it as RGB")
    if page.dtype is None or page.dtype.kind not in ("u" if mode == "LAB" else "buif") or page.imagedepth > 1:
        raise UserError("its kind of samples is not supported; save it with 8 or 16 bits a channel")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS and not _needs_libtiff(page):
        name = getattr(page.compression, "name", page.compression)
        raise UserError(f"its compression ({name}) is not supported; save it with LZW, ZIP or none")
    return mode


def _orientation(page: Any) -> int:
    if (orientation := page.tags.valueof("Orientation")) is not None:
        return int(orientation)
    in_xmp = re.search(r'tiff:Orientation(?:="|>)([1-8])', str(page.tags.valueof("XMP", "")))
    return int(in_xmp[1]) if in_xmp else 1


def _strip_rows(page: Any) -> int:
    return int(page.tilelength if page.is_tiled else page.rowsperstrip)


def _strip_bytes(page: Any) -> int:
    """The decoded size of one row of strips or tiles."""
    return int(_strip_rows(page) * max(page.imagewidth, page.tilewidth) * page.samplesperpixel * page.dtype.itemsize)


def _load(page: Any, mode: str, linear_profile: bytes | None) -> Rows:
    colours = CHANNELS[mode]
    # A channel that the file does not describe is alpha by custom. One that it calls unspecified is a saved mask.
    extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (page.samplesperpixel == colours + 1)
    alpha = next((index for index, kind in enumerate(extras) if kind != EXTRASAMPLE.UNSPECIFIED), None)
    # Planes that hold only masks are not read.
    planes = min(page.shaped[0], colours if alpha is None else colours + alpha + 1)
    samples = _plain_reader(page, planes) if page.is_final else _strip_reader(page, planes)
    if page.dtype.kind in "bu" and page.dtype.itemsize <= 2:
        white = 2.0 ** (page.bitspersample if isinstance(page.bitspersample, int) else 8 * page.dtype.itemsize) - 1
    else:
        tops = range(0, page.imagelength, max(1, page.imagelength // 64))
        step = max(1, page.imagewidth // 4096)
        white = white_level(np.concatenate([samples(top, top + 1)[:, ::step, :colours].copy() for top in tops]))
    encoding = Encoding(
        mode,
        white,
        alpha=None if alpha is None else colours + alpha,
        premultiplied=alpha is not None and extras[alpha] == EXTRASAMPLE.ASSOCALPHA,
        inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
        palette=_palette(page.colormap) if mode == "P" else None,
        linear_profile=linear_profile,
    )
    if page.photometric == PHOTOMETRIC.CIELAB:
        signs = np.zeros(planes * page.shaped[4], page.dtype)
        signs[1:3] = (white + 1) // 2  # a* and b* are in two's complement
        return lambda top, bottom: encoding.band(samples(top, bottom) ^ signs)
    return lambda top, bottom: encoding.band(samples(top, bottom))


def _palette(colormap: np.ndarray) -> np.ndarray:
    """The entries have 16 bits, though some programs write 8."""
    return (colormap.T >> (8 if colormap.max() > 255 else 0)).astype(np.uint8)


def _plain_reader(page: Any, planes: int) -> _Samples:
    """Samples (h, w, channels) of an uncompressed page, which is often one huge strip."""
    height, width, channels = page.shaped[2:]
    handle, stored = page.parent.filehandle, page.dtype.newbyteorder(page.parent.byteorder)

    def samples(top: int, bottom: int) -> np.ndarray:
        parts = []
        for plane in range(planes):
            handle.seek(page.dataoffsets[0] + (plane * height + top) * width * channels * stored.itemsize)
            parts.append(handle.read_array(stored, (bottom - top) * width * channels).reshape(-1, width, channels))
        return np.concatenate(parts, axis=2)

    return samples


def _strip_reader(page: Any, planes: int) -> _Samples:
    """Samples (h, w, channels) of a page, decoding only the strips or tiles that hold them."""
    height, width, channels = page.shaped[2:]
    rows, handle = _strip_rows(page), page.parent.filehandle
    down, across = -(-height // rows), -(-width // (page.tilewidth or width))
    _check_complete(page, planes * down * across)

    @lru_cache(maxsize=1)
    def strip(number: int) -> np.ndarray:
        whole = np.empty((min(rows, height - number * rows), width, planes, channels), page.dtype)
        for plane in range(planes):
            first = (plane * down + number) * across
            for index in range(first, first + across):
                handle.seek(page.dataoffsets[index])
                data = handle.read(page.databytecounts[index])
                piece, (_, _, _, left, _), _ = page.decode(data, index, jpegtables=page.jpegtables)
                whole[:, left : left + piece.shape[2], plane] = piece[0, : len(whole), : width - left]
        return whole.reshape(len(whole), width, -1)

    def samples(top: int, bottom: int) -> np.ndarray:
        numbers = range(top // rows, -(-bottom // rows))
        return np.concatenate(
            [strip(number)[max(0, top - number * rows) : bottom - number * rows] for number in numbers]
        )

    return samples


def _check_complete(page: Any, count: int) -> None:
    """Some codecs fill in what is missing without a word."""
    pieces = list(zip(page.dataoffsets, page.databytecounts, strict=False))[:count]
    if len(pieces) < count or not all(
        0 < start < start + size <= page.parent.filehandle.size for start, size in pieces
    ):
        raise ValueError("part of the picture is missing")


def _needs_libtiff(page: Any) -> bool:
    """tifffile leaves YCbCr unconverted outside JPEG, and does not read all old-style JPEG, or ThunderScan."""
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression != COMPRESSION.JPEG or page.shaped[4] != 3
    return page.compression in (COMPRESSION.OJPEG, COMPRESSION.THUNDERSCAN)


def _load_by_libtiff(page: Any) -> Rows:
    _check_complete(page, math.prod(page.chunked))
    if len(page.treeindex) > 1 or page.bitspersample > 8:
        raise UserError("YCbCr and old-style JPEG are supported only with 8 bits, on a main page; save it as RGB")
    if page.compression not in (COMPRESSION.OJPEG, COMPRESSION.THUNDERSCAN, COMPRESSION.JPEG):
        # This reader of libtiff's carries on past a damaged strip, where the codec alone raises.
        for data, _ in page.parent.filehandle.read_segments(page.dataoffsets, page.databytecounts, buffersize=1):
            tifffile.TIFF.DECOMPRESSORS[page.compression](data, out=_strip_bytes(page))
    page.parent.filehandle.seek(0)
    pixels = imagecodecs.tiff_decode(page.parent.filehandle.read(), index=page.index, asrgb=True)
    # libtiff makes the flips of an orientation but not its quarter turn. They are undone, so that one step does both.
    flips = (page.tags.valueof("Orientation", 1) - 1) % 4
    pixels = pixels[:: -1 if flips in (2, 3) else 1, :: -1 if flips in (1, 2) else 1]
    encoding = Encoding("RGB", 255)
    return lambda top, bottom: encoding.band(pixels[top:bottom])
