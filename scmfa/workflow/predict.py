"""Prediction for image files, which needs no collection and writes nothing."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scmfa.dataset.copies import fingerprint
from scmfa.dataset.decode import decode
from scmfa.encoders.fusion import unit_rows
from scmfa.features.profile import profile
from scmfa.workflow.features import Features, encode_with_each
from scmfa.workflow.model import Answers, Model
from scmfa.workflow.queries import encode_queries
from scmfa.workflow.runner import Runner
from scmfa.workflow.store import file_digest
from scmfa.workflow.verdicts import verdicts

NEAREST = 5
_ANSWERED_AT_ONCE = 64


class Query(NamedTuple):
    """One image, encoded by each of several models' features."""

    digest: str
    fingerprint: np.ndarray
    profile: np.ndarray
    entries: list[list[bytes]]


def predict(
    models: Sequence[Model], images: Sequence[str | Path], runner: Runner, *, top: int = 5
) -> list[dict[str, Any]]:
    """One result for each image and model."""
    features = [model.space.features.on(runner.device) for model in models]
    encoded, results = encode_queries(images, partial(_encode, features), runner.spread), []
    while batch := list(islice(encoded, _ANSWERED_AT_ONCE)):
        paths, queries = zip(*batch, strict=True)
        digests, fingerprints, profiles, entries = zip(*queries, strict=True)
        by_model = []
        with runner.blas(1):
            for model, own in zip(models, zip(*entries, strict=True), strict=True):
                answers = model.answer(own, digests, np.stack(fingerprints))
                by_model.append(describe(model, answers, np.stack(profiles), top))
        for path, found in zip(paths, zip(*by_model, strict=True), strict=True):
            results += [{"file": str(path)} | result for result in found]
    return results


def describe(model: Model, answers: Answers, profiles: np.ndarray, top: int) -> list[dict[str, Any]]:
    """The attribution of each answered picture."""
    plausible, (verdict, novelty) = model.head.plausible(answers.probabilities), verdicts(model, answers, profiles)
    resemblance = unit_rows(answers.appearance) @ unit_rows(model.known["appearance"]).T
    names, labels, groups = model.about["names"], model.known["labels"], model.known["groups"]
    results = []
    for row, chances in enumerate(answers.probabilities):
        order = np.argsort(-chances, kind="stable")
        nearest = np.argsort(-resemblance[row])
        nearest = nearest[np.sort(np.unique(groups[nearest], return_index=True)[1])]
        if answers.held_out[row]:
            nearest = nearest[groups[nearest] != groups[answers.known[row]]]
        results.append(
            {
                "task": model.task,
                "label": model.classes[order[0]],
                "probability": float(chances[order[0]]),
                "candidates": [{"label": model.classes[c], "probability": float(chances[c])} for c in order[:top]],
                "plausible": [model.classes[c] for c in order if plausible[row, c]],
                "novelty": novelty[row],
                "verdict": verdict[row],
                "held_out": bool(answers.held_out[row]),
                "nearest": [
                    {"file": names[work], "label": model.classes[labels[work]], "score": float(resemblance[row, work])}
                    for work in nearest[:NEAREST]
                ],
            }
        )
    return results


def _encode(features: list[Features], path: Path) -> Query:
    read = cache(partial(decode, path))
    pixels = read(features[0].size)
    return Query(file_digest(path), fingerprint(pixels), profile(pixels), encode_with_each(features, read))
