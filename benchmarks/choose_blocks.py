"""Score the blocks of a config, alone and together, on training works only, and write results/blocks.md.

    python benchmarks/choose_blocks.py DATA [--config FILE]

The score is the leave-one-out accuracy of kernel ridge regression with an intercept. Each block is reduced to a Gram
matrix once, so that combinations cost almost nothing. To try a candidate, add it to a config under `more_blocks`.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from harness import publish, table
from threadpoolctl import threadpool_limits

from scmfa import Collection
from scmfa.config import BlockConfig, Config
from scmfa.dataset.decode import decode
from scmfa.embedding.embedders import Batch, BlockEmbedder, Embedder, NetworkEmbedder
from scmfa.encoders.block import Block, pooled_sample
from scmfa.encoders.fusion import normalisation
from scmfa.features.picture import Picture
from scmfa.learning.ridge import Ridge, held_out_values

RIDGE = 0.02


def blocks_of(config: Config) -> list[tuple[BlockConfig, Block | Embedder]]:
    """Each block or network, with its row of the config."""
    found = []
    for row in config.blocks:
        found += [(row, block) for block in row.blocks(config.engine)]
        if network := row.network():
            found.append((row, NetworkEmbedder(network.pinned(), row.layers, row.mirror, config.size)))
    return found


def block_gram(block: Block | Embedder, images: list[np.ndarray], standardize: bool) -> tuple[np.ndarray, int, float]:
    """The block's Gram matrix at unit total variance, its dimensions, and its CPU seconds an image."""
    if isinstance(block, Block):
        chosen = np.random.default_rng(0).permutation(len(images))[:400]
        state = block.fit(pooled_sample(block, lambda i: Picture(images[i]), chosen, 0)[0], 0)
        block = BlockEmbedder(block, state, max(images[0].shape))
    start = time.process_time()
    vectors = np.stack([block.embed(Batch([lambda size, rgb=rgb: rgb]))[0] for rgb in images])
    seconds = (time.process_time() - start) / len(images)
    vectors *= normalisation(vectors, standardize)[1]
    return vectors @ vectors.T, vectors.shape[1], seconds


def leave_one_out(gram: np.ndarray, labels: list[str | None]) -> float:
    rows = [row for row, label in enumerate(labels) if label is not None]
    classes, y = np.unique([labels[row] for row in rows], return_inverse=True)
    scores = held_out_values(Ridge(gram[np.ix_(rows, rows)], RIDGE).precision, np.eye(len(classes))[y], np.array(rows))
    return float(np.mean(scores.argmax(axis=1) == y))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--config", type=Path)
    arguments = parser.parse_args()
    config = Config.load(arguments.config) if arguments.config else Config.preset()
    collection = Collection.load(arguments.data)
    if collection.split:
        collection = collection.subset([row for row, part in enumerate(collection.split) if part == "train"])
    images = [decode(path, config.size) for path in collection.paths]
    blocks = blocks_of(config)
    measured = [block_gram(block, images, row.standardize) for row, block in blocks]
    weights = np.array([row.weight for row, _ in blocks]) / sum(row.weight for row, _ in blocks)
    fused = sum(weight * gram for weight, (gram, _, _) in zip(weights, measured, strict=True))

    def scores(gram: np.ndarray) -> str:
        return " / ".join(f"{100 * leave_one_out(gram, labels):.1f}" for labels in collection.labels.values())

    rows = [
        (
            row.descriptor,
            ", ".join(block.channels) if isinstance(block, Block) else "",
            ", ".join(f"{name} {value}" for name, value in row.options.items()),
            f"{dimensions:,}",
            f"{1e3 * seconds:.1f}",
            scores(gram),
            scores(fused - weight * gram) if len(blocks) > 1 else "",
        )
        for (row, block), weight, (gram, dimensions, seconds) in zip(blocks, weights, measured, strict=True)
    ]
    publish(
        "blocks",
        "Blocks",
        "choose_blocks.py DATA",
        f"Leave-one-out accuracy (%) of kernel ridge for {' / '.join(collection.labels)} on {len(images):,} "
        f"training works. All blocks together score {scores(fused)}.",
        table(("Descriptor", "Channels", "Options", "Dimensions", "CPU ms an image", "Alone", "All but this"), rows),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
