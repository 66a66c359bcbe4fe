"""The official layout of Painting-91 (Khan, Beigpour, van de Weijer and Felsberg, 2014)."""

import hashlib
import re
from pathlib import Path
from typing import Protocol

from scmfa.dataset.finder import Finder
from scmfa.dataset.listing import Listing, Skipped
from scmfa.dataset.text import printable
from scmfa.errors import UserError

STYLES = (
    *("Abstract Expressionism", "Baroque", "Constructivism", "Cubism", "Impressionism", "Neoclassical", "Pop Art"),
    *("Post-Impressionism", "Realism", "Renaissance", "Romanticism", "Surrealism", "Symbolism"),
)
_OFFICIAL_DIGEST = "d0aa3ac745fdd98f933c8002931c35ec4d6a7b4d24380379fefe84aa481f0516"
_PARTICLES = ("de", "der", "di", "the", "van")
# The names that capitalising a file name gets wrong.
_SPELLINGS = {
    "Arshille Gorky": "Arshile Gorky",
    "Gentileschi Artemisia": "Artemisia Gentileschi",
    "Georgia Okeefe": "Georgia O'Keeffe",
    "James Mcneill Whistler": "James McNeill Whistler",
    "Picasso": "Pablo Picasso",
}


class _SplitImages(Protocol):
    @property
    def paths(self) -> list[Path]: ...

    @property
    def split(self) -> list[str | None] | None: ...


def find_painting91(folder: Path) -> Path | None:
    """The archive's folder, if it is this one or `Paintings91` inside it."""
    return next((root for root in (folder, folder / "Paintings91") if any(root.glob("Labels/image_names.mat"))), None)


def read_painting91(root: Path) -> Listing:
    """The labels "artist" and "style", and the split. The style task's split is the artist task's, on fewer works."""
    works = _read_task(root / "Labels", "")
    styled = _read_task(root / "Labels_Style", "_style") if (root / "Labels_Style").is_dir() else {}
    for name, (column, part) in styled.items():
        if name not in works or works[name][1] != part or column >= len(STYLES):
            raise UserError(f"Labels and Labels_Style disagree about {printable(name)}. Unpack Paintings91.zip again.")
    painters: dict[int, str] = {}
    finder = Finder(root / "Images")
    found, skipped = {}, []
    for row, (name, (column, _)) in enumerate(works.items(), start=1):
        if column not in painters:
            painters[column] = _painter(name)
        if matches := finder.find(name) or finder.find(name.replace("EDOUARD", "\xc3\x89DOUARD")):
            found[name] = finder.path(matches[0])
        else:
            skipped.append(Skipped(printable(name), f"the file is missing (row {row} of image_names.mat)"))
    if not found:
        raise UserError(f"{printable(str(root / 'Images'))} has none of the paintings. Unpack Paintings91.zip again.")
    labels: dict[str, list[str | None]] = {"artist": [painters[works[name][0]] for name in found]}
    if styled:
        labels["style"] = [STYLES[styled[name][0]] if name in styled else None for name in found]
    return Listing(root / "Images", list(found.values()), labels, [works[name][1] for name in found], skipped)


def _read_task(folder: Path, suffix: str) -> dict[str, tuple[int, str | None]]:
    """Each file's label column and its part of the split."""
    from scipy.io import loadmat

    try:
        names, labels, train, test = (
            loadmat(folder / f"{variable}{suffix}.mat")[variable + suffix]
            for variable in ("image_names", "labels", "trainset", "testset")
        )
        rows = zip(names.ravel(), labels.argmax(axis=1), train.ravel(), test.ravel(), strict=True)
        return {
            _plain_manet(str(name.item())): (int(column), "train" if trains else "test" if tests else None)
            for name, column, trains, tests in rows
        }
    except Exception as error:  # scipy reports a damaged file in many ways
        raise UserError(
            f"The label files in {printable(str(folder))} are missing or damaged. Unpack Paintings91.zip again."
        ) from error


def _plain_manet(name: str) -> str:
    """The É of Édouard is garbled in the label files, and on disk in a way that depends on the unzip tool."""
    return re.sub(r"^.*(?=DOUARD_MANET)", "E", name)


def _painter(file: str) -> str:
    words = file.rpartition("_")[0].lower().split("_")
    name = " ".join(word if word in _PARTICLES else word.title() for word in words)
    return _SPELLINGS.get(name, name)


def is_official(collection: _SplitImages) -> bool:
    """Whether a collection, in any layout, has exactly Painting-91's file names and split."""
    return _digest(collection) == _OFFICIAL_DIGEST


def _digest(collection: _SplitImages) -> str:
    entries = zip(collection.paths, collection.split or (), strict=False)
    lines = sorted(f"{printable(_plain_manet(path.stem)).lower()} {part}" for path, part in entries)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()
