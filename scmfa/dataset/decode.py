"""The one decoder: any image file to upright sRGB pixels at the working size, in bounded memory."""

import io
import os
import stat
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from scmfa.dataset.cicp import colour_profile, refuse_hdr_profile
from scmfa.dataset.limits import MAX_PNG_TEXT_BYTES, check_limits, decode_bytes, memory_gate, pillow_limit_lifted
from scmfa.dataset.text import printable
from scmfa.dataset.tones import band_converter, to_srgb
from scmfa.errors import UserError

# Commonest first, because Pillow imports all its plugins on meeting a format that is not loaded yet.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_JPEG2000_STARTS = (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")
_HDR_STARTS = (b"v/1\x01", b"#?RADIAN", b"#?RGBE")  # OpenEXR and Radiance
_BAND_PIXELS = 1 << 20
ImageLike = np.ndarray | Image.Image | str | os.PathLike[str] | bytes
_Rows = Callable[[int, int], Image.Image]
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


def decode(file: str | os.PathLike[str] | bytes, size: int, name: str = "", exact: bool = True) -> np.ndarray:
    """Read a file's first full-size picture as uint8 (h, w, 3): sRGB, upright, on white, with a long side of `size`.

    `file` is a path, or the content of a file called `name`. A picture that already has that size is not resampled.
    Unless `exact`, it is only reduced by a whole factor that leaves at least that size, and is never enlarged.
    Safe to call from any number of threads. Raises `UnreadableImage`.
    """
    try:
        if not isinstance(file, bytes) and not stat.S_ISREG(Path(file).stat().st_mode):
            raise UserError("not a file")
        with io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as stream, pillow_limit_lifted:
            if not (start := stream.read(8)):
                raise UserError("the file is empty")
            if start.startswith(_TIFF_STARTS + _JPEG2000_STARTS):
                return _read_master(stream, size, exact, tiff=start.startswith(_TIFF_STARTS))
            return _read(_open(stream, start), stream, size, exact)
    except Exception as error:  # damaged files surface from the codecs as nearly every kind of exception
        name = (name or "the image") if isinstance(file, bytes) else os.fspath(file)
        raise UnreadableImage(printable(name), _reason(error)) from error


def decode_open(image: Image.Image, size: int, exact: bool = True) -> np.ndarray:
    """The same for an image that Pillow has open, which stays open."""
    opened: Any = image
    stream = getattr(opened, "fp", None)
    if getattr(stream, "closed", False):
        stream = None
    try:
        # Pillow misreads many masters, so one that it has not loaded yet is read from its file.
        if stream is not None and image.format in ("TIFF", "JPEG2000") and opened.tile:
            return _read_master(stream, size, exact, tiff=image.format == "TIFF", frame=image.tell())
        unloaded = getattr(opened, "tile", None) or getattr(opened, "_im", image) is None  # AVIF may have no tiles
        profile = colour_profile(image, stream if image.format == "HEIF" or unloaded else None)
        return _finish(_shrink(image, size, exact, None), profile, _orientation(image))
    except Exception as error:
        name = os.fsdecode(getattr(opened, "filename", "")) or "the image"
        raise UnreadableImage(printable(name), _reason(error)) from error


def decode_any(image: ImageLike, size: int, name: str = "", exact: bool = True) -> np.ndarray:
    """The same for either, or for an array (h, w) or (h, w, 3) of unsigned integers or of floats in [0, 1]."""
    if isinstance(image, str | os.PathLike | bytes):
        return decode(image, size, name, exact)
    return decode_open(image if isinstance(image, Image.Image) else _from_array(np.asarray(image)), size, exact)


def _from_array(pixels: np.ndarray) -> Image.Image:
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
    return Image.fromarray(pixels)


def _reason(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, UnidentifiedImageError):
        return "not an image in a known format, or a damaged one; save it as JPEG, PNG or TIFF"
    if isinstance(error, MemoryError):
        return "not enough memory to decode it; save a smaller copy"
    if "MAX_TEXT" in str(error):
        return f"its metadata is past the limit of {MAX_PNG_TEXT_BYTES >> 20} MB; save it without metadata"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"truncated or damaged ({printable(' '.join(str(error).split()))}); copy or export it again"


def _open(stream: BinaryIO, start: bytes) -> Image.Image:
    """Parse the header. The HEIF plugin is slow to import, so only a file in its container loads it."""
    if start.startswith(_HDR_STARTS):
        raise UserError("an HDR image (OpenEXR or Radiance), which has no one look in sRGB; export it as SDR")
    if start[4:] != b"ftyp":
        return Image.open(stream, formats=_FORMATS)
    import pillow_heif

    pillow_heif.register_heif_opener()
    return Image.open(stream, formats=("AVIF", "HEIF"))


def _read(image: Image.Image, stream: BinaryIO, size: int, exact: bool) -> np.ndarray:
    stored = image.size
    target = _scaled(stored, size)
    wanted = (2 * target[0], 2 * target[1]) if exact else target
    # JPEG can be decoded at 1/2, 1/4 or 1/8 scale. Twice the target leaves the last step to Lanczos.
    draft = image.draft(None, wanted) if image.format in ("JPEG", "MPO") else None
    needed = decode_bytes(image, stored)
    check_limits(str(image.format), stored, needed)
    profile = colour_profile(image, stream)
    with memory_gate.holding(needed):
        try:
            small = _shrink(image, size, exact, draft[1][2:] if draft else None)
            profile, orientation = image.info.get("icc_profile") or profile, _orientation(image)
        finally:
            image.close()  # frees the full picture before the next one is let in
    return _finish(small, profile, orientation)


def _read_master(stream: BinaryIO, size: int, exact: bool, tiff: bool, frame: int = 0) -> np.ndarray:
    """Read a TIFF or JPEG 2000 file. Only these import tifffile and imagecodecs."""
    if tiff:
        from scmfa.dataset.tiff import open_tiff

        master = open_tiff(stream, frame)
    else:
        from scmfa.dataset.jpeg2000 import open_jpeg2000

        master = open_jpeg2000(stream)
    check_limits(master.format, master.size, master.memory)
    refuse_hdr_profile(master.profile or b"")
    # The picture is mirrored before it is reduced, so that it gives the very pixels of its upright copy.
    across, down = master.orientation in (2, 3, 7, 8), master.orientation in (3, 4, 6, 7)
    (width, height), side = master.size, _box_side(master.size, size, exact)

    def mirrored(rows: _Rows, top: int, bottom: int) -> Image.Image:
        band = ImageOps.flip(rows(height - bottom, height - top)) if down else rows(top, bottom)
        return ImageOps.mirror(band) if across else band

    with memory_gate.holding(master.memory):
        reduced = _reduce(partial(mirrored, master.load()), master.size, side)
    extent = master.size
    if master.orientation in (5, 6, 7, 8):
        reduced, extent = reduced.transpose(Image.Transpose.TRANSPOSE), (height, width)
    return _finish(_resample(reduced, extent, side, size) if exact else reduced, master.profile, 1)


def _finish(small: Image.Image, profile: bytes | None, orientation: int) -> np.ndarray:
    small = to_srgb(small, profile)
    return np.array(small.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else small)


def _scaled(shape: tuple[float, float], size: int) -> tuple[int, int]:
    width, height = (max(1, round(side * size / max(shape))) for side in shape)
    return width, height


def _shrink(image: Image.Image, size: int, exact: bool, extent: tuple[float, float] | None) -> Image.Image:
    """Opaque 8-bit pixels at the working size. `extent` is the fractional size of a JPEG decoded at a small scale."""
    convert = band_converter(image)
    image.load()
    side = _box_side(image.size, size, exact)
    if side == 1:
        reduced = convert(image)
    else:
        reduced = _reduce(lambda top, bottom: convert(image.crop((0, top, image.width, bottom))), image.size, side)
    return _resample(reduced, extent or image.size, side, size) if exact else reduced.copy()


def _box_side(shape: tuple[int, int], size: int, exact: bool) -> int:
    """Box averaging stops at three times the working size, where its blur no longer shows after Lanczos."""
    return max(1, max(shape) // (3 * size if exact else size))


def _reduce(rows: _Rows, shape: tuple[int, int], side: int) -> Image.Image:
    """Average over boxes band by band, so that no conversion ever copies the whole scan."""
    width, height = shape
    step = side * max(1, _BAND_PIXELS // (side * width))
    for top in range(0, height, step):
        band = rows(top, min(top + step, height)).reduce(side)
        if top == 0:
            reduced = Image.new(band.mode, (band.width, -(-height // side)))
        reduced.paste(band, (0, top // side))
    return reduced


def _resample(reduced: Image.Image, extent: tuple[float, float], side: int, size: int) -> Image.Image:
    """The last step, from boxes of this `side` over a picture of this `extent`. At the same size it is a plain copy."""
    box = (0, 0, extent[0] / side, extent[1] / side)
    return reduced.resize(_scaled(extent, size), Image.Resampling.LANCZOS, box=box)


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation that a loaded picture still has. The TIFF and HEIF readers turn it and clear the tag."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata does not spoil sound pixels
        return 1
