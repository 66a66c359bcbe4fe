"""The images under a folder, indexed to find the one that a path, a name or an accession number stands for."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from scmfa.dataset.folders import list_images
from scmfa.dataset.references import URL, Reference, fragments, parse_reference, slug, split_references, split_suffix
from scmfa.dataset.text import composed, loose

_NUMBER = re.compile("[0-9]+")


class Finder:
    """Finds images in a time that does not grow with their number.

    An image is a string: its POSIX path from the root, or an absolute path if it lies outside. The folder is not
    listed for references that are absolute paths of files.
    """

    def __init__(self, root: Path, exclude: Iterable[Path] = ()) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")  # noqa: PTH118 (strings are several times quicker)
        self._exclude = exclude
        self._on_disk: dict[str, str] = {}

    def path(self, image: str) -> Path:
        return self.root / image

    @cached_property
    def images(self) -> list[str]:
        return list_images(self.root, self._exclude)[0]

    @cached_property
    def _listed(self) -> set[str]:
        return set(self.images)

    @cached_property
    def _top(self) -> dict[str, bool]:
        """Whether each name in the root is a folder."""
        try:
            return {entry.name: os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
                    for entry in os.scandir(self.root)}  # fmt: skip
        except OSError:
            return {}

    @cached_property
    def _subfolders(self) -> set[str]:
        return {loose(name) for name, is_folder in self._top.items() if is_folder}

    @cached_property
    def folder_names(self) -> set[str]:
        """Of the folders that hold images, at any depth, without case or accents."""
        return {name for image in self.images for name in loose(image).split("/")[:-1]}

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """Under `a/b/c`, `b/c` and `c`, the image `a/b/c.jpg`. Under `/a/b/c` too, which marks the whole path."""
        index = defaultdict(list)
        for image in self.images:
            key = "/" + split_suffix(loose(image))[0]
            index[key].append(image)
            while key := key.partition("/")[2]:
                index[key].append(image)
        return index

    @cached_property
    def _by_slug(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for image in self.images:
            index[slug(split_suffix(image.rpartition("/")[2])[0])].append(image)
        return index

    @cached_property
    def _fragments(self) -> set[bytes]:
        names = {image.rpartition("/")[2] for image in self.images}
        return {part for name in names for part in fragments(name)} - {b""}

    def on_disk(self, reference: str) -> str | None:
        """The file at exactly this path, of any type and in any place."""
        if reference in self._on_disk:
            return self._on_disk[reference]
        portable = reference.replace("\\", "/")
        if portable.startswith("file://"):
            folders, stem, suffix, _ = parse_reference(portable, as_url=True)
            portable = ("" if os.name == "nt" else "/") + "/".join((*folders[1:], stem + suffix))
        start = portable.partition("/")[0]
        if start in self._top or reference in self._top:
            if reference in self._listed:
                return reference
        elif start not in ("", ".", "..") and not (os.name == "nt" and start.endswith(":") and len(start) == 2):
            return None
        for spelling in dict.fromkeys((reference, portable)):
            if os.path.isfile(path := os.path.join(self._prefix, spelling)):  # noqa: PTH113, PTH118
                image = os.path.normpath(path).removeprefix(self._prefix).replace(os.sep, "/")
                return self._on_disk.setdefault(reference, image)
        return None

    def may_find(self, cell: str) -> bool:
        """A quick test that passes every cell which names an image in any way, and few others."""
        if self.on_disk(cell):
            return True
        parts = fragments(cell)
        if not self._fragments.isdisjoint(parts):
            return True
        if "://" in cell:
            numbers = _NUMBER.findall(cell.rstrip("/").rpartition("/")[2])
            return not self._fragments.isdisjoint(map(str.encode, numbers))
        return len(parts) > 3 and any(map(self.on_disk, split_references(cell)))

    def find(self, text: str, any_suffix: bool = False) -> list[str]:
        """The images whose path ends with this one, or with which this one ends: one, if the reference is sound.

        So a missing `monet/1.jpg` never takes `manet/1.jpg`.
        """
        if image := self.on_disk(text):
            return [image]
        found = self._by_path(parse_reference(text), any_suffix)
        if not found and (URL.match(text) or "%" in text or "?" in text):
            found = self._by_path(parse_reference(text, as_url=True), any_suffix)
        return found

    def named(self, stem: str, suffix: str = "") -> list[str]:
        """The images with this file name, in any folder. Without a suffix, in any format."""
        return self._closest(self._by_ending.get(loose(stem), []), [stem], suffix, False)

    def spelled_like(self, stem: str) -> list[str]:
        """The images with this stem, or else with one that differs from it only in punctuation."""
        return self.named(stem) or (self._by_slug.get(key, []) if (key := slug(stem)) else [])

    def _by_path(self, reference: Reference, any_suffix: bool) -> list[str]:
        parts = [*reference.folders, reference.stem][-50:]
        keys = list(map(loose, parts))
        for start in range(len(parts)):
            key = "/".join(keys[start:])
            if start:
                # The leading folders must say where the root was, as `C:/Export` does and `monet` does not.
                above, a_folder_agrees = keys[start - 1], start < len(parts) - 1
                is_elsewhere = (reference.absolute or a_folder_agrees) and above not in self._subfolders
                if not is_elsewhere and above != loose(self.root.name):
                    continue
                key = "/" + key
            found = self._closest(self._by_ending.get(key, []), parts[start:], reference.suffix, any_suffix)
            if found := found or (self._by_ending.get(key + loose(reference.suffix), []) if reference.suffix else []):
                return found
        return []

    @staticmethod
    def _closest(images: list[str], parts: list[str], suffix: str, any_suffix: bool) -> list[str]:
        """Those with the suffix, and of them the ones that agree most in case and accents."""
        if len(images) > 100:  # hopelessly ambiguous, and comparing with each would take quadratic time
            return images
        if suffix:
            images = [image for image in images if image.lower().endswith(suffix.lower())] or images * any_suffix
        if len(images) < 2:
            return images

        def agreement(image: str) -> tuple[int, bool]:
            actual = split_suffix(composed(image))[0].split("/")
            pairs = zip(reversed(parts), reversed(actual), strict=False)
            return sum(composed(a) == b for a, b in pairs), image.endswith(suffix)

        best = max(map(agreement, images))
        return [image for image in images if agreement(image) == best]
