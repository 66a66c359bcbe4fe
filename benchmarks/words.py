"""How well a work's title finds it from pictures alone, and how long a search in words takes."""

import argparse
from pathlib import Path
from statistics import median

import numpy as np
from harness import publish, run_scmfa, table

from scmfa import Collection, Workspace, search_text

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path, help="a table with titles and a split")
parser.add_argument("workspace", type=Path, help="any folder. One that holds `deep` vectors of the table saves time")
arguments = parser.parse_args()

collection = Collection.load(arguments.table)
tests = [record for record, part in zip(collection.records, collection.split, strict=True) if part == "test"]
tests = [record for record in tests if record.title]
found = search_text(Workspace(arguments.workspace), collection, [record.title for record in tests], top=10)
hits = np.array([[match.file == own.file for match in each.results] for own, each in zip(tests, found, strict=True)])
texts = ("women reading", "winter landscape", "ein Schiff im Sturm", "nature morte aux fleurs", "a horse")
runs = [run_scmfa("search", text, "--data", arguments.table, "--workspace", arguments.workspace) for text in texts]
rows = [(f"Recall at {top}", float(hits[:, :top].any(axis=1).mean())) for top in (1, 5, 10)]
rows.append((f"`search`, as a whole process (median of {len(runs)})", f"{median(run.seconds for run in runs):.2f} s"))
publish(
    "words",
    "Search in words",
    "words.py TABLE WORKSPACE",
    f"The titles of {len(tests):,} test works are searched for among all {len(collection):,} pictures, with the "
    "network of `deep`. Many titles, such as 'Untitled' or 'Landscape', fit dozens of works.",
    table(("", ""), rows),
)
