"""The regression where works and dimensions are both many, in time and memory that grow in step with the works.

The class codes are regressed on the full vectors by block Gauss-Seidel on the dual system (X X' + rho I) A = T. Each
step solves one batch of rows exactly and adds X_b' dA to the primal weights, so no other row is read.
"""

from functools import partial
from typing import Any

import numpy as np

from scmfa.dataset.splits import assign_folds, members
from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.learning.regression import Regression, choose_ridge, codes_of, principal_count
from scmfa.learning.ridge import Ridge, deflated, held_out_values, kernel_variance
from scmfa.learning.settings import Settings
from scmfa.pca import kernel_spectrum

# There is no closed form for held-out values here, so each fold has a regression of its own that never sees it. The
# more folds, the closer those are to the final one, and the better the head that is fitted on their values. Time and
# memory go with the size of all the regressions' weights, so there are as many folds as this many weights allow.
_WEIGHTS = 80_000_000
_FEWEST_FOLDS, _MOST_FOLDS = 3, 10
# Steps shrink to nothing over this last share of the run, or the final blocks would outweigh the others.
_COOLING = 2 / 3


def streamed(
    data: Blocks,
    y: np.ndarray,
    groups: np.ndarray,
    settings: Settings,
    seed: int,
    sample: np.ndarray,
    gram: np.ndarray,
    given: np.ndarray | None = None,
) -> Regression:
    """The ridge, the noise floor and the principal axes are those of a `sample` of rows, whose kernel is `gram`."""
    codes, axes, variance = codes_of(y, settings, given), kernel_spectrum(gram), kernel_variance(gram)
    scores, own = axes.vectors * np.sqrt(axes.values), codes[y[sample]] - codes[y[sample]].mean(axis=0)
    ridge = choose_ridge(settings, scores, axes.values, scores.T @ own, codes, y[sample], groups[sample], len(sample))
    # The solver converges only under a positive penalty, so deflation takes off no more than nine tenths of it.
    floor = (axes.values - deflated(axes.values, settings.deflation, len(sample)))[0]
    penalty = max(ridge * variance - floor, ridge * variance / 10)

    principal = scores[:, : len(axes.leading(principal_count(settings, groups)).values)]
    smoother = Ridge(gram, ridge)
    duals, shift = smoother.solve(principal)
    directions = list(data.each(partial(data[sample].transposed_times, duals=duals), "Principal components"))

    affordable = _WEIGHTS // (codes.shape[1] * sum(data.widths)) - 1
    folds = assign_folds(y, groups, min(max(affordable, _FEWEST_FOLDS), _MOST_FOLDS), seed)
    rng = np.random.default_rng(seed)
    # Shuffling spreads the views of a work over many batches, so that one epoch meets the work many times.
    batches = [
        np.sort(batch)
        for rows in members(folds)
        for batch in np.array_split(rng.permutation(rows), -(-len(rows) // settings.block_size))
    ]
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(settings.epochs)])
    weights, intercepts = _descend(data, codes.astype(np.float32)[y], folds, batches, order, penalty, variance)

    def regression(fold: int, block: int) -> np.ndarray:
        return np.hstack([weights[block][fold].T, directions[block]])

    base = np.empty((len(y), codes.shape[1] + len(shift)))
    for rows in data.progress(batches, "Holding out"):
        base[rows] = data[rows].times(partial(regression, folds[rows[0]])) + np.r_[intercepts[folds[rows[0]]], shift]
    base[sample, codes.shape[1] :] = held_out_values(smoother.precision, principal, groups[sample])

    def solve(mapping: np.ndarray) -> Any:
        return lambda block: regression(-1, block) @ mapping.astype(np.float32), np.r_[intercepts[-1], shift] @ mapping

    return Regression(codes, base, base.__getitem__, folds, solve)


def _descend(
    data: Blocks,
    targets: np.ndarray,
    folds: np.ndarray,
    batches: list[np.ndarray],
    order: np.ndarray,
    penalty: float,
    variance: float,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each block's weights (folds + 1, k, D) and the intercepts (folds + 1, k), for targets (n, k).

    Regression f leaves fold f out, and the last leaves nothing out. Side by side, they share each matrix product.
    """
    k, count = targets.shape[1], folds.max() + 2
    weights = [np.zeros((count * k, width), np.float32) for width in data.widths]
    intercepts, duals = np.zeros(count * k, np.float32), np.zeros((len(targets), (count - 1) * k), np.float32)

    def values(batch: Blocks, own: slice, block: int) -> Any:
        before, after = weights[block][: own.start], weights[block][own.stop :]
        return sum(np.hstack([slab @ before[:, at].T, slab @ after[:, at].T]) for at, slab in batch.slabs(block))

    def update(batch: Blocks, own: slice, change: np.ndarray, block: int) -> None:
        for columns, slab in batch.slabs(block):
            moves = change.T @ slab
            weights[block][: own.start, columns] += moves[: own.start]
            weights[block][own.stop :, columns] += moves[own.start :]

    inverses: dict[int, np.ndarray] = {}
    for step, index in enumerate(data.progress(order, "Learning")):
        rows, batch = batches[index], data[batches[index]].opened()
        own = slice(folds[rows[0]] * k, (folds[rows[0]] + 1) * k)
        if index not in inverses:
            # The intercept is the weight of one more, constant, feature with the square `variance`.
            gram = len(data.widths) * batch.grams([FeatureGroup(range(len(data.widths)))])[0]
            inverses[index] = np.linalg.inv(gram + variance + penalty * np.eye(len(rows))).astype(np.float32)
        others = np.delete(np.arange(count * k), own)
        fitted = sum(batch.each(partial(values, batch, own))) + intercepts[others]
        change = inverses[index] @ (np.tile(targets[rows], count - 1) - fitted - penalty * duals[rows])
        change *= min(1.0, (1 - step / len(order)) / _COOLING)
        duals[rows] += change
        intercepts[others] += variance * change.sum(axis=0)
        list(batch.each(partial(update, batch, own, change)))
    return [each.reshape(count, k, -1) for each in weights], intercepts.reshape(count, k)
