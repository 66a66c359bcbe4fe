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
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_ACCENT = re.compile("[\u0300-\u036f]")
_PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_VALIDATION = ("val", "valid", "validation", "dev")


def printable(text: str) -> str:
    r"""Write control characters, and the bytes of a file name that are not UTF-8, as `\xNN`."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def tidy(text: str) -> str:
    """Composed accents, single spaces and nothing invisible."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    return printable(unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split())))


def composed(name: str) -> str:
    """One spelling of a name, with bytes that are not UTF-8 read as the Latin-1 of old archives."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", _RAW_BYTE.sub(lambda match: chr(ord(match[0]) - 0xDC00), name))


def loose(name: str) -> str:
    """A name without its case and accents."""
    if name.isascii():
        return name.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFD", composed(name).casefold()))


def listed(items: Iterable[object], most: int = 5) -> str:
    """The first few items with commas between, or semicolons if they hold commas, and how many more there are."""
    texts = list(map(str, items))
    between = "; " if any(", " in text for text in texts[:most]) else ", "
    return between.join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def label_noun(task: str) -> str:
    """What one of a task's labels is called, such as "painter" or "style label". Its plural adds an s."""
    return {"artist": "painter", "label": "label"}.get(task, f"{task} label")


def on_rows(numbers: Iterable[int]) -> str:
    """Row numbers for a message, such as "row 3" or "rows 3, 7"."""
    rows = sorted(set(numbers))
    return f"row{'s' * (len(rows) > 1)} {listed(rows)}"


def tags(cell: str | None) -> list[str]:
    """The values in a cell that holds several.

    Parameters
    ----------
    cell : str or None
        Values divided by `|`, `;` or Omeka's `^^`. A comma divides nothing.

    Returns
    -------
    list of str
        Each value once, in the cell's order.

    Examples
    --------
    >>> tags("river | landscape")
    ['river', 'landscape']
    """
    return list(dict.fromkeys(filter(None, map(tidy, re.split(r"[|;]|\^\^", cell or "")))))


def label_key(text: str) -> str:
    """Equal for the spellings of one label, which differ in case, in spacing or in how accents are stored."""
    return tidy(text).casefold()


def unify_labels(cells: Sequence[str], unlabelled: Iterable[str]) -> list[str | None]:
    """Give each label its commonest spelling. Empty cells and those in `unlabelled` become None.

    Tags in another order are another spelling: `river|landscape` is `landscape|river`.
    """

    def key(cell: str) -> str:
        return "|".join(sorted(tags(label_key(cell)))) if "|" in cell else label_key(cell)

    spelling: dict[str, str | None] = dict.fromkeys(["", *map(key, unlabelled)])
    label = {cell: spelling.setdefault(key(cell), tidy(cell)) for cell, _ in Counter(cells).most_common()}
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
