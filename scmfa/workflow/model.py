"""A trained model for one task: what it holds, how it is stored, and its answers."""

import logging
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scmfa.dataset.copies import copies_of, copy_groups
from scmfa.dataset.text import label_key
from scmfa.learning.head import Head
from scmfa.learning.novelty import class_similarity, is_close_view, novelty
from scmfa.workflow import store
from scmfa.workflow.space import Space
from scmfa.workflow.works import Works
from scmfa.workflow.workspace import Workspace

if TYPE_CHECKING:
    from scmfa.workflow.config import Config

log = logging.getLogger("scmfa")
_UNSAFE_WORKS = 400  # format 1 fitted its mixtures on every one of so few works, however large they were
_SEARCHED_ONE_BY_ONE = 200  # more pictures than this are matched with the training works in one pass
_ROWS_AT_ONCE = 4096  # of a projection, so that its float32 copy stays in the processor's cache


@dataclass(frozen=True)
class Answers:
    """A model's view of m pictures. For a training work or a copy of one, the first two are its held-out values."""

    embedding: np.ndarray  # (m, d)
    probabilities: np.ndarray  # (m, classes)
    appearance: np.ndarray  # (m, at most 256)
    known: np.ndarray  # (m,) which training work each is, or -1

    @property
    def held_out(self) -> np.ndarray:
        return self.known >= 0


@dataclass(frozen=True)
class Model:
    """Everything that prediction needs. Of the training works it holds names and fingerprints, and no images."""

    task: str
    classes: list[str]
    space: Space
    projection: store.Arrays  # codes/N and steps/N for block N, and the offset
    head: Head
    known: store.Arrays  # for each training work: labels, groups, fingerprints, embedding, probabilities, appearance
    about: dict[str, Any]  # id, config, weights, origin, provenance, reading, and the works' names and digests
    familiarity: store.Arrays  # what `fit_novelty` gives. A model of format 1 has none

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        header, arrays = store.read(Path(path), "model")
        try:
            space = Space.from_stored(header["space"], store.unnest("space", arrays))
            projection, head, known, looks = (
                store.unnest(n, arrays) for n in ("projection", "head", "known", "novelty")
            )
            return cls(header["task"], header["classes"], space, projection, Head(head), known, header["about"], looks)
        except (KeyError, TypeError, ValueError) as error:
            raise store.damaged(Path(path), "model") from error

    def save(self, path: str | Path) -> None:
        space, arrays = self.space.stored()
        header = {"task": self.task, "classes": self.classes, "space": space, "about": self.about}
        arrays = store.nest("space", arrays) | store.nest("projection", self.projection)
        arrays |= store.nest("head", self.head.arrays) | store.nest("known", self.known)
        arrays |= store.nest("novelty", self.familiarity)
        store.write(Path(path), "model", header, arrays)

    @property
    def id(self) -> str:
        """Changes whenever retraining changes the embedding."""
        return self.about["id"]

    @property
    def config(self) -> "Config":
        from scmfa.workflow.config import Config

        return Config.from_table(self.about["config"], f"The {self.task} model's config")

    def predict(
        self, images: str | Path | Sequence[str | Path], *, top: int = 5, **running: Any
    ) -> list[dict[str, Any]]:
        """What `scmfa predict --json` prints, for image files and folders. Keywords: `jobs`, `device`, `scheduler`."""
        from scmfa.workflow.predict import predict
        from scmfa.workflow.runner import Runner

        return predict([self], [images] if isinstance(images, str | Path) else images, Runner(**running), top=top)

    def class_number(self, label: str) -> int | None:
        """A label's place among the classes, however another table spells it."""
        return self._by_label.get(label_key(label))

    def project(self, blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The embedding and the appearance of normalised blocks, each (m, D)."""
        embedding, sketches = self.projection["offset"], np.zeros(1, np.float32)
        for number, vectors in enumerate(blocks):
            codes, steps = self.projection[f"codes/{number}"], self.projection[f"steps/{number}"]
            for start in range(0, len(codes), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                embedding = embedding + vectors[:, rows] @ codes[rows].astype(np.float32) * steps
            sketches = sketches + self.space.block_sketch(number, vectors)
        return embedding, self.space.appearance_of_sketch(sketches)

    def answer(self, encoded: Sequence[Sequence[bytes]], digests: Sequence[str], fingerprints: np.ndarray) -> Answers:
        """Answers for pictures that `space.features.encode` has just encoded."""
        return self._answers(*self.project(self.space.fresh(encoded)), self.recognise(digests, fingerprints))

    def answers(self, workspace: Workspace, works: Works, rows: np.ndarray) -> Answers:
        """Answers for works of a collection, through the cache."""
        digests = [works.digests[row] for row in rows]
        known = self.recognise(digests, works.fingerprints[rows])
        embedding, appearance = (self.known[name][known].astype(np.float32) for name in ("embedding", "appearance"))
        new = np.flatnonzero(self._same_files(digests) < 0)
        if len(new):
            self.space.features.ensure(workspace, works, rows[new])
            runs = list(self.space.over(workspace, works, rows[new], self.project, "Embedding"))
            embedding[new], appearance[new] = (np.concatenate(arrays) for arrays in zip(*runs, strict=True))
        with workspace.runner.blas(1):
            return self._answers(embedding, appearance, known)

    def appearance(self, workspace: Workspace, works: Works) -> np.ndarray:
        """Every work's appearance, which the model holds for its training works."""
        known = self._same_files(works.digests)
        appearance, new = self.known["appearance"][known], np.flatnonzero(known < 0)
        if len(new):
            appearance[new] = self.space.appearance(workspace, works, new)
        return appearance

    def novelty(self, answers: Answers) -> np.ndarray:
        """The share (m,) of known works that look more familiar than each answered picture."""
        by_head = self.head.novelty(answers.embedding)
        if not self.familiarity:
            return by_head
        new = class_similarity(self.familiarity, answers.appearance)
        shares = novelty(
            self.familiarity, by_head, np.where(answers.held_out, self.known["similarity"][answers.known], new)
        )
        return np.where(is_close_view(self.known["appearance"], answers.appearance) & ~answers.held_out, 0, shares)

    def recognise(self, digests: Sequence[str], fingerprints: np.ndarray) -> np.ndarray:
        """(m,) the training work that each picture is, or is a copy of, or -1."""
        known = self._same_files(digests)
        others, theirs = np.flatnonzero(known < 0), self.known["fingerprints"]
        if len(others) > _SEARCHED_ONE_BY_ONE:
            groups = copy_groups(np.concatenate([theirs, fingerprints[others]]))
            member = np.full(groups.max() + 1, -1)
            member[groups[: len(theirs)]] = np.arange(len(theirs))
            known[others] = member[groups[len(theirs) :]]
        else:
            known[others] = [next(iter(copies_of(fingerprints[other], theirs)), -1) for other in others]
        return known

    def _same_files(self, digests: Sequence[str]) -> np.ndarray:
        """(m,) the training work with each digest, or -1."""
        return np.array([self._by_digest.get(digest, -1) for digest in digests], dtype=np.intp)

    def _answers(self, embedding: np.ndarray, appearance: np.ndarray, known: np.ndarray) -> Answers:
        seen = known >= 0
        embedding[seen] = self.known["embedding"][known[seen]]
        probabilities = self.known["probabilities"][known].astype(np.float64)
        if not seen.all():
            probabilities[~seen] = self.head.probabilities(embedding[~seen])
        return Answers(embedding, probabilities / probabilities.sum(axis=1, keepdims=True), appearance, known)

    @cached_property
    def _by_label(self) -> dict[str, int]:
        return {label_key(label): number for number, label in enumerate(self.classes)}

    @cached_property
    def _by_digest(self) -> dict[str, int]:
        """Every use of the model comes through here, and so gets its warning once."""
        if not self.familiarity and (works := len(np.unique(self.known["groups"]))) < _UNSAFE_WORKS:
            log.warning(
                "The %s model was trained by scmfa 1.0.0 on only %d works, so its answers may be badly wrong. "
                "Retrain it: scmfa train --task %s",
                self.task,
                works,
                shlex.quote(self.task),
            )
        return {digest: number for number, digest in enumerate(self.about["digests"])}
