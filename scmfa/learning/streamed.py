"""The supervised chain for large collections, in time and memory that grow in step with the number of works.

The class codes are regressed on the full vectors by block Gauss-Seidel on the dual system (X X' + rho I) A = T. Each
step solves one block of rows exactly and adds X_b' dA to the primal weights, so no other block is read. The result is
the regularised null space of the exact path, and every later stage is shared with it.
"""

from collections.abc import Callable

import numpy as np

from scmfa.collection.splits import assign_folds
from scmfa.errors import UserError
from scmfa.learning.classifier import fit_head
from scmfa.learning.fit import Fit
from scmfa.learning.graphs import members
from scmfa.learning.mfa import class_codes
from scmfa.learning.ridge import kernel_variance
from scmfa.learning.settings import Settings

Reader = Callable[[np.ndarray], np.ndarray]

# There is no closed form for held-out values here, so each fold has a regression of its own that never sees it.
_FOLDS = 3
# Steps shrink to nothing over this last share of the run, or the final blocks would outweigh the others.
_COOLING = 2 / 3


def fit_streamed(
    read: Reader,
    y: np.ndarray,
    groups: np.ndarray,
    settings: Settings,
    seed: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Fit:
    """Fit on vectors that `read(rows)` gives as float32 (len(rows), D). The coefficients are (D, d)."""
    if settings.features == "regular":
        raise UserError('A large collection has irregular features only: set features to "complete" or "irregular".')
    codes = class_codes(y, settings.irregular_dimensions)
    folds = assign_folds(y, groups, _FOLDS, seed)
    weights, intercept, base = regress(read, codes.astype(np.float32)[y], folds, settings, seed, progress)
    mapping, head, probabilities = fit_head(base, base.__getitem__, codes, y, groups, folds, settings, seed)
    return Fit(weights.T @ mapping.astype(np.float32), intercept @ mapping, head, base @ mapping, probabilities)


def regress(
    read: Reader,
    targets: np.ndarray,
    folds: np.ndarray,
    settings: Settings,
    seed: int,
    progress: Callable[[int, int], None],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ridge weights (k, D) and intercept (k,) for targets (n, k), and each row's value (n, k) without its fold."""
    rng = np.random.default_rng(seed)
    # Shuffling spreads the views of a work over many blocks, so that one epoch meets the work many times.
    blocks = [
        np.sort(block)
        for rows in members(folds)
        for block in np.array_split(rng.permutation(rows), -(-len(rows) // settings.block_size))
    ]
    order = np.concatenate([rng.permutation(len(blocks)) for _ in range(settings.epochs)])
    variance, width = _measure(read(np.sort(rng.permutation(len(folds))[: settings.block_size])))
    penalty = settings.ridge * variance

    # Regression f leaves fold f out, and the last leaves nothing out.
    models = range(folds.max() + 2)
    weights = [np.zeros((targets.shape[1], width), np.float32) for _ in models]
    intercepts = np.zeros((len(models), targets.shape[1]), np.float32)
    duals = np.zeros((len(models), *targets.shape), np.float32)
    update = np.empty_like(weights[0])
    inverses: dict[int, np.ndarray] = {}
    for step, index in enumerate(order):
        rows = blocks[index]
        vectors = read(rows)
        if index not in inverses:
            # The intercept is the weight of one more, constant, feature with the square `variance`.
            system = vectors @ vectors.T + variance + penalty * np.eye(len(rows))
            inverses[index] = np.linalg.inv(system).astype(np.float32)
        rate = min(1.0, (1 - step / len(order)) / _COOLING)
        for model in models:
            if model != folds[rows[0]]:
                error = targets[rows] - vectors @ weights[model].T - intercepts[model] - penalty * duals[model, rows]
                change = rate * inverses[index] @ error
                duals[model, rows] += change
                intercepts[model] += variance * change.sum(axis=0)
                weights[model] += np.matmul(change.T, vectors, out=update)
        del vectors  # a block is large, and the next is read before this name is rebound
        progress(step + 1, len(order) + len(blocks))

    held_out = np.empty(targets.shape)
    for step, rows in enumerate(blocks, len(order)):
        held_out[rows] = read(rows) @ weights[folds[rows[0]]].T + intercepts[folds[rows[0]]]
        progress(step + 1, len(order) + len(blocks))
    return weights[-1], intercepts[-1], held_out


def _measure(vectors: np.ndarray) -> tuple[float, int]:
    return kernel_variance(vectors @ vectors.T), vectors.shape[1]
