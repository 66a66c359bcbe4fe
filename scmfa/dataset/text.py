"""Names and labels as people type them: which spellings mean the same, and how to show any of them."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

log = logging.getLogger("scmfa")
UNLABELLED = (
    "unknown",
    "unknown artist",
    "anonymous",
    "unattributed",
    "unlabelled",
    "unlabeled",
    "n/a",
    "#n/a",
    "?",
    "-",
)

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_INVISIBLE = re.compile("[\u200b\ufeff]")
_PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_VALIDATION = ("val", "valid", "validation", "dev")


def printable(text: str) -> str:
    r"""Write control characters, and the bytes of a file name that are not UTF-8, as `\xNN`."""
    return _UNPRINTABLE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def tidy(text: str) -> str:
    """Composed accents, single spaces and nothing invisible."""
    return printable(unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split())))


def label_key(text: str) -> str:
    """Equal for the spellings of one label, which differ in case, in spacing or in how accents are stored."""
    return tidy(text).casefold()


def unify_labels(cells: Sequence[str], unlabelled: Iterable[str]) -> list[str | None]:
    """Give each label its commonest spelling. Empty cells and those in `unlabelled` become None."""
    spelling: dict[str, str | None] = dict.fromkeys(["", *map(label_key, unlabelled)])
    label = {cell: spelling.setdefault(label_key(cell), tidy(cell)) for cell, _ in Counter(cells).most_common()}
    return [label[cell] for cell in cells]


def names_a_split(words: Iterable[str]) -> bool:
    """Whether the words include both a training part and a part to score on."""
    keys = set(map(label_key, words))
    parts = {_PARTS.get(key) for key in keys}
    return "train" in parts and ("test" in parts or not keys.isdisjoint(_VALIDATION))


def read_split(cells: Sequence[str | None]) -> list[str | None] | None:
    """Each cell as "train", "test" or None; None in place of the list if the cells divide nothing.

    An empty cell is "train". A validation part serves as the test part where there is no other.
    """
    keys = {cell: label_key(cell or "") for cell in set(cells)}
    parts = dict(_PARTS)
    if "test" not in map(parts.get, keys.values()):
        parts |= dict.fromkeys(_VALIDATION, "test")
    split = [parts.get(keys[cell]) for cell in cells]
    if not any(split):
        if any(cells):
            log.warning("No split is train or test, so the split column is not used.")
        return None
    split = [part if cell else "train" for cell, part in zip(cells, split, strict=True)]
    if others := Counter(cell for cell, part in zip(cells, split, strict=True) if cell and not part):
        log.warning(
            "%d images have a split that is neither train nor test (%s), so they are in neither part.",
            others.total(),
            ", ".join(tidy(cell) for cell, _ in others.most_common(5)),
        )
    return None if set(split) == {"train"} else split
