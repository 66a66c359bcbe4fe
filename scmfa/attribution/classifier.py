"""A trained classifier for one task, as data, and its predictions from vectors."""

import logging
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scmfa.dataset.copies import copies_of, copy_groups
from scmfa.dataset.text import label_key
from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.learning.head import Head, softmax
from scmfa.learning.quality import block_trust, damage, picture_doubt, temperature_under
from scmfa.storage.files import Arrays, unnest

log = logging.getLogger("scmfa")
_UNSAFE_WORKS = 400  # format 1 fitted its mixtures on every one of so few works, however large they were
_SEARCHED_ONE_BY_ONE = 200  # more pictures than this are matched with the training works in one pass
_ROWS_AT_ONCE = 4096  # of a projection, so that its float32 copy stays in the processor's cache


class Predictions(NamedTuple):
    """A model's view of m pictures. For a training work or a copy of one, the first two are its held-out values."""

    embedding: np.ndarray  # (m, d)
    probabilities: np.ndarray  # (m, classes)
    appearance: np.ndarray  # (m, at most 256)
    known: np.ndarray  # (m,) which training work each is, or -1
    doubt: np.ndarray  # (m,) from 0 to 1: how unlike the training works' its reproduction is

    @property
    def held_out(self) -> np.ndarray:
        return self.known >= 0


@dataclass(frozen=True, repr=False)
class Classifier:
    """Everything that prediction needs. Of the training works it holds names and perceptual hashes, and no images."""

    task: str
    classes: list[str]
    pipeline: FeaturePipeline
    projection: Arrays  # codes/N and steps/N for block N, and the offset; perhaps names/ and watch/
    head: Head
    novelty: Arrays  # from `fit_novelty`. A model of format 1 has none
    outliers: Arrays  # from `fit_picture_outliers`
    known: Arrays  # for each training work: labels, groups, hashes, embedding, probabilities, similarity, appearance
    names: list[str]
    digests: list[str]
    about: dict[str, Any]  # id, config, cross_validation, weights, origin, provenance and reading

    @property
    def id(self) -> str:
        """Changes whenever retraining changes the embedding."""
        return self.about["id"]

    @property
    def is_date(self) -> bool:
        """Whether it gives a year and an interval. Its classes are then consecutive periods."""
        return self.about.get("kind") == "date"

    def class_number(self, label: str) -> int | None:
        """A label's place among the classes, however another table spells it."""
        return self._by_label.get(label_key(label))

    def project(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        """The embedding (m, d) of normalised blocks, each (m, D). With names it has C more columns."""
        return self.measure(blocks)[0]

    def measure(self, blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """That embedding, and the `picture_doubt` (m,). A damaged block's part moves to that of an average work."""
        embedding, named, shares = self.projection["offset"], [], []
        for block, vectors in enumerate(blocks):
            if f"names/{block}" in self.projection:
                named.append(vectors @ self.projection[f"names/{block}"] + self.projection["names/offset"])
            part = _times(vectors, self.projection[f"codes/{block}"], self.projection[f"steps/{block}"])
            if watch := unnest(f"watch/{block}", self.projection):
                along, squares = (
                    _times(vectors, watch["codes"], watch["steps"]),
                    np.einsum("ij,ij->i", vectors, vectors),
                )
                shares.append(share := damage(along, squares, watch["centre"]))
                part += (1 - block_trust(share, watch["limit"]))[:, None] * (watch["neutral"] - part)
            embedding = embedding + part
        doubt = picture_doubt(np.array(shares), self.projection["watch/limit"]) if shares else np.zeros(len(embedding))
        return np.hstack([embedding, *named]), doubt.astype(np.float32)

    def predict_encoded(
        self, encoded: Sequence[Sequence[bytes]], digests: Sequence[str], hashes: np.ndarray
    ) -> Predictions:
        """For pictures that the pipeline's embedders have just encoded."""
        return self.predict_known(encoded, self.recognise(digests, hashes))

    def predict_known(self, encoded: Sequence[Sequence[bytes]], known: np.ndarray) -> Predictions:
        """The same, given (m,) the training work that each picture shows, or -1."""
        embedding, doubt = self.measure(blocks := list(self.pipeline.normalised(encoded)))
        return self.predictions(embedding, self.pipeline.appearance(blocks), known, doubt)

    def predictions(
        self, embedding: np.ndarray, appearance: np.ndarray, known: np.ndarray, doubt: np.ndarray | float = 0.0
    ) -> Predictions:
        """The rows of `embedding` for `known` works are overwritten with their held-out ones."""
        seen = known >= 0
        embedding[seen], doubt = self.known["embedding"][known[seen]], doubt * ~seen
        probabilities = self.known["probabilities"][known].astype(np.float64)
        if not seen.all():
            probabilities[~seen] = softmax(self.head.logits(embedding[~seen]) / temperature_under(doubt[~seen]))
        return Predictions(
            embedding, probabilities / probabilities.sum(axis=1, keepdims=True), appearance, known, doubt
        )

    def recognise(self, digests: Sequence[str], hashes: np.ndarray) -> np.ndarray:
        """(m,) the training work that each picture is, or is a copy of, or -1."""
        known = self.same_files(digests)
        others, theirs = np.flatnonzero(known < 0), self.known["hashes"]
        if len(others) > _SEARCHED_ONE_BY_ONE:
            groups = copy_groups(np.concatenate([theirs, hashes[others]]))
            member = np.full(groups.max() + 1, -1)
            member[groups[: len(theirs)]] = np.arange(len(theirs))
            known[others] = member[groups[len(theirs) :]]
        else:
            known[others] = [next(iter(copies_of(hashes[other], theirs)), -1) for other in others]
        return known

    def same_files(self, digests: Sequence[str]) -> np.ndarray:
        """(m,) the training work with each digest, or -1."""
        return np.array([self._by_digest.get(digest, -1) for digest in digests], dtype=np.intp)

    def __repr__(self) -> str:
        return f"<Model {self.task!r}: {len(self.classes)} labels, {len(self.names)} training works>"

    @cached_property
    def _by_label(self) -> dict[str, int]:
        return {label_key(label): number for number, label in enumerate(self.classes)}

    @cached_property
    def _by_digest(self) -> dict[str, int]:
        """Every use of the model comes through here, and so gets its warning once."""
        if not self.novelty and (works := len(np.unique(self.known["groups"]))) < _UNSAFE_WORKS:
            risk = f"was trained by scmfa 1.0.0 on only {works} works, so its answers may be badly wrong"
            log.warning("The %s model %s. Retrain it: scmfa train --task %s", self.task, risk, shlex.quote(self.task))
        return {digest: number for number, digest in enumerate(self.digests)}


def _times(vectors: np.ndarray, codes: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The product (m, d) of vectors (m, D) with a quantised matrix."""
    parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(codes), _ROWS_AT_ONCE))
    return sum(vectors[:, rows] @ codes[rows].astype(np.float32) for rows in parts) * steps
