"""Appearance: a short, label-free vector for each work, in which nearness is resemblance.

A PCA basis over the fused features would be larger than all the rest of a model. So the features are first folded into
a count sketch, which keeps inner products to within about 1 / sqrt(SKETCH_SIZE), and the PCA runs on that.
"""

import numpy as np

from scmfa.pca import kernel_spectrum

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
    values, vectors = kernel_spectrum(sketches @ sketches.T).leading(DIMENSIONS)
    return sketches.T @ (vectors / np.sqrt(values)) if len(values) else np.zeros((SKETCH_SIZE, 1))
