"""Time each kernel beside its fastest peer, on one thread and the same work, and write results/speed-kernels.md.

    python benchmarks/kernel_speed.py IMAGE_FOLDER

It needs the extra `reference`. Each figure is the best of several runs, taken in turn with the peer's.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cyvlfeat.fisher
import cyvlfeat.gmm
import cyvlfeat.sift
import faiss
import numpy as np
import skimage.feature
from harness import publish, table
from scipy.sparse import csc_array
from sklearn.cluster import kmeans_plusplus
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import StratifiedGroupKFold
from threadpoolctl import threadpool_limits

from scmfa import daisy, dense_sift, fisher_vector
from scmfa.dataset import copies
from scmfa.dataset.decode import decode
from scmfa.dataset.folders import find_images
from scmfa.dataset.splits import assign_folds
from scmfa.encoders.block import Block
from scmfa.encoders.fisher import Fisher
from scmfa.encoders.fusion import unit_rows
from scmfa.encoders.kmeans import kmeans, nearest_centre, random_start
from scmfa.encoders.mixture import Mixture, _scattered, fit_mixture
from scmfa.encoders.projection import projected
from scmfa.features.picture import Picture
from scmfa.features.weber import excitation, weber_sift
from scmfa.learning.lasso import lasso
from scmfa.learning.settings import Settings
from scmfa.neighbors import nearest, serial_faiss
from scmfa.retrieval.histograms import Histograms
from scmfa.retrieval.inverted import InvertedIndex

STEP, BIN_SIZE, RADIUS, COMPONENTS = 4, 4, 15, 256
TRAINING_POINTS = 50_000
WORDS, WORKS = 5000, 40_000
FISHER = Fisher(COMPONENTS, dimensions=64)
Job = Callable[[], object]


def race(jobs: dict[str, Job], rounds: int) -> dict[str, float]:
    """The least CPU seconds that each job takes."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            best[name] = min(best[name], time.process_time() - start)
    return best


def row(stage: str, seconds: dict[str, float], agreement: str = "") -> tuple:
    peers = {name: value for name, value in seconds.items() if name != "ours"}
    listed = ", ".join(f"{name} {1e3 * value:,.1f}" for name, value in peers.items())
    ratio = min(peers.values()) / seconds["ours"]
    return stage, f"{1e3 * seconds['ours']:,.2f}", listed, f"**{ratio:.1f}x**", agreement


def cosines(ours: list[np.ndarray], theirs: list[np.ndarray]) -> str:
    a, b = np.vstack(ours), np.vstack(theirs)
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return f"mean cosine {np.mean(np.einsum('ij,ij->i', a, b)[lengths > 0] / lengths[lengths > 0]):.4f}"


def vlfeat_sift(channel: np.ndarray) -> np.ndarray:
    return cyvlfeat.sift.dsift(channel, step=STEP, size=BIN_SIZE, fast=True, float_descriptors=True)[1]


def skimage_daisy(channel: np.ndarray) -> np.ndarray:
    return skimage.feature.daisy(channel, step=STEP, radius=RADIUS).reshape(-1, 200)


def as_sklearn(mixture: Mixture) -> GaussianMixture:
    model = GaussianMixture(COMPONENTS, covariance_type="diag")
    model.weights_, model.means_, model.covariances_ = mixture
    model.precisions_cholesky_ = mixture.variances**-0.5
    return model


def encoders(mixture: Mixture) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    weights, means, variances = mixture
    return {
        "ours": lambda points: fisher_vector(points, weights, means, variances),
        "VLFeat": lambda points: cyvlfeat.fisher.fisher(points, means, variances, weights, improved=True),
        "scikit-image": partial(skimage.feature.fisher_vector, gmm=as_sklearn(mixture), improved=True),
    }


def fit(block: Block, pictures: list[Picture]) -> dict[str, np.ndarray]:
    count = block.sample_size // len(pictures)
    return block.fit(np.concatenate([block.sample(picture, count, 0) for picture in pictures]), 0)


def mixture_of(state: dict[str, np.ndarray]) -> Mixture:
    return Mixture(*(state[name] for name in Mixture._fields))


def stage_rows(pictures: list[Picture], fitted: list[tuple[Block, dict]], rounds: int) -> tuple[list[tuple], float]:
    """The table's rows for pictures of one size, and the descriptors that `fisher_vector` encodes in a second."""
    channels = [picture.channel("ycbcr.y") for picture in pictures]

    def stage(title: str, functions: dict[str, Callable], inputs: list, like: str = "") -> dict[str, float]:
        def run(function: Callable) -> None:
            for item in inputs:
                function(item)

        functions["ours"](inputs[0])
        seconds = race({name: partial(run, function) for name, function in functions.items()}, rounds)
        seconds = {name: value / len(inputs) for name, value in seconds.items()}
        agreement = cosines(*(list(map(functions[name], inputs)) for name in ("ours", like))) if like else ""
        rows.append(row(f"{title}, {max(channels[0].shape):,} px", seconds, agreement))
        return seconds

    rows: list[tuple] = []
    sifts = {"ours": lambda channel: dense_sift(channel, step=STEP, bin_size=BIN_SIZE)[1], "VLFeat": vlfeat_sift}
    daisies = {"ours": lambda channel: daisy(channel, step=STEP, radius=RADIUS)[1], "scikit-image": skimage_daisy}
    stage("Dense SIFT", sifts, channels, "VLFeat")
    stage("DAISY", daisies, channels, "scikit-image")
    axes, origin = (fitted[0][1][name] for name in ("axes", "origin"))
    projections = {"ours": lambda rows: projected(rows, axes, origin), "numpy": lambda rows: rows @ axes - origin}
    stage("PCA projection", projections, list(map(sifts["ours"], channels)), "numpy")
    points = [[FISHER.project(state, block.view(picture)) for block, state in fitted] for picture in pictures]
    by_block = [encoders(mixture_of(state)) for _, state in fitted]
    seconds = stage("Fisher encoding", by_block[0], [each[0] for each in points], "VLFeat")
    peer = min(("VLFeat", "scikit-image"), key=seconds.__getitem__)

    # PCA has its own row, so both sides start their encodings from the same projected points.
    ours = (dense_sift, weber_sift, daisy), "ours"
    theirs = (vlfeat_sift, lambda channel: vlfeat_sift(excitation(channel)), skimage_daisy), peer

    def one_channel(describers: tuple, encoder: str, number: int) -> None:
        for describe, encode, reduced in zip(describers, by_block, points[number], strict=True):
            describe(channels[number])
            encode[encoder](reduced)

    jobs = {"ours": partial(one_channel, *ours), "fastest of each": partial(one_channel, *theirs)}
    stage("Two SIFTs, one DAISY, three encodings", jobs, list(range(len(pictures))))
    return rows, np.mean([len(each[0]) for each in points]) / seconds["ours"]


def mixture_row(points: np.ndarray) -> tuple:
    """Each library runs from its own start to its own stop, at most 30 rounds, and is scored on held-out points."""
    training, held_out = points[:TRAINING_POINTS], points[TRAINING_POINTS:]
    models = {}

    def vlfeat() -> GaussianMixture:
        means, variances, weights, *_ = cyvlfeat.gmm.gmm(training, COMPONENTS, 30, init_mode="kmeans")
        return as_sklearn(Mixture(weights, means, variances))

    trainers = {
        "ours": lambda: as_sklearn(fit_mixture(training, COMPONENTS)),
        "VLFeat": vlfeat,
        "scikit-learn": lambda: GaussianMixture(COMPONENTS, covariance_type="diag", max_iter=30, random_state=0).fit(
            training
        ),
    }
    seconds = race({name: lambda name=name: models.update({name: trainers[name]()}) for name in trainers}, 1)
    scores = ", ".join(f"{name} {model.score(held_out):.2f}" for name, model in models.items())
    return row(f"Mixture training, {len(training):,} points", seconds, f"held-out log-likelihood: {scores}")


def seeding_row(points: np.ndarray) -> tuple:
    """The mixture's start: greedy k-means++ with four trials a centre, on 20 points for each."""
    pool = points[: 20 * COMPONENTS]
    jobs = {
        "ours": partial(_scattered, pool, COMPONENTS, np.random.default_rng(0)),
        "scikit-learn": partial(kmeans_plusplus, pool, COMPONENTS, n_local_trials=4, random_state=0),
    }
    return row(f"k-means++, {len(pool):,} points", race(jobs, 3))


def lasso_rows(points: np.ndarray) -> list[tuple]:
    """Codes of descriptors over as many k-means atoms as one class has, and as 91 classes have together."""
    rows, settings = [], Settings()
    samples = unit_rows(points[:2000]).astype(np.float64)
    for count in (settings.atoms_per_class, 91 * settings.atoms_per_class):
        atoms = unit_rows(kmeans(samples, samples[:count]))
        ours = partial(lasso, samples, atoms, settings.sparsity)
        spams = partial(ours, engine="reference")
        agreement = cosines([ours()], [spams()])
        title = f"Lasso, {len(samples):,} samples, {count} atoms"
        rows.append(row(title, race({"ours": ours, "SPAMS": spams}, 3), agreement))
    return rows


def words_row(pictures: list[Picture]) -> tuple:
    """Quantising each picture for the layout search, whose descriptors have five numbers."""
    each = [Block("layout", (), "words", {"block": 5}).view(picture).descriptors for picture in pictures]
    points = np.vstack(each)
    centres = kmeans(points[::4], random_start(points[::4], WORDS, np.random.default_rng(0)))
    searches = {"ours": nearest_centre(centres), "faiss": lambda points: nearest(centres, points, 1)[:, 0]}
    with serial_faiss():
        same = np.mean(searches["ours"](points) == searches["faiss"](points))
        seconds = race({name: lambda search=search: list(map(search, each)) for name, search in searches.items()}, 2)
    return row(f"Nearest of {WORDS:,} layout words, {len(each)} pictures", seconds, f"{same:.2%} the same")


def copies_row(pictures: list[Picture]) -> tuple:
    """All of `copy_groups` on crops of the pictures, against faiss's search for the candidates alone."""
    rng, prints = np.random.default_rng(0), []
    for number in range(WORKS):
        rgb = pictures[number % len(pictures)].rgb
        top, left = rng.integers(np.maximum(np.subtract(rgb.shape[:2], 40), 1))
        prints.append(copies.perceptual_hash(np.rot90(rgb[top : top + 40, left : left + 40], rng.integers(4))))
    hashes = np.array(prints)
    views = unit_rows(copies._keys(hashes)), copies._tones(hashes)
    jobs = {"ours": partial(copies.copy_groups, hashes), "faiss": lambda: [nearest(view, view, 4) for view in views]}
    return row(f"Finding copies among {WORKS:,} pictures", race(jobs, 1))


def histogram_rows() -> list[tuple]:
    """The ten nearest by L1 among random histograms of 1,024 bins, mostly full and mostly empty."""
    rng, one, allowed = np.random.default_rng(0), np.ones(1, np.float32), np.ones(WORKS, bool)
    full, thin = (rng.poisson(mean, (WORKS, 1024)).astype(np.uint8) for mean in (1, 0.15))
    shares = (full / full.sum(axis=1, keepdims=True)).astype(np.float32)
    lists = csc_array((thin / thin.sum(axis=1, keepdims=True)).astype(np.float32))
    words = np.flatnonzero(thin[0])

    def with_scipy() -> np.ndarray:
        listed = lists[:, words]
        listed.data = np.minimum(listed.data, np.repeat(thin[0, words] / thin[0].sum(), np.diff(listed.indptr)))
        return np.argpartition(-listed.sum(axis=1), 10)[:10]

    dense = {
        "ours": partial(Histograms.build(full, 24).search, full[:1], one, allowed, 10, color_weight=0.2),
        "faiss": partial(faiss.knn, shares[:1], shares, 10, faiss.METRIC_L1),
    }
    inverted = {
        "ours": partial(InvertedIndex.build(thin).search, thin[:1], one, allowed, 10, metric="l1"),
        "scipy": with_scipy,
    }
    return [
        row(f"L1 search of {WORKS:,} histograms", race(dense, 5)),
        row(f"L1 search of an inverted index of {WORKS:,} works", race(inverted, 5)),
    ]


def folds_row() -> tuple:
    labels, groups = np.arange(WORKS) % 91, np.arange(WORKS)
    jobs = {
        "ours": partial(assign_folds, labels, groups, 5, 0),
        "scikit-learn": lambda: list(StratifiedGroupKFold(5).split(labels, labels, groups)),
    }
    return row(f"Five stratified group folds, {WORKS:,} works", race(jobs, 1))


def product_rate() -> float:
    """This machine's float32 operations a second in a large matrix product."""
    matrix = np.ones((1536, 1536), np.float32)
    other = matrix.copy()
    return 2 * len(matrix) ** 3 / race({"product": lambda: matrix @ other}, 5)["product"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("images", type=Path, help="a folder of 60 or more paintings")
    arguments = parser.parse_args()
    paths, _ = find_images([arguments.images])
    paths = [paths[i] for i in np.random.default_rng(0).permutation(len(paths))[:108]]
    timed, training = paths[:8], [Picture(decode(path, 300)) for path in paths[8:]]
    blocks = [Block(name, ("ycbcr.y",), options={"root": True}) for name in ("sift", "weber_sift", "daisy")]
    fitted = [(block, fit(block, training)) for block in blocks]

    small, rate = stage_rows([Picture(decode(path, 300)) for path in timed], fitted, rounds=5)
    large, _ = stage_rows([Picture(decode(timed[0], 2000))], fitted, rounds=2)
    points = np.concatenate([FISHER.project(fitted[0][1], blocks[0].view(picture)) for picture in training])
    points = np.random.default_rng(0).permutation(points)[: 2 * TRAINING_POINTS]
    others = [mixture_row(points), seeding_row(points), *lasso_rows(points)]
    others += [words_row(training), copies_row(training), folds_row(), *histogram_rows()]
    dense, machine = rate * 8 * COMPONENTS * FISHER.dimensions, product_rate()
    publish(
        "speed-kernels",
        "Kernel speed",
        "kernel_speed.py IMAGE_FOLDER",
        f"Every library runs on one thread. Descriptors and encodings are of one luma channel, at step {STEP}, "
        f"with {COMPONENTS} components in {FISHER.dimensions} dimensions. The one-channel job leaves out PCA on both "
        "sides.",
        table(("Stage", "Ours (ms)", "Peers (ms)", "Against the fastest", "Agreement"), [*small, *large, *others]),
        f"A float32 matrix product runs at {machine / 1e9:.0f} GFLOP/s here. As two dense products, scoring and "
        f"summing take 8 K d operations a descriptor. By that count `fisher_vector` runs at {dense / 1e9:.0f} GFLOP/s, "
        f"{dense / machine:.0%} of that rate. It passes 100% because it scores in bytes, and sums only the "
        "components that get a posterior.",
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Best performing initialization did not converge")
    with threadpool_limits(1):
        main()
