"""Score a network's layers on training works only, and write results/network-NAME.md.

    python benchmarks/choose_network.py DATA NETWORK [--merge N] [--having LABEL] [--vectors FILE]

The score is the leave-one-out accuracy of kernel ridge regression with an intercept, with one of each set of copies.
"Unseen painters" leaves out all of a painter's works at once, and scores their style.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import publish, table
from threadpoolctl import threadpool_limits

from scmfa import Collection
from scmfa.dataset.copies import copy_groups, perceptual_hash
from scmfa.dataset.decode import decode
from scmfa.encoders.fusion import normalisation
from scmfa.learning.ridge import Ridge, held_out_values
from scmfa.networks.network import Network

SIZE = 300
RIDGE = 0.02


def encode(network: Network, paths: list[str], file: Path | None) -> tuple[np.ndarray, np.ndarray, float]:
    """Pooled outputs, layers' statistics, and CPU seconds an image. `file` keeps them for the next run."""
    if file and file.exists():
        with np.load(file) as kept:
            if kept["network"] == repr(network) and kept["paths"].tolist() == paths:
                return kept["pooled"], kept["by_layer"], float(kept["seconds"])
    network.images([])
    start = time.process_time()
    pooled, by_layer = map(np.stack, zip(*(network.image(decode(path, SIZE)) for path in paths), strict=True))
    seconds = (time.process_time() - start) / len(paths)
    if file:
        np.savez(file, network=repr(network), paths=paths, pooled=pooled, by_layer=by_layer, seconds=seconds)
    return pooled, by_layer, seconds


def gram(vectors: np.ndarray, standardize: bool = True) -> np.ndarray:
    """A block's Gram matrix, at unit total variance."""
    vectors = vectors.reshape(len(vectors), -1).copy()
    vectors *= normalisation(vectors, standardize)[1]
    return vectors @ vectors.T


def held_out(kernel: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Ridge's scores (n, classes) for each work, from a fit without the works of its group."""
    return held_out_values(Ridge(kernel, RIDGE).precision, np.eye(y.max() + 1)[y], groups)


def candidates(pooled: np.ndarray, by_layer: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Named Gram matrices."""
    step = max(by_layer.shape[1] // 4, 1)
    yield "Pooled output, standardised", gram(pooled)
    yield "Pooled output", (output := gram(pooled, standardize=False))
    for first in range(0, by_layer.shape[1], step):
        yield f"Layers {first + 1} to {first + step}", gram(by_layer[:, first : first + step])
    yield "Upper half of the layers", gram(by_layer[:, 2 * step :])
    yield "Upper three quarters", gram(by_layer[:, step:])
    yield "All layers, not standardised", gram(by_layer, standardize=False)
    yield "All layers", (layers := gram(by_layer))
    yield "All layers and pooled output, 3 : 1", 0.75 * layers + 0.25 * output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("network")
    parser.add_argument("--merge", type=int, default=0)
    parser.add_argument("--having", help="use only the works that have this label")
    parser.add_argument("--vectors", type=Path, help="an .npz file that keeps the network's outputs")
    arguments = parser.parse_args()
    network = Network(arguments.network, merge=arguments.merge).pinned()
    works = Collection.load(arguments.data)
    if works.split:
        works = works.subset([row for row, part in enumerate(works.split) if part == "train"])
    chosen = np.flatnonzero(works.labels[arguments.having]) if arguments.having else np.arange(len(works))
    copies = copy_groups(np.stack([perceptual_hash(decode(works.paths[row], SIZE)) for row in chosen]))
    chosen = chosen[np.sort(np.unique(copies, return_index=True)[1])]
    works = works.subset(chosen)
    pooled, by_layer, seconds = encode(network, list(map(str, works.paths)), arguments.vectors)

    labels = {task: np.array([label or "" for label in works.labels[task]]) for task in ("artist", "style")}
    alone = np.arange(len(works))
    trials = [("artist", alone), ("style", alone), ("style", np.unique(labels["artist"], return_inverse=True)[1])]

    def accuracies(kernel: np.ndarray) -> Iterator[str]:
        for task, groups in trials:
            rows = np.flatnonzero(labels[task] != "")
            y = np.unique(labels[task][rows], return_inverse=True)[1]
            scores = held_out(kernel[np.ix_(rows, rows)], y, groups[rows])
            yield f"{100 * np.mean(scores.argmax(axis=1) == y):.1f}"

    rows = [(name, *accuracies(kernel)) for name, kernel in candidates(pooled, by_layer)]
    short = Path(network.weights).name
    given = {"merge": arguments.merge, "having": arguments.having}
    options = "".join(f" --{name} {value}" for name, value in given.items() if value)
    publish(
        f"network-{short}",
        f"Features of {short}",
        f"choose_network.py DATA {network.weights}{options}",
        f"Leave-one-out accuracy (%) of kernel ridge on {len(works):,} training works ({seconds:.2f} s an image).",
        table(("Features", "Artist", "Style", "Style of unseen painters"), rows),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
