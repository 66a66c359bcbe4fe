"""Colour spaces that a file declares by number (CICP, ITU-T H.273): `nclx` in HEIC and AVIF, and `cICP` in PNG."""

import io
import struct
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np

from scmfa.dataset.boxes import Box, boxes
from scmfa.errors import UserError

_D65 = (0.3127, 0.3290)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_BT601 = (0.630, 0.340, 0.310, 0.595, 0.155, 0.070)
# H.273 table 2: the white point, then x and y of red, green and blue.
_PRIMARIES = {
    1: (_D65, (0.640, 0.330, 0.300, 0.600, 0.150, 0.060)),
    4: ((0.310, 0.316), (0.670, 0.330, 0.210, 0.710, 0.140, 0.080)),
    5: (_D65, (0.640, 0.330, 0.290, 0.600, 0.150, 0.060)),
    6: (_D65, _BT601),
    7: (_D65, _BT601),
    9: (_D65, (0.708, 0.292, 0.170, 0.797, 0.131, 0.046)),
    11: ((0.314, 0.351), _P3),
    12: (_D65, _P3),
    22: (_D65, (0.630, 0.340, 0.295, 0.605, 0.155, 0.077)),
}
# H.273 table 3. The video curves describe a camera, and its pictures are meant for a screen like sRGB's.
_SRGB_CURVES = frozenset({0, 1, 2, 6, 7, 11, 12, 13, 14, 15})
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}
_HDR_CURVES = {16: "PQ", 18: "HLG"}


def colour_profile(image: Any, stream: BinaryIO | None) -> bytes | None:
    """The ICC profile of a Pillow image: its own, or one for the colour space that it declares. Refuses HDR."""
    codes = None
    if stream is not None and image.format in ("AVIF", "HEIF", "PNG"):
        position = stream.tell()
        codes = _png_codes(stream) if image.format == "PNG" else _heif_codes(stream)
        stream.seek(position)
    if codes is None and (nclx := image.info.get("nclx_profile")):
        codes = nclx["color_primaries"], nclx["transfer_characteristics"]
    profile = image.info.get("icc_profile")
    if codes:
        _refuse_hdr(codes[1])
    if profile and isinstance(profile, bytes):
        refuse_hdr_profile(profile)
        return profile
    return _profile_for(*codes) if codes else None


def refuse_hdr_profile(profile: bytes) -> None:
    """Raise if an ICC profile's `cicp` tag names an HDR curve."""
    table_end = min(132 + 12 * int.from_bytes(profile[128:132]), len(profile))
    for entry in range(132, table_end, 12):
        if profile[entry : entry + 4] == b"cicp":
            start = int.from_bytes(profile[entry + 4 : entry + 8])
            _refuse_hdr(int.from_bytes(profile[start + 9 : start + 10]))


def _refuse_hdr(curve: int) -> None:
    if curve in _HDR_CURVES:
        raise UserError(f"an HDR image ({_HDR_CURVES[curve]} curve), which has no one look in sRGB; export it as SDR")


@lru_cache(maxsize=32)
def _profile_for(primaries: int, curve: int) -> bytes | None:
    primaries = 1 if primaries in (0, 2) else primaries  # unspecified
    if primaries == 1 and curve in _SRGB_CURVES:
        return None
    if primaries not in _PRIMARIES or not (curve in _SRGB_CURVES or curve in _GAMMAS):
        raise UserError(f"its colour space (CICP {primaries}/{curve}) is not supported; export it as sRGB")
    return rgb_profile(*_PRIMARIES[primaries], _GAMMAS.get(curve))


def rgb_profile(white: tuple[float, float], primaries: tuple[float, ...], gamma: float | None) -> bytes:
    """An ICC profile from xy chromaticities, with sRGB's curve if there is no `gamma`."""
    from imagecodecs import cms_profile

    tones = np.linspace(0, 1, 1024)
    light = tones**gamma if gamma else np.where(tones < 0.04045, tones / 12.92, ((tones + 0.055) / 1.055) ** 2.4)
    curve = np.rint(light * 65535).astype(np.uint16)
    return cms_profile("rgb", whitepoint=white, primaries=primaries, transferfunction=curve)


def _png_codes(stream: BinaryIO) -> tuple[int, int] | None:
    stream.seek(8)
    while len(header := stream.read(8)) == 8 and header[4:] != b"IDAT":
        if header[4:] == b"cICP":
            return struct.unpack("BB", stream.read(2))
        stream.seek(int.from_bytes(header[:4]) + 4, io.SEEK_CUR)
    return None


def _heif_codes(stream: BinaryIO) -> tuple[int, int] | None:
    """The primary picture's codes. Other items have their own: a gain map's HDR version of an SDR picture, for one."""

    def inside(box: Box | None, skip: int = 0) -> dict[bytes, Box]:
        return {child.kind: child for child in boxes(stream, box.start + skip, box.end)} if box else {}

    meta = inside(next((box for box in boxes(stream) if box.kind == b"meta"), None), skip=4)
    parts = inside(meta.get(b"iprp"))
    if b"pitm" not in meta or b"ipco" not in parts or b"ipma" not in parts:
        return None
    properties = list(boxes(stream, parts[b"ipco"].start, parts[b"ipco"].end))
    for number in _properties_of(int.from_bytes(meta[b"pitm"].read(stream)[4:]), parts[b"ipma"].read(stream)):
        if 0 < number <= len(properties) and properties[number - 1].kind == b"colr":
            content = properties[number - 1].read(stream)
            if content.startswith(b"nclx"):
                return struct.unpack_from(">HH", content, 4)
    return None


def _properties_of(item: int, associations: bytes) -> list[int]:
    """The numbers, from 1, that an `ipma` box gives an item. The top bit of each is a flag."""
    id_bytes, number_bytes = 4 if associations[0] else 2, 2 if associations[3] & 1 else 1
    entries = io.BytesIO(associations[8:])
    while owner := entries.read(id_bytes):
        numbers = [int.from_bytes(entries.read(number_bytes)) for _ in range(int.from_bytes(entries.read(1)))]
        if int.from_bytes(owner) == item:
            return [number % 2 ** (8 * number_bytes - 1) for number in numbers]
    return []
