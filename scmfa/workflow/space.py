"""The label-free half of a model: a preset's blocks, their normalisation, and the appearance basis."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import safetensors.numpy

from scmfa.encoders.appearance import principal_axes, sketch
from scmfa.encoders.block import Block
from scmfa.encoders.fusion import normalisation
from scmfa.features.profile import profile
from scmfa.learning.strangeness import fit_strangeness
from scmfa.workflow import shipped, store
from scmfa.workflow.features import Features, stacked_entries
from scmfa.workflow.works import Works
from scmfa.workflow.workspace import Workspace

if TYPE_CHECKING:
    from scmfa.workflow.config import Config

Result = TypeVar("Result")
STATISTICS_WORKS = 1024  # that means, variances and profiles are taken from
APPEARANCE_WORKS = 1536  # that the appearance basis is fitted on
ROWS_AT_ONCE = 192
HEAVY_THREADS = 4  # for steps that hold a whole block of many works


@dataclass(frozen=True)
class Part:
    """One row of a preset: the numbers of its blocks, its weight, and its PCA dimension if it has one."""

    blocks: list[int]
    weight: float
    reduce: int | None


@dataclass(frozen=True)
class Space:
    features: Features
    parts: list[Part]
    arrays: store.Arrays  # mean/N and scale/N for block N, the appearance basis `axes`, and strangeness/

    @classmethod
    def fit(cls, workspace: Workspace, works: Works, config: "Config", rows: np.ndarray) -> "Space":
        """Fit on the training part, or take the fit from the cache, and see that `rows` are encoded."""
        blocks, standardize, parts = _layout(config)
        header, packaged = shipped.read() if config.vocabulary == "shipped" else ({}, {})
        ready = cls.from_stored(header, packaged) if header else None
        offered = ready.features.blocks if ready and ready.features.size == config.size else []
        places = {number: offered.index(block) for number, block in enumerate(blocks) if block in offered}
        given = [ready.features.states[places[n]] if ready and n in places else None for n in range(len(blocks))]
        whole = ready is not None and (blocks, parts) == (offered, ready.parts) and not any(standardize)
        samples = works.sample(works.training, APPEARANCE_WORKS)
        needed = rows if whole else np.union1d(rows, samples)
        features = Features.fit(workspace, works, blocks, config.seed, needed, size=config.size, given=given)
        digests = [works.digests[row] for row in samples]
        name = store.key_of(features.shelf_names, standardize, [asdict(part) for part in parts], digests, bool(ready))
        shelf = workspace.cache.shelf(f"space-{name}")
        if (content := shelf.get("fitted")) is not None:
            return cls(features, parts, safetensors.numpy.load(bytes(content)))

        def statistics(number: int) -> tuple[np.ndarray, np.ndarray]:
            if ready and number in places and not standardize[number]:
                return ready.arrays[f"mean/{places[number]}"], ready.arrays[f"scale/{places[number]}"]
            entries = features.entries(workspace, works, number, samples[:STATISTICS_WORKS])
            return normalisation(features.matrix(number, entries), standardize[number])

        arrays: store.Arrays = {}
        results = workspace.runner.map(statistics, range(len(blocks)), "Normalising", at_once=HEAVY_THREADS)
        for number, (mean, scale) in enumerate(results):
            arrays |= {f"mean/{number}": mean, f"scale/{number}": scale}
        space = cls(features, parts, arrays)
        arrays["buckets"] = np.cumsum([0, *space.widths[:-1]])
        if ready and whole:
            arrays["axes"] = ready.arrays["axes"]
        else:
            sketches = np.concatenate(list(space.over(workspace, works, samples, space.sketch, "Sketching")))
            with workspace.runner.blas(1):
                arrays["axes"] = principal_axes(sketches).astype(np.float16)
        sources = [works.sources[row] for row in samples[:STATISTICS_WORKS]]
        profiles = list(workspace.runner.map(lambda source: profile(source.pixels(config.size)), sources, "Profiling"))
        with workspace.runner.blas(1):
            arrays |= store.nest("strangeness", fit_strangeness(np.stack(profiles), packaged.get("profiles")))
        shelf.put("fitted", store.pack(space.arrays))
        return space

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: store.Arrays) -> "Space":
        features = Features.from_stored(header["features"], store.unnest("features", arrays))
        return cls(features, [Part(**part) for part in header["parts"]], store.unnest("fusion", arrays))

    def stored(self) -> tuple[dict[str, Any], store.Arrays]:
        header, arrays = self.features.stored()
        parts = [asdict(part) for part in self.parts]
        return {"features": header, "parts": parts}, store.nest("features", arrays) | store.nest("fusion", self.arrays)

    @cached_property
    def id(self) -> str:
        """Equal only for spaces whose appearance vectors can be compared."""
        return store.key_of(*self.stored())

    @property
    def widths(self) -> list[int]:
        return [len(self.arrays[f"mean/{number}"]) for number in range(len(self.features.blocks))]

    def block_weights(self, part_weights: Iterable[float]) -> np.ndarray:
        """Each block's weight in the kernel, where a part is the mean of its blocks."""
        weights = np.zeros(len(self.features.blocks))
        for part, weight in zip(self.parts, part_weights, strict=True):
            np.add.at(weights, part.blocks, weight / len(part.blocks))
        return weights

    def vectors(self, number: int, entries: np.ndarray, columns: slice = slice(None), gain: float = 1) -> np.ndarray:
        """(len(entries), D): one block's normalised vectors times `gain`, or some of their columns."""
        vectors = self.features.matrix(number, entries, columns)
        scale = self.arrays[f"scale/{number}"]
        vectors -= self.arrays[f"mean/{number}"][columns]
        vectors *= gain * (scale if len(scale) == 1 else scale[columns])
        return vectors

    def cached(self, workspace: Workspace, works: Works, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The normalised vectors of encoded works, block by block."""
        for number in range(len(self.features.blocks)):
            yield self.vectors(number, self.features.entries(workspace, works, number, rows))

    def fresh(self, encoded: Sequence[Sequence[bytes]]) -> Iterator[np.ndarray]:
        """The same for what `features.encode` gave for each of some pictures."""
        for number, entries in enumerate(zip(*encoded, strict=True)):
            yield self.vectors(number, stacked_entries(entries, len(entries)))

    def over(
        self,
        workspace: Workspace,
        works: Works,
        rows: np.ndarray,
        function: Callable[[Iterator[np.ndarray]], Result],
        description: str,
    ) -> Iterator[Result]:
        """`function` of the blocks of each run of rows, so that no more than a few runs are in memory."""
        runs = [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)]
        return workspace.runner.map(lambda run: function(self.cached(workspace, works, run)), runs, description)

    def block_sketch(self, number: int, vectors: np.ndarray) -> np.ndarray:
        weights = self.block_weights(part.weight for part in self.parts)
        first = self.arrays["buckets"][number] if "buckets" in self.arrays else 0  # format 1 has none
        return sketch(vectors, number, first) * np.float32(np.sqrt(weights[number] / weights.sum()))

    def sketch(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        return np.asarray(sum(self.block_sketch(number, vectors) for number, vectors in enumerate(blocks)))

    def appearance_of_sketch(self, sketches: np.ndarray) -> np.ndarray:
        return sketches @ self._axes

    def appearance_of(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        """(m, at most 256): centred, and not scaled to unit length."""
        return self.appearance_of_sketch(self.sketch(blocks))

    def appearance(self, workspace: Workspace, works: Works, rows: np.ndarray) -> np.ndarray:
        """The appearance vectors of these works, encoding those that the cache lacks."""
        self.features.ensure(workspace, works, rows)
        return np.concatenate(list(self.over(workspace, works, rows, self.appearance_of, "Reducing")))

    @cached_property
    def _axes(self) -> np.ndarray:
        return self.arrays["axes"].astype(np.float32)


def _layout(config: "Config") -> tuple[list[Block], list[bool], list[Part]]:
    """A config's distinct blocks, whether each is standardised, and its parts. Rows may share a block."""
    distinct: list[tuple[Block, bool]] = []
    parts = []
    for row in config.blocks:
        wanted = [(_pinned(block), row.standardize) for block in row.blocks(config.engine)]
        for block in wanted:
            if block not in distinct:
                distinct.append(block)
        parts.append(Part([distinct.index(block) for block in wanted], row.weight, row.reduce))
    return [block for block, _ in distinct], [standardize for _, standardize in distinct], parts


def _pinned(block: Block) -> Block:
    """A backbone's block names its weights by content, so that other weights never answer for it."""
    if block.descriptor != "backbone":
        return block
    from scmfa.features.backbone import weights_digest

    return replace(block, options=block.options | {"digest": weights_digest(block.options.get("weights", ""))})
