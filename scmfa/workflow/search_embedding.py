"""Search by embedding: what the trained models make of a work, joined with how it looks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from scmfa.dataset.copies import fingerprint
from scmfa.errors import UserError
from scmfa.retrieval.vectors import Vectors, joined, towards_classes
from scmfa.workflow.features import Features, encode_with_each
from scmfa.workflow.model import Answers, Model
from scmfa.workflow.search_methods import Reader, Table
from scmfa.workflow.space import Space
from scmfa.workflow.store import Arrays
from scmfa.workflow.works import Works
from scmfa.workflow.workspace import Workspace


@dataclass(frozen=True)
class Embedding:
    """With models, `space` is the first one's. With none, a row is the appearance in `space` alone."""

    space: Space
    models: list[Model]
    device: str = "cpu"
    options: dict[str, Any] = field(default_factory=dict)
    by: ClassVar[str] = "embedding"
    table_type: ClassVar[type[Table]] = Vectors

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays, workspace: Workspace) -> Self:
        """The models are not stored twice: they are the workspace's, and must still be the ones that were indexed."""
        models = []
        for task, indexed in header["models"].items():
            path = workspace.model_path(task)
            model = Model.load(path) if path.is_file() else None
            if model is None or model.id != indexed:
                fate = "retrained" if model else "removed"
                raise UserError(f"The {task} model was {fate} after the index was built. Run: scmfa index")
            models.append(model)
        space = models[0].space if models else Space.from_stored(header["space"], arrays)
        return cls(space, models, workspace.runner.device)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        header, arrays = ({}, {}) if self.models else self.space.stored()
        return {"models": {model.task: model.id for model in self.models}, "space": header}, arrays

    @property
    def size(self) -> int:
        return self.space.features.size

    def encode(self, read: Reader) -> np.ndarray:
        """A query's row. A training work or a copy of one gets its held-out embedding."""
        entries = [[own] for own in encode_with_each(self._features, read)]
        if not self.models:
            return joined([], self.space.appearance_of(self.space.fresh(entries[0])))[0]
        mark = fingerprint(read(self.size))[None]
        answers = [model.answer(own, [""], mark) for model, own in zip(self.models, entries, strict=True)]
        return joined(self._learned(answers), answers[0].appearance)[0]

    def runs(self, workspace: Workspace, works: Works, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The rows under which these works are found. A training work is also filed under its label."""
        if not self.models:
            yield joined([], self.space.appearance(workspace, works, rows))
            return
        answers = [model.answers(workspace, works, rows) for model in self.models]
        learned = self._learned(answers)
        for model, own, vectors in zip(self.models, answers, learned, strict=True):
            known = model.head.similarity_space(model.known["embedding"], model.known["probabilities"])
            vectors[own.held_out] = towards_classes(known, model.known["labels"])[own.known[own.held_out]]
        yield joined(learned, answers[0].appearance)

    def table(self, rows: np.ndarray) -> Table:
        return Vectors.build(rows)

    def _learned(self, answers: list[Answers]) -> list[np.ndarray]:
        pairs = zip(self.models, answers, strict=True)
        return [model.head.similarity_space(own.embedding, own.probabilities) for model, own in pairs]

    @cached_property
    def _features(self) -> list[Features]:
        return [space.features.on(self.device) for space in [model.space for model in self.models] or [self.space]]
