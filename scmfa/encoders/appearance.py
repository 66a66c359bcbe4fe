"""Appearance: a short, label-free vector for each work, in which nearness is resemblance.

A PCA basis over the fused features would be larger than all the rest of a model. So the features are first folded into
a count sketch, which keeps inner products to within about 1 / sqrt(SKETCH_SIZE), and the PCA runs on that.
"""

import numpy as np

SKETCH_SIZE = 16384
DIMENSIONS = 256


def sketch(vectors: np.ndarray, salt: int, first: int = 0) -> np.ndarray:
    """(m, D) to (m, SKETCH_SIZE), from the bucket `first` on.

    The sketches of blocks with different `salt` add up to that of the joined blocks.
    """
    # Unlike a Generator's, the legacy stream is frozen, and stored models depend on these signs.
    signs = np.asarray(np.random.RandomState(salt).randint(0, 2, vectors.shape[1]), np.float32) * 2 - 1
    folded = np.zeros((len(vectors), SKETCH_SIZE), np.float32)
    for start in range(0, vectors.shape[1], SKETCH_SIZE):
        piece = vectors[:, start : start + SKETCH_SIZE]
        folded[:, : piece.shape[1]] += piece * signs[start : start + SKETCH_SIZE]
    return np.roll(folded, first, axis=1)


def principal_axes(sketches: np.ndarray) -> np.ndarray:
    """The leading axes (SKETCH_SIZE, at most DIMENSIONS) of centred sketches (n, SKETCH_SIZE)."""
    values, vectors = np.linalg.eigh(sketches @ sketches.T)
    values, vectors = values[::-1][:DIMENSIONS], vectors[:, ::-1][:, :DIMENSIONS]
    keep = max(1, np.count_nonzero(values > 1e-6 * values[0]))
    return sketches.T @ (vectors[:, :keep] / np.sqrt(np.maximum(values[:keep], np.float32(1e-12))))
