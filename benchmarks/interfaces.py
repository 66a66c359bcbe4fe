"""Time every command and every Python entry point, on 20 photographs, on Painting-91 and on large scans.

    python benchmarks/interfaces.py WORKSPACE PHOTOGRAPHS [--only small]

Writes results/speed-interfaces.md. serve.py times the app's requests.
"""

import argparse
import shutil
import sys
import tempfile
import time
from json import dumps
from pathlib import Path
from statistics import median

import numpy as np
from harness import publish, run_python, run_scmfa, table
from PIL import Image

import scmfa

SCANS, SCAN_SIDE, ESTIMATOR_IMAGES = 8, 8000, 100
TITLES = {
    "small": "20 photographs",
    "large": "Painting-91",
    "scans": f"{SCANS} scans of {SCAN_SIDE**2 * 0.75 / 1e6:.0f} megapixels",
}
# Scans differ only where pixels are read. Words would first pass all of Painting-91 through a network.
EVERY, WORKS, SMALL = ("small", "large", "scans"), ("small", "large"), ("small",)
# A command, its other words, where it is timed, and whether a repeat can reuse what the first run stored.
COMMANDS = [
    ("check", "{data}", WORKS, False),
    ("train", "{data} --task artist", EVERY, True),
    ("evaluate", "--task artist", WORKS, False),
    ("predict", "{query}", EVERY, False),
    ("predict --explain", "{out} {query}", EVERY, False),
    ("predict --claim", "{painter} {query}", WORKS, False),
    ("predict --unlabelled", "", WORKS, False),
    ("audit", "", WORKS, False),
    ("embed", "--no-vectors --output {out}.npz", WORKS, False),
    ("index", "", EVERY, False),
    ("recommend", "{query}", EVERY, False),
    ("recommend --montage", "{out}.png --like {query}", SMALL, False),
    ("index --by keypoints", "", EVERY, False),
    ("recommend --by keypoints", "{query}", WORKS, False),
    ("index --by layout", "", EVERY, False),
    ("recommend --by layout", "{query}", WORKS, False),
    ("evaluate --retrieval", "--task artist", WORKS, False),
    ("search", "flowers", SMALL, True),
    ("influence", "", WORKS, False),
    ("report", "", EVERY, True),
    ("train --task date", "", WORKS, False),
    ("predict --task date", "{query}", WORKS, False),
    ("evaluate --task date", "", WORKS, False),
    ("cache", "", WORKS, False),
]
Times = dict[str, list[float]]


def can_read_words() -> bool:
    """Whether the network is on this machine already. A download is not what is timed."""
    from scmfa.web.presets import download_bytes

    return not download_bytes(scmfa.Config.preset("deep"))


def commands(kind: str, data: Path, workspace: Path) -> Times:
    """The commands in the order of a first use. Only the first to need a feature computes it."""
    from serving import served

    collection, times = scmfa.Collection.load(data), {}
    words = {"data": data, "query": collection.paths[-1], "painter": collection.labels["artist"][0]}
    for name, rest, kinds, repeats in COMMANDS:
        if kind in kinds and (name != "search" or can_read_words()):
            line = [*name.split(), *(word.format(out=f"{workspace}-out", **words) for word in rest.split())]
            times[f"scmfa {name}"] = [run_scmfa(*line, "--workspace", workspace).seconds for _ in range(1 + repeats)]
    if kind in WORKS:
        with served(scmfa.Workspace(workspace)) as server:
            server.call("works")
            times["scmfa serve"] = [time.perf_counter() - server.started]
    return times


def entry_points(kind: str, data: Path, folder: Path) -> Times:
    """Each entry point twice in this process. The first call pays for imports, and for what the cache lacks."""
    times: Times = {}

    def timed(name, call, kinds=EVERY):
        result = None
        for _ in range(2 * (kind in kinds)):
            started = time.perf_counter()
            result = call()
            times.setdefault(name, []).append(time.perf_counter() - started)
        return result

    timed("Config.preset", lambda: scmfa.Config.preset())
    workspace = timed("Workspace", lambda: scmfa.Workspace(folder))
    collection = timed("Collection.load", lambda: scmfa.Collection.load(data))
    query, painter, both = collection.paths[-1], collection.labels["artist"][0], (workspace, collection)
    timed("check", lambda: scmfa.check(collection), WORKS)
    timed("Painting.pixels", lambda: scmfa.Painting(query).pixels(300))
    timed("train", lambda: scmfa.train(*both, ["artist"]))
    timed("evaluate", lambda: scmfa.evaluate(*both, ["artist"]), WORKS)
    model = timed("Model.load", lambda: scmfa.Model.load(workspace.model_path("artist")))
    timed("Model.predict", lambda: model.predict([query]))
    timed("attribute", lambda: scmfa.attribute(workspace, query, ["artist"]))
    claimed = timed("attribute(claim=...)", lambda: scmfa.attribute(workspace, query, ["artist"], claim=painter))
    timed("claim_page", lambda: scmfa.claim_page(workspace, query, claimed), WORKS)
    timed("predict_unlabelled", lambda: scmfa.predict_unlabelled(*both, ["artist"]), WORKS)
    timed("audit", lambda: scmfa.audit(*both), WORKS)
    timed("embed(vectors=False)", lambda: scmfa.embed(*both, vectors=False), WORKS)
    timed("ImageIndex.build", lambda: scmfa.ImageIndex.build(data, workspace))
    index = timed("ImageIndex.open", lambda: scmfa.ImageIndex.open(workspace))
    timed("ImageIndex.recommend", lambda: index.recommend(query))
    timed("evaluate_retrieval", lambda: scmfa.evaluate_retrieval(*both, ["artist"]), WORKS)
    timed("search_text", lambda: scmfa.search_text(*both, "flowers"), SMALL * can_read_words())
    influence = timed("analyze_influence", lambda: scmfa.analyze_influence(*both), WORKS)
    timed("write_influence", lambda: scmfa.write_influence(workspace, influence), WORKS)
    timed("write_report", lambda: scmfa.write_report(*both), WORKS)
    timed("catch_up", lambda: scmfa.catch_up(*both, ["artist"]), WORKS)
    timed('train(["date"])', lambda: scmfa.train(*both, ["date"]), WORKS)
    timed('attribute(["date"])', lambda: scmfa.attribute(workspace, query, ["date"]), WORKS)

    def serve() -> None:
        with scmfa.serve(workspace, data, port=0):
            pass

    timed("serve, and stop", serve, WORKS)
    shortlists, corrections, names = scmfa.Shortlists(*both), scmfa.Corrections(*both), iter(collection.names)
    timed("Shortlists.add", lambda: shortlists.add("Loans", next(names)))
    timed("Shortlists.export", lambda: shortlists.export("Loans", f"{folder}-loans.html"))
    timed("Corrections.correct", lambda: corrections.correct(next(names), "artist", "Another painter"), WORKS)
    timed("Corrections.export", lambda: corrections.export(f"{folder}-corrected.xlsx"), WORKS)
    timed("Corrections.undo", corrections.undo, WORKS)

    picture = Image.open(query).convert("L")
    picture.thumbnail((4000, 4000))
    channel = np.asarray(picture, np.float32) / 255
    descriptors = timed("dense_sift", lambda: scmfa.dense_sift(channel, step=4, bin_size=4))[1]
    timed("daisy", lambda: scmfa.daisy(channel, step=4, radius=15))
    means = descriptors[np.random.default_rng(0).integers(len(descriptors), size=256)]
    variances = np.tile(descriptors[:5000].var(axis=0) + 1e-4, (256, 1))
    timed("fisher_vector", lambda: scmfa.fisher_vector(descriptors, np.full(256, 1 / 256), means, variances))

    rows = [row for row, label in enumerate(collection.labels["artist"]) if label][:ESTIMATOR_IMAGES]
    paths, y = ([column[row] for row in rows] for column in (collection.paths, collection.labels["artist"]))
    timed("PresetEncoder.fit_transform", lambda: scmfa.PresetEncoder().fit_transform(paths), SMALL)
    timed("preset_pipeline().fit", lambda: scmfa.preset_pipeline().fit(paths, y), WORKS)
    timed("BagOfFeatures.fit_transform", lambda: scmfa.BagOfFeatures().fit_transform(paths), WORKS)
    x = timed("FisherEncoder.fit_transform", lambda: scmfa.FisherEncoder().fit_transform(paths), WORKS)
    timed("MarginalFisherAnalysis.fit", lambda: scmfa.MarginalFisherAnalysis().fit(x, y), WORKS)
    mfa = timed("CompleteKernelMFA.fit", lambda: scmfa.CompleteKernelMFA().fit(x, y), WORKS)
    timed("DiscriminativeDictionary.fit", lambda: scmfa.DiscriminativeDictionary().fit(mfa.held_out_, y), WORKS)
    classifier = timed("SCMFAClassifier.fit", lambda: scmfa.SCMFAClassifier().fit(x, y), WORKS)
    timed("SCMFAClassifier.predict", lambda: classifier.predict(x), WORKS)
    return times


def pictures(kind: str, photographs: Path, folder: Path) -> "scmfa.Collection":
    """Twenty photographs in two classes, or some of them enlarged, with grain, as JPEG and TIFF scans."""
    for label in sorted(path for path in photographs.iterdir() if path.is_dir())[:2]:
        (own := folder / label.name).mkdir(parents=True)
        for number, path in enumerate(sorted(label.glob("*.jpg"))[: 10 if kind == "small" else SCANS // 2]):
            if kind == "small":
                shutil.copy(path, own)
            else:
                pixels = np.asarray(Image.open(path).convert("RGB").resize((SCAN_SIDE, SCAN_SIDE * 3 // 4)))
                grain = np.random.default_rng(number).integers(8, size=pixels.shape, dtype=np.uint8)
                Image.fromarray(pixels ^ grain).save(own / f"{number}.{('jpg', 'tif')[number % 2]}")
    return scmfa.Collection.load(folder).named("artist")


def catalogue(collection: "scmfa.Collection", path: Path) -> Path:
    """The collection as a table with made-up dates. One in ten of the works that a model can spare has no painter."""
    from scmfa.dataset.spreadsheet import write_table

    painters, split = collection.labels["artist"], collection.split
    columns = {"file": list(map(str, collection.paths)), **collection.labels, **({"split": split} if split else {})}
    columns["date"] = 1500 + 4 * np.unique(painters, return_inverse=True)[1] + np.arange(len(painters)) % 30
    spare = np.equal(split, "test") if split else True
    columns["artist"] = np.where(spare & (np.arange(len(painters)) % 10 == 9), "", painters)
    write_table(path, list(columns), zip(*columns.values(), strict=True))
    return path


def measure(kind: str, scratch: Path, trained: Path, photographs: Path) -> Times:
    workspace, folder = scratch / f"{kind}-workspace", scratch / kind
    folder.mkdir()
    if kind == "large":
        collection = scmfa.Workspace(shutil.copytree(trained, workspace)).collection()
    else:
        collection = pictures(kind, photographs, folder)
    times = commands(kind, data := catalogue(collection, folder / "works.csv"), workspace)
    workspace = workspace if kind == "large" else scratch / f"{kind}-python"
    return times | run_python(__file__, "--entry-points", kind, data, workspace).json()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path, help="from painting91.py. It is copied, and stays as it is")
    parser.add_argument("photographs", type=Path, help="a folder for each class")
    parser.add_argument("--only", nargs="+", choices=EVERY, help="time only these, and publish nothing")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch, kinds = Path(temporary), arguments.only or EVERY
        columns = [measure(kind, scratch, arguments.workspace, arguments.photographs) for kind in kinds]
        rows = [
            (f"`{name}`", *(" / ".join(f"{s:.3g}" for s in column.get(name, [])) or "-" for column in columns))
            for name in columns[0]
        ]
        figures = table(("", *(TITLES[kind] for kind in kinds)), rows)
        if arguments.only:
            return print(figures)
        env = {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
        first, again = (run_scmfa("demo", scratch / f"demo-{run}", env=env).seconds for run in range(2))
    helped = median(run_scmfa("--help").seconds for _ in range(5))
    publish(
        "speed-interfaces",
        "Every command and entry point",
        "interfaces.py WORKSPACE PHOTOGRAPHS",
        f"`scmfa --help` takes {helped:.2f} s. `scmfa demo` takes {first:.0f} s on a new installation and "
        f"{again:.0f} s after that, so compiling costs {first - again:.0f} s. The app's requests have "
        "[their own page](serve.md).",
        "Seconds for a first run / a repeat. Commands are whole processes, and Python calls share one new process. "
        "Each set is a table with made-up dates, and runs in this order from an empty workspace. But Painting-91's "
        "workspace has the artist and style models and their features, whose cold times are in [its own "
        "table](painting91-default.md), and its Python calls follow its commands there. Scans are timed where pixels "
        "are read, and words on the photographs alone. `scmfa serve` is timed to its first list of works. The "
        f"estimators get up to {ESTIMATOR_IMAGES} images, and the three functions one image of up to 4,000 px.",
        figures,
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--entry-points"]:
        print(dumps(entry_points(sys.argv[2], *map(Path, sys.argv[3:]))))
    else:
        main()
