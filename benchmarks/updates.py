"""Time an update of Painting-91's artist model, and commands whose inputs have not changed, against a cold `train`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from harness import Run, publish, run_scmfa, table

from scmfa import Collection
from scmfa.dataset.spreadsheet import write_table

ADDED = 10
LATER_COMMANDS = ("evaluate", "index", "influence", "report")


def write_works(path: Path, collection: Collection) -> None:
    rows = zip(collection.paths, collection.split, *collection.labels.values(), strict=True)
    write_table(path, ("file", "split", *collection.labels), rows)


def before_the_update(collection: Collection) -> Collection:
    """The collection without ADDED of its training works, and with one other filed under the wrong painter."""
    misfiled, *absent = np.random.default_rng(0).permutation(collection.training)[: ADDED + 1].tolist()
    kept = [row for row in range(len(collection)) if row not in absent]
    earlier, painters = collection.subset(kept), collection.labels["artist"]
    earlier.labels["artist"][kept.index(misfiled)] = next(name for name in painters if name != painters[misfiled])
    return earlier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the original Painting-91")
    collection = Collection.load(parser.parse_args().data)
    with tempfile.TemporaryDirectory() as scratch:
        works = Path(scratch, "works.csv")
        env = {"SCMFA_DATA": str(works), "SCMFA_WORKSPACE": str(Path(scratch, "workspace"))}

        def train() -> Run:
            return run_scmfa("train", "--task", "artist", "--json", env=env)

        write_works(works, before_the_update(collection))
        cold = train()
        write_works(works, collection)
        update, unchanged = train(), train()
        later = {command: [run_scmfa(command, env=env) for _ in range(2)] for command in LATER_COMMANDS}

    def cells(run: Run) -> tuple[str, str]:
        return f"{run.seconds:.2f} s", f"{run.seconds / cold.seconds:.1%}"

    added = update.json()["images"] - cold.json()["images"]
    trainings = {
        f"From an empty workspace, on {cold.json()['images']:,} works": cold,
        f"After adding {added} works and correcting a label": update,
        "Again, with nothing changed": unchanged,
    }
    publish(
        "updates",
        "Updates",
        "updates.py DATA",
        "The `default` preset on a table of Painting-91. Each time is that of a whole process, and they run in this "
        "order in one workspace. Shares are of the cold `train`.",
        table(("`train --task artist`", "Time", "Share"), [(name, *cells(run)) for name, run in trainings.items()]),
        table(
            ("Then", "First run", "Share", "Again", "Share"),
            [(f"`{command}`", *cells(first), *cells(again)) for command, (first, again) in later.items()],
        ),
    )


if __name__ == "__main__":
    main()
