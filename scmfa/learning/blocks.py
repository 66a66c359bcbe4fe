"""Vectors that need not fit in memory: blocks of columns, which are read when they are needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

COLUMNS_AT_ONCE = 2048  # so that a slab of a few thousand works stays in the processor's cache
_SHOWN_ROWS = 512  # the kernels of fewer take too little time to show progress
Reader = Callable[[slice, float], np.ndarray]  # some columns of some rows, times a gain
Map = Callable[[Callable[[Any], Any], Sequence[Any], str], Iterable[Any]]  # a function, its items, and a description


def serial(function: Callable[[Any], Any], items: Sequence[Any], description: str) -> Iterable[Any]:
    return map(function, items)


class FeatureGroup(NamedTuple):
    """Blocks that share one learned weight: their numbers, the prior weight, and the dimensions that PCA keeps."""

    blocks: Sequence[int]
    weight: float = 1.0
    reduce: int | None = None

    def share(self, block: int) -> float:
        """A group's kernel is the mean of its blocks' kernels."""
        return list(self.blocks).count(block) / len(self.blocks)


def block_weights(groups: Sequence[FeatureGroup], weights: Iterable[float], count: int) -> np.ndarray:
    """The weight (count,) of each block in the kernel, from the weights of the groups."""
    return np.fromiter(weights, float) @ [[group.share(block) for block in range(count)] for group in groups]


@dataclass(frozen=True)
class Blocks:
    """The matrix X (len(rows), sum(widths)). `read(block, rows)` opens a block, and `map` may run on threads.

    `progress` passes the steps of a long loop through, and may show how far it is.
    """

    rows: np.ndarray
    widths: Sequence[int]
    read: Callable[[int, np.ndarray], Reader]
    map: Map = serial
    progress: Callable[[Any, str], Iterable[Any]] = lambda items, description: items

    @classmethod
    def of(cls, arrays: Sequence[np.ndarray]) -> "Blocks":
        def read(block: int, rows: np.ndarray) -> Reader:
            return lambda columns, gain: gain * arrays[block][rows, columns]

        return cls(np.arange(len(arrays[0])), [array.shape[1] for array in arrays], read)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, positions: np.ndarray) -> "Blocks":
        return replace(self, rows=self.rows[positions])

    def each(self, function: Callable[[int], Any], description: str = "") -> Iterable[Any]:
        """`function` of each block's number."""
        return self.map(function, range(len(self.widths)), description)

    def opened(self) -> "Blocks":
        """These rows, held open for several passes."""
        readers = list(self.each(lambda block: self.read(block, self.rows)))
        return replace(self, read=lambda block, rows: readers[block])

    def slabs(self, block: int) -> Iterator[tuple[slice, np.ndarray]]:
        """A block's columns, a few thousand at a time."""
        reader = self.read(block, self.rows)
        for start in range(0, self.widths[block], COLUMNS_AT_ONCE):
            yield (columns := slice(start, start + COLUMNS_AT_ONCE)), reader(columns, 1.0)

    def dense(self) -> np.ndarray:
        return np.hstack([self.read(block, self.rows)(slice(None), 1.0) for block in range(len(self.widths))])

    def times(self, matrix: Callable[[int], np.ndarray]) -> np.ndarray:
        """X M (n, d), where `matrix(block)` is that block's rows of M."""

        def product(block: int) -> Any:
            own = matrix(block)
            return sum(slab @ own[columns] for columns, slab in self.slabs(block))

        return np.asarray(sum(self.each(product)))

    def transposed_times(self, block: int, duals: np.ndarray) -> np.ndarray:
        """One block's rows (D, d) of X' A, for A (n, d)."""
        return np.concatenate([(duals.T.astype(slab.dtype) @ slab).T for _, slab in self.slabs(block)])

    def grams(self, groups: Sequence[FeatureGroup], others: "Blocks | None" = None) -> np.ndarray:
        """Each group's kernel (groups, n, m) between these rows and `others`, or else themselves."""

        def gram(block: int) -> Any:
            if others is None:
                return sum(slab @ slab.T for _, slab in self.slabs(block))
            return sum(a @ b.T for (_, a), (_, b) in zip(self.slabs(block), others.slabs(block), strict=True))

        for block, own in enumerate(self.each(gram, "Kernels" if len(self) > _SHOWN_ROWS else "")):
            if block == 0:
                totals = np.zeros((len(groups), *own.shape), own.dtype)
            for total, group in zip(totals, groups, strict=True):
                if block in group.blocks:
                    total += group.share(block) * own
        return totals
