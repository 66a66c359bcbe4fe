"""Prediction for image files, which needs no collection and writes nothing."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.collection.copies import fingerprint
from scmfa.collection.decode import UnreadableImage, decode
from scmfa.collection.folders import find_images
from scmfa.encoders.appearance import unit_rows
from scmfa.errors import UserError
from scmfa.features.profile import profile
from scmfa.learning.strangeness import strangeness
from scmfa.workflow import store
from scmfa.workflow.features import Features
from scmfa.workflow.model import Answers, Model
from scmfa.workflow.runner import Runner
from scmfa.workflow.works import file_digest, require_visible

log = logging.getLogger("scmfa")
NOVEL = 0.95  # one in twenty of the known works look this unfamiliar, when held out
FOREIGN = 0.96  # and one in twenty-five lies this far from the rest of its collection
NEAREST = 5
_ANSWERED_AT_ONCE = 64


@dataclass(frozen=True)
class Query:
    """One image, encoded by each of several models' features."""

    path: Path
    digest: str
    fingerprint: np.ndarray
    profile: np.ndarray
    entries: list[list[bytes]]


def predict(
    models: Sequence[Model], images: Sequence[str | Path], runner: Runner, *, top: int = 5
) -> list[dict[str, Any]]:
    """One result for each image and model."""
    queries = encode_queries([model.space.features for model in models], images, runner)
    results = []
    while batch := list(islice(queries, _ANSWERED_AT_ONCE)):
        digests, fingerprints = [query.digest for query in batch], np.stack([query.fingerprint for query in batch])
        by_model = []
        with runner.blas(1):
            for number, model in enumerate(models):
                answers = model.answer([query.entries[number] for query in batch], digests, fingerprints)
                by_model.append(describe(model, answers, np.stack([query.profile for query in batch]), top))
        for query, found in zip(batch, zip(*by_model, strict=True), strict=True):
            results += [{"file": str(query.path)} | result for result in found]
    return results


def encode_queries(features: Sequence[Features], images: Sequence[str | Path], runner: Runner) -> Iterator[Query]:
    """Each readable image among these files and folders. The others are skipped with a warning."""
    for image in images:
        if not Path(image).exists():
            raise UserError(f"There is no file or folder {image}. Check the path.")
    paths = find_images(map(Path, images))
    job = partial(_encode, [each.on(runner.device) for each in features])
    skipped = []
    for path, result in zip(paths, runner.spread(job, [path.absolute() for path in paths], "Encoding"), strict=True):
        if isinstance(result, str):
            skipped.append(f"{path}: {result}")
        else:
            yield Query(path, *result)
    if len(skipped) == len(paths):
        raise UserError(f"No image can be read ({skipped[0]})." if skipped else "No image files are there.")
    if skipped:
        for line in skipped:
            log.warning("Skipped %s", line)
        log.warning("%d of %d files were skipped.", len(skipped), len(paths))


def describe(model: Model, answers: Answers, profiles: np.ndarray, top: int) -> list[dict[str, Any]]:
    """The attribution of each answered picture."""
    plausible, novelty = model.head.plausible(answers.probabilities), model.head.novelty(answers.embedding)
    strange = strangeness(store.unnest("strangeness", model.space.arrays), profiles)
    foreign = (strange > FOREIGN) & ~answers.held_out
    novelty = np.where(foreign, np.maximum(novelty, strange), novelty)
    resemblance = unit_rows(answers.appearance) @ unit_rows(model.known["appearance"]).T
    names, labels, copies = model.about["names"], model.known["labels"], model.known["copies"]
    results = []
    for row, chances in enumerate(answers.probabilities):
        order = np.argsort(-chances, kind="stable")
        nearest = np.argsort(-resemblance[row])
        if answers.held_out[row]:
            nearest = nearest[copies[nearest] != copies[answers.known[row]]]
        results.append(
            {
                "task": model.task,
                "label": model.classes[order[0]],
                "probability": float(chances[order[0]]),
                "candidates": [{"label": model.classes[c], "probability": float(chances[c])} for c in order[:top]],
                "plausible": [model.classes[c] for c in order if plausible[row, c]],
                "novelty": float(novelty[row]),
                "verdict": "foreign" if foreign[row] else "novel" if novelty[row] > NOVEL else "known",
                "held_out": bool(answers.held_out[row]),
                "nearest": [
                    {"file": names[work], "label": model.classes[labels[work]], "score": float(resemblance[row, work])}
                    for work in nearest[:NEAREST]
                ],
            }
        )
    return results


def _encode(features: list[Features], path: Path) -> tuple[str, np.ndarray, np.ndarray, list[list[bytes]]] | str:
    require_visible(path)
    try:
        pictures = {size: decode(path, size) for size in dict.fromkeys(each.size for each in features)}
    except UnreadableImage as error:
        return error.reason
    encoded: dict[tuple[str, ...], list[bytes]] = {}
    for each in features:
        if tuple(each.shelf_names) not in encoded:
            encoded[tuple(each.shelf_names)] = each.encode(pictures[each.size])
    entries = [encoded[tuple(each.shelf_names)] for each in features]
    pixels = pictures[features[0].size]
    return file_digest(path), fingerprint(pixels), profile(pixels), entries
