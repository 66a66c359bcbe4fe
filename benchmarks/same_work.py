"""Recognising a work of the collection: real and simulated photographs, false matches, and what it costs.

python benchmarks/same_work.py PAINTING91 GALLERY     writes results/same-work.md
python benchmarks/same_work.py PAINTING91 GALLERY --times WORKSPACE     writes results/speed-same-work.md

GALLERY has `references/`, and a `photos.csv` with each `photo` and its `reference`, if it has one. WORKSPACE has models
of Painting-91, and is only read. A match on the test split counts as false unless same-work-pairs.csv says otherwise.
"""

import argparse
import csv
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from harness import publish, run_scmfa, table

from scmfa import Collection, Painting, Workspace
from scmfa.canvas.simulate import CONDITIONS, simulate
from scmfa.dataset.decode import decode
from scmfa.dataset.text import loose
from scmfa.embedding.dataset import scan
from scmfa.embedding.references import References, keep_references, stored_references
from scmfa.retrieval.keypoints import KEYPOINT, kept_keypoints, resized
from scmfa.retrieval.votes import candidates_among

SIZE, SIMULATED, LARGE = 300, 50, 40_000
PAIRS = Path(__file__).with_name("same-work-pairs.csv")


def references_of(paths: list[Path], folder: Path) -> References:
    workspace, names = Workspace(folder), list(map(str, paths))
    with workspace.writing():
        keep_references(scan(workspace, Collection(folder, "plain", paths, names, {}), SIZE))
    references = stored_references(workspace)
    assert references
    return references


def share(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({count / total:.{2 if 0 < count < total / 100 else 1}%})"


def accuracy(painting91: Collection, gallery: Path, folder: Path) -> None:
    training, tests = (
        [p for p, s in zip(painting91.paths, painting91.split or [], strict=True) if s == part]
        for part in ("train", "test")
    )
    known = references_of([*training, *sorted((gallery / "references").iterdir())], folder)
    groups = dict(zip(known.arrays["digests"].view("S32").astype(str), known.arrays["groups"], strict=True))

    def shown(image: Path | np.ndarray) -> Path | None:
        match = known.find(Painting(image).pixels(SIZE))
        return match and match.path

    def every(function: Callable, items: list) -> list:
        return list(known.workspace.runner.map(function, items, ""))

    photos = list(csv.DictReader((gallery / "photos.csv").read_text().splitlines()))
    named = [path and path.name for path in every(shown, [gallery / row["photo"] for row in photos])]
    pairs = [(row["reference"] or None, name) for row, name in zip(photos, named, strict=True)]
    real = [
        (
            "Recognised, of those with a reference",
            share(sum(a == b for a, b in pairs if a), sum(bool(a) for a, _ in pairs)),
        ),
        ("Taken for a wrong work, of all", share(sum(a != b for a, b in pairs if b), len(pairs))),
    ]

    def outcome(job: tuple[Path, str, int]) -> str:
        pixels = decode(job[0], SIZE)
        path = shown(pixels[:, ::-1].copy() if job[1] == "mirror" else simulate(pixels, *job[1:])[0])
        return (
            "missed"
            if path is None
            else "right"
            if groups[Painting(path).digest] == groups[Painting(job[0]).digest]
            else "wrong"
        )

    sample, simulated = np.random.default_rng(0).permutation(len(training))[:SIMULATED].tolist(), []
    for condition in (*CONDITIONS, "mirror"):
        outcomes = every(outcome, [(training[row], condition, row) for row in sample])
        simulated.append((condition, share(outcomes.count("right"), SIMULATED), outcomes.count("wrong")))

    judged = {frozenset(row[:2]): row[2] == "yes" for row in csv.reader(PAIRS.read_text("utf-8").splitlines())}
    matches = [(loose(a.name), loose(b.name)) for a, b in zip(tests, every(shown, tests), strict=True) if b]
    for pair in matches:
        if frozenset(pair) not in judged:
            print("Not judged:", *pair)
    true = sum(judged.get(frozenset(pair), False) for pair in matches)
    split = [
        ("The same work as a training work", share(true, len(tests))),
        ("A false match", share(len(matches) - true, len(tests))),
    ]
    publish(
        "same-work",
        "Recognising a work",
        "same_work.py PAINTING91 GALLERY",
        f"The collection is Painting-91's training part and the gallery's references: {len(groups):,} distinct files. "
        "Each picture is cropped as `predict` crops it.",
        table(["Real photographs of paintings on walls", ""], real),
        table(["Simulated from training works", "Recognised", "Taken for a wrong work"], simulated),
        table(["Painting-91's test works", ""], split),
        "Painting-91 holds many works twice, as other scans, details and turned images. The last two rows rest on "
        "`benchmarks/same-work-pairs.csv`, which is model-labelled from the pictures side by side. A pair that may be "
        "two versions, two impressions, or a work and its print counts as false. The thresholds were set on the alike "
        "pairs of all of Painting-91, so that rate is not from unseen pictures.",
    )


def timed(function: Callable, items: list) -> float:
    """The median of the seconds that each item takes."""
    seconds = []
    for item in items:
        started = time.perf_counter()
        function(item)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def enlarged(known: References) -> References:
    """With made-up works, whose keypoints are real ones from many works, with a tenth of their bits changed."""
    rng, real = np.random.default_rng(0), known.arrays["keypoints"].view(KEYPOINT)
    rows = rng.integers(len(real), size=(LARGE - len(real), real.shape[1]))
    made = real[rows, np.arange(real.shape[1])]
    made["code"] ^= np.packbits(rng.integers(10, size=(*made.shape, 64), dtype=np.uint8) == 0, axis=2).view("<u8")[
        ..., 0
    ]
    own = np.r_[: len(real), rows[:, 0]]
    arrays = {"keypoints": np.concatenate([real, made]).view(np.uint8), "hashes": known.arrays["hashes"][own]}
    arrays |= {"path_starts": np.pad(known.arrays["path_starts"], (0, len(made)), "edge")}
    arrays |= {"digests": known.arrays["digests"].reshape(-1, 32)[own].ravel()}
    return replace(
        known, arrays=known.arrays | arrays | {name: known.arrays[name][own] for name in ("corners", "groups")}
    )


def times(painting91: Collection, gallery: Path, workspace: Path, folder: Path) -> None:
    cv2.setNumThreads(1)
    known = stored_references(Workspace(workspace))
    assert known, "train the workspace first"
    works = [decode(path, SIZE) for path in painting91.paths[::200]]
    strangers = [decode(path, SIZE) for path in sorted((gallery / "references").iterdir())[:20]]
    details, sift = [simulate(work, "detail", 0)[0] for work in works], cv2.SIFT.create(72)
    each = [
        ("Ours", timed(kept_keypoints, works)),
        (
            "OpenCV's SIFT, as many, at the same size",
            timed(lambda work: sift.detectAndCompute(resized(work, 112), None), works),
        ),
    ]
    rows = []
    for own in known, enlarged(known):
        kept = own.arrays["keypoints"].view(KEYPOINT)
        search = timed(lambda kept: list(candidates_among(kept, np.arange(len(kept)))), [kept])
        rows.append((f"{len(kept):,}", search, timed(own.find, details), timed(own.find, strangers)))

    # The same models, with neither the collection nor what recognises its works.
    (folder / "models").symlink_to(workspace.absolute() / "models")
    cv2.imwrite(str(detail := folder / "detail.png"), details[0][..., ::-1])
    commands = []
    for name, image in ("A detail of a work", detail), ("Another painting", next((gallery / "references").iterdir())):
        runs = [
            [run_scmfa("predict", image, "--json", "--workspace", own).seconds for own in (folder, workspace)]
            for _ in range(7)
        ]
        commands.append((name, *np.median(runs, axis=0).tolist()))
    publish(
        "speed-same-work",
        "The cost of recognising a work",
        "same_work.py PAINTING91 GALLERY --times WORKSPACE",
        "Medians, on one thread. The larger collection adds made-up works, which have real keypoints with noise.",
        table(["Keypoints of one image", "Milliseconds"], [(name, f"{1000 * seconds:.1f}") for name, seconds in each]),
        table(["Works", "Seconds to search all against all", "To recognise a detail", "To find no match"], rows),
        table(["`predict`, a whole process", "Seconds with the models alone", "With the collection"], commands),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("painting91", type=Path)
    parser.add_argument("gallery", type=Path)
    parser.add_argument("--times", type=Path, metavar="WORKSPACE")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.times:
            times(Collection.load(given.painting91), given.gallery.absolute(), given.times, Path(scratch))
        else:
            accuracy(Collection.load(given.painting91), given.gallery.absolute(), Path(scratch))
