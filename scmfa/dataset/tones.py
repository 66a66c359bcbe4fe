"""Stored samples to the colours that a viewer shows: bit depth, transparency and ICC profiles."""

import io
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from scmfa.errors import UserError

_OPAQUE_MODES = ("RGB", "L", "CMYK", "LAB")


def band_converter(image: Any) -> Callable[[Image.Image], Image.Image]:
    """A function from any crop of a freshly opened image to opaque 8-bit RGB, L, CMYK or LAB, as seen on white."""
    if image.format == "PNG" and "transparency" in image.info and image.tile:
        _match_colour_key(image.info, image.tile[0].args)
    # A TIFF that the caller has loaded comes here. Pillow neither scales its 12-bit samples nor inverts deep ones.
    tags = getattr(image, "tag_v2", {})
    to_grey = partial(_grey_to_8_bits, inverted=tags.get(ExifTags.Base.PhotometricInterpretation) == 0)
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        return partial(to_grey, white=2 ** tags.get(ExifTags.Base.BitsPerSample, (16,))[0] - 1)
    if image.mode in ("F", "I"):
        sample = image.resize((min(image.width, 512), min(image.height, 512)), Image.Resampling.NEAREST)
        return partial(to_grey, white=white_level(np.asarray(sample)))
    return _on_white


def white_level(samples: np.ndarray) -> float:
    """The value of white for floats, signed and 32-bit integers, which declare none: the usual scale that they fit.

    The extreme hundredth of the samples at each end is left out, because sharpening overshoots.
    """
    values = samples[np.isfinite(samples)].astype(np.float64)
    if not values.size:
        raise UserError("none of its samples is a number; export it again")
    low, middle, high = np.percentile(values, (1, 50, 99))
    if samples.dtype.kind == "f":
        # Light far above 1 in a picture that is mostly below it is HDR, and not a dark picture on a larger scale.
        whole = (values == values.round()).all()
        scales = [1] + [top for top in (255, 65535) if whole or (high > top / 8 and middle > top / 64)]
    else:
        largest = np.iinfo(samples.dtype).max
        scales = [top for top in (1, 255, 65535) if values.max() <= top < largest] + [largest]
    white = next((top for top in scales if high <= 1.25 * top), None)
    if white is None or low < -0.25 * white:
        raise UserError(
            f"HDR or measured data: its samples run from {values.min():.3g} to {values.max():.3g}, and not from black "
            "to white; export it with 8 or 16 bits a channel"
        )
    return white


def to_8_bits(samples: np.ndarray, white: float) -> np.ndarray:
    if samples.dtype == np.uint8 and white == 255:
        return samples
    return np.nan_to_num(samples * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8)


def _match_colour_key(info: dict[str, Any], raw_mode: str) -> None:
    """Pillow brings PNG samples to 8 bits but leaves the transparent colour at the file's depth."""
    key = info["transparency"]
    if raw_mode == "RGB;16B":
        info["transparency"] = tuple(value >> 8 for value in key)
    elif raw_mode in ("L;2", "L;4") and key <= (top := 2 ** int(raw_mode[-1]) - 1):
        info["transparency"] = key * 255 // top


def _grey_to_8_bits(band: Image.Image, white: float, inverted: bool) -> Image.Image:
    samples = np.asarray(band)
    tones = to_8_bits(samples, white)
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
