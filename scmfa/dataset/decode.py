"""The one decoder: any image file to upright sRGB pixels at the working size, in bounded memory."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from scmfa.dataset.limits import MAX_DECODE_BYTES, MAX_PIXELS, decode_bytes, memory_gate, pillow_limit_lifted
from scmfa.dataset.text import printable
from scmfa.dataset.tones import band_converter, to_srgb
from scmfa.errors import UserError

# Commonest first, because Pillow imports all its plugins on meeting a format that is not loaded yet.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
_BAND_PIXELS = 1 << 20
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class UnreadableImage(UserError):
    """A file that gives no picture. `reason` says why, without the file's name."""

    def __init__(self, file: str, reason: str) -> None:
        super().__init__(file, reason)  # both are arguments, so the error can come back from another process
        self.file = file
        self.reason = reason

    def __str__(self) -> str:
        return f"Cannot read {self.file}: {self.reason}."


def decode(path: str | os.PathLike[str], size: int) -> np.ndarray:
    """Read a file's first picture as uint8 (h, w, 3): sRGB, upright, on white, with a long side of `size`.

    A picture that already has that size is not resampled. Safe to call from any number of threads.
    Raises `UnreadableImage`.
    """
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise UserError("not a file")
        if status.st_size == 0:
            raise UserError("the file is empty")
        with Path(path).open("rb") as stream, pillow_limit_lifted:
            return np.array(_read(_open(stream), size))
    except Exception as error:  # damaged files surface from the codecs as nearly every kind of exception
        raise UnreadableImage(printable(os.fspath(path)), _reason(error)) from error


def decode_open(image: Image.Image, size: int) -> np.ndarray:
    """The same for an image that Pillow has open, which stays open."""
    small, turn = to_srgb(_resample(image, size, None), image.info.get("icc_profile")), _upright(image)
    return np.array(small if turn is None else small.transpose(turn))


def _reason(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, UnidentifiedImageError):
        return "not an image in a known format, or a damaged one; save it as JPEG, PNG or TIFF"
    if isinstance(error, MemoryError):
        return "not enough memory to decode it; save a smaller copy"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"truncated or damaged ({printable(' '.join(str(error).split()))}); copy or export it again"


def _open(stream: BinaryIO) -> Image.Image:
    """Parse the header. The HEIF plugin is slow to import, so only a file in its container loads it."""
    if stream.read(8)[4:] != b"ftyp":
        return Image.open(stream, formats=_FORMATS)
    import pillow_heif

    pillow_heif.register_heif_opener()
    return Image.open(stream, formats=("AVIF", "HEIF"))


def _read(image: Image.Image, size: int) -> Image.Image:
    stored = width, height = image.size
    if width * height > MAX_PIXELS:
        raise UserError(f"{width} x {height} pixels is past the limit of 1 gigapixel; save a smaller copy")
    target = _scaled(stored, size)
    # JPEG can be decoded at 1/2, 1/4 or 1/8 scale. Twice the target leaves the last step to Lanczos.
    draft = image.draft(None, (2 * target[0], 2 * target[1])) if image.format in ("JPEG", "MPO") else None
    needed = decode_bytes(image, stored)
    if needed > MAX_DECODE_BYTES:
        raise UserError(
            f"decoding {width} x {height} pixels of this {image.format} takes {needed / 1e9:.1f} GB, past the limit "
            f"of {MAX_DECODE_BYTES / 1e9:g} GB; save a smaller copy or a baseline JPEG"
        )
    with memory_gate.holding(needed):
        try:
            small = _resample(image, size, draft[1][2:] if draft else None)
            profile, turn = image.info.get("icc_profile"), _upright(image)
        finally:
            image.close()  # frees the full picture before the next one is let in
    small = to_srgb(small, profile)
    return small if turn is None else small.transpose(turn)


def _scaled(shape: tuple[float, float], size: int) -> tuple[int, int]:
    width, height = (max(1, round(side * size / max(shape))) for side in shape)
    return width, height


def _resample(image: Image.Image, size: int, extent: tuple[float, float] | None) -> Image.Image:
    """Opaque 8-bit pixels at the working size. `extent` is the fractional size of a JPEG decoded at a small scale."""
    convert = band_converter(image)
    image.load()
    width, height = extent or image.size
    target = _scaled((width, height), size)
    # Box averaging stops at three times the target, where its blur no longer shows after Lanczos.
    factor = max(1, max(image.size) // (3 * size))
    if factor == 1:
        reduced = convert(image)
    else:
        # Band by band, so that no conversion ever copies the whole scan.
        rows = factor * max(1, _BAND_PIXELS // (factor * image.width))
        for top in range(0, image.height, rows):
            band = convert(image.crop((0, top, image.width, min(top + rows, image.height)))).reduce(factor)
            if top == 0:
                reduced = Image.new(band.mode, (band.width, -(-image.height // factor)))
            reduced.paste(band, (0, top // factor))
    # At the same size this is a plain copy.
    return reduced.resize(target, Image.Resampling.LANCZOS, box=(0, 0, width / factor, height / factor))


def _upright(image: Image.Image) -> Image.Transpose | None:
    """The turn that a loaded picture still needs. The TIFF and HEIF readers make theirs and clear the tag."""
    try:
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata does not spoil sound pixels
        return None
