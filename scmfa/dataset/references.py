"""What a cell says about its files: paths from any system, URLs and accession numbers."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from scmfa.dataset.folders import IMAGE_SUFFIXES
from scmfa.dataset.text import loose

_SUFFIX = rf"\.(?:{'|'.join(sorted(suffix[1:] for suffix in IMAGE_SUFFIXES))})"
IMAGE_SUFFIX = re.compile(_SUFFIX + r"(?![^\W_])", re.IGNORECASE)
URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]{1,15}://")
_AFTER_A_FILE = re.compile(rf"({_SUFFIX})(?:\s?[;,]|\s(?=.*{_SUFFIX}))|[;,\s](?=https?://)", re.IGNORECASE)
_MAY_DIVIDE = re.compile(r"[|^;,\s]")
_LONGEST = 100_000
# For `fragments`: what may end a name becomes a slash, and other punctuation goes.
_ENDS = b"\\|^;?&=#:\r\n"
_TO_SLASH = bytes.maketrans(_ENDS, b"/" * len(_ENDS))
_PUNCTUATION = bytes(byte for byte in range(128) if not chr(byte).isalnum() and byte not in _ENDS + b"/")


class Reference(NamedTuple):
    """A path or a URL, taken apart. `suffix` is empty unless it is that of an image."""

    folders: tuple[str, ...]
    stem: str
    suffix: str
    absolute: bool


def split_references(cell: str) -> list[str]:
    """The files that one cell names. A comma or a space divides only after an image's suffix or before a URL."""
    if len(cell) > _LONGEST or not _MAY_DIVIDE.search(cell):
        return [cell] if cell else []
    text = _AFTER_A_FILE.sub(r"\1|", cell)
    if not (IMAGE_SUFFIX.search(text) or URL.match(text)):
        text = text.replace(";", "|")
    return list(dict.fromkeys(filter(None, (part.strip(" \t;,") for part in re.split(r"[|\r\n]|\^\^", text)))))


def split_suffix(name: str) -> tuple[str, str]:
    """A name's stem, and its suffix if that is an image's. The `.12` of `1975.1.12` is part of the stem."""
    dot = name.rfind(".")
    return (name[:dot], name[dot:]) if dot > 0 and name[dot:].lower() in IMAGE_SUFFIXES else (name, "")


def parse_reference(text: str, as_url: bool = False) -> Reference:
    """Take a path apart. With `as_url`, its escapes are undone and its query is dropped."""
    absolute = bool(re.match(r"[/\\]|[a-zA-Z]:[/\\]", text) or URL.match(text))
    if as_url:
        text = unquote(re.split("[?#]", text, maxsplit=1)[0], errors="surrogateescape")
    *folders, name = [part for part in text.replace("\\", "/").split("/") if part not in ("", ".")] or [""]
    return Reference(tuple(folders), *split_suffix(name), absolute)


def url_identifiers(text: str) -> dict[str, str]:
    """The parts of a URL that may identify a work, by where they stand in it."""
    if not URL.match(text):
        return {}
    folders, stem, _, _ = parse_reference(text, as_url=True)
    parts = [stem, *reversed(folders[2:])]
    found = {f"part {i} from the end": part for i, part in enumerate(parts[:8], start=1)}
    found["last part, after its colon"] = stem.rpartition(":")[2]  # a wiki's File:Name.jpg
    found["last number"] = "".join(re.findall("[0-9]+", stem)[-1:])
    address, _, fragment = text.partition("#")
    found["fragment"] = unquote(fragment).rpartition("/")[2]
    for parameter in address.partition("?")[2].split("&")[:8]:
        name, _, value = parameter.partition("=")
        found[f"parameter {name}"] = unquote(value).rpartition("/")[2]
    return {place: split_suffix(part)[0] for place, part in found.items() if part}


def slug(stem: str) -> str:
    """Equal for the ways in which a name is made fit for a file: `RF 1975/3`, `RF_1975_3`, `rf-1975-3`."""
    return "-".join(re.findall(r"[^\W_]+", loose(unquote(stem)))).lstrip("0")


def fragments(text: str) -> list[bytes]:
    """The letters and digits of each name in a text. A cell can name a file only if they share one of these."""
    text = loose(unquote(text, errors="surrogateescape") if "%" in text else text)
    text = IMAGE_SUFFIX.sub("/", text)
    if not text.isascii():
        text = re.sub(r"[^\w\x00-\x7f]", "", text)
    letters = text.encode(errors="replace").translate(_TO_SLASH, _PUNCTUATION)
    return [*letters.split(b"/"), letters.replace(b"/", b"").lstrip(b"0")]
