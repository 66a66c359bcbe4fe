"""Time every command and every public Python entry point, on 20 photographs, on Painting-91 and on large scans."""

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

SCANS, SCAN_SIDE, ESTIMATOR_IMAGES = 8, 8000, 200


def commands(data: Path, query: Path, workspace: Path, trained: bool) -> dict[str, list[float]]:
    """Each command twice, in the order of a first use. Only the first to need a feature computes it."""
    lines = [["train", data, "--task", "artist"], ["evaluate", "--task", "artist"]]
    lines += [["predict", query], ["predict", query, "--explain", workspace.with_name("why")], ["audit"]]
    for way in ("embedding", "keypoints", "layout"):
        lines += [["index", "--by", way], ["recommend", query, "--by", way]]
    lines += [["recommend", "--like", query], ["evaluate", "--retrieval"], ["influence"], ["report"]]
    lines += [["embed", "--no-vectors", "--output", workspace.with_suffix(".npz")], ["cache"]]
    times = {}
    for number, line in enumerate(lines):
        name = " ".join(word for word in line if isinstance(word, str))
        name = name.replace(" --task artist", "").removesuffix(" --output")
        runs = [run_scmfa(*line, "--workspace", workspace).seconds for _ in range(1 if trained and number < 2 else 2)]
        times[f"scmfa {name}"] = [np.nan, *runs][-2:]
    return times


def entry_points(data: Path, query: Path, folder: Path) -> dict[str, list[float]]:
    """Each entry point twice in this process. The first call pays for imports, and for what the cache lacks."""
    times = {}

    def timed(name, call):
        for _ in range(2):
            started = time.perf_counter()
            result = call()
            times.setdefault(name, []).append(time.perf_counter() - started)
        return result

    timed("Config.preset", lambda: scmfa.Config.preset())
    workspace = timed("Workspace", lambda: scmfa.Workspace(folder))
    collection = timed("Collection.load", lambda: scmfa.Collection.load(data))
    timed("train", lambda: scmfa.train(workspace, collection, ["artist"]))
    timed("evaluate", lambda: scmfa.evaluate(workspace, collection, ["artist"]))
    timed("audit", lambda: scmfa.audit(workspace, collection))
    timed("embed(vectors=False)", lambda: scmfa.embed(workspace, collection, vectors=False))
    timed("evaluate_retrieval", lambda: scmfa.evaluate_retrieval(workspace, collection, ["artist"]))
    influence = timed("analyze_influence", lambda: scmfa.analyze_influence(workspace, collection))
    timed("write_influence", lambda: scmfa.write_influence(workspace, influence))
    timed("write_report", lambda: scmfa.write_report(workspace, collection))
    model = timed("Model.load", lambda: scmfa.Model.load(workspace.model_path("artist")))
    timed("Model.predict", lambda: model.predict([query]))
    timed("ImageIndex.build", lambda: scmfa.ImageIndex.build(data, workspace))
    index = timed("ImageIndex.open", lambda: scmfa.ImageIndex.open(workspace))
    timed("ImageIndex.recommend", lambda: index.recommend(query))

    picture = Image.open(query).convert("L")
    picture.thumbnail((4000, 4000))
    channel = np.asarray(picture, np.float32) / 255
    descriptors = timed("dense_sift", lambda: scmfa.dense_sift(channel, step=4, bin_size=4))[1]
    timed("daisy", lambda: scmfa.daisy(channel, step=4, radius=15))
    means = descriptors[np.random.default_rng(0).integers(len(descriptors), size=256)]
    variances = np.tile(descriptors[:5000].var(axis=0) + 1e-4, (256, 1))
    timed("fisher_vector", lambda: scmfa.fisher_vector(descriptors, np.full(256, 1 / 256), means, variances))

    paths, y = collection.paths[:ESTIMATOR_IMAGES], next(iter(collection.labels.values()))[:ESTIMATOR_IMAGES]
    timed("PresetEncoder.fit_transform", lambda: scmfa.PresetEncoder().fit_transform(paths))
    timed("preset_pipeline().fit", lambda: scmfa.preset_pipeline().fit(paths, y))
    x = timed("FisherEncoder.fit_transform", lambda: scmfa.FisherEncoder().fit_transform(paths))
    timed("BagOfFeatures.fit_transform", lambda: scmfa.BagOfFeatures().fit_transform(paths))
    timed("MarginalFisherAnalysis.fit", lambda: scmfa.MarginalFisherAnalysis().fit(x, y))
    embedding = timed("CompleteKernelMFA.fit", lambda: scmfa.CompleteKernelMFA().fit(x, y)).held_out_
    timed("DiscriminativeDictionary.fit", lambda: scmfa.DiscriminativeDictionary().fit(embedding, y))
    timed("SCMFAClassifier.fit", lambda: scmfa.SCMFAClassifier().fit(x, y))
    return times


def small_and_large(photographs: Path, scratch: Path) -> tuple[Path, Path]:
    """Twenty photographs in two classes, and some of them enlarged, with grain, as JPEG and TIFF scans."""
    for folder in sorted(path for path in photographs.iterdir() if path.is_dir())[:2]:
        for kind in ("small", "scans"):
            (scratch / kind / folder.name).mkdir(parents=True)
        for number, path in enumerate(sorted(folder.glob("*.jpg"))[:10]):
            shutil.copy(path, scratch / "small" / folder.name)
            if number < SCANS // 2:
                pixels = np.asarray(Image.open(path).convert("RGB").resize((SCAN_SIDE, SCAN_SIDE * 3 // 4)))
                grain = np.random.default_rng(number).integers(8, size=pixels.shape, dtype=np.uint8)
                Image.fromarray(pixels ^ grain).save(
                    scratch / "scans" / folder.name / f"{number}.{('jpg', 'tif')[number % 2]}"
                )
    return scratch / "small", scratch / "scans"


def cell(first: float, again: float) -> str:
    return " / ".join("-" if np.isnan(seconds) else f"{seconds:.3g}" for seconds in (first, again))


if sys.argv[1:2] == ["--entry-points"]:
    print(dumps(entry_points(*map(Path, sys.argv[2:]))))
    sys.exit()

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workspace", type=Path, help="from painting91.py, which times the cold train and evaluate there")
parser.add_argument("photographs", type=Path, help="a folder for each class, of images that no parameter was chosen on")
arguments = parser.parse_args()
columns = []
with tempfile.TemporaryDirectory() as temporary:
    scratch = Path(temporary)
    small, scans = small_and_large(arguments.photographs, scratch)
    env = {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
    first, again = (run_scmfa("demo", scratch / f"demo-{run}", env=env).seconds for run in range(2))
    helped = median(run_scmfa("--help").seconds for _ in range(5))
    shutil.copytree(arguments.workspace, scratch / "large-workspace")
    large = scmfa.Workspace(arguments.workspace).collection().path
    for name, data in (("small", small), ("large", large), ("scans", scans)):
        query, workspace = scmfa.Collection.load(data).paths[-1], scratch / f"{name}-workspace"
        times = commands(data, query, workspace, trained=name == "large")
        workspace = workspace if name == "large" else scratch / f"{name}-python"
        columns.append(times | run_python(__file__, "--entry-points", data, query, workspace).json())

publish(
    "speed-interfaces",
    "Every command and entry point",
    "interfaces.py WORKSPACE PHOTOGRAPHS",
    f"`scmfa --help` takes {helped:.2f} s. `scmfa demo` takes {first:.0f} s on a new installation and {again:.0f} s "
    f"after that, so compiling costs {first - again:.0f} s.",
    "Seconds for a first run / a repeat. Commands are whole processes, and Python calls share one new process. Each "
    "set runs in this order from an empty workspace, but for Painting-91: its workspace has the artist and style "
    "models and their features, whose cold times are in [its own table](painting91-default.md). "
    f"The estimators get up to {ESTIMATOR_IMAGES} images, and the three functions "
    "one image of up to 4,000 px.",
    table(
        ("", "20 photographs", "Painting-91", f"{SCANS} scans of {SCAN_SIDE**2 * 0.75 / 1e6:.0f} megapixels"),
        [(f"`{name}`", *(cell(*column[name]) for column in columns)) for name in columns[0]],
    ),
)
