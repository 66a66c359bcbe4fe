"""Building the layout index beside scikit-image and scikit-learn, and searching 100,000 works.

    python benchmarks/search.py FOLDER [--jobs 2]

FOLDER holds a few hundred pictures, such as the flowers. Writes results/speed-search.md.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from harness import publish, table
from PIL import Image
from scipy.sparse import csr_array
from skimage.color import rgb2lab
from skimage.transform import resize_local_mean
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfTransformer
from threadpoolctl import threadpool_limits

from scmfa import ImageIndex
from scmfa.config import Config
from scmfa.encoders.fusion import unit_rows
from scmfa.encoders.vocabulary import Words
from scmfa.retrieval.vectors import CosineIndex, joined
from scmfa.search.index import Index, Query
from scmfa.search.methods import Table
from scmfa.storage.workspace import Workspace

WORKS, QUERIES, REPEATS = 100_000, 50, 2


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def peer_index(paths: list[str], config: Config, jobs: int, **kmeans: Any) -> None:
    """The same features, sample and words. It neither looks for copies nor stores anything."""

    def describe(path: str) -> np.ndarray:
        rgb = np.asarray(Image.open(path).convert("RGB"))
        shape = np.maximum(np.rint(np.multiply(rgb.shape[:2], config.layout.size / max(rgb.shape))), 1).astype(int)
        lab = rgb2lab(resize_local_mean(rgb, shape, channel_axis=2)) / 100
        places = np.meshgrid(*(np.linspace(-0.075, 0.075, count) for count in lab.shape[:2]), indexing="ij")
        return np.dstack([lab, *places]).reshape(-1, 5).astype(np.float32)

    with ThreadPoolExecutor(jobs) as pool:
        features = list(pool.map(describe, paths))
    own, rng = config.layout, np.random.default_rng(0)
    strongest = np.vstack([f[np.argsort(-f[:, :3].var(axis=1))[: int(own.strongest * len(f))]] for f in features])
    sample = rng.permutation(strongest)[: Words(own.branches).sample_size]
    with threadpool_limits(jobs):
        vocabulary = KMeans(own.branches, n_init=1, random_state=0, **kmeans).fit(sample)
        words = vocabulary.predict(np.vstack(features))
    owners = np.repeat(np.arange(len(paths)), [len(f) for f in features])
    TfidfTransformer().fit_transform(csr_array((np.ones(len(words)), (owners, words))).sqrt()).tocsc()


def enlarged(index: Index, rows: Table) -> Index:
    """An index of WORKS works with these rows, and the index's own catalogue over and over."""
    catalogue = index.catalogue.subset(np.arange(WORKS) % len(index))
    hashes = np.random.default_rng(0).permuted(catalogue.hashes, axis=0)
    return Index(index.method, replace(catalogue, hashes=hashes, groups=np.arange(WORKS)), rows, {})


def milliseconds(index: Index, queries: list[Query]) -> list[str]:
    with threadpool_limits(1):
        times = [[seconds(lambda: ask(query)) for query in queries] for ask in (index.search, index.recommend)]  # noqa: B023
    return [f"{1000 * np.median(each):.1f} ms" for each in times]


def embeddings(count: int, classes: int, rng: np.random.Generator) -> np.ndarray:
    """Shaped as a model's are: a likely class, a departure from it, and an appearance of falling variance."""
    chances, departure = rng.standard_normal((2, count, classes), np.float32)
    learned = unit_rows(np.hstack([unit_rows(np.exp(6 * chances)), 0.5 * unit_rows(departure)]))
    appearance = rng.standard_normal((count, 256), np.float32) / np.arange(1, 257, dtype=np.float32) ** 0.5
    return joined([learned], appearance)


def search_rows(built: dict[str, ImageIndex]) -> list[tuple]:
    rows, rng = [], np.random.default_rng(0)
    small = built["embedding"]
    for name, vectors in (
        ("91 classes", embeddings(WORKS + QUERIES, 91, rng)),
        ("2 classes", embeddings(WORKS + QUERIES, 2, rng)),
        ("no structure", unit_rows(rng.standard_normal((WORKS + QUERIES, 256), np.float32))),
    ):
        index = enlarged(small, CosineIndex.build(vectors[:WORKS]))
        queries = [Query(row, small.catalogue.hashes[0]) for row in vectors[WORKS:]]
        truths = np.argpartition(-vectors[WORKS:] @ vectors[:WORKS].T, 10, axis=1)[:, :10]
        index.catalogue = replace(index.catalogue, ids=np.arange(WORKS))
        found = [[match.id for match in index.search(query)] for query in queries]
        recall = np.mean([np.isin(truth, own) for truth, own in zip(truths, found, strict=True)])
        rows.append((f"`embedding`, {vectors.shape[1]} numbers, {name}", *milliseconds(index, queries), recall))
    for by in ("keypoints", "layout"):
        small = built[by]
        index = enlarged(small, small.method.table(small.table.rows()[np.arange(WORKS) % len(small)]))
        queries = [small.query(path) for path in small.catalogue.paths[:: max(1, len(small) // QUERIES)]]
        rows.append((f"`{by}`", *milliseconds(index, queries), "exact"))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    config, jobs = Config.preset(), arguments.jobs

    def build(by: str) -> ImageIndex:
        with tempfile.TemporaryDirectory() as scratch:
            return ImageIndex.build(arguments.folder, Workspace(scratch, jobs=jobs), by=by, config=config)

    built = {by: build(by) for by in ("embedding", "keypoints", "layout")}
    paths = built["layout"].catalogue.paths
    ours = min(seconds(lambda: build("layout")) for _ in range(REPEATS))
    plain = seconds(lambda: peer_index(paths, config, jobs))
    tuned = min(seconds(lambda: peer_index(paths, config, jobs, init="random", max_iter=10)) for _ in range(REPEATS))
    builds = [
        ("scmfa, from an empty cache", f"{ours:.2f} s", ""),
        ("scikit-image and scikit-learn, `KMeans` at its defaults", f"{plain:.2f} s", f"{plain / ours:.1f}x"),
        ("The same, with scmfa's random start and 10 iterations", f"{tuned:.2f} s", f"{tuned / ours:.1f}x"),
    ]
    publish(
        "speed-search",
        "Search speed",
        "search.py FOLDER",
        f"## Building the layout index of {len(paths):,} pictures, from files, on {jobs} threads",
        table(("With", "Time", "Against scmfa"), builds),
        f"## Searching {WORKS:,} works for an encoded query, on one thread",
        "The embeddings are synthetic, and the histograms are those of the pictures, repeated. `recommend` is `search` "
        "after a comparison of the query's perceptual hash with every work's, to leave out its copies.",
        table(("By", "`search`", "`recommend`", "Recall at 10"), search_rows(built)),
    )


if __name__ == "__main__":
    main()
