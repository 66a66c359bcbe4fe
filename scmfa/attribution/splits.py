"""Which split an evaluation uses, and which tasks it can score."""

from scmfa.dataset.collection import Collection
from scmfa.dataset.painting91 import is_official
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
