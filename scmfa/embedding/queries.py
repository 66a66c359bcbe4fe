"""Query images: the files and folders that `predict` and `recommend` are given."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from scmfa.dataset.decode import UnreadableImage
from scmfa.dataset.folders import find_images
from scmfa.embedding.dataset import require_visible
from scmfa.errors import UserError

log = logging.getLogger("scmfa")
Encoded = TypeVar("Encoded")


def encode_queries(
    images: Sequence[str | Path], encode: Callable[[Path], Encoded], run: Callable[..., Iterator[Any]]
) -> Iterator[tuple[Path, Encoded]]:
    """Each readable image with its `encode`, through a `Runner`'s method `run`. The others are skipped and counted."""
    paths, skipped = find_images(map(Path, images))
    total = len(paths) + len(skipped)
    results = run(partial(_attempt, encode), [path.absolute() for path in paths], "Encoding")
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, str):
            skipped.append(f"{path}: {result}")
        else:
            yield path, result
    if skipped and len(skipped) == total:
        raise UserError(f"No image can be read ({skipped[-1]}).")
    for line in skipped:
        log.warning("Skipped %s", line)
    if skipped:
        log.warning("%d of %d files were skipped.", len(skipped), total)


def _attempt(encode: Callable[[Path], Encoded], path: Path) -> Encoded | str:
    require_visible(path)
    try:
        return encode(path)
    except UnreadableImage as error:
        return error.reason
