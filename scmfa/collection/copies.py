"""Recognising the same picture after resizing or recompression.

A fingerprint is a thumbnail with a short key in front. The key, a unit vector of the thumbnail's lowest frequencies,
finds candidates cheaply, and the thumbnails then decide.
"""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from scmfa.collection.splits import join

_KEY, _SIDE, _COLOUR_SIDE = 32, 28, 8
_LUMA = slice(_KEY, _KEY + _SIDE**2)
_CHROMA = slice(_LUMA.stop, _LUMA.stop + 2 * _COLOUR_SIDE**2)
FINGERPRINT_SIZE = _CHROMA.stop + 1  # the last byte is the aspect ratio

_KEY_COSINE = 0.93
_LEAF, _TREES, _BATCH = 256, 16, 2048
_COSINES = np.cos(np.pi * np.arange(6)[:, None] * (np.arange(_SIDE) + 0.5) / _SIDE)


def fingerprint(pixels: np.ndarray) -> np.ndarray:
    """uint8 (h, w, 3) to uint8 (FINGERPRINT_SIZE,)."""
    small = Image.fromarray(pixels).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).convert("YCbCr")
    luma = np.asarray(small)[..., 0]
    chroma = np.asarray(small.resize((_COLOUR_SIDE, _COLOUR_SIDE), Image.Resampling.BILINEAR))[..., 1:]
    key = (_COSINES @ (luma - luma.mean()) @ _COSINES.T).ravel()[1 : _KEY + 1] + 1e-3
    key = np.round(127 * key / np.linalg.norm(key)).astype(np.int8)
    aspect = np.clip(round(128 + 40 * np.log(pixels.shape[1] / pixels.shape[0])), 0, 255)
    return np.concatenate([key.view(np.uint8), luma.ravel(), chroma.ravel(), np.array([aspect], np.uint8)])


def _keys(fingerprints):
    return fingerprints[..., :_KEY].view(np.int8).astype(np.float32) / 127


def _same(a, b):
    a, b = (x[:, _LUMA] - x[:, _LUMA].mean(1, keepdims=True) for x in (a, b))
    return (a * b).sum(1) > 0.98 * np.sqrt((a * a).sum(1) * (b * b).sum(1))


def copies_of(fingerprint: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
    near = np.flatnonzero(_keys(fingerprints) @ _keys(fingerprint) > _KEY_COSINE)
    return near[_same(fingerprint[None], fingerprints[near])]


def copy_groups(fingerprints: np.ndarray) -> np.ndarray:
    roots = np.arange(len(fingerprints))
    keys = _keys(fingerprints)
    for i in range(0, len(keys), 256):
        a, b = np.nonzero(keys[i : i + 256] @ keys.T > _KEY_COSINE)
        same = _same(fingerprints[a + i], fingerprints[b])
        roots = join(roots, a[same] + i, b[same])
    return np.unique(roots, return_inverse=True)[1]
