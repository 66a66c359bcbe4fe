"""Train both tasks and evaluate one preset on Painting-91 from cold, timing each command as a user would run it."""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median

from harness import RESULTS, percent, publish, run_scmfa, table

from scmfa import Collection, Workspace

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the original Painting-91")
parser.add_argument("workspace", type=Path, help="a new folder, which other benchmarks can then use")
parser.add_argument("--preset", default="default")
arguments = parser.parse_args()
if arguments.workspace.exists():
    parser.error("a cold run needs a workspace that does not exist yet")

tasks, preset = ("artist", "style"), arguments.preset
with tempfile.TemporaryDirectory() as kernels:
    env = {"SCMFA_DATA": str(arguments.data), "SCMFA_WORKSPACE": str(arguments.workspace), "NUMBA_CACHE_DIR": kernels}
    runs = {f"train --task {task}": run_scmfa("train", "--task", task, "--preset", preset, env=env) for task in tasks}
    runs["evaluate --split painting91"] = evaluation = run_scmfa("evaluate", "--split", "painting91", "--json", env=env)
    collection = Collection.load(arguments.data)
    queries = [path for path, part in zip(collection.paths, collection.split, strict=True) if part == "test"][::400]
    predictions = [run_scmfa("predict", query, env=env) for query in queries]

scores, workspace = evaluation.json(), Workspace(arguments.workspace)
measures = {
    "Accuracy (95% interval)": percent,
    "Test works": lambda own: f"{own['n_test']:,}",
    "Without duplicates": lambda own: (
        f"{percent(own['without_duplicates'])}, of {own['without_duplicates']['n_test']:,}"
    ),
    "On unseen painters": lambda own: percent(own["unseen_painters"]) if "unseen_painters" in own else "",
    "Top 5": lambda own: f"{own['top5']:.1%}",
    "Expected calibration error (10 bins)": lambda own: f"{own['calibration_error']:.3f}",
    "Coverage of `plausible`": lambda own: f"{own['coverage']:.1%}",
    "Labels in `plausible`, on average": lambda own: f"{own['plausible_size']:.1f}",
}
rows = [(name, *(measure(scores[task]) for task in tasks)) for name, measure in measures.items()]
rows.append(("Model", *(f"{workspace.model_path(task).stat().st_size / 1e6:.1f} MB" for task in tasks)))
costs = [(f"`{name}`", f"{run.seconds:.0f} s", f"{run.gigabytes:.2f} GB") for name, run in runs.items()]
seconds, gigabytes = sum(run.seconds for run in runs.values()), max(run.gigabytes for run in runs.values())
costs.append(("All three", f"{seconds:.0f} s", f"{gigabytes:.2f} GB"))
seconds, gigabytes = median(run.seconds for run in predictions), max(run.gigabytes for run in predictions)
costs.append(
    (f"`predict`, one image, both tasks (median of {len(queries)})", f"{seconds:.2f} s", f"{gigabytes:.2f} GB")
)
for task in tasks:
    shutil.copy(scores[task]["plot"], RESULTS / f"confusion-{preset}-{task}.png")
publish(
    f"painting91-{preset}",
    f"Painting-91 with the `{preset}` preset",
    f"painting91.py DATA WORKSPACE --preset {preset}",
    table(("Official split", "Artist", "Style"), rows),
    "The run starts with no cached feature and no compiled kernel, and leaves a cache of "
    f"{workspace.cache_usage()['bytes'] / 1e9:.1f} GB.",
    table(("Command", "Time", "Peak memory"), costs),
    "Confusion matrices: " + ", ".join(f"[{task}](confusion-{preset}-{task}.png)" for task in tasks) + ".",
)
