"""Train on random small collections through the command line, and hold the answers against two plain classifiers."""

import argparse
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import publish, run_scmfa, table
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

from scmfa import Collection, Config, Workspace, embed
from scmfa.dataset.spreadsheet import write_table
from scmfa.embedding.dataset import scan

SIZES = {
    "2 x 5": [5] * 2,
    "3 x 3": [3] * 3,
    "3 x 5": [5] * 3,
    "2 x 10": [10] * 2,
    "8 x 10": [10] * 8,
    "40 against 3": [40, 3],
    "16, 8, 4 and 2": [16, 8, 4, 2],
}
FEWEST_NEW, MOST_NEW, STRANGERS = 4, 12, 12

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("painting91", type=Path)
parser.add_argument("movements", type=Path, help="a table of other paintings, with their painters")
parser.add_argument("--draws", type=int, default=16, help="collections of each size")
parser.add_argument("--preset", default="default")
arguments = parser.parse_args()
scratch = tempfile.TemporaryDirectory()
folder, config, rng = Path(scratch.name), Config.preset(arguments.preset), np.random.default_rng(0)


def table_of(path, rows, header=("file", "artist")):
    write_table(path, header, ([str(cell) for cell in row] for row in rows))
    return path


def unseen_works():
    """Each source's works by painter: distinct pictures, none of them among those that the vocabulary was fitted on."""
    sources = [Collection.load(path) for path in (arguments.painting91, arguments.movements)]
    rows = [row for source in sources for row in zip(source.paths, source.labels["artist"], strict=True)]
    with (workspace := Workspace(folder / "all")).writing():
        copies = scan(workspace, Collection.load(table_of(folder / "all.csv", rows)), config.size).copies
    firsts, pools = np.unique(copies, return_index=True)[1], [defaultdict(list), defaultdict(list)]
    for row in firsts[~np.isin(copies[firsts], copies[sources[0].training])]:
        pools[int(row >= len(sources[0]))][rows[row][1]].append(rows[row])
    return pools


def draw(sizes, pool):
    """Training works, as many new works of each painter, and works of other painters. None if the pool is too small."""
    painters = []
    for size in sizes:
        able = [name for name, works in pool.items() if len(works) >= size + FEWEST_NEW and name not in painters]
        if not able:
            return None
        painters.append(able[rng.integers(len(able))])
    works = [[pool[name][i] for i in rng.permutation(len(pool[name]))] for name in painters]
    count = min(MOST_NEW, *(len(own) - size for own, size in zip(works, sizes, strict=True)))
    others = [work for name, own in pool.items() if name not in painters for work in own]
    return (
        [work for own, size in zip(works, sizes, strict=True) for work in own[:size]],
        [work for own, size in zip(works, sizes, strict=True) for work in own[size : size + count]],
        [others[i] for i in rng.permutation(len(others))[:STRANGERS]],
    )


def vectors(place, known, new):
    """Under the features of the model that was just trained on `known`."""
    rows = [(*work, "train") for work in known] + [(*work, "test") for work in new]
    both = Collection.load(table_of(place / "both.csv", rows, ("file", "artist", "split")))
    return embed(Workspace(place / "workspace", jobs=1), both)["vectors"]


def trial(job):
    number, (known, new, strangers) = job
    (place := folder / str(number)).mkdir()
    options = "--workspace", place / "workspace", "--jobs", 1, "--json"
    trained = run_scmfa("train", table_of(place / "works.csv", known), "--preset", arguments.preset, *options)
    answers = run_scmfa("predict", *(path for path, _ in new + strangers), *options).json()
    flagged = np.array([answer["verdict"] != "known" for answer in answers])
    answers, (labels, truth) = answers[: len(new)], (np.array([name for _, name in part]) for part in (known, new))
    right = np.array([answer["label"] for answer in answers]) == truth
    x, queries = np.split(vectors(place, known, new), [len(known)])
    ridge = RidgeClassifier(config.learning.ridge * x.var(axis=0).sum())
    return {
        "scmfa": right.mean(),
        "Kernel ridge": ridge.fit(x, labels).score(queries, truth),
        "Nearest work": KNeighborsClassifier(1, metric="cosine").fit(x, labels).score(queries, truth),
        "Claimed less real": trained.json()["tasks"]["artist"]["held_out_accuracy"] - right.mean(),
        "Wrong at over 90%": np.mean(~right & [answer["probability"] > 0.9 for answer in answers]),
        "Known painters flagged": flagged[: len(new)].mean(),
        "Other painters flagged": flagged[len(new) :].mean(),
        "Below chance": right.mean() < 1 / len(set(labels)),
    }


def summary(name, trials):
    *means, below = (np.mean([each[key] for each in trials]) for key in trials[0])
    return name, len(trials), *(f"{100 * mean:.1f}" for mean in means), round(below * len(trials))


pools = unseen_works()
jobs = [
    (name, draw(sizes, pools[n % 2]) or draw(sizes, pools[1 - n % 2]))
    for name, sizes in SIZES.items()
    for n in range(arguments.draws)
]
with ThreadPoolExecutor(Workspace(folder).runner.jobs) as threads:
    trials = list(threads.map(trial, enumerate(collection for _, collection in jobs)))
rows = [summary(size, [t for (name, _), t in zip(jobs, trials, strict=True) if name == size]) for size in SIZES]
publish(
    f"small-{arguments.preset}",
    f"Small collections with the `{arguments.preset}` preset",
    f"small.py PAINTING91 MOVEMENTS --preset {arguments.preset} --draws {arguments.draws}",
    "Collections are drawn in turn from Painting-91's test works and from movements, or from the one that has enough "
    f"works. Each is asked about {FEWEST_NEW} to {MOST_NEW} new works of every painter, the same number for each, and "
    f"{STRANGERS} works of other painters. Figures are percentages, and the last column counts collections.",
    table(("Painters x works", "Collections", *trials[0]), [*rows, summary("All", trials)]),
    "The first three figures are accuracies on the same vectors. The claim is `train`'s cross-validated accuracy. A "
    "work is flagged if its verdict is novel or foreign.",
)
