"""Time `scmfa report` on Painting-91 against release 1.0.0, as whole commands: a first run, and a repeat."""

import argparse
import os
import shutil
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import Run, publish, run_scmfa, table
from PIL import Image

from scmfa import Workspace
from scmfa.dataset.decode import decode
from scmfa.features.profile import ycbcr_squares

SIDES = [145, 73, 37]
LATER_RESULTS = ("report", "influence", "indexes", "cache/thumbnails-*")


def time_reports(checkout: Path, workspace: Path, data: Path) -> tuple[Run, Run, int]:
    """A first run and a repeat in a copy of the workspace, and the report's bytes."""
    with tempfile.TemporaryDirectory(dir=workspace.parent) as scratch:
        copy = shutil.copytree(workspace, Path(scratch, "workspace"))
        getattr(os, "sync", list)()  # or the copy is written out while the command runs
        first, repeat = (run_scmfa("report", data, "--workspace", copy, "--json", cwd=checkout) for _ in range(2))
        return first, repeat, sum(path.stat().st_size for path in (copy / "report").rglob("*.*"))


def pillow_squares(rgb: np.ndarray, sides: list[int]) -> list[np.ndarray]:
    picture = Image.fromarray(rgb).convert("YCbCr")
    return [np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR)) for side in sides]


def milliseconds(squares: Callable[..., object], pictures: list[np.ndarray]) -> float:
    return 1000 * min(timeit.repeat(lambda: [squares(rgb, SIDES) for rgb in pictures], number=1)) / len(pictures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of commit 0d145ea")
    parser.add_argument("theirs", type=Path, help="a workspace in which it has trained and evaluated both tasks")
    parser.add_argument("ours", type=Path, help="the same by this code, with no other command run in it")
    arguments = parser.parse_args()
    for workspace in arguments.theirs, arguments.ours:
        if found := [path for name in LATER_RESULTS for path in workspace.glob(name)]:
            parser.error(f"{found[0]} is from a later command, whose cache would shorten the first run")
    collection = Workspace(arguments.ours).collection()
    pictures = [decode(path, 300) for path in collection.paths[::40]]
    kernels, pillow = (milliseconds(squares, pictures) for squares in (ycbcr_squares, pillow_squares))
    *theirs, their_bytes = time_reports(arguments.release, arguments.theirs.absolute(), collection.path)
    *ours, our_bytes = time_reports(Path(__file__).parents[1], arguments.ours.absolute(), collection.path)
    rows = [
        (
            name,
            *(f"{run.seconds:.1f} s, {run.gigabytes:.2f} GB" for run in (old, new)),
            f"{old.seconds / new.seconds:.1f}x",
        )
        for name, old, new in zip(("First run", "Repeat"), theirs, ours, strict=True)
    ]
    publish(
        "speed-report",
        "The report's speed",
        "report.py RELEASE THEIRS OURS",
        f"`scmfa report` on {ours[0].json()['images']:,} works, as a whole process, after `train` and `evaluate` of "
        "both tasks with `default`. Each version has a workspace of its own making.",
        table(("Time, peak memory", "Release 1.0.0", "Now", "Speed-up"), rows),
        f"The folder has {our_bytes / 1e6:.0f} MB in JPEG, against the release's {their_bytes / 1e6:.0f} MB in WebP.",
        f"A work's profile, which tells whether it is like the collection at all, starts from three small squares in "
        f"YCbCr. Our kernels make them in {kernels:.2f} ms, and Pillow in {pillow:.2f} ms.",
    )


if __name__ == "__main__":
    main()
