"""A dataset's vectors, each computed once and then read from the cache."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from scmfa.embedding.dataset import Dataset, Source
from scmfa.embedding.embedders import Batch, BlockEmbedder, Embedder, stacked
from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.errors import UserError
from scmfa.learning.blocks import Blocks, FeatureGroup, Reader
from scmfa.storage import files
from scmfa.storage.cache import Namespace

log = logging.getLogger("scmfa")
ROWS_AT_ONCE = 192
HEAVY_THREADS = 4  # for steps that hold a whole block of many works
_GPU_BATCH = 32
_DISK_PAGE = 4096
_WORTH_SAYING = 5e8


@dataclass(frozen=True)
class Entries:
    """What some embedders give for a dataset's images."""

    dataset: Dataset
    embedders: Sequence[Embedder]

    def ensure(self, rows: np.ndarray) -> None:
        """Embed whatever the cache lacks of these works."""
        namespaces, runner = [self._namespace(embedder) for embedder in self.embedders], self.dataset.workspace.runner
        present = [namespace.names() for namespace in namespaces]
        sources = {self.dataset.keys[row]: self.dataset.sources[row] for row in rows}.values()
        lacking = [source for source in sources if not all(source.key in names for names in present)]
        size = 1 if runner.device == "cpu" else _GPU_BATCH
        batches = [lacking[start : start + size] for start in range(0, len(lacking), size)]
        jobs = [(b, [n for n, names in enumerate(present) if any(s.key not in names for s in b)]) for b in batches]
        self._check_disk([self.embedders[n] for batch, numbers in jobs for n in numbers * len(batch)], len(lacking))
        results = runner.spread(partial(_embed, self.embedders, runner.device), jobs, "Encoding")
        for (batch, numbers), encoded in zip(jobs, results, strict=True):
            for source, entries in zip(batch, encoded, strict=True):
                for number, entry in zip(numbers, entries, strict=True):
                    namespaces[number].put(source.key, entry)

    def read(self, number: int, rows: np.ndarray) -> np.ndarray:
        """One embedder's `stacked` entries. A damaged one is computed again."""
        namespace, device = self._namespace(self.embedders[number]), self.dataset.workspace.runner.device

        def entry(source: Source) -> bytes | memoryview:
            if (found := namespace.get(source.key)) is None:
                namespace.put(source.key, again := _embed(self.embedders, device, ([source], [number]))[0][0])
            return found or again

        return stacked((entry(self.dataset.sources[row]) for row in rows), len(rows))

    def _namespace(self, embedder: Embedder) -> Namespace:
        return self.dataset.workspace.cache.namespace(f"vectors-{embedder.id}")

    def _check_disk(self, wanted: list[Embedder], images: int) -> None:
        """Refuse Fisher vectors, which are the bulk of a cache, if they cannot fit."""
        mixtures = (each.state["means"] for each in wanted if isinstance(each, BlockEmbedder) and "means" in each.state)
        needed, path = sum(2 * means.size + _DISK_PAGE for means in mixtures), self.dataset.workspace.path
        if needed and needed > (free := shutil.disk_usage(path).free):
            raise UserError(
                f"The features need {needed / 1e9:.2f} GB in {path}, and {free / 1e9:.2f} GB is free. "
                "Free some space, or put --workspace on a larger disk."
            )
        if needed > _WORTH_SAYING:
            log.info("Encoding %s images, which takes %.1f GB of disk.", f"{images:,}", needed / 1e9)


@dataclass(frozen=True)
class Vectors:
    """A dataset as a feature pipeline sees it."""

    dataset: Dataset
    pipeline: FeaturePipeline

    def blocks(self, rows: np.ndarray) -> Blocks:
        """The normalised vectors of these works, as the learner reads them."""
        entries, runner = Entries(self.dataset, self.pipeline.embedders), self.dataset.workspace.runner
        entries.ensure(rows)

        def read(block: int, rows: np.ndarray) -> Reader:
            return partial(self.pipeline.vectors, block, entries.read(block, rows))

        return Blocks(rows, self.pipeline.widths, read, partial(runner.map, at_once=HEAVY_THREADS), runner.counted)

    def map(self, function: Callable[[Iterator[np.ndarray]], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """`function` of the blocks of a few rows at a time, so that no more than those are in memory."""
        data, runs = self.blocks(rows), np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))

        def apply(run: np.ndarray) -> np.ndarray:
            return function(data.read(block, run)(slice(None), 1) for block in range(len(data.widths)))

        return np.concatenate(list(self.dataset.workspace.runner.map(apply, runs, "Projecting")))

    def appearance(self, rows: np.ndarray) -> np.ndarray:
        return self.dataset.cached(f"appearance-{self.pipeline.id}", rows, partial(self.map, self.pipeline.appearance))

    def grams(self, task: str, data: Blocks, groups: Sequence[FeatureGroup]) -> np.ndarray:
        """`data.grams(groups)`, of which only the rows of new works are computed. Each task keeps its last kernels."""
        namespace = self.dataset.workspace.cache.namespace(f"kernels-{self.pipeline.id}")
        digests = np.array([self.dataset.keys[row] for row in data.rows], "S32")
        names = sorted(namespace.names(), key=lambda name: name != files.key_of(task))
        kept = next(filter(None, map(namespace.get_arrays, names)), None)
        places = files.places_in(kept["digests"], digests) if kept else np.full(len(digests), -1)
        new = np.flatnonzero(places < 0)
        if kept is None or 2 * len(new) > len(digests):
            grams = data.grams(groups)
        else:
            grams = kept.pop("grams").take(places, axis=1).take(places, axis=2)
            if len(new):
                old = np.flatnonzero(places >= 0)
                grams[:, new[:, None], old] = across = data[new].grams(groups, data[old])
                grams[:, old[:, None], new] = across.swapaxes(1, 2)
                grams[:, new[:, None], new] = data[new].grams(groups)
        if len(new):
            namespace.put(files.key_of(task), files.pack({"digests": files.digest_array(digests), "grams": grams}))
        return grams


def _embed(embedders: Sequence[Embedder], device: str, job: tuple[list[Source], list[int]]) -> list[list[bytes]]:
    return Batch([source.pixels for source in job[0]], device).entries([embedders[number] for number in job[1]])
