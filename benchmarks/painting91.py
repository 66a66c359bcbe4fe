"""Train both tasks and evaluate one preset on Painting-91. In a new workspace, time each command as a user runs it."""

import argparse
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from harness import RESULTS, Run, percent, publish, run_scmfa, table

from scmfa import Collection, Config, Workspace
from scmfa.dataset.decode import decode
from scmfa.networks.checkpoint import Checkpoint
from scmfa.networks.inputs import resized

TASKS = ("artist", "style")
FORWARD_IMAGES, FORWARD_BATCH = 128, 16
MEASURES = {
    "Accuracy (95% interval)": percent,
    "Test works": lambda own: f"{own['n_test']:,}",
    "Without the labels' names": lambda own: percent(own["without_names"]),
    "Without duplicates": lambda own: (
        f"{percent(own['without_duplicates'])}, of {own['without_duplicates']['n_test']:,}"
    ),
    "On unseen painters": lambda own: percent(own["unseen_painters"]),
    "On unseen painters, without names": lambda own: percent(own["unseen_painters"]["without_names"]),
    "Top 5": lambda own: f"{own['top5']:.1%}",
    "Expected calibration error (10 bins)": lambda own: f"{own['calibration_error']:.3f}",
    "Coverage of `plausible`": lambda own: f"{own['coverage']:.1%}",
    "Labels in `plausible`, on average": lambda own: f"{own['plausible_size']:.1f}",
}


def publish_accuracy(scores: dict, workspace: Workspace, preset: str) -> None:
    def cell(measure, task: str) -> str:
        try:
            return measure(scores[task])
        except KeyError:
            return ""

    rows = [(name, *(cell(measure, task) for task in TASKS)) for name, measure in MEASURES.items()]
    rows.append(("Model", *(f"{workspace.model_path(task).stat().st_size / 1e6:.1f} MB" for task in TASKS)))
    for task in TASKS:
        shutil.copy(scores[task]["plot"], RESULTS / f"confusion-{preset}-{task}.png")
    publish(
        f"painting91-{preset}",
        f"Painting-91 with the `{preset}` preset",
        f"painting91.py DATA WORKSPACE --preset {preset}",
        table(("Official split", "Artist", "Style"), [row for row in rows if any(row[1:])]),
        "Confusion matrices: " + ", ".join(f"[{task}](confusion-{preset}-{task}.png)" for task in TASKS) + ".",
    )


def forward_seconds(config: Config, paths: list[Path]) -> float:
    """What transformers takes for the float32 forward pass alone. Every input has one size, so a sample is timed."""
    import torch
    from transformers import SiglipVisionModel

    checkpoint = Checkpoint(config.blocks[-1].network().weights)
    model = SiglipVisionModel.from_pretrained(checkpoint.path.parent, dtype=torch.float32).eval()
    sample = paths[:: len(paths) // FORWARD_IMAGES][:FORWARD_IMAGES]
    pixels = np.stack([resized(decode(path, config.size), checkpoint.towers["image"], "bilinear") for path in sample])
    batches = (torch.from_numpy(pixels).permute(0, 3, 1, 2) / 127.5 - 1).contiguous().split(FORWARD_BATCH)
    with torch.inference_mode():
        model(pixel_values=batches[0])
        started = time.perf_counter()
        for batch in batches:
            model(pixel_values=batch)
    return (time.perf_counter() - started) / len(sample) * len(paths)


def train_and_evaluate(preset: str, env: dict[str, str], checkout: Path | None = None) -> dict[str, Run]:
    run = partial(run_scmfa, env=env, cwd=checkout)
    runs = {f"train --task {task}": run("train", "--task", task, "--preset", preset) for task in TASKS}
    return runs | {"evaluate --split painting91": run("evaluate", "--split", "painting91", "--json")}


def cost(name: str, runs: list[Run], seconds=sum) -> tuple[str, str, str]:
    taken = seconds(run.seconds for run in runs)
    return name, f"{taken:.{0 if taken > 10 else 2}f} s", f"{max(run.gigabytes for run in runs):.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the original Painting-91")
    parser.add_argument("workspace", type=Path, help="a folder, which other benchmarks can then use")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--transformers", action="store_true", help="also time that library's forward pass")
    parser.add_argument("--release", type=Path, help="a checkout of 0d145ea, to time in WORKSPACE-release")
    arguments = parser.parse_args()
    preset, cold = arguments.preset, not arguments.workspace.exists()
    with tempfile.TemporaryDirectory() as kernels:
        env = {"SCMFA_DATA": str(arguments.data.absolute()), "SCMFA_WORKSPACE": str(arguments.workspace.absolute())}
        env |= {"NUMBA_CACHE_DIR": kernels} if cold else {}
        *_, scored = (runs := train_and_evaluate(preset, env)).values()
        publish_accuracy(scored.json(), workspace := Workspace(arguments.workspace), preset)
        if not cold:
            return
        collection = Collection.load(arguments.data)
        tests = [path for path, part in zip(collection.paths, collection.split, strict=True) if part == "test"]
        predictions = [run_scmfa("predict", query, env=env) for query in tests[::400]]

    costs = [*(cost(f"`{name}`", [run]) for name, run in runs.items()), cost("All three", list(runs.values()))]
    costs.append(cost(f"`predict`, one image, both tasks (median of {len(predictions)})", predictions, median))
    against, ours = [], sum(run.seconds for run in runs.values())
    if arguments.release:
        with tempfile.TemporaryDirectory() as kernels:
            env |= {
                "NUMBA_CACHE_DIR": kernels,
                "SCMFA_WORKSPACE": f"{env['SCMFA_WORKSPACE']}-release",
                "PYTHONPATH": "",
            }
            old = list(train_and_evaluate(preset, env, arguments.release).values())
        theirs, scores = sum(run.seconds for run in old), old[-1].json()
        against.append(
            f"In the same run, release 1.0.0 takes {theirs:.0f} s for all three, which is {theirs / ours:.2f} times as "
            f"long. It scores {scores['artist']['accuracy']:.1%} and {scores['style']['accuracy']:.1%}."
        )
    if arguments.transformers:
        theirs = forward_seconds(Config.preset(preset), collection.paths)
        against.append(
            f"The float32 forward pass of transformers alone takes {theirs:.0f} s, which is {theirs / ours:.2f} times "
            f"all three commands. It was timed on {FORWARD_IMAGES} of the images, in batches of {FORWARD_BATCH}."
        )
    publish(
        f"cost-{preset}",
        f"The cost of Painting-91 with the `{preset}` preset",
        f"painting91.py DATA NEW_WORKSPACE --preset {preset}"
        + " --transformers" * arguments.transformers
        + " --release CHECKOUT" * bool(arguments.release),
        "The run starts with any network at hand, but with no cached feature and no compiled kernel. It leaves a cache "
        f"of {workspace.cache_usage()['bytes'] / 1e9:.1f} GB.",
        table(("Command", "Time", "Peak memory"), costs),
        *against,
    )


if __name__ == "__main__":
    main()
