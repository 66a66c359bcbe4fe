"""A picture and its channels in the paper's eight colour spaces."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from scmfa.errors import UserError
from scmfa.features.simd import kernel

SPACES = {
    "rgb": ("r", "g", "b"),
    "ycbcr": ("y", "cb", "cr"),
    "yiq": ("y", "i", "q"),
    "lab": ("l", "a", "b"),
    "orgb": ("l", "c1", "c2"),
    "xyz": ("x", "y", "z"),
    "yuv": ("y", "u", "v"),
    "hsv": ("h", "s", "v"),
}
CHANNELS = tuple(f"{space}.{component}" for space, components in SPACES.items() for component in components)
_ALIASES = {"yiq.y": "ycbcr.y", "yuv.y": "ycbcr.y", "orgb.l": "ycbcr.y", "yuv.u": "ycbcr.cb", "yuv.v": "ycbcr.cr"}

# Weights on R, G and B, up to scale.
_LINEAR = {
    "rgb.r": (1.0, 0.0, 0.0),
    "rgb.g": (0.0, 1.0, 0.0),
    "rgb.b": (0.0, 0.0, 1.0),
    "ycbcr.y": (0.299, 0.587, 0.114),
    "ycbcr.cb": (-0.299, -0.587, 0.886),
    "ycbcr.cr": (0.701, -0.587, -0.114),
    "yiq.i": (0.5959, -0.2746, -0.3213),
    "yiq.q": (0.2115, -0.5227, 0.3112),
    "xyz.x": (0.412453, 0.357580, 0.180423),
    "xyz.y": (0.212671, 0.715160, 0.072169),
    "xyz.z": (0.019334, 0.119193, 0.950227),
}
_LEVELS = np.linspace(0, 1, 256)
_LIGHT = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)  # sRGB without its gamma
# Lab's cube root as a table, which is several times faster to read than the root is to take.
_STEPS = 4096
_SHARES = np.arange(_STEPS + 2) / _STEPS
_LIGHTNESS = np.where(_SHARES > (6 / 29) ** 3, np.cbrt(_SHARES), _SHARES * (841 / 108) + 4 / 29).astype(np.float32)


def canonical_channel(name: str) -> str:
    """The one name shared by channels that are equal up to scale, such as the luma of YCbCr, YIQ, YUV and oRGB."""
    if name not in CHANNELS:
        raise UserError(f"unknown channel {name!r}: choose from {', '.join(CHANNELS)}")
    return _ALIASES.get(name, name)


class Picture:
    """An sRGB image, uint8 (h, w, 3), whose channels are computed on first use and then kept.

    Every channel is shifted and scaled into [0, 1], so that any descriptor takes any channel. For Lab that is
    L / 100, (a + 128) / 255 and (b + 128) / 255; for oRGB's chroma it is (C + 1) / 2.
    """

    def __init__(self, rgb: np.ndarray) -> None:
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
            raise UserError(f"a picture is a uint8 array of shape (h, w, 3), not {rgb.dtype} of shape {rgb.shape}")
        self.rgb = np.require(rgb, requirements=["C", "W"])
        self._channels: dict[str, np.ndarray] = {}

    def channel(self, name: str) -> np.ndarray:
        """The channel named "space.component", as float32 (h, w). It is shared, so do not write to it."""
        name = canonical_channel(name)
        if name not in self._channels:
            space = name.partition(".")[0]
            if name in _LINEAR:
                self._channels[name] = _mix(self.rgb, _linear_tables(name))
            else:
                planes = _NONLINEAR[space](self)
                self._channels.update({f"{space}.{component}": plane for component, plane in planes.items()})
        return self._channels[name]

    @cached_property
    def mirrored(self) -> "Picture":
        """The picture flipped left to right."""
        # Whole pixels move as 3-byte items, which is several times faster than moving single bytes.
        return Picture(self.rgb.view("V3")[:, ::-1].copy().view(np.uint8))


@kernel
def _add_lookups(pixels: np.ndarray, tables: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = tables[0, pixels[3 * i]] + tables[1, pixels[3 * i + 1]] + tables[2, pixels[3 * i + 2]]


def _mix(rgb: np.ndarray, tables: np.ndarray) -> np.ndarray:
    out = np.empty(rgb.shape[:2], np.float32)
    _add_lookups(rgb.reshape(-1), tables.astype(np.float32, copy=False), out.reshape(-1))
    return out


@cache
def _linear_tables(name: str) -> np.ndarray:
    weights = np.array(_LINEAR[name])[:, None]
    levels = _LIGHT if name.startswith("xyz") else _LEVELS
    return ((weights * levels - np.minimum(weights, 0)) / np.abs(weights).sum()).astype(np.float32)


@kernel
def _interpolate(table: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(values)):
        place = values[i] * np.float32(_STEPS)
        below = np.uint32(place)
        out[i] = table[below] + (table[below + 1] - table[below]) * (place - np.float32(below))


def _lightness(channel: np.ndarray) -> np.ndarray:
    out = np.empty_like(channel)
    _interpolate(_LIGHTNESS, channel.reshape(-1), out.reshape(-1))
    return out


def _lab(picture: Picture) -> dict[str, np.ndarray]:
    x, y, z = (_lightness(picture.channel(f"xyz.{component}")) for component in "xyz")
    return {"l": 1.16 * y - 0.16, "a": (x - y) * (500 / 255) + 128 / 255, "b": (y - z) * (200 / 255) + 128 / 255}


def _orgb(picture: Picture) -> dict[str, np.ndarray]:
    c1, c2 = (_mix(picture.rgb, np.outer(weights, _LEVELS)) for weights in ((0.5, 0.5, -1), (0.866, -0.866, 0)))
    radius, angle = np.sqrt(c1 * c1 + c2 * c2) / 2, np.arctan2(c2, c1)
    # 1.5 t up to a sixth of a turn and half that slope beyond, which puts red and green on one axis.
    angle = 0.75 * (angle + np.clip(angle, -np.pi / 3, np.pi / 3))
    return {"c1": radius * np.cos(angle) + 0.5, "c2": radius * np.sin(angle) + 0.5}


def _hsv(picture: Picture) -> dict[str, np.ndarray]:
    r, g, b = (picture.channel(f"rgb.{component}") for component in "rgb")
    value = np.maximum(np.maximum(r, g), b)
    chroma = value - np.minimum(np.minimum(r, g), b)
    sixths = np.where(value == r, g - b, np.where(value == g, b - r + 2 * chroma, r - g + 4 * chroma))
    hue = sixths / np.maximum(6 * chroma, 1e-6)
    return {"h": hue + (hue < 0), "s": chroma / np.maximum(value, 1e-6), "v": value}


_NONLINEAR: dict[str, Callable[[Picture], dict[str, np.ndarray]]] = {"lab": _lab, "orgb": _orgb, "hsv": _hsv}
