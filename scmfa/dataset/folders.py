"""Images on disk: walking a folder, reading labels from its layout, and finding a file that a table names."""

import os
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PureWindowsPath

from scmfa.dataset.listing import Listing, Skipped
from scmfa.dataset.text import names_a_split, printable, read_split, unify_labels
from scmfa.errors import UserError

WORKSPACE_MARKERS = DATABASE_FILE, FORMAT_1_STATE_FILE = "scmfa-workspace.sqlite", "scmfa-workspace.json"
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"}
    | {".heic", ".heif", ".hif", ".avif", ".jp2", ".j2k", ".ppm", ".pgm", ".pbm", ".pnm"}
)
# Pictures that their owner would miss if they were passed over in silence.
_UNSUPPORTED = frozenset({".psd", ".psb", ".jxl", ".svg", ".eps", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf"})
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})


def walk(root: Path, exclude: Iterable[Path] = ()) -> tuple[list[Path], list[Skipped]]:
    """The image files under a folder, sorted, and what could not be listed. Each folder is visited once."""
    # Counting the root's ancestors as seen keeps a link that points upwards from pulling in the neighbours.
    real_root = root.resolve()
    seen = {*real_root.parents, *(Path(folder).resolve() for folder in exclude)} - {real_root}
    found: list[Path] = []
    skipped: list[Skipped] = []
    pending = deque([root])

    def skip(path: Path, reason: str) -> None:
        skipped.append(Skipped(printable(path.relative_to(root).as_posix()), reason))

    while pending:
        folder = pending.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            skip(folder, f"the folder cannot be listed: {error.strerror}")
            continue
        if folder != root and any(entry.name in WORKSPACE_MARKERS for entry in entries):
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            path = folder / entry.name
            if entry.is_dir(follow_symlinks=False):
                pending.appendleft(path)
            elif entry.is_symlink() and os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises without permission)
                pending.append(path)  # links go last, so a folder is known by its own name
            elif path.suffix.lower() in IMAGE_SUFFIXES:
                if os.path.isfile(path):  # noqa: PTH113
                    found.append(path)
                else:
                    skip(path, "a broken link, or not a file")
            elif path.suffix.lower() in _UNSUPPORTED:
                skip(path, f"{path.suffix} files are not read; export it as JPEG, PNG or TIFF")
    return sorted(found, key=str), sorted(skipped, key=lambda item: item.file)


def modification_times(path: Path) -> list[int]:
    """Of a table, or of a folder and those under it. They change with any edit to a row or to a file's name."""
    times, pending, seen = [], [path], set()
    while pending:
        with suppress(OSError):  # a table is no folder, and what cannot be listed is not read either
            status = (place := pending.pop()).stat()
            if (identity := (status.st_dev, status.st_ino)) not in seen:
                seen.add(identity)
                times += [status.st_mtime_ns, status.st_ctime_ns]
                folders = [Path(entry) for entry in os.scandir(place) if entry.is_dir() and entry.name[0] != "."]
                pending += sorted(folder for folder in folders if not _is_outside(folder, path))
    return times


def _is_outside(folder: Path, root: Path) -> bool:
    """Whether a subfolder is a workspace, or a link that points upwards."""
    is_workspace = any((folder / name).exists() for name in WORKSPACE_MARKERS)
    return is_workspace or (folder.is_symlink() and folder.resolve() in root.resolve().parents)


def _no_images(folder: Path, skipped: list[Skipped]) -> UserError:
    detail = f" ({skipped[0].file}: {skipped[0].reason})" if skipped else ""
    return UserError(
        f"No images in {printable(str(folder))}{detail}. Give a folder of JPEG, PNG, TIFF, WebP or HEIC files."
    )


def find_images(paths: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """Files as given, and each folder replaced by the images under it. Also a line for each file left out."""
    found, left_out = [], []
    for path in map(Path, paths):
        if path.is_dir():
            images, skipped = walk(path)
            if not images:
                raise _no_images(path, skipped)
            found += images
            left_out += [f"{path / skip.file}: {skip.reason}" for skip in skipped]
        elif path.exists():
            found.append(path)
        else:
            raise UserError(f"{printable(str(path))} does not exist. Give an image or a folder of images.")
    return found, left_out


def read_folders(root: Path, unlabelled: Iterable[str], exclude: Iterable[Path]) -> Listing:
    """A folder per label, perhaps inside `train/` and `test/`; or a plain folder, which has no labels."""
    paths, skipped = walk(root, exclude)
    if not paths:
        raise _no_images(root, skipped)
    folders = [path.parts[len(root.parts) : -1] for path in paths]
    # An archive often unpacks into one more folder, which is no label.
    while all(len(parts) > 1 and parts[0] == folders[0][0] for parts in folders):
        folders = [parts[1:] for parts in folders]
    split = None
    if names_a_split({parts[0] for parts in folders if parts}):
        split = read_split([parts[0] if parts else None for parts in folders])
        folders = [parts[1:] for parts in folders]
    labels = {"label": unify_labels([parts[0] if parts else "" for parts in folders], unlabelled)}
    return Listing(root, paths, labels if any(folders) else {}, split, skipped)


def _composed(name: str) -> str:
    """One spelling of a name, with bytes that are not UTF-8 read as the Latin-1 of old archives."""
    if not name.isascii():
        name = "".join(chr(ord(c) - 0xDC00) if "\udc80" <= c <= "\udcff" else c for c in name)
    return unicodedata.normalize("NFC", name)


def _loose(name: str) -> str:
    """A name without its case and accents."""
    letters = unicodedata.normalize("NFD", _composed(name).casefold())
    return letters if letters.isascii() else "".join(c for c in letters if not "\u0300" <= c <= "\u036f")


class Finder:
    """Finds the image that a path, a bare file name or an accession number stands for, under one folder."""

    def __init__(self, root: Path, exclude: Iterable[Path] = ()) -> None:
        self._root = root
        self._exclude = exclude

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in walk(self._root, self._exclude)[0]:
            index[_loose(path.name)].append(path)
            index[_loose(path.stem)].append(path)
        return index

    @cached_property
    def _subfolders(self) -> set[str]:
        return {_loose(entry.name) for entry in os.scandir(self._root) if entry.is_dir()}

    def find(self, reference: str) -> list[Path]:
        """The best matches: one if the reference is sound, otherwise none or several."""
        portable = reference.replace("\\", "/")
        for spelling in (reference, portable):
            if os.path.isfile(path := self._root / spelling):  # noqa: PTH113 (Path.is_file raises on a long name)
                return [Path(os.path.normpath(path))]
        wanted = Path(portable).parts
        if not wanted:
            return []
        closeness = {path: self._closeness(wanted, path) for path in self._by_name.get(_loose(wanted[-1]), [])}
        best = max(closeness.values(), default=(0, 0))
        return [path for path, score in closeness.items() if score == best and best[0]]

    def _closeness(self, wanted: tuple[str, ...], path: Path) -> tuple[int, int]:
        """How many trailing parts agree, and how many of those to the letter.

        One path must end with the other, so that a missing `monet/1.jpg` never takes `manet/1.jpg`.
        """
        name = path.name if _loose(path.name) == _loose(wanted[-1]) else path.stem
        actual = (*path.parts[len(self._root.parts) : -1], name)
        pairs = list(zip(reversed(wanted), reversed(actual), strict=False))
        if any(_loose(a) != _loose(b) for a, b in pairs):
            return 0, 0
        if len(wanted) > len(actual) and not self._stands_for_root(wanted[: -len(actual)], len(actual) > 1):
            return 0, 0
        return len(pairs), sum(_composed(a) == _composed(b) for a, b in pairs)

    def _stands_for_root(self, folders: tuple[str, ...], a_folder_agrees: bool) -> bool:
        """Whether a reference's leading folders say where the root was, as `C:/Export` does and `monet` does not."""
        last, absolute = _loose(folders[-1]), bool(PureWindowsPath(folders[0]).anchor)
        return last == _loose(self._root.name) or ((absolute or a_folder_agrees) and last not in self._subfolders)
