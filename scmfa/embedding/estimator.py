"""A preset as scikit-learn estimators."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from scmfa.config import Config
from scmfa.embedding.embedders import Batch, Embedder, stacked, unpacked
from scmfa.embedding.fitting import STATISTICS_WORKS, assembled, layout, shipped_statistics
from scmfa.encoders.block import Block
from scmfa.encoders.fusion import normalisation
from scmfa.encoders.images import ImageLike, as_picture, listed_images, on_threads
from scmfa.errors import UserError
from scmfa.learning.estimators import SCMFAClassifier


@dataclass(eq=False, repr=False)
class PresetEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn images into the normalised vectors that `train` learns from, block after block."""

    config: str | Config = "default"
    n_jobs: int | None = -1

    def fit(self, X: Iterable[ImageLike], y: Any = None) -> Self:
        """Find the means and scales that the package does not hold. `default` needs none."""
        blocks, groups = layout(_config(self.config))
        embedders = [block for block, _ in blocks if not isinstance(block, Block)]
        if len(embedders) < len(blocks):
            raise UserError("This config fits encoders on a collection. Use scmfa.embed, or FisherEncoder.")
        given = [shipped_statistics(embedder, flag) for embedder, (_, flag) in zip(embedders, blocks, strict=True)]
        images = listed_images(X)
        sample = [] if all(given) else self._entries(embedders, images[:: len(images) // STATISTICS_WORKS + 1])
        statistics = [
            own or normalisation(unpacked(embedders[n], stacked((e[n] for e in sample), len(sample))), blocks[n][1])
            for n, own in enumerate(given)
        ]
        self.pipeline_ = assembled(embedders, groups, statistics)
        self._n_features_out = sum(self.pipeline_.widths)
        return self

    def transform(self, X: Iterable[ImageLike]) -> np.ndarray:
        """float32 (n, D)."""
        check_is_fitted(self)
        return np.hstack(list(self.pipeline_.normalised(self._entries(self.pipeline_.embedders, listed_images(X)))))

    def _entries(self, embedders: list[Embedder], images: list[ImageLike]) -> list[list[bytes]]:
        def pixels(row: int, size: int) -> np.ndarray:
            return as_picture(images[row], size).rgb

        return on_threads(
            lambda row: Batch([partial(pixels, row)]).entries(embedders)[0], range(len(images)), self.n_jobs
        )


def preset_pipeline(config: str | Config = "default") -> Pipeline:
    """A `PresetEncoder` and the `SCMFAClassifier` that `train` would fit after it."""
    chosen = _config(config)
    features = PresetEncoder(config).fit([np.zeros((chosen.size, chosen.size, 3), np.uint8)]).pipeline_
    shape: dict[str, Any] = {"block_widths": features.widths, "feature_groups": features.groups}
    return make_pipeline(
        PresetEncoder(config), SCMFAClassifier(**asdict(chosen.settings), **shape, random_state=chosen.seed)
    )


def _config(config: str | Config) -> Config:
    return Config.preset(config) if isinstance(config, str) else config
