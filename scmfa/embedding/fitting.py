"""From a config to a feature pipeline. What the shipped vocabulary lacks is fitted on the training part."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from scmfa.config import Config
from scmfa.embedding import shipped
from scmfa.embedding.dataset import Dataset
from scmfa.embedding.embedders import VERSION, BlockEmbedder, Embedder, NetworkEmbedder, unpacked
from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.embedding.vectors import HEAVY_THREADS, Entries, Vectors
from scmfa.encoders.appearance import principal_axes
from scmfa.encoders.block import Block, pooled_sample
from scmfa.encoders.fusion import normalisation
from scmfa.features.picture import Picture
from scmfa.features.registry import own_code
from scmfa.learning.blocks import FeatureGroup
from scmfa.storage import files

SAMPLE_IMAGES = 400  # that an encoder is fitted on
STATISTICS_WORKS = 1024  # that means and variances are taken from
APPEARANCE_WORKS = 1536  # that the appearance basis is fitted on
_HELD_PIXELS = 100_000_000
Statistics = tuple[np.ndarray, np.ndarray]  # a block's mean and scale


def layout(config: Config) -> tuple[list[tuple[Block | Embedder, bool]], list[FeatureGroup]]:
    """A config's distinct blocks with whether each is standardised, and its feature groups. Groups may share a block.

    A block that needs no fitting, since it is a network or the package has its mixture, is an embedder already.
    """
    ready = shipped.pipeline().embedders if config.vocabulary == "shipped" else []
    known = [(each.block, each) for each in ready if isinstance(each, BlockEmbedder) and each.size == config.size]
    distinct: list[tuple[Block | NetworkEmbedder, bool]] = []
    groups = []
    for row in config.blocks:
        network = row.network()
        own = [NetworkEmbedder(network.pinned(), row.layers, row.mirror, config.size)] if network else []
        wanted: list[Any] = [(block, row.standardize) for block in [*own, *row.blocks(config.engine)]]
        for block in wanted:
            distinct += [block] * (block not in distinct)
        groups.append(FeatureGroup([distinct.index(block) for block in wanted], row.weight, row.reduce))
    return [(next((each for b, each in known if b == block), block), flag) for block, flag in distinct], groups


def shipped_statistics(embedder: Embedder, standardize: bool) -> Statistics | None:
    ready = shipped.pipeline()
    blocks = [block for block, each in enumerate(ready.embedders) if each is embedder and not standardize]
    return (ready.arrays[f"mean/{blocks[0]}"], ready.arrays[f"scale/{blocks[0]}"]) if blocks else None


def assembled(embedders: list[Embedder], groups: list[FeatureGroup], statistics: list[Statistics]) -> FeaturePipeline:
    """A pipeline that lacks only its appearance basis. Each block's sketch starts where the last one's ended."""
    arrays = {f"{name}/{n}": own[i] for n, own in enumerate(statistics) for i, name in enumerate(("mean", "scale"))}
    return FeaturePipeline(
        embedders, groups, arrays | {"buckets": np.cumsum([0, *(len(m) for m, _ in statistics[:-1])])}
    )


def fit_pipeline(dataset: Dataset, config: Config) -> Vectors:
    """The dataset under the config's pipeline. Whatever is fitted is kept in the cache."""
    blocks, groups = layout(config)
    fitted = iter(fit_blocks(dataset, [b for b, _ in blocks if isinstance(b, Block)], config.seed, size=config.size))
    embedders = [next(fitted) if isinstance(block, Block) else block for block, _ in blocks]
    given = [shipped_statistics(embedder, flag) for embedder, (_, flag) in zip(embedders, blocks, strict=True)]
    ids, ready = [embedder.id for embedder in embedders], shipped.pipeline()
    if all(given) and (ids, groups) == ([embedder.id for embedder in ready.embedders], ready.groups):
        return Vectors(dataset, replace(ready, crop=dataset.crop))

    sample, workspace = dataset.training_sample(APPEARANCE_WORKS), dataset.workspace
    name = files.key_of(ids, [flag for _, flag in blocks], groups, [dataset.keys[row] for row in sample])
    namespace, entries = workspace.cache.namespace(f"pipeline-{name}"), Entries(dataset, embedders)
    if arrays := namespace.get_arrays("fitted"):
        return Vectors(dataset, FeaturePipeline(embedders, groups, arrays, dataset.crop))

    def statistics(block: int) -> Statistics:
        read = partial(entries.read, block, sample[:STATISTICS_WORKS])
        return given[block] or normalisation(unpacked(embedders[block], read()), blocks[block][1])

    entries.ensure(sample)
    found = workspace.runner.map(statistics, range(len(blocks)), "Normalising", at_once=HEAVY_THREADS)
    pipeline = replace(assembled(embedders, groups, list(found)), crop=dataset.crop)
    sketches = Vectors(dataset, pipeline).map(pipeline.sketch, sample)
    with workspace.runner.blas(1):
        pipeline = replace(pipeline, arrays=pipeline.arrays | {"axes": principal_axes(sketches).astype(np.float16)})
    namespace.put("fitted", files.pack(pipeline.arrays))
    return Vectors(dataset, pipeline)


def fit_blocks(
    dataset: Dataset, blocks: Sequence[Block], seed: int, classes: np.ndarray | None = None, size: int | None = None
) -> list[BlockEmbedder]:
    """Fit each block on a sample of the training part, or take its fit from the cache.

    The fit uses no labels, unless `classes` (n,) are given: they go to the first block alone. `size` is by default the
    dataset's.
    """
    if not blocks:
        return []
    sampled, runner = dataset.training_sample(SAMPLE_IMAGES), dataset.workspace.runner
    blocks = [block.for_works(len(np.unique(dataset.groups[dataset.training]))) for block in blocks]
    sample = [dataset.sources[row] for row in sampled]
    taught = {} if classes is None else {0: np.unique(classes[sampled], return_inverse=True)[1]}
    size, keys = size or sample[0].size, [source.key for source in sample]
    namespace = dataset.workspace.cache.namespace(f"encoders-{files.key_of(VERSION, size, seed, keys)}")
    names = [files.key_of(asdict(b), taught.get(number), *own_code(b.descriptor)) for number, b in enumerate(blocks)]
    states = [namespace.get_arrays(name) if b.sample_size else {} for name, b in zip(names, blocks, strict=True)]
    missing = [number for number, state in enumerate(states) if state is None]
    # Decoding once serves every block, as far as memory allows.
    held = sample[: _HELD_PIXELS // size**2] if missing else []
    pictures = list(runner.local.spread(lambda source: source.pixels(size), held, "Sampling images"))

    def picture(place: int) -> Picture:
        return Picture(pictures[place] if place < len(held) else sample[place].pixels(size))

    def fit(number: int) -> files.Arrays:
        samples, owners = pooled_sample(blocks[number], picture, range(len(sample)), seed, taught.get(number))
        state = blocks[number].fit(samples, seed, owners, max(runner.jobs // len(missing), 1))
        namespace.put(names[number], files.pack(state))
        return state

    fitted = dict(zip(missing, runner.map(fit, missing, "Fitting encoders"), strict=True))
    return [BlockEmbedder(block, states[n] or fitted.get(n, {}), size) for n, block in enumerate(blocks)]
