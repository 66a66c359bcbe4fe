"""The feature pipeline, which is the label-free half of a model: embedders, normalisation and the appearance basis."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scmfa.embedding.embedders import Embedder, restored_embedders, stacked, stored_embedders, unpacked
from scmfa.encoders.appearance import sketch
from scmfa.learning.blocks import FeatureGroup, block_weights
from scmfa.storage import files


@dataclass(frozen=True)
class FeaturePipeline:
    """Each embedder gives one block of a work's vector."""

    embedders: list[Embedder]
    groups: list[FeatureGroup]
    arrays: files.Arrays  # mean/N and scale/N for block N, the `buckets` where their sketches start, and the `axes`
    crop: str = "none"  # how its works were read, and so how a query is. Files that do not say were not cropped

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: files.Arrays) -> "FeaturePipeline":
        own = {name: array for name, array in arrays.items() if not name.startswith("embedders/")}
        groups = [FeatureGroup(*group) for group in header["groups"]]
        return cls(restored_embedders(header["embedders"], arrays), groups, own, header.get("crop", "none"))

    def stored(self) -> tuple[dict[str, Any], files.Arrays]:
        headers, states = stored_embedders(self.embedders)
        return {"embedders": headers, "groups": self.groups, "crop": self.crop}, states | self.arrays

    @cached_property
    def id(self) -> str:
        """Equal only for pipelines whose vectors and appearance can be compared."""
        return files.key_of([embedder.id for embedder in self.embedders], self.groups, self.arrays)

    @property
    def size(self) -> int:
        return self.embedders[0].size

    @property
    def widths(self) -> list[int]:
        return [len(self.arrays[f"mean/{block}"]) for block in range(len(self.embedders))]

    @cached_property
    def gains(self) -> list[float]:
        """The root of each block's prior share of the kernel."""
        weights = block_weights(self.groups, (group.weight for group in self.groups), len(self.embedders))
        return np.sqrt(weights / weights.sum()).tolist()

    def vectors(self, block: int, entries: np.ndarray, columns: slice = slice(None), gain: float = 1) -> np.ndarray:
        """(len(entries), D): one block's normalised vectors times `gain`, or some of their columns."""
        vectors, scale = unpacked(self.embedders[block], entries, columns), self.arrays[f"scale/{block}"]
        vectors -= self.arrays[f"mean/{block}"][columns]
        vectors *= gain * (scale if len(scale) == 1 else scale[columns])
        return vectors

    def normalised(self, encoded: Sequence[Sequence[bytes]]) -> Iterator[np.ndarray]:
        """The vectors, block by block, of what `Batch.entries` gave."""
        for block, entries in enumerate(zip(*encoded, strict=True)):
            yield self.vectors(block, stacked(entries, len(entries)))

    def sketch(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        buckets = self.arrays["buckets"]
        return np.asarray(sum(self.gains[n] * sketch(vectors, n, buckets[n]) for n, vectors in enumerate(blocks)))

    def appearance(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        """(m, at most 256): centred, and not scaled to unit length."""
        return self.sketch(blocks) @ self._axes

    @cached_property
    def _axes(self) -> np.ndarray:
        return self.arrays["axes"].astype(np.float32)
