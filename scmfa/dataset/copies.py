"""Recognising the same picture: resized, recompressed, or photographed again with the same framing.

A perceptual hash, which the manual calls a fingerprint, has four parts. The key, a unit vector of low frequencies,
finds candidates cheaply. A grey thumbnail, a smaller one of the colours, and a few single pixels then decide.
"""

import numpy as np
from PIL import Image
from threadpoolctl import ThreadpoolController

from scmfa.dataset.splits import join

_KEY, _SIDE, _COLOUR_SIDE, _N_PROBES = 48, 28, 8, 40
_LUMA = slice(_KEY, _KEY + _SIDE**2)
_CHROMA = slice(_LUMA.stop, _LUMA.stop + 2 * _COLOUR_SIDE**2)
_PROBES = slice(_CHROMA.stop, _CHROMA.stop + _N_PROBES)
HASH_SIZE = _PROBES.stop

_FREQUENCIES = np.arange(7)
_COSINES = np.cos(np.pi * _FREQUENCIES[:, None] * (np.arange(_SIDE) + 0.5) / _SIDE) / _SIDE
# Amplitude falls with frequency. Undoing that keeps "light above, dark below" from being the whole key.
_WHITENING = np.hypot(*np.meshgrid(_FREQUENCIES, _FREQUENCIES))
# Irrational steps fall in with no regular pattern.
_PROBE_POSITIONS = np.outer((0.7548777, 0.5698403), np.arange(1, _N_PROBES + 1)) % 1

_CANDIDATE_COSINE = 0.75
_KEY_TREES, _TONE_TREES, _LEAF = 14, 4, 256
_BATCH = 1024


def perceptual_hash(pixels: np.ndarray) -> np.ndarray:
    """A picture, uint8 (h, w, 3), to uint8 (HASH_SIZE,)."""
    small = Image.fromarray(pixels).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).convert("YCbCr")
    luma = np.asarray(small)[..., 0]
    chroma = np.asarray(small.resize((_COLOUR_SIDE, _COLOUR_SIDE), Image.Resampling.BILINEAR))[..., 1:]
    rows, columns = (_PROBE_POSITIONS * np.array(pixels.shape[:2])[:, None]).astype(int)
    probes = (pixels[rows, columns] @ (0.3, 0.59, 0.11)).astype(np.uint8)
    layout = (_COSINES @ luma @ _COSINES.T * _WHITENING).ravel()[1 : _KEY - 3]
    # The mean colour weighs little, so it only takes over in a picture that is nearly flat.
    means = [int(plane.sum()) / plane.size for plane in (luma, chroma[..., 0], chroma[..., 1])]
    key = np.concatenate([layout, [(mean - 128) / 50 for mean in (*means, 192)]])
    key = np.rint(127 * key / np.linalg.norm(key)).astype(np.int8)
    return np.concatenate([key.view(np.uint8), luma.ravel(), chroma.ravel(), probes])


def copies_of(query: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """The indices of the rows of `hashes` (n, F) that show the same picture as `query` (F,)."""
    key = _keys(query) / 127**2
    near = np.flatnonzero(np.einsum("ij,j->i", hashes[:, :_KEY].view(np.int8), key) > _CANDIDATE_COSINE)
    batches = np.split(near, range(_BATCH, len(near), _BATCH))
    return np.concatenate([batch[_same(query[None], hashes[batch])] for batch in batches])


def copy_groups(hashes: np.ndarray) -> np.ndarray:
    """Number the pictures of `hashes` (n, F) from 0 in order of appearance, with one number for all copies.

    Candidates are near neighbours within the leaves of random projection trees, so time grows as n log n.
    benchmarks/kernel_speed.py times this beside faiss.
    """
    n = len(hashes)
    if n == 0:
        return np.zeros(0, dtype=np.intp)
    earliest: dict[bytes, int] = {}
    roots = np.array([earliest.setdefault(row.tobytes(), i) for i, row in enumerate(hashes)])
    distinct = np.flatnonzero(roots == np.arange(n))
    keys = _keys(hashes)
    keys /= np.linalg.norm(keys, axis=1, keepdims=True).clip(min=1)
    rng, blas = np.random.default_rng(0), ThreadpoolController()
    tried = np.zeros(0, dtype=np.int64)
    # Keys survive a change of exposure. Tones tell apart the works of a series, which share one layout and so one key.
    for points in [_tones(hashes)] * _TONE_TREES + [keys] * _KEY_TREES:
        with blas.limit(limits=1):  # waking threads takes longer than these small products
            pairs = np.hstack([_neighbours(points, roots, leaf) for leaf in _leaves(points, distinct, rng)])
        pairs = pairs[:, np.einsum("ij,ij->i", *keys[pairs]) > _CANDIDATE_COSINE]
        codes = np.setdiff1d(pairs.min(axis=0) * n + pairs.max(axis=0), tried)
        tried = np.concatenate([tried, codes])
        first, second = np.divmod(codes, n)
        same = np.zeros(len(codes), dtype=bool)
        for start in range(0, len(codes), _BATCH):
            batch = slice(start, start + _BATCH)
            same[batch] = _same(hashes[first[batch]], hashes[second[batch]])
        roots = join(roots, first[same], second[same]) if same.any() else roots
    return np.unique(roots, return_inverse=True)[1]


def _keys(hashes: np.ndarray) -> np.ndarray:
    return hashes[..., :_KEY].view(np.int8).astype(np.float32)


def _tones(hashes: np.ndarray) -> np.ndarray:
    """A sparse sample of the thumbnails, (n, d), centred on mid grey."""
    return np.hstack([hashes[:, _LUMA][:, ::11], hashes[:, _CHROMA][:, ::3]]) - np.float32(128)


def _leaves(points: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Halve the members along random directions until the parts are small."""
    depth = ((len(members) - 1) // _LEAF).bit_length()
    parts = [members]
    for heights in rng.standard_normal((depth, points.shape[1]), dtype=np.float32) @ points.T:
        ordered = [part[np.argpartition(heights[part], len(part) // 2)] for part in parts]
        parts = [half for part in ordered for half in (part[: len(part) // 2], part[len(part) // 2 :])]
    return parts


def _neighbours(points: np.ndarray, roots: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    """Pairs (2, m): each member of a leaf with the nearest one that is not yet known to be its copy."""
    inside = points[leaf]
    closeness = inside @ inside.T
    closeness -= closeness.diagonal() / 2
    closeness[roots[leaf][:, None] == roots[leaf]] = -np.inf
    pairs = np.stack([leaf, leaf[closeness.argmax(axis=1)]])
    return pairs[:, roots[pairs[0]] != roots[pairs[1]]]


def _same(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether each pair of rows, (m or 1, F) and (m, F), shows one picture."""
    a, b = a.astype(np.float32), b.astype(np.float32)
    return _same_pixels(a, b) | _same_detail(a, b)


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])


def _same_pixels(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Equal but for the noise of resampling and compression. This is the only test that a plain picture can pass."""
    gap = a - b
    luma, contrast = gap[:, _LUMA], a[:, _LUMA].std(axis=1) + b[:, _LUMA].std(axis=1)
    return (
        (np.abs(luma.mean(axis=1)) <= 2)
        # Relative to the contrast, or all faint drawings on white paper would match.
        & (luma.std(axis=1) <= 0.8 + 0.025 * contrast)
        & (np.abs(luma).max(axis=1) <= 4 + 0.1 * contrast)
        & (_rms(gap[:, _CHROMA]) <= 2 + 0.01 * contrast)
        # Fine stripes vanish from a thumbnail, but not from single pixels.
        & (np.abs(gap[:, _PROBES]).mean(axis=1) <= 4 + 0.15 * (a[:, _PROBES].std(axis=1) + b[:, _PROBES].std(axis=1)))
    )


def _same_detail(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Rich detail that agrees in every ninth of the picture, whatever the exposure and the colour cast.

    A shared frame or outline agrees only in some ninths, and nested squares or colour fields have too little detail.
    """
    first, second = _detail(a), _detail(b)
    shared = np.einsum("...i,...i", first, second)
    energies = np.einsum("...i,...i", first, first), np.einsum("...i,...i", second, second)
    mean_energy = (energies[0] + energies[1]) / 2
    # The constant lets a ninth that is blank in both pictures agree.
    agreement = (shared + 8) / (mean_energy + 8)
    return (
        (np.minimum(*energies).mean(axis=1) > 0.2 * first.shape[2])
        & (shared.sum(axis=1) > 0.6 * mean_energy.sum(axis=1))
        & (agreement.min(axis=1) > 0.4)
        & (agreement[:, 4] > 0.6)  # in a wide frame or mount, the centre is all there is of the work
        & (_rms(a[:, _CHROMA] - b[:, _CHROMA]) < 28)
    )


def _detail(hashes: np.ndarray) -> np.ndarray:
    """The thumbnail's mixed derivative by ninths, (m, 9, 81). It is blind to bands and borders.

    Clipping it to [-1, 1] keeps a few strong edges from outvoting the rest.
    """
    luma = hashes[:, _LUMA].reshape(-1, _SIDE, _SIDE)
    detail = (np.diff(np.diff(luma, axis=1), axis=2) / 6).clip(-1, 1)
    third = _SIDE // 3
    return detail.reshape(-1, 3, third, 3, third).swapaxes(2, 3).reshape(-1, 9, third**2)
