"""The directions in which degrading a picture moves each preset's vectors. They come with the package.

benchmarks/degradations.py learns them, without labels, from views of Painting-91's training works. So a collection of
any size has them, and no view is embedded when it is trained. An embedder that the package does not know has none.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.embedding.vectors import Vectors
from scmfa.encoders.fusion import quantise
from scmfa.learning import nuisance, quality
from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.storage import files

PATH = Path(__file__).parents[1] / "degradations.safetensors"


def bases_of(pipeline: FeaturePipeline) -> dict[int, np.ndarray]:
    """Orthonormal directions (D, r) among the pipeline's normalised vectors, for each block that has any."""
    bases = {}
    for block, embedder in enumerate(pipeline.embedders):
        if own := files.unnest(embedder.id, _stored()):
            rescaling = pipeline.arrays[f"scale/{block}"] / own["scale"]
            bases[block] = nuisance.orthonormal(own["codes"] * (rescaling / rescaling.mean())[:, None])
    return bases


def write(pipeline: FeaturePipeline, directions: Mapping[int, np.ndarray], kept: Iterable[str]) -> None:
    """Store these blocks' directions, beside those of the embedders whose ids are `kept`."""
    arrays = {name: array for name, array in _stored().items() if name.partition("/")[0] in set(kept)}
    for block, own in directions.items():
        stored = {"codes": quantise(own)[0], "scale": pipeline.arrays[f"scale/{block}"]}
        arrays |= files.nest(pipeline.embedders[block].id, stored)
    files.write(PATH, "degradations", {}, arrays)
    _stored.cache_clear()


@cache
def _stored() -> files.Arrays:
    return files.read(PATH, "degradations")[2]


@dataclass(frozen=True)
class RobustVectors:
    """Some works' vectors without those directions. The cache holds kernels with them, and each work's part in them."""

    vectors: Vectors
    rows: np.ndarray

    def blocks(self) -> Blocks:
        return nuisance.projected(self.vectors.blocks(self.rows), self._bases, self._coordinates)

    def grams(self, purpose: str, data: Blocks, groups: Sequence[FeatureGroup]) -> np.ndarray:
        """`data.grams(groups)`, for some rows of `blocks()`."""
        grams = self.vectors.grams(purpose, replace(data, read=self.vectors.blocks(data.rows).read), groups)
        return nuisance.projected_grams(grams, groups, {b: own[data.rows] for b, own in self._coordinates.items()})

    def watch(self) -> files.Arrays:
        """What a model needs to measure a picture's damage against these works'."""
        arrays: files.Arrays = {}
        shares = []
        for block, measures in self._measures.items():
            leading, squares = measures[self.rows, :-1][:, : quality.WATCHED], measures[self.rows, -1]
            codes, steps = quantise(self._bases[block][:, : quality.WATCHED])
            arrays |= files.nest(str(block), {"codes": codes, "steps": steps, "centre": leading.mean(axis=0)})
            shares.append(quality.damage(leading, squares, leading.mean(axis=0)))
        if shares:
            limits, arrays["limit"] = quality.damage_limits(np.array(shares))
            arrays |= {f"{block}/limit": limit for block, limit in zip(self._bases, limits[:, None], strict=True)}
        return arrays

    @cached_property
    def _bases(self) -> dict[int, np.ndarray]:
        return bases_of(self.vectors.pipeline)

    @cached_property
    def _coordinates(self) -> dict[int, np.ndarray]:
        return {block: measures[:, :-1] for block, measures in self._measures.items()}

    @cached_property
    def _measures(self) -> dict[int, np.ndarray]:
        """For each block, a row for each work of the dataset: its coordinates, and then its squared length."""
        if not (bases := self._bases):
            return {}

        def measure(blocks: Iterable[np.ndarray]) -> np.ndarray:
            parts = [(x @ bases[b], np.einsum("ij,ij->i", x, x)) for b, x in enumerate(blocks) if b in bases]
            return np.column_stack([column for part in parts for column in part])

        dataset, ends = self.vectors.dataset, np.cumsum([basis.shape[1] + 1 for basis in bases.values()])
        name, key = f"nuisance-{self.vectors.pipeline.id}", files.key_of(_stored())
        table = np.zeros((len(dataset), ends[-1]), np.float32)
        table[self.rows] = dataset.cached(name, self.rows, lambda rows: self.vectors.map(measure, rows), key)
        return dict(zip(bases, np.split(table, ends[:-1], axis=1), strict=True))
