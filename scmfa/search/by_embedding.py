"""Search by embedding: what the trained models make of a work, joined with how it looks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from scmfa.attribution.apply import predict_rows
from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.attribution.tasks import stored_model
from scmfa.dataset.copies import perceptual_hash
from scmfa.embedding.dataset import Dataset
from scmfa.embedding.embedders import Embedder, Reader, encode_for_each
from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.embedding.vectors import Vectors
from scmfa.errors import UserError
from scmfa.retrieval.vectors import CosineIndex, appearance_alone, joined, towards_classes
from scmfa.search.methods import Table
from scmfa.storage.files import Arrays
from scmfa.storage.workspace import Workspace


@dataclass(frozen=True)
class Embedding:
    """With models, `pipeline` is the first one's. With none, a row is the appearance in `pipeline` alone."""

    pipeline: FeaturePipeline
    models: Sequence[Classifier]
    device: str = "cpu"
    options: dict[str, Any] = field(default_factory=dict)
    by: ClassVar[str] = "embedding"
    table_type: ClassVar[type[Table]] = CosineIndex

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays, workspace: Workspace) -> Self:
        """The models are not stored twice: they are the workspace's, and must still be the ones that were indexed."""
        models = []
        for task, indexed in header["models"].items():
            model = stored_model(workspace, task)
            if model is None or model.id != indexed:
                fate = "retrained" if model else "removed"
                raise UserError(f"The {task} model was {fate} after the index was built. Run: scmfa index")
            models.append(model)
        pipeline = models[0].pipeline if models else FeaturePipeline.from_stored(header["pipeline"], arrays)
        return cls(pipeline, models, workspace.runner.device)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        header, arrays = ({}, {}) if self.models else self.pipeline.stored()
        return {"models": {model.task: model.id for model in self.models}, "pipeline": header}, arrays

    @property
    def size(self) -> int:
        return self.pipeline.size

    def encode(self, read: Reader) -> np.ndarray:
        """A query's row. A training work or a copy of one gets its held-out embedding."""
        lists = [model.pipeline.embedders for model in self.models] or [self.embedders]
        entries = [[own] for own in encode_for_each(lists, read, self.device)]
        if not self.models:
            return joined([], self.pipeline.appearance(self.pipeline.normalised(entries[0])))[0]
        mark = perceptual_hash(read(self.size))[None]
        answers = [model.predict_encoded(own, [""], mark) for model, own in zip(self.models, entries, strict=True)]
        return joined(self._learned(answers), answers[0].appearance)[0]

    def runs(self, dataset: Dataset, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The rows under which these works are found. A training work is also filed under its label."""
        if not self.models:
            yield joined([], Vectors(dataset, self.pipeline).appearance(rows))
            return
        answers = [predict_rows(model, dataset, rows) for model in self.models]
        learned = self._learned(answers)
        for model, own, vectors in zip(self.models, answers, learned, strict=True):
            known = model.head.similarity_space(model.known["embedding"], model.known["probabilities"])
            vectors[own.held_out] = towards_classes(known, model.known["labels"])[own.known[own.held_out]]
        yield joined(learned, answers[0].appearance)

    def by_look(self, row: np.ndarray) -> np.ndarray:
        """A query's row, changed so that its product with an indexed row is the cosine of their appearance."""
        return appearance_alone(row, self.pipeline.arrays["axes"].shape[1])

    def table(self, rows: np.ndarray) -> Table:
        return CosineIndex.build(rows)

    def _learned(self, answers: list[Predictions]) -> list[np.ndarray]:
        pairs = zip(self.models, answers, strict=True)
        return [model.head.similarity_space(own.embedding, own.probabilities) for model, own in pairs]

    @property
    def embedders(self) -> list[Embedder]:
        return self.pipeline.embedders
