"""`SCMFAClassifier` beside ridge regression on synthetic vectors of four shapes, and an index of a million works."""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from harness import publish, run_python, run_scmfa, table
from scipy.linalg import eigh
from sklearn.linear_model import RidgeClassifier

from scmfa import ImageIndex, SCMFAClassifier, Workspace
from scmfa.dataset.synthetic import paint_collection
from scmfa.encoders.fusion import unit_rows
from scmfa.retrieval.vectors import CosineIndex
from scmfa.search.catalogue import Catalogue
from scmfa.search.index import Index
from scmfa.search.stored import index_path

SHAPES = ("6000x384", "6000x4000", "100000x384", "100000x4000")
CLASSES, TEST_ROWS, ROWS_AT_ONCE = 50, 20_000, 5000
NUISANCE_DIRECTIONS, NUISANCE_DEVIATION = 32, 5.0
SEPARATION = 3.25  # in deviations of the noise. Among 50 classes, the nearest mean is then right for about 80%
RIDGES = np.geomspace(1e-4, 1e2, 25)  # times the number of rows
PAINTERS, QUERIES = 5000, 20


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def gaussian_classes(rows: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """float32 vectors (rows + TEST_ROWS, width) and their classes: a mean, unit noise, and shared nuisance directions.

    A mean of length s that is estimated from m rows separates as one of length s² / sqrt(s² + width / m) would if it
    were known. Solving that for SEPARATION makes every shape about as hard.
    """
    rng = np.random.default_rng(0)
    length = np.sqrt(SEPARATION**2 / 2 + np.sqrt(SEPARATION**4 / 4 + SEPARATION**2 * width * CLASSES / rows))
    length /= np.sqrt(1 - NUISANCE_DIRECTIONS / width)  # the part of a mean along those directions is lost
    means = length * unit_rows(rng.standard_normal((CLASSES, width)))
    nuisance = NUISANCE_DEVIATION * unit_rows(rng.standard_normal((NUISANCE_DIRECTIONS, width), np.float32))
    x, y = rng.standard_normal((rows + TEST_ROWS, width), np.float32), np.arange(rows + TEST_ROWS) % CLASSES
    for start in range(0, len(x), ROWS_AT_ONCE):
        own = y[start : start + ROWS_AT_ONCE]
        amounts = rng.standard_normal((len(own), NUISANCE_DIRECTIONS), np.float32)
        x[start : start + ROWS_AT_ONCE] += means[own] + amounts @ nuisance
    return x, y


def ridge_path(x: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """What `RidgeClassifier` predicts (len(RIDGES), m) at each ridge, from one eigendecomposition."""
    mean, targets = x.mean(axis=0, dtype=float).astype(x.dtype), np.eye(CLASSES, dtype=x.dtype)[y]
    values, axes = eigh(x.T @ x - len(x) * np.outer(mean, mean), driver="evd")
    moments, shares = axes.T @ (x.T @ (targets - targets.mean(axis=0))), targets.mean(axis=0)
    weights = (axes @ (moments / (values[:, None] + float(ridge * len(x)))) for ridge in RIDGES)
    return np.array([(queries @ each - mean @ each + shares).argmax(axis=1) for each in weights])


def compare(rows: int, width: int, check: bool) -> tuple[str, ...]:
    (x, queries), (y, truth) = (np.split(array, [rows]) for array in gaussian_classes(rows, width))
    path, ridge_seconds = timed(lambda: ridge_path(x, y, queries))
    best = (path == truth).mean(axis=1).argmax()
    if check and np.mean(RidgeClassifier(RIDGES[best] * rows).fit(x, y).predict(queries) == path[best]) < 0.999:
        raise SystemExit("The ridge baseline disagrees with RidgeClassifier.")
    predicted, seconds = timed(lambda: SCMFAClassifier().fit(x, y).predict(queries))
    ours, theirs = predicted == truth, path[best] == truth
    gap = 100 * (ours.astype(int) - theirs)
    paired = f"{gap.mean():+.2f} ± {1.96 * gap.std() / np.sqrt(len(gap)):.2f}"
    accuracies, times = (f"{ours.mean():.1%}", f"{theirs.mean():.1%}"), (f"{seconds:.1f} s", f"{ridge_seconds:.1f} s")
    print(f"{rows} x {width}", *accuracies, *times, file=sys.stderr)
    return f"{rows:,} x {width:,}", *accuracies, paired, *times


def save_index(folder: Path, works: int) -> dict[str, float]:
    """Enlarge a small index with synthetic works. The middle one has the vector of `folder/query.jpg`."""
    paintings = paint_collection(folder / "paintings", works_per_painter=4, painters=4, flaws=False)
    small, rng = ImageIndex.build(paintings, workspace := Workspace(folder / "workspace")), np.random.default_rng(0)
    shutil.copy(small.catalogue.paths[0], folder / "query.jpg")
    shutil.rmtree(folder / "paintings")

    vectors = rng.standard_normal((works, small.table.rows().shape[1]), np.float32)
    vectors /= np.arange(1, vectors.shape[1] + 1, dtype=np.float32) ** 0.5
    vectors[works // 2] = small.table.rows()[0]
    vectors, ids = unit_rows(vectors), np.arange(works)
    painters, codes = [f"Painter number {number}" for number in range(PAINTERS)], (ids % PAINTERS).astype(np.int32)
    names = [f"{painters[work % PAINTERS]}/{work:07}-landscape-with-figures-and-a-river.jpg" for work in range(works)]
    paths = [f"/mnt/museum/collection/paintings/images/{name}" for name in names]
    digests = [f"{work:032x}" for work in range(works)]
    hashes = rng.permuted(small.catalogue.hashes[np.arange(10_000) % len(small)], axis=0)[ids % 10_000]
    catalogue = Catalogue(ids, names, paths, digests, hashes, ids, {"artist": painters}, codes[:, None], works)

    compressed, compressing = timed(lambda: CosineIndex.build(vectors))
    path = index_path(workspace, "embedding")
    saving = timed(lambda: Index(small.method, catalogue, compressed, small.about).save(path))[1]
    return {"compressing": compressing, "saving": saving, "bytes": path.stat().st_size}


def ask_index(folder: Path, works: int) -> dict[str, float]:
    index, opening = timed(lambda: ImageIndex.open(folder / "workspace"))
    query = index.query(folder / "query.jpg")
    if len(index) != works or index.search(query)[0].id != works // 2:
        raise SystemExit("The index does not find the work that has the query's own vector.")
    search, recommend = (
        median(timed(lambda ask=ask: ask(query))[1] for _ in range(QUERIES)) for ask in (index.search, index.recommend)
    )
    return {"opening": opening, "search": search, "recommend": recommend}


def index_section(works: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        saved, asked = (run_python(__file__, "--works", works, "--stage", stage, scratch) for stage in STAGES)
        command = run_scmfa("recommend", Path(scratch, "query.jpg"), "--workspace", Path(scratch, "workspace"))
    facts = saved.json() | asked.json()
    rows = [
        ("Compressing the vectors", f"{facts['compressing']:.1f} s", ""),
        ("`save`", f"{facts['saving']:.1f} s", f"{saved.gigabytes:.1f} GB"),
        ("`ImageIndex.open`", f"{facts['opening']:.1f} s", f"{asked.gigabytes:.1f} GB"),
        *((f"`{name}`, for an encoded query", f"{1000 * facts[name]:.1f} ms", "") for name in ("search", "recommend")),
        ("`scmfa recommend`, the whole process", f"{command.seconds:.1f} s", f"{command.gigabytes:.1f} GB"),
    ]
    return [
        f"## An index of {works:,} works",
        f"The works are synthetic, with ordinary paths and {PAINTERS:,} painters, and the file takes "
        f"{facts['bytes'] / 1e9:.2f} GB. They have no image files or table, so the times leave out the check of the "
        "index against its collection.",
        table(("Step", "Time", "Peak memory of the process"), rows),
    ]


STAGES = {"save": save_index, "ask": ask_index}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=SHAPES, metavar="ROWSxWIDTH")
    parser.add_argument("--works", type=int, default=1_000_000, help="in the index")
    parser.add_argument("--stage", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.stage:
        print(json.dumps(STAGES[arguments.stage[0]](Path(arguments.stage[1]), arguments.works)))
        return
    # The index comes first, since a child's peak memory is never reported as less than its parent's.
    index = index_section(arguments.works)
    rows = [compare(*map(int, shape.split("x")), check=shape == arguments.shapes[0]) for shape in arguments.shapes]
    publish(
        "learner",
        "The learner and the index at scale",
        "learner.py",
        "## `SCMFAClassifier()` against ridge regression",
        f"{CLASSES} Gaussian classes share {NUISANCE_DIRECTIONS} nuisance directions, each with about "
        f"{NUISANCE_DEVIATION:g} times the deviation of the noise. Both are scored on {TEST_ROWS:,} new vectors. The "
        f"baseline is `RidgeClassifier` at the best of {len(RIDGES)} ridges on those same vectors, which favours it. "
        "One eigendecomposition gives all its fits, and is checked against scikit-learn on the first shape. Times "
        "cover fitting and predicting. Differences are paired, in points, with 95% intervals.",
        table(("Vectors", "SCMFA", "Ridge", "Difference", "SCMFA's time", "Ridge's time"), rows),
        *index,
    )


if __name__ == "__main__":
    main()
