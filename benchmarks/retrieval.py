"""The recommender paper's Tables 2 and 3, and the precision of each way to search.

    python benchmarks/retrieval.py --movements TABLE --flowers FOLDER --painting91 FOLDER [--preset deep]

Any collection may be left out. Writes results/retrieval-PRESET.md, and with --movements and the default preset
results/recommender-tables.md, which no other preset changes.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from harness import publish, table

from scmfa.config import Config
from scmfa.search.evaluate import evaluate_retrieval
from scmfa.storage.workspace import Workspace

TASKS = ["style", "genre"]
CRITERIA = (*TASKS, "both", "either")
LAYOUT_SEEDS = 10  # the seed of k-means moves the precision at 1 of 300 queries by two points either way
PAPER_AT_1 = {
    250: (0.8410, 0.6778, 0.5941, 0.9247),
    500: (0.8828, 0.7406, 0.6778, 0.9456),
    1000: (0.9080, 0.8117, 0.7448, 0.9749),
    1500: (0.9205, 0.8117, 0.7699, 0.9623),
    2000: (0.9247, 0.8243, 0.7699, 0.9791),
}
PAPER_AT_4 = (0.8588, 0.7699, 0.6841, 0.9446)
VARIANTS: dict[str, dict[str, Any]] = {
    "As in the paper: detected, turned SURF, not whitened": {
        "options": {"detect": True, "upright": False},
        "whiten": False,
    },
    "Not whitened": {"whiten": False},
    "One pooled vocabulary": {"per_class": False},
    "Dense SIFT": {"descriptor": "sift", "options": {"step": 5, "root": True}},
}
CAVEAT = (
    "The paper searched its own 240 full-size images, with a vocabulary learned on those same images. The images here "
    "are small stand-ins, 224 pixels square, of Baroque, Impressionist and Cubist portraits and landscapes. The 240 "
    "test works are searched among themselves, and the vocabulary is learned on 480 others. Copies of those are not "
    "queries. So the two sets of figures "
    "are not from the same experiment. One standard error is about 0.03."
)


def paper_tables(workspace: Workspace, movements: Path, config: Config) -> list[str]:
    collection = workspace.collection(movements)

    def scores(color_weight: float = 0.0, **changes: Any) -> dict[str, Any]:
        changed = config.model_copy(update={"keypoints": config.keypoints.model_copy(update=changes)})
        found = evaluate_retrieval(workspace, collection, TASKS, changed, by="keypoints", color_weight=color_weight)
        return found.scores["test"]

    def at(rank: int, found: dict[str, Any]) -> list[float]:
        return [found[name][f"precision_at_{rank}"] for name in CRITERIA]

    by_words = {words: scores(words=words) for words in PAPER_AT_1}
    ours = [name.capitalize() for name in CRITERIA]
    both = [*ours, *(f"Paper: {name}" for name in CRITERIA)]
    variants = [[name, *at(1, scores(**changes))] for name, changes in VARIANTS.items()]
    variants += [[f"Colour weight {weight}", *at(1, scores(weight))] for weight in (0.2, 1.0)]
    return [
        CAVEAT,
        "## Table 2: precision at 1 by the number of words, with no colour",
        table(["Words", *both], [[words, *at(1, found), *PAPER_AT_1[words]] for words, found in by_words.items()]),
        "## Table 3: precision at 4, with 1,000 words",
        table(both, [[*at(4, by_words[1000]), *PAPER_AT_4]]),
        "## Other settings: precision at 1, with 1,000 words",
        table(["Setting", *ours], variants),
    ]


def precisions(workspace: Workspace, name: str, data: Path, tasks: list[str] | None, by: str, config: Config) -> list:
    configs = [config.model_copy(update={"seed": seed}) for seed in range(LAYOUT_SEEDS)] if by == "layout" else [config]
    runs = [evaluate_retrieval(workspace, workspace.collection(data), tasks, own, by=by).scores for own in configs]
    keys = ("precision_at_1", "precision_at_4", "precision_at_5", "mean_average_precision")
    return [
        [name, by, gallery, same, *(fmean(run[gallery][same][key] for run in runs) for key in keys), scores["n_test"]]
        for gallery, criteria in runs[0].items()
        for same, scores in criteria.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--movements", type=Path, help="a table with style, genre and split columns")
    parser.add_argument("--movements-workspace", type=Path, help="one whose models and cache can be reused")
    parser.add_argument("--flowers", type=Path, help="a folder per class")
    parser.add_argument("--painting91", type=Path)
    parser.add_argument("--painting91-workspace", type=Path, help="one whose artist model and cache can be reused")
    parser.add_argument("--preset", default="default")
    arguments = parser.parse_args()
    if not (arguments.movements or arguments.flowers or arguments.painting91):
        parser.error("give at least one collection")
    config, rows = Config.preset(arguments.preset), []

    with tempfile.TemporaryDirectory() as scratch:
        if arguments.movements:
            workspace = Workspace(arguments.movements_workspace or Path(scratch, "movements"))
            rows += precisions(workspace, "movements", arguments.movements, TASKS, "embedding", config)
            if arguments.preset == "default":
                rows += precisions(workspace, "movements", arguments.movements, TASKS, "keypoints", config)
                tables = paper_tables(workspace, arguments.movements, config)
                publish(
                    "recommender-tables", "The recommender paper's tables", "retrieval.py --movements TABLE", *tables
                )
        if arguments.flowers:
            rows += precisions(
                Workspace(Path(scratch, "flowers")), "flowers", arguments.flowers, None, "layout", config
            )
        if arguments.painting91:
            workspace = Workspace(arguments.painting91_workspace or Path(scratch, "painting91"))
            rows += precisions(workspace, "Painting-91", arguments.painting91, ["artist"], "embedding", config)

    publish(
        f"retrieval-{arguments.preset}",
        f"Retrieval, `{arguments.preset}` preset",
        f"retrieval.py --preset {arguments.preset} ...",
        "The queries are the test works, or every work where there is no split. Keypoints are scored with no colour. "
        f"Layout's figures are means over {LAYOUT_SEEDS} seeds.",
        table(["Collection", "By", "Among", "Same", "Precision at 1", "at 4", "at 5", "Mean average", "Queries"], rows),
    )


if __name__ == "__main__":
    main()
