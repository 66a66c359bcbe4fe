"""The supervised half of a model, fitted from the cache: exactly through Gram matrices, or streamed past a size."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from scmfa.encoders.fusion import fused_gram, quantise, reduce_gram
from scmfa.learning.fit import Fit, fit_kernel
from scmfa.learning.settings import Settings
from scmfa.learning.streamed import Slabs, Stream, fit_streamed
from scmfa.learning.weights import learn_weights
from scmfa.workflow import store
from scmfa.workflow.runner import Runner
from scmfa.workflow.space import HEAVY_THREADS, Space
from scmfa.workflow.works import Works
from scmfa.workflow.workspace import Workspace

EXACT_WORKS = 5000  # past this, the exact path's square matrices cost more time and memory than streaming does
WEIGHING_WORKS = 2000  # that the streamed path learns its block weights on
COLUMNS_AT_ONCE = 8192


@dataclass
class Learner:
    """Fits on any subset of `rows`, which are encoded works. Subsets are given as positions in `rows`."""

    workspace: Workspace
    works: Works
    space: Space
    rows: np.ndarray
    settings: Settings
    seed: int

    @property
    def is_exact(self) -> bool:
        return len(self.rows) <= EXACT_WORKS

    def fit(self, y: np.ndarray) -> tuple[Fit, store.Arrays, np.ndarray]:
        """Fit on every row. Returns the fit, its projection as a model stores it, and the parts' weights."""
        everything = np.arange(len(self.rows))
        if not self.is_exact:
            fit, weights = self._fit_streamed(everything, y)
            gains = np.sqrt(self.space.block_weights(weights)).astype(np.float32)
            pieces = np.split(fit.coefficients, np.cumsum(self.space.widths)[:-1])
            folded = [quantise(gain * piece) for gain, piece in zip(gains, pieces, strict=True)]
            return fit, _projection(folded, fit.offset), weights

        grams, bases = self.kernels
        with self.workspace.runner.blas(1):
            fit, weights, gram = self.fit_exact(grams, everything, y)
            mean_embedding = gram.mean(axis=0) @ fit.coefficients + fit.offset
            duals = [fit.coefficients if basis is None else basis @ (basis.T @ fit.coefficients) for basis in bases]

        def fold(number: int) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
            """With a linear kernel, PCA, weights and MFA make one matrix a block, and the training vectors can go."""
            shares = [
                w * p.blocks.count(number) / len(p.blocks) for p, w in zip(self.space.parts, weights, strict=True)
            ]
            dual = np.asarray(sum(s * dual for s, dual in zip(shares, duals, strict=True) if s), np.float32)
            entries = self.space.features.entries(self.workspace, self.works, number, self.rows)
            slabs = (self.space.vectors(number, entries, columns) for columns in self._slabs(number))
            pieces = [((dual.T @ slab).T, slab.mean(axis=0)) for slab in slabs]
            codes, steps = quantise(np.concatenate([piece for piece, _ in pieces]))
            return (codes, steps), np.concatenate([mean for _, mean in pieces]) @ codes.astype(np.float32) * steps[0]

        results = list(self.workspace.runner.map(fold, range(len(self.space.widths)), "Folding", at_once=HEAVY_THREADS))
        offset = mean_embedding - sum(mean for _, mean in results)
        return fit, _projection([folded for folded, _ in results], offset), weights

    def cross_predict(self, folds: list[tuple[np.ndarray, np.ndarray]], y: np.ndarray) -> list[np.ndarray]:
        """For each (train, test), the class probabilities of `test` from supervised stages fitted on `train` alone."""
        grams = self.kernels[0] if self.is_exact else []

        def predict(fold: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            train, test = fold
            present, labels = np.unique(y[train], return_inverse=True)
            probabilities = np.zeros((len(test), y.max() + 1))
            if len(present) < 2:
                probabilities[:, present] = 1
                return probabilities
            if self.is_exact:
                fit, _, gram = self.fit_exact(grams, train, labels)
                embedding = gram[np.ix_(test, train)] @ fit.coefficients
            else:
                fit, weights = self._fit_streamed(train, labels)
                stream = self._stream(test, weights)
                pieces = np.split(fit.coefficients, np.cumsum(stream.widths)[:-1])
                runs = np.array_split(np.arange(len(test)), -(-len(test) // self.settings.block_size))
                embedding = np.concatenate([stream.times(run, pieces) for run in runs])
            probabilities[:, present] = fit.head.probabilities(embedding + fit.offset)
            return probabilities

        if not self.is_exact:
            return [predict(fold) for fold in folds]
        return list(self.workspace.runner.map(predict, folds, "Refitting folds", at_once=HEAVY_THREADS))

    def fit_exact(
        self, grams: list[np.ndarray], train: np.ndarray, y: np.ndarray
    ) -> tuple[Fit, np.ndarray, np.ndarray]:
        """The fit on `train`, the parts' weights, and the fused Gram matrix of all rows."""
        inner = np.ix_(train, train)
        whole = len(train) == len(self.rows)
        weights = self._weights(grams if whole else [gram[inner] for gram in grams], train, y)
        fused = fused_gram(grams, weights)
        return fit_kernel(fused[inner], y, self._groups(train), self.settings, self.seed), weights, fused

    @cached_property
    def kernels(self) -> tuple[list[np.ndarray], list[np.ndarray | None]]:
        """Each part's Gram matrix after its PCA, which sees only the training part, and what `reduce_gram` folds by."""
        grams = self._grams(self.rows)
        fitted = np.flatnonzero(np.isin(self.rows, self.works.training))
        reduced = [number for number, part in enumerate(self.space.parts) if part.reduce and len(fitted)]
        bases: list[np.ndarray | None] = [None] * len(grams)

        def reduce(number: int) -> tuple[np.ndarray, np.ndarray]:
            return reduce_gram(grams[number], fitted, self.space.parts[number].reduce or 0)

        results = self.workspace.runner.map(reduce, reduced, "Principal components", at_once=HEAVY_THREADS)
        for number, result in zip(reduced, results, strict=True):
            grams[number], bases[number] = result
        return grams, bases

    def _grams(self, rows: np.ndarray) -> list[np.ndarray]:
        def block_gram(number: int) -> np.ndarray:
            entries = self.space.features.entries(self.workspace, self.works, number, rows)
            gram = np.zeros((len(rows), len(rows)), np.float32)
            for columns in self._slabs(number):
                slab = self.space.vectors(number, entries, columns)
                gram += slab @ slab.T
            return gram

        grams = [np.zeros((len(rows), len(rows)), np.float32) for _ in self.space.parts]
        numbers = range(len(self.space.widths))
        for number, gram in enumerate(self.workspace.runner.map(block_gram, numbers, "Kernels", at_once=HEAVY_THREADS)):
            for total, part in zip(grams, self.space.parts, strict=True):
                if number in part.blocks:
                    total += gram * (part.blocks.count(number) / len(part.blocks))
        return grams

    def _fit_streamed(self, train: np.ndarray, y: np.ndarray) -> tuple[Fit, np.ndarray]:
        runner, groups = self.workspace.runner, self._groups(train)
        distinct = np.unique(groups, return_index=True)[1]
        some = np.sort(np.random.default_rng(self.seed).permutation(distinct)[:WEIGHING_WORKS])
        grams = self._grams(self.rows[train[some]])
        with runner.blas(1):
            weights = self._weights(grams, train[some], y[some])
        del grams
        stream = self._stream(train, weights)
        with runner.blas(1):
            fit = fit_streamed(stream, y, groups, self.settings, self.seed, partial(runner.progress, "Learning"))
        return fit, weights

    def _stream(self, positions: np.ndarray, weights: np.ndarray) -> Stream:
        """The weighted blocks of these rows, side by side."""
        gains, numbers = np.sqrt(self.space.block_weights(weights)).tolist(), range(len(self.space.widths))
        slabs = [(number, columns) for number in numbers for columns in self._slabs(number)]
        run = partial(Runner(self.workspace.runner.jobs).map, description="")

        def read(rows: np.ndarray) -> Slabs:
            load = partial(self.space.features.entries, self.workspace, self.works, rows=self.rows[positions[rows]])
            entries = list(run(load, numbers))

            def slab(place: int) -> np.ndarray:
                number, columns = slabs[place]
                return self.space.vectors(number, entries[number], columns, gains[number])

            return slab

        return Stream(read, [columns.stop - columns.start for _, columns in slabs], run)

    def _weights(self, grams: list[np.ndarray], train: np.ndarray, y: np.ndarray) -> np.ndarray:
        prior = np.array([part.weight for part in self.space.parts])
        return learn_weights(grams, y, self._groups(train), prior / prior.sum(), self.settings)

    def _groups(self, train: np.ndarray) -> np.ndarray:
        return np.unique(self.works.groups[self.rows[train]], return_inverse=True)[1]

    def _slabs(self, number: int) -> list[slice]:
        width = self.space.widths[number]
        return [slice(start, min(start + COLUMNS_AT_ONCE, width)) for start in range(0, width, COLUMNS_AT_ONCE)]


def _projection(folded: list[tuple[np.ndarray, np.ndarray]], offset: np.ndarray) -> store.Arrays:
    arrays = {"offset": offset.astype(np.float32)}
    for number, (codes, steps) in enumerate(folded):
        arrays |= {f"codes/{number}": codes, f"steps/{number}": steps}
    return arrays
