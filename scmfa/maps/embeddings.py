"""A collection's appearance vectors, on which the influence analysis and the report draw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scmfa.attribution.apply import appearance_of
from scmfa.attribution.model import Model
from scmfa.attribution.scanning import leading_models, scan_for
from scmfa.attribution.tasks import USUAL_TASKS
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.embedding.dataset import Dataset
from scmfa.embedding.fitting import fit_pipeline
from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.encoders.fusion import unit_rows
from scmfa.errors import UserError
from scmfa.influence.graph import Resemblance
from scmfa.storage.workspace import Workspace

PRIOR_CLASSES = 2  # the least weight, in the origin, of the average painting that the vocabulary was fitted on
MOST_CLASSES = 5000  # every pair of them is compared


@dataclass(frozen=True)
class Embeddings:
    """Every work of a collection with its unit appearance vector (n, d), and the models that know its label columns."""

    dataset: Dataset
    appearance: np.ndarray
    models: list[Model]
    pipeline: FeaturePipeline

    def resemblance(self, column: str | None, among: np.ndarray) -> Resemblance | None:
        """How alike the classes of a label column are, if the works `among` (bool (n,)) have two or more."""
        cells = self.dataset.collection.labels.get(column or "", ())
        labels = [label if counts else None for label, counts in zip(cells, among.tolist(), strict=False)]
        if (count := len(set(labels) - {None})) < 2:
            return None
        if count > MOST_CLASSES:
            raise UserError(f"The column {column!r} has over {MOST_CLASSES:,} labels. Choose another with --task.")
        years = [record.years[0] if record.years else None for record in self.dataset.collection.records]
        return Resemblance(self.appearance, labels, self.dataset.groups, years, PRIOR_CLASSES)


def graph_column(collection: Collection, trained: Sequence[str]) -> str | None:
    """The painters' column, or else the likeliest other one. Styles have an analysis of their own."""
    for name in ["artist", *trained, *USUAL_TASKS, *collection.tasks]:
        sizes = Counter(filter(None, collection.labels.get(name, ())))
        # A column of titles or numbers names single works, and is no grouping of them.
        if name != "style" and 1 < len(sizes) < MOST_CLASSES and (name == "artist" or sizes.total() >= 2 * len(sizes)):
            return name
    return None


def compute_embeddings(workspace: Workspace, collection: Collection) -> Embeddings:
    """Under the pipeline of the artist model, or of another, or with none trained of the default preset."""
    dataset = scan_for(workspace, collection, leading_models(workspace))
    workspace.note(collection)
    return embeddings_of(dataset)


def embeddings_of(dataset: Dataset) -> Embeddings:
    """The same for a collection that is scanned already."""
    models = leading_models(dataset.workspace)
    rows = np.arange(len(dataset))
    if models:
        pipeline, appearance = models[0].pipeline, appearance_of(models[0], dataset, rows)
    else:
        vectors = fit_pipeline(dataset, Config.preset())
        pipeline, appearance = vectors.pipeline, vectors.appearance(rows)
    known = [model for model in models if model.task in dataset.collection.labels and not model.is_date]
    # The works that the basis was fitted on come out longer than the rest, and would weigh more in a mean.
    return Embeddings(dataset, unit_rows(appearance), known, pipeline)
