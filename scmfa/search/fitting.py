"""Fitting a way to search on a dataset."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scmfa.attribution.classifier import Classifier
from scmfa.config import Config
from scmfa.embedding.dataset import Dataset
from scmfa.embedding.embedders import BlockEmbedder, NetworkEmbedder
from scmfa.embedding.fitting import fit_blocks, fit_pipeline, layout
from scmfa.embedding.names import reading_block
from scmfa.encoders.block import Block
from scmfa.errors import UserError
from scmfa.search.by_embedding import Embedding
from scmfa.search.by_text import Text
from scmfa.search.catalogue import coded
from scmfa.search.methods import Keypoints, Layout, inverted_options

Fitted = Embedding | Keypoints | Layout | Text


def fit_method(dataset: Dataset, by: str, tasks: list[str], config: Config, models: Sequence[Classifier]) -> Fitted:
    if by == "keypoints":
        return _keypoints(dataset, config, tasks)
    if by == "text":
        networks = [block for block, _ in layout(config)[0] if isinstance(block, NetworkEmbedder)]
        if (pooled := reading_block(networks)) is None:
            raise UserError(f"{config.name} has no SigLIP network, and so cannot read words. Use --preset deep.")
        sharing = [each for each in networks if each.network == networks[pooled].network and each.layers]
        return Text([*sharing, networks[pooled]], dataset.workspace.runner.device)
    if by == "layout":
        own = config.layout
        encoding = {"branches": own.branches, "levels": own.levels, "strongest": own.strongest}
        blocks = [Block(own.descriptor, own.channels, "words", own.options, encoding)]
        return Layout(_fitted(dataset, blocks, config.seed), inverted_options(own.metric))
    pipeline = models[0].pipeline if models else fit_pipeline(dataset, config).pipeline
    return Embedding(pipeline, models, dataset.workspace.runner.device)


def default_config(by: str) -> Config:
    return Config.preset("deep" if by == "text" else "default")


class Reading(NamedTuple):
    """The arguments of `scan`."""

    size: int
    crop: str
    keypoints: bool = True


def reading_for(config: Config, by: str) -> Reading:
    """Layout is for any kind of picture. It reads each very small, and so looks for no canvas and no keypoints."""
    return Reading(config.layout.size, "none", False) if by == "layout" else Reading(config.size, config.crop)


def _keypoints(dataset: Dataset, config: Config, tasks: list[str]) -> Keypoints:
    """Each combination of the labels in the columns `tasks` is a class, with its own share of the vocabulary."""
    own = config.keypoints
    encoding = {"branches": own.words, "power": 1.0, "whiten": own.whiten}
    blocks = [
        Block(own.descriptor, own.channels, "words", own.options, encoding),
        Block("pixels", (), "words", {}, {"branches": own.palette, "dominant": own.dominant, "power": 1.0}),
    ]
    classes = None
    if tasks and own.per_class:
        codes = coded({task: dataset.collection.labels[task] for task in sorted(tasks)}, len(dataset))[1]
        classes = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    return Keypoints(_fitted(dataset, blocks, config.seed, classes), {"color_weight": own.color_weight})


def _fitted(dataset: Dataset, blocks: list[Block], seed: int, classes: np.ndarray | None = None) -> list[BlockEmbedder]:
    for block in blocks:
        block.check()
    return fit_blocks(dataset, blocks, seed, classes)
