"""Images on disk: walking a folder, and reading labels from its layout."""

import os
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from scmfa.dataset.listing import Listing, Skipped
from scmfa.dataset.text import names_a_split, printable, read_split, unify_labels
from scmfa.errors import UserError

WORKSPACE_MARKERS = DATABASE_FILE, FORMAT_1_STATE_FILE = "scmfa-workspace.sqlite", "scmfa-workspace.json"
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"}
    | {".heic", ".heif", ".hif", ".avif", ".jp2", ".j2k", ".j2c", ".jpf", ".jpx"}
    | {".jpc", ".btf", ".tf8", ".ptif", ".ppm", ".pgm", ".pbm", ".pnm"}
)
# Pictures that their owner would miss if they were passed over in silence.
_UNSUPPORTED = frozenset(
    {".psd", ".psb", ".jxl", ".svg", ".eps", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".exr", ".hdr"}
)
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})


def walk(root: Path, exclude: Iterable[Path] = ()) -> tuple[list[Path], list[Skipped]]:
    """The image files under a folder, sorted, and what could not be listed. Each folder is visited once."""
    found, skipped = list_images(root, exclude)
    return [root / name for name in found], skipped


def list_images(root: Path, exclude: Iterable[Path] = ()) -> tuple[list[str], list[Skipped]]:
    """As `walk`, with each image as its path from the root, which is quicker to make and to compare."""
    # Counting the root's ancestors as seen keeps a link that points upwards from pulling in the neighbours.
    real_root = root.resolve()
    seen = set(map(str, {*real_root.parents, *(Path(folder).resolve() for folder in exclude)} - {real_root}))
    found: list[str] = []
    skipped: list[Skipped] = []
    pending = deque([("", str(real_root))])  # a folder's path from the root, and where it really is

    def skip(name: str, reason: str) -> None:
        skipped.append(Skipped(printable(name), reason))

    while pending:
        folder, real = pending.popleft()
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except OSError as error:
            skip(folder.rstrip("/") or ".", f"the folder cannot be listed: {error.strerror}")
            continue
        if folder and any(entry.name in WORKSPACE_MARKERS for entry in entries):
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            name, suffix = folder + entry.name, entry.name[entry.name.rfind(".") :]
            if entry.is_dir(follow_symlinks=False):
                # A Windows junction is not reported as a link.
                pending.appendleft((f"{name}/", os.path.realpath(entry) if os.name == "nt" else entry.path))
            elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112 (Path.is_dir raises without permission)
                pending.append((f"{name}/", os.path.realpath(entry)))  # last, so a folder is known by its own name
            elif suffix.lower() in IMAGE_SUFFIXES:
                if entry.is_file(follow_symlinks=False) or os.path.isfile(entry):  # noqa: PTH113
                    found.append(name)
                else:
                    skip(name, "a broken link, or not a file")
            elif suffix.lower() in _UNSUPPORTED:
                skip(name, f"{suffix} files are not read; export it as JPEG, PNG or TIFF")
    return sorted(found, key=lambda name: name.replace("/", os.sep)), sorted(skipped, key=lambda item: item.file)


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
