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

UPLOAD = "upload"  # the name of an image that was given as bytes
log = logging.getLogger("scmfa")
Encoded = TypeVar("Encoded")


def encode_queries(
    images: Sequence[str | Path | bytes], encode: Callable[[Any], Encoded], run: Callable[..., Iterator[Any]]
) -> Iterator[tuple[Path, Encoded]]:
    """Each readable image with its `encode`, through a `Runner`'s method `run`. The others are skipped and counted."""
    named: list[tuple[Path, Path | bytes]] = []
    skipped: list[str] = []
    for image in images:
        if isinstance(image, bytes):
            named.append((Path(UPLOAD), image))
        else:
            paths, left_out = find_images([Path(image)])
            named += [(path, path.absolute()) for path in paths]
            skipped += left_out
    total = len(named) + len(skipped)
    results = run(partial(_attempt, encode), [image for _, image in named], "Encoding")
    for (path, _), result in zip(named, results, strict=True):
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


def _attempt(encode: Callable[[Any], Encoded], image: Path | bytes) -> Encoded | str:
    if isinstance(image, Path):
        require_visible(image)
    try:
        return encode(image)
    except UnreadableImage as error:
        return error.reason
