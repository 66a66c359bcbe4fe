"""Stored samples to the colours that a viewer shows: bit depth, transparency and ICC profiles."""

import io
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

_OPAQUE_MODES = ("RGB", "L", "CMYK", "LAB")


def band_converter(image: Any) -> Callable[[Image.Image], Image.Image]:
    """A function from any crop of a freshly opened image to opaque 8-bit RGB, L, CMYK or LAB, as seen on white."""
    if image.format == "PNG" and "transparency" in image.info and image.tile:
        _match_colour_key(image.info, image.tile[0].args)
    if image.mode == "F" or image.mode.startswith("I"):
        tags = getattr(image, "tag_v2", {})
        if image.mode.startswith("I;16"):
            white = 2 ** tags.get(Tag.BitsPerSample, (16,))[0] - 1
        else:
            # Floats and 32-bit integers declare no white, so take the usual scale that holds them, less overshoot.
            brightest = image.getextrema()[1]
            white = next((top for top in (1, 255, 65535, 2**31) if brightest < 2 * top), brightest)
        return partial(_grey_to_8_bits, white=white, inverted=tags.get(Tag.PhotometricInterpretation) == 0)
    return _on_white


def _match_colour_key(info: dict[str, Any], raw_mode: str) -> None:
    """Pillow brings PNG samples to 8 bits but leaves the transparent colour at the file's depth."""
    key = info["transparency"]
    if raw_mode == "RGB;16B":
        info["transparency"] = tuple(value >> 8 for value in key)
    elif raw_mode in ("L;2", "L;4") and key <= (top := 2 ** int(raw_mode[-1]) - 1):
        info["transparency"] = key * 255 // top


def _grey_to_8_bits(band: Image.Image, white: float, inverted: bool) -> Image.Image:
    samples = np.asarray(band)
    tones = np.nan_to_num(samples * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8)
    if inverted:
        tones = 255 - tones
    if "transparency" in band.info:
        tones[samples == band.info["transparency"]] = 255
    return Image.fromarray(tones)


def _on_white(band: Image.Image) -> Image.Image:
    if band.has_transparency_data:
        band = band.convert("RGBA")
        white = Image.new("RGB", band.size, "white")
        white.paste(band, mask=band)
        return white
    return band if band.mode in _OPAQUE_MODES else band.convert("L" if band.mode == "1" else "RGB")


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert through the embedded profile. With none, or with a damaged one, the samples are taken as sRGB."""
    if isinstance(profile, bytes) and image.mode != "LAB":
        space = profile[16:20]
        if space == b"GRAY" and image.mode == "RGB":  # grey with transparency arrives as RGB
            source = image.convert("L") if np.ptp(np.asarray(image), axis=2).max() == 0 else image
        else:
            source = image.convert("RGB") if space == b"RGB " and image.mode == "L" else image
        if transform := _transform(profile, source.mode):
            return transform.apply(source)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> Any:
    """The transform from a profile to sRGB; None if it cannot be built or if it changes nothing."""
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        # Most profiles are sRGB under one name or another, and applying them would only add rounding.
        probe = np.indices((6, 6, 6), dtype=np.uint8).reshape(3, 1, -1).T * np.uint8(51)
        if np.abs(np.asarray(transform.apply(Image.fromarray(probe)), dtype=int) - probe).max() <= 1:
            return None
    return transform
