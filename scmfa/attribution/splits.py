"""Which split an evaluation uses, and which tasks it can score."""

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.painting91 import is_official
from scmfa.embedding.dataset import Dataset
from scmfa.errors import UserError

SPLITS = ("painting91", "given", "cv", "by-artist")
FOLDS = 5


def choose_split(collection: Collection, split: str | None) -> str:
    has_test = "test" in (collection.split or [])
    if split is not None and split not in SPLITS:
        raise UserError(f"There is no split {split!r}. Choose one of: {', '.join(SPLITS)}.")
    if split == "given" and not has_test:
        raise UserError("The collection marks no work as test. Add a split column, or use --split cv.")
    if split == "painting91" and not is_official(collection):
        raise UserError(f"{collection.path} is not Painting-91 with its official split. Use --split given or cv.")
    return split or ("given" if has_test else "cv")


def tasks_besides_artist(collection: Collection, tasks: list[str], named: bool) -> list[str]:
    others = [task for task in tasks if task != "artist"]
    if "artist" not in collection.labels:
        raise UserError("--split by-artist needs each work's painter. Add an artist column, or give --artist-column.")
    if not others or (named and others != tasks):
        raise UserError("A painter who is left out of training cannot be named. Use by-artist with another --task.")
    return others


def training_views(dataset: Dataset, rows: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """`rows`, with a training view of the same work in place of each that has one, so that its answer is held out.

    Views are those that the table names. A given split otherwise stands as it is, so that its score can be compared.
    """
    groups = dataset.views
    views = dict(zip(groups[trained].tolist(), trained.tolist(), strict=True))
    others = [views.get(group, row) for group, row in zip(groups[rows].tolist(), rows.tolist(), strict=True)]
    return np.where(
        np.isin(dataset.copies[rows], dataset.copies[trained]), rows, others
    )  # a copy finds its own original
