"""An archival master as its header describes it, and its stored samples turned into 8-bit bands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import imagecodecs
import numpy as np
from PIL import Image

from scmfa.dataset.tones import to_8_bits, to_srgb

CHANNELS = {"L": 1, "P": 1, "RGB": 3, "YCbCr": 3, "LAB": 3, "CMYK": 4}
_PAPER = {"L": (255,), "RGB": (255, 255, 255), "YCbCr": (255, 128, 128), "LAB": (255, 128, 128), "CMYK": (0, 0, 0, 0)}

Rows = Callable[[int, int], Image.Image]


@dataclass(frozen=True)
class Master:
    """A picture of which only the header has been read.

    `load` takes up to `memory` bytes. It gives a function from `top` and `bottom` to those rows, opaque and 8-bit.
    `profile` and `orientation` are still to be applied to them.
    """

    format: str
    size: tuple[int, int]
    memory: int
    load: Callable[[], Rows]
    profile: bytes | None
    orientation: int = 1


@dataclass(frozen=True)
class Encoding:
    """What stored samples mean. The colour channels come first, and any others but `alpha` are ignored."""

    mode: str  # a key of CHANNELS; in "LAB", a* and b* are neutral at half of the range
    white: float
    alpha: int | None = None
    premultiplied: bool = False
    inverted: bool = False
    palette: np.ndarray | None = None  # uint8 (colours, 3)
    linear_profile: bytes | None = None  # applied here, because 8 bits of linear light lose the shadows

    def band(self, samples: np.ndarray) -> Image.Image:
        """Samples (h, w, channels) as an opaque 8-bit RGB, L, CMYK or LAB image, as seen on white."""
        mode, colour = self.mode, samples[..., : CHANNELS[self.mode]]
        opacity = None if self.alpha is None else samples[..., self.alpha, None] / np.float32(self.white)
        if opacity is not None and self.premultiplied:
            colour = colour / np.maximum(opacity, np.float32(1e-6))
        if self.palette is not None:
            mode, tones = "RGB", self.palette[colour[..., 0].astype(np.intp)]
        elif self.linear_profile:
            mode, tones = "RGB", _linear_to_srgb(colour / np.float32(self.white), self.linear_profile)
        elif mode == "LAB" and self.white == 65535:
            tones = to_8_bits(colour / np.array([257, 256, 256], np.float32), 255)
        elif mode != "L" and colour.dtype == np.uint16 and self.white == 65535:
            tones = (colour >> 8).astype(np.uint8)  # as Pillow reads the same samples from a PNG
        else:
            tones = to_8_bits(colour, self.white)
        if self.inverted:
            tones = 255 - tones
        if opacity is not None:
            opacity = np.nan_to_num(opacity).clip(0, 1)
            tones = np.rint(tones * opacity + np.array(_PAPER[mode], np.float32) * (1 - opacity)).astype(np.uint8)
        if mode == "LAB":
            tones = tones ^ np.array([0, 128, 128], np.uint8)  # Pillow takes a* and b* as signed bytes
        image = Image.frombytes(mode, tones.shape[1::-1], tones.tobytes())
        return image.convert("RGB") if mode == "YCbCr" else image


@lru_cache(maxsize=32)
def is_linear(profile: bytes | None, mode: str) -> bool:
    """Whether a profile for this mode shows half of the range much lighter than sRGB does: at 188, if linear."""
    if not profile or (mode, profile[16:20]) not in (("RGB", b"RGB "), ("L", b"GRAY")):
        return False
    return bool(np.asarray(to_srgb(Image.new("L", (1, 1), 128).convert(mode), profile)).min() > 170)


def _linear_to_srgb(shares: np.ndarray, profile: bytes) -> np.ndarray:
    deep = np.ascontiguousarray(np.rint(np.nan_to_num(shares).clip(0, 1) * 65535), dtype=np.uint16)
    grey = deep.shape[2] == 1
    return imagecodecs.cms_transform(
        deep[..., 0] if grey else deep,
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace="gray" if grey else "rgb",
        outcolorspace="rgb",
        outdtype=np.uint8,
        flags=imagecodecs.CMS.FLAGS.NOOPTIMIZE,  # the optimised table is too coarse near black
    )
