"""The descriptors that a preset can name.

A descriptor is ``f(channel, **options) -> (positions, descriptors)``, optionally with ``strengths`` as a third item:
a float32 (h, w) channel in [0, 1] gives (n, 2) pixel positions as x, y and (n, d) float32 descriptors. A descriptor
whose first parameter is called ``picture`` takes the whole `Picture` instead, and its block lists no channels.
"""

import linecache
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from scmfa.errors import UserError

Descriptor = Callable[..., Any]

DESCRIPTORS: dict[str, str | Descriptor] = {
    "sift": "scmfa.features.sift:dense_sift",
    "daisy": "scmfa.features.daisy:daisy",
    "weber_sift": "scmfa.features.weber:weber_sift",
    "color_statistics": "scmfa.features.color_statistics:color_statistics",
    "patches": "scmfa.features.patches:patches",
    "surf": "scmfa.features.surf:surf",
    "layout": "scmfa.features.layout:color_layout",
    "pixels": "scmfa.features.layout:pixel_colors",
}


def register_descriptor(name: str, function: str | Descriptor) -> None:
    """Make a function, or its "module:function" address, available to presets under ``name``.

    Parameters
    ----------
    name : str
        What a block's `descriptor` calls it.
    function : callable or str
        From a float32 (h, w) channel and its options to positions (n, 2) as x, y and descriptors (n, d).

    Examples
    --------
    >>> from functools import partial
    >>> from scmfa import Collection, FisherEncoder, dense_sift, register_descriptor
    >>> register_descriptor("coarse_sift", partial(dense_sift, step=8, bin_size=8))
    >>> paths = Collection.load("paintings/paintings.csv").paths[:4]
    >>> FisherEncoder("coarse_sift", n_components=4, n_dimensions=16).fit_transform(paths).shape
    (4, 128)
    """
    DESCRIPTORS[name] = function


def find_descriptor(name: str | Descriptor) -> Descriptor:
    """The descriptor registered under ``name``, imported on first use. A function stands for itself."""
    if callable(name):
        return name
    if name not in DESCRIPTORS:
        raise UserError(f"unknown descriptor {name!r}: choose from {', '.join(DESCRIPTORS)}")
    entry = DESCRIPTORS[name]
    return resolve_name(entry) if isinstance(entry, str) else entry


def own_code(name: str | Descriptor) -> list[str]:
    """The file or notebook cell that defines a user's descriptor, so that an edit is noticed. Ours give nothing."""
    entry = name if callable(name) else DESCRIPTORS.get(name)
    if entry is None or (isinstance(entry, str) and entry.startswith("scmfa.")):
        return []
    if isinstance(function := find_descriptor(name), partial):
        return [*own_code(function.func), repr((function.args, function.keywords))]
    if not (code := getattr(function, "__code__", None)) or str(function.__module__).startswith("scmfa."):
        return []
    linecache.checkcache(code.co_filename)
    return linecache.getlines(code.co_filename)
