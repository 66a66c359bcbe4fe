"""The supervised chain for large collections, in time and memory that grow in step with the number of works.

The class codes are regressed on the full vectors by block Gauss-Seidel on the dual system (X X' + rho I) A = T. Each
step solves one block of rows exactly and adds X_b' dA to the primal weights, so no other block is read. The result is
the regularised null space of the exact path, and every later stage is shared with it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from scmfa.dataset.splits import assign_folds, members
from scmfa.errors import UserError
from scmfa.learning.classifier import fit_head
from scmfa.learning.fit import Fit
from scmfa.learning.mfa import class_codes
from scmfa.learning.ridge import kernel_variance
from scmfa.learning.settings import Settings

Slabs = Callable[[int], np.ndarray]  # a slab's number, to those columns of some rows, as float32

# There is no closed form for held-out values here, so each fold has a regression of its own that never sees it. The
# more folds, the closer those are to the final one, and the better the head that is fitted on their values. Time and
# memory go with the size of all the regressions' weights, so there are as many folds as this many weights allow.
_WEIGHTS = 125_000_000
_FEWEST_FOLDS, _MOST_FOLDS = 3, 10
# Steps shrink to nothing over this last share of the run, or the final blocks would outweigh the others.
_COOLING = 2 / 3


@dataclass(frozen=True)
class Stream:
    """Vectors too many to hold. `read(rows)` opens some rows, whose columns come in slabs of `widths`.

    Only a few slabs exist at a time, and `run` may map over them on threads.
    """

    read: Callable[[np.ndarray], Slabs]
    widths: Sequence[int]
    run: Callable[[Callable[[int], Any], range], Iterable[Any]] = map

    def over(self, slabs: Slabs, function: Callable[[int, np.ndarray], Any]) -> Iterable[Any]:
        """`function(number, slab)` of each slab, in order."""
        return self.run(lambda number: function(number, slabs(number)), range(len(self.widths)))

    def gram(self, slabs: Slabs) -> np.ndarray:
        return np.asarray(sum(self.over(slabs, lambda number, slab: slab @ slab.T)))

    def times(self, rows: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
        """The vectors of `rows` times a matrix (D, d), which is given slab by slab."""
        return np.asarray(sum(self.over(self.read(rows), lambda number, slab: slab @ matrices[number])))


def fit_streamed(
    stream: Stream,
    y: np.ndarray,
    groups: np.ndarray,
    settings: Settings,
    seed: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Fit:
    """Fit on the vectors of a stream. The coefficients are (D, d)."""
    if settings.features == "regular":
        raise UserError('A large collection has irregular features only: set features to "complete" or "irregular".')
    codes = class_codes(y, settings.irregular_dimensions)
    affordable = _WEIGHTS // (codes.shape[1] * sum(stream.widths)) - 1
    folds = assign_folds(y, groups, min(max(affordable, _FEWEST_FOLDS), _MOST_FOLDS), seed)
    weights, intercept, base = regress(stream, codes.astype(np.float32)[y], folds, settings, seed, progress)
    mapping, head, probabilities = fit_head(base, base.__getitem__, codes, y, groups, folds, settings, seed)
    return Fit(weights.T @ mapping.astype(np.float32), intercept @ mapping, head, base @ mapping, probabilities)


def regress(
    stream: Stream,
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
    variance = kernel_variance(stream.gram(stream.read(rng.permutation(len(folds))[: settings.block_size])))
    penalty = settings.ridge * variance

    # Regression f leaves fold f out, and the last leaves nothing out. Side by side, they share each matrix product.
    k, count = targets.shape[1], folds.max() + 2
    weights = [np.zeros((count * k, width), np.float32) for width in stream.widths]
    intercepts, duals = np.zeros(count * k, np.float32), np.zeros((len(targets), (count - 1) * k), np.float32)

    def values(own: slice, number: int, slab: np.ndarray) -> np.ndarray:
        return np.hstack([slab @ weights[number][: own.start].T, slab @ weights[number][own.stop :].T])

    def update(own: slice, change: np.ndarray, number: int, slab: np.ndarray) -> None:
        moves = change.T @ slab
        weights[number][: own.start] += moves[: own.start]
        weights[number][own.stop :] += moves[own.start :]

    owns = [slice(folds[rows[0]] * k, (folds[rows[0]] + 1) * k) for rows in blocks]
    inverses: dict[int, np.ndarray] = {}
    for step, index in enumerate(order):
        rows, own, slabs = blocks[index], owns[index], stream.read(blocks[index])
        if index not in inverses:
            # The intercept is the weight of one more, constant, feature with the square `variance`.
            system = stream.gram(slabs) + variance + penalty * np.eye(len(rows))
            inverses[index] = np.linalg.inv(system).astype(np.float32)
        others = np.delete(np.arange(count * k), own)
        fitted = sum(stream.over(slabs, partial(values, own))) + intercepts[others]
        change = inverses[index] @ (np.tile(targets[rows], count - 1) - fitted - penalty * duals[rows])
        change *= min(1.0, (1 - step / len(order)) / _COOLING)
        duals[rows] += change
        intercepts[others] += variance * change.sum(axis=0)
        list(stream.over(slabs, partial(update, own, change)))
        progress(step + 1, len(order) + len(blocks))

    held_out = np.empty(targets.shape)
    for step, (rows, own) in enumerate(zip(blocks, owns, strict=True), len(order)):
        held_out[rows] = stream.times(rows, [piece[own].T for piece in weights]) + intercepts[own]
        progress(step + 1, len(order) + len(blocks))
    return np.hstack([piece[-k:] for piece in weights]), intercepts[-k:], held_out
