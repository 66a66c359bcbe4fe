"""The ways to search by visual words: how a picture becomes a row of an index, and how rows are compared."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from scmfa.encoders.block import Block
from scmfa.encoders.vocabulary import vocabulary
from scmfa.features.picture import Picture
from scmfa.retrieval.histograms import Histograms
from scmfa.retrieval.inverted import InvertedIndex
from scmfa.retrieval.vectors import Vectors
from scmfa.workflow.catalogue import coded
from scmfa.workflow.features import Features, stacked_entries
from scmfa.workflow.store import Arrays
from scmfa.workflow.works import Works
from scmfa.workflow.workspace import Workspace

if TYPE_CHECKING:
    from scmfa.encoders.bag import BagOfFeatures
    from scmfa.workflow.config import Config

Reader = Callable[[int], np.ndarray]  # one picture's pixels, uint8 (h, w, 3), at a given working size
Table = Vectors | Histograms | InvertedIndex
_ROWS_AT_ONCE = 512


class Method(Protocol):
    by: ClassVar[str]
    table_type: ClassVar[type[Table]]

    @property
    def size(self) -> int: ...

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that a search takes, with their defaults."""

    def encode(self, read: Reader) -> np.ndarray:
        """One picture's row."""

    def table(self, rows: Any) -> Table: ...

    def stored(self) -> tuple[dict[str, Any], Arrays]: ...


@dataclass(frozen=True)
class _Words:
    """Histograms from the blocks of `features`, side by side, each scaled so that its largest bin is 255."""

    features: Features
    options: dict[str, Any]

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        return cls(Features.from_stored(header["features"], arrays), header["options"])

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        header, arrays = self.features.stored()
        return {"features": header, "options": self.options}, arrays

    @property
    def size(self) -> int:
        return self.features.size

    def encode(self, read: Reader) -> np.ndarray:
        return self._bytes([stacked_entries([entry], 1) for entry in self.features.encode(read(self.size))])[0]

    def runs(self, workspace: Workspace, works: Works, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The rows of these works, through the cache, a few hundred at a time."""
        self.features.ensure(workspace, works, rows)
        for run in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
            yield self._bytes(
                [self.features.entries(workspace, works, n, run) for n in range(len(self.features.blocks))]
            )

    def _bytes(self, entries: list[np.ndarray]) -> np.ndarray:
        blocks = (self.features.matrix(number, block) for number, block in enumerate(entries))
        scaled = [block * (255 / block.max(axis=1, keepdims=True).clip(min=1e-9)) for block in blocks]
        return np.rint(np.hstack(scaled)).astype(np.uint8)


class Keypoints(_Words):
    """A bag of keypoints and the dominant colours (Ribani and Marengoni 2015)."""

    by: ClassVar[str] = "keypoints"
    table_type: ClassVar[type[Table]] = Histograms

    @classmethod
    def fit(cls, workspace: Workspace, works: Works, config: "Config", tasks: list[str]) -> Self:
        """Each combination of the labels in the columns `tasks` is a class, with its own share of the vocabulary."""
        own = config.keypoints
        encoding = {"branches": own.words, "power": 1.0, "whiten": own.whiten}
        blocks = [
            Block(own.descriptor, own.channels, "words", own.options, encoding),
            Block("pixels", (), "words", {}, {"branches": own.palette, "dominant": own.dominant, "power": 1.0}),
        ]
        classes = None
        if tasks and own.per_class:
            codes = coded({task: works.collection.labels[task] for task in sorted(tasks)}, len(works))[1]
            classes = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
        return cls(_fitted(workspace, works, blocks, config.seed, classes), {"color_weight": own.color_weight})

    def table(self, rows: np.ndarray) -> Table:
        return Histograms.build(rows, colors=len(vocabulary(self.features.states[1])))


class Layout(_Words):
    """Colour layout under tf-idf, as in MATLAB's example of a customised bag of features."""

    by: ClassVar[str] = "layout"
    table_type: ClassVar[type[Table]] = InvertedIndex

    @classmethod
    def fit(cls, workspace: Workspace, works: Works, config: "Config") -> Self:
        own = config.layout
        encoding = {"branches": own.branches, "levels": own.levels, "strongest": own.strongest}
        blocks = [Block(own.descriptor, own.channels, "words", own.options, encoding)]
        return cls(_fitted(workspace, works, blocks, config.seed), _inverted_options(own.metric))

    def runs(self, workspace: Workspace, works: Works, rows: np.ndarray) -> Iterator[Any]:
        from scipy.sparse import csr_array

        return map(csr_array, super().runs(workspace, works, rows))

    def table(self, rows: Any) -> Table:
        return InvertedIndex.build(rows)


@dataclass
class Bagged:
    """The word counts of a fitted `BagOfFeatures`, under tf-idf."""

    bag: "BagOfFeatures"
    options: dict[str, Any] = field(default_factory=lambda: _inverted_options("cosine"))
    by: ClassVar[str] = "bag"
    table_type: ClassVar[type[Table]] = InvertedIndex

    def __post_init__(self) -> None:
        # Fitting the caller's bag again must not change the words of an index.
        self.bag = copy(self.bag)
        self._count = self.bag.word_counter()

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays, extractor: Callable[..., Any] | None) -> Self:
        from scmfa.encoders.bag import BagOfFeatures

        keywords: dict[str, Any] = header | {"extractor": header["extractor"] or extractor}
        return cls(BagOfFeatures(**keywords).with_tree(arrays))

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        # A function is code, which no stored file holds.
        named = self.bag.extractor if isinstance(self.bag.extractor, str) else None
        return {"extractor": named} | {
            key: getattr(self.bag, key) for key in ("channels", "options", "size")
        }, self.bag.tree_

    @property
    def size(self) -> int:
        return self.bag.size

    def encode(self, read: Reader) -> np.ndarray:
        return self._count(Picture(read(self.size)))

    def table(self, rows: Any) -> Table:
        return InvertedIndex.build(rows)


def stacked(runs: list[Any]) -> Any:
    """Runs of rows as one matrix, which is sparse if any of them is."""
    if all(isinstance(run, np.ndarray) for run in runs):
        return np.concatenate(runs)
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(run) for run in runs], format="csr")


def _fitted(
    workspace: Workspace, works: Works, blocks: list[Block], seed: int, classes: np.ndarray | None = None
) -> Features:
    for block in blocks:
        block.check()
    return Features.fit(workspace, works, blocks, seed, np.arange(len(works)), classes)


def _inverted_options(metric: str) -> dict[str, Any]:
    return {"metric": metric, "word_frequency": (0.0, 1.0), "match_threshold": 0.0}
