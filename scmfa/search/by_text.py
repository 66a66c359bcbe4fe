"""Search in words: pictures and texts in the one space of a SigLIP network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from scmfa.embedding.dataset import Dataset
from scmfa.embedding.embedders import (
    Batch,
    Embedder,
    NetworkEmbedder,
    Reader,
    restored_embedders,
    stored_embedders,
    unpacked,
)
from scmfa.embedding.vectors import Entries
from scmfa.encoders.fusion import unit_rows
from scmfa.retrieval.vectors import CosineIndex
from scmfa.search.methods import Table
from scmfa.storage.files import Arrays
from scmfa.storage.workspace import Workspace


@dataclass(frozen=True)
class Text:
    """A row is the last embedder's pooled output. The others share its pass, so that training need not repeat it."""

    embedders: Sequence[Embedder]
    device: str = "cpu"
    options: dict[str, Any] = field(default_factory=dict)
    by: ClassVar[str] = "text"
    table_type: ClassVar[type[Table]] = CosineIndex

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays, workspace: Workspace) -> Self:
        return cls(restored_embedders(header["embedders"], arrays), workspace.runner.device)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {"embedders": stored_embedders(self.embedders)[0]}, {}

    @property
    def size(self) -> int:
        return self.embedders[-1].size

    def encode(self, read: Reader) -> np.ndarray:
        return unit_rows(np.array(self.embedders[-1].embed(Batch([read], self.device))))[0]

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        pooled = self.embedders[-1]
        assert isinstance(pooled, NetworkEmbedder)
        return pooled.network.texts(texts, self.device)

    def runs(self, dataset: Dataset, rows: np.ndarray) -> Iterator[np.ndarray]:
        (entries := Entries(dataset, self.embedders)).ensure(rows)
        yield unit_rows(unpacked(self.embedders[-1], entries.read(-1, rows)))

    def table(self, rows: np.ndarray) -> Table:
        return CosineIndex.build(rows)
