"""The ways to search by visual words: how a picture becomes a row of an index, and how rows are compared."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from scmfa.embedding.dataset import Dataset, Source
from scmfa.embedding.embedders import (
    Batch,
    BlockEmbedder,
    Embedder,
    Reader,
    restored_embedders,
    stacked,
    stored_embedders,
    unpacked,
)
from scmfa.embedding.vectors import Entries
from scmfa.encoders.vocabulary import vocabulary
from scmfa.features.picture import Picture
from scmfa.retrieval.histograms import Histograms
from scmfa.retrieval.inverted import InvertedIndex
from scmfa.retrieval.vectors import CosineIndex
from scmfa.storage.files import Arrays

if TYPE_CHECKING:
    from scmfa.encoders.bag import BagOfFeatures

Table = CosineIndex | Histograms | InvertedIndex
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
    """Histograms from the `embedders`, side by side, each scaled so that its largest bin is 255."""

    embedders: Sequence[Embedder]
    options: dict[str, Any]

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        return cls(restored_embedders(header["embedders"], arrays), header["options"])

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        headers, arrays = stored_embedders(self.embedders)
        return {"embedders": headers, "options": self.options}, arrays

    @property
    def size(self) -> int:
        return self.embedders[0].size

    def encode(self, read: Reader) -> np.ndarray:
        return self._bytes([stacked([entry], 1) for entry in Batch([read]).entries(self.embedders)[0]])[0]

    def runs(self, dataset: Dataset, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The rows of these works, through the cache, a few hundred at a time."""
        (entries := Entries(dataset, self.embedders)).ensure(rows)
        for run in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
            yield self._bytes([entries.read(number, run) for number in range(len(self.embedders))])

    def _bytes(self, entries: list[np.ndarray]) -> np.ndarray:
        blocks = map(unpacked, self.embedders, entries)
        scaled = [block * (255 / block.max(axis=1, keepdims=True).clip(min=1e-9)) for block in blocks]
        return np.rint(np.hstack(scaled)).astype(np.uint8)


class Keypoints(_Words):
    """A bag of keypoints and the dominant colours (Ribani and Marengoni 2015)."""

    by: ClassVar[str] = "keypoints"
    table_type: ClassVar[type[Table]] = Histograms

    def table(self, rows: np.ndarray) -> Table:
        palette = self.embedders[1]
        assert isinstance(palette, BlockEmbedder)
        return Histograms.build(rows, colors=len(vocabulary(palette.state)))


class Layout(_Words):
    """Colour layout under tf-idf, as in MATLAB's example of a customised bag of features."""

    by: ClassVar[str] = "layout"
    table_type: ClassVar[type[Table]] = InvertedIndex

    def runs(self, dataset: Dataset, rows: np.ndarray) -> Iterator[Any]:
        """A row is computed as quickly as the cache would store it, so only the index keeps it."""
        from scipy.sparse import csr_array

        sources = [dataset.sources[row] for row in rows]
        found = dataset.workspace.runner.spread(self._entry, sources, "Encoding")
        while run := list(islice(found, _ROWS_AT_ONCE)):
            yield csr_array(self._bytes([stacked(run, len(run))]))

    def _entry(self, source: Source) -> bytes:
        return Batch([source.pixels]).entries(self.embedders)[0][0]

    def table(self, rows: Any) -> Table:
        return InvertedIndex.build(rows)


@dataclass
class Bagged:
    """The word counts of a fitted `BagOfFeatures`, under tf-idf."""

    bag: "BagOfFeatures"
    options: dict[str, Any] = field(default_factory=lambda: inverted_options("cosine"))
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


def stacked_runs(runs: list[Any]) -> Any:
    """Runs of rows as one matrix, which is sparse if any of them is."""
    if all(isinstance(run, np.ndarray) for run in runs):
        return np.concatenate(runs)
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(run) for run in runs], format="csr")


def inverted_options(metric: str) -> dict[str, Any]:
    return {"metric": metric, "word_frequency": (0.0, 1.0), "match_threshold": 0.0}
