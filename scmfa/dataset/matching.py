"""Matching a column's cells to images, in one way for the whole table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from scmfa.dataset.finder import Finder
from scmfa.dataset.folders import IMAGE_SUFFIXES
from scmfa.dataset.references import URL, parse_reference, split_references, split_suffix, url_identifiers
from scmfa.dataset.text import loose, printable
from scmfa.dataset.words import Words, words_of

BY_PATH = "by path or file name"
_QUICK_FORMATS = (".jpg", ".jpeg", ".png", ".webp")


class Matches(NamedTuple):
    """The image of each reference that has one, and the problem of each that has too many."""

    way: str
    images: dict[str, str]
    problems: dict[str, tuple[str, str]]  # a cause that is the same for many rows, and its details
    spare_copies: set[str]

    def found(self) -> int:
        return len(set(self.images.values()))


def references_in(cell: str, finder: Finder) -> list[str]:
    """The files that a cell names. It is not divided if a file has just that name."""
    references = split_references(cell)
    return [cell] if len(references) > 1 and finder.on_disk(cell) else references


def match_cells(cells: Iterable[str], finder: Finder, words: Words) -> Matches:
    """Match by path, unless a looser way finds many more images.

    A table whose files are mostly where it says is thus never matched loosely, and its few missing files stay missing.
    """
    references = list(dict.fromkeys(text for cell in cells for text in references_in(cell, finder)))
    strict = {text: finder.find(text) for text in references}
    best = _settle(BY_PATH, strict, {}, words)
    lost = [text for text in references if not strict[text]]
    for way, find in _looser_ways(lost, finder):
        if not _is_worth(len(references) - len(best.images), best.found()):
            break
        other = _settle(way, strict, {text: find(text) for text in lost}, words)
        if _is_worth(other.found() - best.found(), best.found()):
            best = other
    return best


def _is_worth(gain: int, found: int) -> bool:
    return gain > found or gain >= max(3, found / 4)


def _looser_ways(lost: list[str], finder: Finder) -> Iterator[tuple[str, Callable[[str], list[str]]]]:
    def by_name(text: str, exactly: bool) -> list[str]:
        folders, stem, suffix, absolute = parse_reference(text, as_url=bool(URL.match(text)) or "%" in text)
        found = finder.named(stem, suffix) if exactly else finder.spelled_like(stem)
        if folders and len(found) == 1:
            # Another folder's `1.jpg` is a stranger, and so is a namesake of a file whose own folder is here.
            parent = loose(folders[-1])
            is_counter = stem.isdigit() and len(stem) < 4 and not absolute
            if (is_counter or parent in finder.folder_names) and parent not in loose(found[0]).split("/"):
                return []
        return found

    def by_identifier(place: str) -> Callable[[str], list[str]]:
        return lambda text: finder.spelled_like(identifiers[text].get(place, ""))

    yield "by path, with another suffix", lambda text: finder.find(text, any_suffix=True)
    yield "by file name, whatever the folder", lambda text: by_name(text, True)
    yield "by the whole cell, whatever its punctuation", lambda text: finder.spelled_like(split_suffix(text)[0])
    yield "by file name, whatever the folder, suffix and punctuation", lambda text: by_name(text, False)
    identifiers = {text: url_identifiers(text) for text in lost}
    for place in list(dict.fromkeys(place for found in identifiers.values() for place in found))[:20]:
        yield f"by each URL's {place}", by_identifier(place)


def _settle(way: str, strict: dict[str, list[str]], looser: dict[str, list[str]], words: Words) -> Matches:
    """Give each reference one image, and take an image from those that may mean another file."""
    matches = Matches(way, {}, {}, set())
    claims = defaultdict(list)
    for text, found in (strict | looser).items():
        if len(found) > 1 and (copies := as_copies(found, words)):
            matches.spare_copies.update(copies[1:])
            found = copies[:1]
        if len(found) == 1:
            claims[found[0]].append(text)
        elif found:
            examples = ", ".join(printable("/".join(image.split("/")[-2:])) for image in found[:3])
            matches.problems[text] = "several images match", f"{examples}; write the path of one"
    for image, texts in claims.items():
        for text in _rightful(image, texts, looser) if len(texts) > 1 else texts:
            matches.images[text] = image
        for text in texts:
            if text not in matches.images:
                matches.problems[text] = "different files in the table match one image", printable(image)
    return matches


def _rightful(image: str, texts: list[str], looser: dict[str, list[str]]) -> list[str]:
    """Of the references that lead to one image, those that name it most fully, unless they name different folders."""
    texts = [text for text in texts if text not in looser] or texts
    own = loose(image).split("/")[:-1]
    folders = {text: parse_reference(loose(text), bool(URL.match(text))).folders for text in texts}
    depth = {text: min(len(folders[text]), len(own)) for text in texts}
    deepest = max(depth.values())
    texts = [text for text in texts if depth[text] == deepest]
    if texts[0] in looser:
        return texts if len({folders[text] for text in texts}) == 1 else []
    if deepest == 0 and len({folders[text][-1] for text in texts if folders[text]}) > 1:
        return [text for text in texts if not folders[text]]
    return texts


def as_copies(images: list[str], words: Words) -> list[str]:
    """A master and its access copies, the one to read first; or nothing, if these may be different pictures."""
    if len(images) > 6:
        return []
    versions = words.phrases("copy_folders") | words.phrases("thumbnails")
    places, formats, names = set(), set(), set()
    for image in images:
        folders, stem, suffix, _ = parse_reference(image)
        terms = (term for folder in folders for term in words_of(folder))
        places.add(
            tuple(t for t in terms if (t,) not in versions and {f".{t}", f".{t[:-1]}"}.isdisjoint(IMAGE_SUFFIXES))
        )
        formats.add(suffix.lower())
        names.add(stem)
    is_accession = len(stem) > 4 and stem[-1].isdigit() and not stem.lower().startswith(("img", "dsc", "scan"))
    if len(names) > 1 or (len(places) > 1 and not (is_accession and len(formats) == len(images))):
        return []

    def preference(image: str) -> tuple[bool, bool, str]:
        is_small = words.occurs("thumbnails", words_of(image.rpartition("/")[0]))
        return is_small, not image.lower().endswith(_QUICK_FORMATS), image

    return sorted(images, key=preference)
