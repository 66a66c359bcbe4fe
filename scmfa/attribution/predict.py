"""Prediction for image files, which needs no collection and writes nothing."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.attribution.verdicts import verdicts
from scmfa.dataset.copies import perceptual_hash
from scmfa.dataset.decode import decode
from scmfa.embedding.embedders import Embedder, encode_for_each
from scmfa.embedding.queries import encode_queries
from scmfa.encoders.fusion import unit_rows
from scmfa.features.profile import profile
from scmfa.parallel.runner import Runner
from scmfa.storage.files import file_digest

NEAREST = 5
_ANSWERED_AT_ONCE = 64


class Query(NamedTuple):
    """One image, encoded by each of several models' embedders."""

    digest: str
    hash: np.ndarray
    profile: np.ndarray
    entries: list[list[bytes]]


def predict(
    models: Sequence[Classifier], images: Sequence[str | Path], runner: Runner, *, top: int = 5
) -> list[dict[str, Any]]:
    """One result for each image and model."""
    embedders = [model.pipeline.embedders for model in models]
    encoded, results = encode_queries(images, partial(_encode, embedders, runner.device), runner.spread), []
    while batch := list(islice(encoded, _ANSWERED_AT_ONCE)):
        paths, queries = zip(*batch, strict=True)
        digests, hashes, profiles, entries = zip(*queries, strict=True)
        by_model = []
        with runner.blas(1):
            for model, own in zip(models, zip(*entries, strict=True), strict=True):
                found = model.predict_encoded(own, digests, np.stack(hashes))
                by_model.append(describe(model, found, np.stack(profiles), top))
        for path, own in zip(paths, zip(*by_model, strict=True), strict=True):
            results += [{"file": str(path)} | result for result in own]
    return results


def describe(model: Classifier, found: Predictions, profiles: np.ndarray, top: int) -> list[dict[str, Any]]:
    """The attribution of each answered picture."""
    plausible, (verdict, novelty) = (
        model.head.plausible(found.probabilities, found.doubt),
        verdicts(model, found, profiles),
    )
    resemblance = unit_rows(found.appearance) @ unit_rows(model.known["appearance"]).T
    names, labels, groups = model.names, model.known["labels"], model.known["groups"]
    results = []
    for row, chances in enumerate(found.probabilities):
        order = np.argsort(-chances, kind="stable")
        nearest = np.argsort(-resemblance[row])
        nearest = nearest[np.sort(np.unique(groups[nearest], return_index=True)[1])]
        if found.held_out[row]:
            nearest = nearest[groups[nearest] != groups[found.known[row]]]
        results.append(
            {
                "task": model.task,
                "label": model.classes[order[0]],
                "probability": float(chances[order[0]]),
                "candidates": [{"label": model.classes[c], "probability": float(chances[c])} for c in order[:top]],
                "plausible": [model.classes[c] for c in order if plausible[row, c]],
                "novelty": novelty[row],
                "verdict": verdict[row],
                "held_out": bool(found.held_out[row]),
                "nearest": [
                    {"file": names[work], "label": model.classes[labels[work]], "score": float(resemblance[row, work])}
                    for work in nearest[:NEAREST]
                ],
            }
        )
    return results


def _encode(embedders: list[list[Embedder]], device: str, path: Path) -> Query:
    read = cache(partial(decode, path))
    pixels = read(embedders[0][0].size)
    return Query(file_digest(path), perceptual_hash(pixels), profile(pixels), encode_for_each(embedders, read, device))
