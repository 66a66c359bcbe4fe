"""A collection's vectors and learned embeddings, to take away."""

import logging
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZipFile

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
MOST_BYTES = 8e9  # of full vectors, which `embed`, or whoever loads the file, has in memory at once
_ROWS_AT_ONCE = 32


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
        arrays, features, rows = _short_arrays(workspace, collection, tasks, config, where, where_not, vectors=vectors)
        if vectors:
            row = np.dtype((np.float32, sum(features.pipeline.widths)))
            arrays["vectors"] = np.fromiter(chain.from_iterable(_vectors(features, rows)), row, len(rows))
        return arrays


def write_embedding(path: Path, workspace: Workspace, *given: Any, vectors: bool, **filters: Any) -> dict[str, Any]:
    """Write what `embed` returns as an .npz file, with few of the vectors in memory. Returns the arrays' shapes."""
    with workspace.writing():
        arrays, features, rows = _short_arrays(workspace, *given, **filters, vectors=vectors)
        np.savez(path, **arrays)  # type: ignore[arg-type]
        shapes = {name: array.shape for name, array in arrays.items()}
        if vectors:
            shapes["vectors"] = len(rows), sum(features.pipeline.widths)
            header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shapes["vectors"]}
            with ZipFile(path, "a") as archive, archive.open("vectors.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array_header_1_0(file, header)
                file.writelines(run.data for run in _vectors(features, rows))
        return shapes


def _vectors(features: Vectors, rows: np.ndarray) -> Iterable[np.ndarray]:
    """float32 (m, D) for each run of a few `rows`."""
    data, gains = features.blocks(rows), features.pipeline.gains

    def joined(run: np.ndarray) -> np.ndarray:
        return np.hstack([data.read(n, run)(slice(None), gain) for n, gain in enumerate(gains)], dtype=np.float32)

    return data.map(joined, np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)), "Reading vectors")


def _short_arrays(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None,
    config: Config | None,
    where: Filter | None = None,
    where_not: Filter | None = None,
    *,
    vectors: bool,
) -> tuple[dict[str, np.ndarray], Vectors, np.ndarray]:
    """All but the full vectors, and where to find those."""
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
    for model in models:
        found = predict_rows(model, dataset, rows)
        embedding = model.head.learned(found.embedding)
        arrays |= {f"embedding_{model.task}": embedding, f"held_out_{model.task}": found.held_out}
    for skip in dataset.skipped():
        log.warning("Skipped %s: %s", skip["file"], skip["reason"])
    workspace.note(collection)
    return arrays, features, rows
