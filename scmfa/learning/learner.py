"""The one learner, from vectors and labels to a projection and a head. `train` and the estimators both fit this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scmfa.learning.blocks import Blocks, FeatureGroup, Map, Reader, block_weights, serial
from scmfa.learning.classifier import fit_head
from scmfa.learning.head import Head, HeldOut, softmax
from scmfa.learning.reduction import Reduction
from scmfa.learning.regression import Coefficients, Regression, dual, primal
from scmfa.learning.settings import Settings
from scmfa.learning.streamed import streamed
from scmfa.learning.weights import learn_weights

LARGEST_SQUARE = 5000  # the side past which a Gram or covariance matrix costs more time and memory than streaming does
SAMPLE_WORKS = 2000  # whose Gram matrix stands in for the whole one, where that is not formed


class Fit(NamedTuple):
    """A fitted chain. The embedding is the sum over blocks of `vectors @ coefficients(block)`, plus `offset`.

    `held_out` (n, d) embeds each training work as the regression without its group does. The head has seen those rows,
    so a training work's answer is its row of `held_out_probabilities` (n, C), for which the head is cross-fitted too.
    With names, an embedding has a further column for each class: `name_weight * (Names.scores - name_means)`.
    `known` and `strangers` are as in `FittedHead`.
    """

    coefficients: Coefficients
    offset: np.ndarray
    head: Head
    held_out: np.ndarray
    held_out_probabilities: np.ndarray
    name_weight: float
    name_means: np.ndarray
    known: HeldOut | None = None
    strangers: HeldOut | None = None


def fit_chain(
    regression: Regression,
    y: np.ndarray,
    groups: np.ndarray,
    settings: Settings,
    seed: int,
    run: Map = serial,
    named: np.ndarray | None = None,
    painters: np.ndarray | None = None,
) -> Fit:
    """Complete kernel MFA, the dictionary and calibration, for classes y (n,) in 0..C-1 and groups (n,) of views.

    `named` (n, C) are the works' `Names.scores`. They are centred, since some names suit every painting.
    `painters` is as for `fit_head`.
    """
    named = np.zeros((len(y), 0), np.float32) if named is None else named
    named = named - (means := named.mean(axis=0))
    mapping, head, weight, known, strangers = fit_head(regression, y, groups, settings, seed, run, named, painters)
    held_out = np.hstack([regression.base @ mapping, weight * named])
    return Fit(*regression.solve(mapping), head, held_out, softmax(known.logits), weight, means, known, strangers)


@dataclass
class Learner:
    """Learns a weight for each feature group, and regresses in whichever way suits the shape of `data`.

    `groups` (n,) are equal for views of one work. `grams` may give `Blocks.grams` from a cache.
    """

    data: Blocks
    feature_groups: Sequence[FeatureGroup]
    groups: np.ndarray
    settings: Settings
    seed: int
    grams: Callable[[Blocks, Sequence[FeatureGroup]], np.ndarray] = Blocks.grams
    codes: np.ndarray | None = None  # (C, k) to `regress` in place of the classes' own, under the prior weights
    painters: np.ndarray | None = None  # (n,) for weighing names, as in `fit_head`

    def fit(self, y: np.ndarray, named: np.ndarray | None = None) -> tuple[Fit, np.ndarray]:
        """The fit on every row, and the weights of the feature groups. `named` is as for `fit_chain`."""
        regression, weights = self.regress(y)
        return fit_chain(
            regression, y, self.groups, self.settings, self.seed, self.data.map, named, self.painters
        ), weights

    def regress(self, y: np.ndarray) -> tuple[Regression, np.ndarray]:
        if self._is_dual:
            regression, weights, _ = self._on_kernel(np.arange(len(y)), y)
            return regression._replace(solve=lambda mapping: self._from_kernel(regression, weights, mapping)), weights
        (grams, reductions), sample = self._kernels, self._sample
        weights = self._weights(grams, sample, y[sample])
        design = self._design(weights)
        if sum(design.widths) <= LARGEST_SQUARE:
            regression = primal(design, y, self.groups, self.settings, self.seed, self.codes)
        else:
            fused = np.tensordot(weights.astype(grams.dtype), grams, 1)
            regression = streamed(design, y, self.groups, self.settings, self.seed, sample, fused, self.codes)

        def solve(mapping: np.ndarray) -> tuple[Coefficients, np.ndarray]:
            own, offset = regression.solve(mapping)
            blocks, gains = self._unreduced(weights)
            duals = {
                group: float(np.sqrt(weights[group])) * reduction.basis @ own(len(blocks) + place)
                for place, (group, reduction) in enumerate(reductions.items())
            }
            merged, shift = self._merged(duals)
            return lambda b: merged(b) + (gains[b] * own(blocks.index(b)) if b in blocks else 0), offset + shift

        return regression._replace(solve=solve), weights

    def cross_predict(
        self, folds: Sequence[tuple[np.ndarray, np.ndarray]], y: np.ndarray, named: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """For each (train, test), the class probabilities of `test` from supervised stages fitted on `train` alone.

        Each is (2, len(test), C): with the names, and without them.
        """

        def predict(fold: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            train, test = fold
            present, labels = np.unique(y[train], return_inverse=True)
            probabilities = np.zeros((2, len(test), y.max() + 1))
            if len(present) < 2:
                probabilities[..., present] = 1
                return probabilities
            scores = np.zeros((len(y), 0), np.float32) if named is None else named[:, present]
            if self._is_dual:
                regression, _, fused = self._on_kernel(train, labels)
                named_by = scores[train], None if self.painters is None else self.painters[train]
                fit = fit_chain(regression, labels, self.groups[train], self.settings, self.seed, serial, *named_by)
                embedding = fused[np.ix_(test, train)] @ fit.coefficients(0)
            else:
                fit, _ = replace(self, data=self.data[train], groups=self.groups[train], painters=None).fit(
                    labels, scores[train]
                )
                embedding = self.data[test].times(fit.coefficients)
            embedding = embedding + fit.offset
            with_names = np.hstack([embedding, fit.name_weight * (scores[test] - fit.name_means)])
            probabilities[..., present] = [fit.head.probabilities(each) for each in (with_names, embedding)]
            return probabilities

        if not self._is_dual:  # each fit runs threads of its own
            return [predict(fold) for fold in folds]
        _ = self._kernels  # once, before the threads that share them
        return list(self.data.map(predict, folds, "Refitting folds"))

    @property
    def _is_dual(self) -> bool:
        return len(self.data) <= min(LARGEST_SQUARE, 2 * sum(self.data.widths) + SAMPLE_WORKS // 4)

    @cached_property
    def _sample(self) -> np.ndarray:
        """The rows of `_kernels`: all, or else one view each of enough works for the weights and the largest PCA."""
        if self._is_dual:
            return np.arange(len(self.data))
        count = max(SAMPLE_WORKS, *(2 * (group.reduce or 0) for group in self.feature_groups))
        distinct = np.unique(self.groups, return_index=True)[1]
        return np.sort(np.random.default_rng(self.seed).permutation(distinct)[:count])

    @cached_property
    def _kernels(self) -> tuple[np.ndarray, dict[int, Reduction]]:
        """Each feature group's Gram matrix on the sample, after its PCA if it has one, and those PCAs."""
        grams = self.grams(self.data[self._sample], self.feature_groups)

        def reduce(group: int) -> Reduction:
            reduction = Reduction.fit(grams[group], self.feature_groups[group].reduce or 0)
            # The other solvers regress on the components themselves.
            grams[group] = (reduction if self._is_dual else reduction._replace(rest=0.0)).gram()
            return reduction

        reduced = [number for number, group in enumerate(self.feature_groups) if group.reduce]
        return grams, dict(zip(reduced, self.data.map(reduce, reduced, "Principal components"), strict=True))

    def _weights(self, grams: np.ndarray, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
        prior = np.array([group.weight for group in self.feature_groups])
        if self.codes is not None:
            return prior / prior.sum()
        return learn_weights(grams, y, self.groups[rows], prior / prior.sum(), self.settings)

    def _on_kernel(self, train: np.ndarray, y: np.ndarray) -> tuple[Regression, np.ndarray, np.ndarray]:
        """The regression on the rows `train`, the weights, and the fused Gram matrix of all rows."""
        grams, whole = self._kernels[0], len(train) == len(self.data)
        weights = self._weights(grams if whole else grams[:, train[:, None], train], train, y)
        fused = np.tensordot(weights.astype(grams.dtype), grams, 1)
        regression = dual(fused[np.ix_(train, train)], y, self.groups[train], self.settings, self.seed, self.codes)
        return regression, weights, fused

    def _from_kernel(self, regression: Regression, weights: np.ndarray, mapping: np.ndarray) -> Any:
        """With a linear kernel, PCA, weights and MFA make one matrix a block, and the training vectors can go."""
        on_kernel, offset = regression.solve(mapping)
        duals = {group: weight * on_kernel(0) for group, weight in enumerate(weights)}
        for group, (_, basis, values, _) in self._kernels[1].items():
            duals[group] = basis @ (values[:, None] * (basis.T @ duals[group]))
        merged, shift = self._merged(duals)
        return merged, offset + shift

    def _merged(self, duals: dict[int, np.ndarray]) -> tuple[Callable[[int], Any], Any]:
        """Coefficients on the blocks, and a shift, from some feature groups' coefficients on the sample's kernel."""

        def coefficients(block: int) -> Any:
            shares = {group: share for group in duals if (share := self.feature_groups[group].share(block))}
            merged = np.asarray(sum(share * duals[group] for group, share in shares.items()))
            return self.data[self._sample].transposed_times(block, merged) if shares else 0

        return coefficients, -sum(reduction.means @ duals[group] for group, reduction in self._kernels[1].items())

    def _unreduced(self, weights: np.ndarray) -> tuple[list[int], list[float]]:
        """The blocks that some group takes as they are, and every block's gain there."""
        whole = (weight * (not group.reduce) for weight, group in zip(weights, self.feature_groups, strict=True))
        gains = np.sqrt(block_weights(self.feature_groups, whole, len(self.data.widths)))
        return np.flatnonzero(gains).tolist(), gains.tolist()

    def _design(self, weights: np.ndarray) -> Blocks:
        """The weighted vectors: the unreduced blocks, and then each reduced group's principal components."""
        (blocks, gains), reductions, data = self._unreduced(weights), self._kernels[1], self.data
        reduced = [np.empty((len(data), len(each.values)), np.float32) for each in reductions.values()]
        for start in data.progress(range(0, len(data), SAMPLE_WORKS // 2) if reduced else [], "Reducing"):
            rows = np.arange(start, min(start + SAMPLE_WORKS // 2, len(data)))
            kernels = data[rows].grams(self.feature_groups, data[self._sample])
            for scores, (group, reduction) in zip(reduced, reductions.items(), strict=True):
                scores[rows] = np.sqrt(weights[group]) * reduction.transform(kernels[group])

        def read(block: int, rows: np.ndarray) -> Reader:
            if block >= len(blocks):
                return Blocks.of(reduced).read(block - len(blocks), rows)
            reader = data.read(blocks[block], data.rows[rows])
            return lambda columns, gain: reader(columns, gain * gains[blocks[block]])

        widths = [data.widths[block] for block in blocks] + [scores.shape[1] for scores in reduced]
        return replace(data, rows=np.arange(len(data)), widths=widths, read=read)
