"""Prediction for images, which needs no collection and writes nothing. The command, Python and the app all end here."""

import logging
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scmfa.attribution.answers import Result, describe
from scmfa.attribution.claims import Claim, resolve_claim
from scmfa.attribution.classifier import Classifier
from scmfa.attribution.known_works import KnownWorks, catalogue_entry
from scmfa.canvas.crop import Corners, Crop, parse_crop
from scmfa.canvas.reader import Painting
from scmfa.dataset.copies import perceptual_hash
from scmfa.embedding.embedders import encode_for_each
from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.embedding.queries import UPLOAD, encode_queries
from scmfa.embedding.references import Match
from scmfa.features.profile import profile
from scmfa.parallel.runner import Runner

log = logging.getLogger("scmfa")
Image = str | Path | bytes
_ANSWERED_AT_ONCE = 64


class Query(NamedTuple):
    """One image, as one model reads it."""

    digest: str  # empty for a part that the user chose, which may show another work than its file does
    corners: Corners | None
    pixels: np.ndarray
    entries: list[bytes]


def predict(
    models: Sequence[Classifier],
    images: Image | Sequence[Image],
    runner: Runner,
    *,
    top: int = 5,
    crop: Crop | None = None,
    claim: str | None = None,
    works: KnownWorks | None = None,
) -> list[Result]:
    """One result for each image and model. Without `works`, a model recognises only copies of its training works."""
    claimed = None if claim is None else resolve_claim(models, claim)
    encode = partial(
        _encode, [model.pipeline for model in models], crop if crop is None else parse_crop(crop), runner.device
    )
    images = [images] if isinstance(images, Image) else images
    encoded = encode_queries(images, encode, runner.spread)
    results: list[Result] = []
    while batch := list(islice(encoded, _ANSWERED_AT_ONCE)):
        paths, queries = zip(*batch, strict=True)
        if crop is None and not results:
            _warn_of_surroundings(models, queries[0])
        matches = list(runner.map(partial(_match, works), queries, ""))
        with runner.blas(1):
            by_model = [
                _answers(model, own, matches, works, top, claimed)
                for model, own in zip(models, zip(*queries, strict=True), strict=True)
            ]
        for path, own in zip(paths, zip(*by_model, strict=True), strict=True):
            results += [{"file": str(path)} | result for result in own]
    return results


def _encode(pipelines: list[FeaturePipeline], crop: Crop | None, device: str, image: Path | bytes) -> list[Query]:
    """The image for each pipeline. What those that crop alike share is computed once."""
    queries: dict[int, Query] = {}
    crops = [crop or pipeline.crop for pipeline in pipelines]
    for first, own in enumerate(crops):
        if first not in queries:
            painting, alike = Painting(image, own, UPLOAD), [n for n, other in enumerate(crops) if other == own]
            encoded = encode_for_each([pipelines[n].embedders for n in alike], painting.pixels, device)
            digest = painting.digest if isinstance(own, str) or not painting.corners else ""
            for n, entries in zip(alike, encoded, strict=True):
                queries[n] = Query(digest, painting.corners, painting.pixels(pipelines[n].size), entries)
    return [queries[n] for n in range(len(pipelines))]


def _warn_of_surroundings(models: Sequence[Classifier], queries: list[Query]) -> None:
    """A model from before paintings were found keeps its answers, so it judges the wall too."""
    for model, query in zip(models, queries, strict=True):
        if model.pipeline.crop == "none" != model.about["config"].get("crop"):
            if Painting(query.pixels).corners:
                remedy = "Add --crop auto, or run: scmfa train"
                log.warning(
                    "The %s model is from an earlier scmfa, and judges frame and wall too. %s", model.task, remedy
                )
            return


def _match(works: KnownWorks | None, queries: list[Query]) -> Match | None:
    clearest = max(queries, key=lambda query: (query.corners is not None, query.pixels.size))
    return works.find(clearest.pixels, clearest.digest) if works else None


def _answers(
    model: Classifier,
    queries: Sequence[Query],
    matches: Sequence[Match | None],
    works: KnownWorks | None,
    top: int,
    claim: Claim | None,
) -> list[Result]:
    recognised = [_training_work(model, *pair) for pair in zip(queries, matches, strict=True)]
    found = model.predict_known([query.entries for query in queries], np.array([number for number, _ in recognised]))
    described = describe(model, found, np.stack([profile(query.pixels) for query in queries]), top, claim)
    return [
        result | {"crop": query.corners, "same_work": _same_work(model, works, match, *own)}
        for result, query, match, own in zip(described, queries, matches, recognised, strict=True)
    ]


def _training_work(model: Classifier, query: Query, match: Match | None) -> tuple[int, bool]:
    """Which training work the picture shows, or -1, and whether it is mirrored."""
    numbers = model.same_files([query.digest, *(match.views if match else ())])
    if numbers.max() >= 0:
        return numbers[numbers >= 0][0], bool(match and match.mirrored)
    for mirrored, pixels in (False, query.pixels), (True, query.pixels[:, ::-1]):
        if (number := model.recognise([""], perceptual_hash(pixels)[None])[0]) >= 0:
            return number, mirrored
    return -1, False


def _same_work(
    model: Classifier, works: KnownWorks | None, match: Match | None, known: int, mirrored: bool
) -> dict[str, Any] | None:
    """The work as the catalogue has it now, or else as the model learned it."""
    places: list[tuple[str, Path | str, bool]] = [(match.digest, match.path, match.mirrored)] if match else []
    places += [(model.digests[known], model.names[known], mirrored)] if known >= 0 else []
    for digest, place, is_mirrored in places:
        if works and works.collection and (row := works.row(digest, place)) is not None:
            return catalogue_entry(works.collection, row, model.task) | {"mirrored": is_mirrored}
    if known < 0:
        return None
    return {"file": model.names[known], "label": model.classes[model.known["labels"][known]], "mirrored": mirrored}
