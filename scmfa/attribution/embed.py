"""A collection's vectors and learned embeddings, to take away."""

import logging

import numpy as np

from scmfa.attribution.apply import predict_rows
from scmfa.attribution.staleness import outdated_models
from scmfa.attribution.tasks import trained_models
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.dataset.filters import Filter, selected
from scmfa.embedding.dataset import scan
from scmfa.embedding.fitting import fit_pipeline
from scmfa.embedding.vectors import Vectors
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")
MOST_BYTES = 8e9  # of full vectors, which are all in memory at once


def embed(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None = None,
    config: Config | None = None,
    *,
    vectors: bool = True,
    where: Filter | None = None,
    where_not: Filter | None = None,
) -> dict[str, np.ndarray]:
    """A collection's feature vectors and learned embeddings, with their file names.

    Parameters
    ----------
    workspace, collection
        As for `train`.
    tasks : list of str, optional
        Trained tasks. By default all of them.
    config : Config, optional
        The features of `vectors` and `appearance`. By default those of the first model, or else of `default`.
    vectors : bool
        Include the full vectors. More than 8 GB of them are refused.
    where, where_not : dict, optional
        As for `ImageIndex.recommend`. Only the works that pass are included.

    Returns
    -------
    arrays : dict of ndarray
        Each has a row for every readable image: `files`; `vectors`, in which each block has the root of its prior
        weight; `appearance`, their principal components; and `embedding_TASK` for each model. For a model's training
        work the embedding is held out, and `held_out_TASK` says so.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, embed
    >>> arrays = embed(Workspace(), Collection.load("paintings/paintings.csv"), vectors=False)
    >>> arrays["appearance"].shape == (len(arrays["files"]), 256)
    True
    """
    with workspace.writing():
        models = trained_models(workspace, tasks, dates=True)
        pipeline = models[0].pipeline if models and config is None else None
        config = config or Config.preset()
        dataset = scan(workspace, workspace.named(collection), (pipeline or config).size, (pipeline or config).crop)
        outdated_models(models, dataset)
        if not len(rows := np.flatnonzero(selected(dataset.collection, where, where_not))):
            raise UserError("No work passes the filters. Widen them.")
        features = Vectors(dataset, pipeline) if pipeline else fit_pipeline(dataset, config)
        if vectors and (size := 4 * len(rows) * sum(features.pipeline.widths)) > MOST_BYTES:
            raise UserError(f"The full vectors take {size / 1e9:.0f} GB, past the limit of 8 GB. Add --no-vectors.")
        arrays = {"files": np.array(dataset.collection.names)[rows], "appearance": features.appearance(rows)}
        if vectors:
            gains = features.pipeline.gains
            arrays["vectors"] = features.map(
                lambda blocks: np.hstack([g * b for g, b in zip(gains, blocks, strict=True)]), rows
            )
        for model in models:
            found = predict_rows(model, dataset, rows)
            embedding = model.head.learned(found.embedding)
            arrays |= {f"embedding_{model.task}": embedding, f"held_out_{model.task}": found.held_out}
        for skip in dataset.skipped():
            log.warning("Skipped %s: %s", skip["file"], skip["reason"])
        workspace.note(collection)
        return arrays
