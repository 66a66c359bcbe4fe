"""The resemblance that ranks sources and nearest painters, and the covariances that the package ships for it."""

from functools import cache
from pathlib import Path

import numpy as np

from scmfa.influence.graph import Resemblance
from scmfa.influence.metric import Scatter, resemblances, scatter
from scmfa.maps.embeddings import Embeddings
from scmfa.storage import files

PATH = Path(__file__).with_name("covariances.safetensors")


def likeness(embeddings: Embeddings, classes: Resemblance) -> np.ndarray:
    """(C, C), at most 1. It is not positive for classes whose plain correlation is not."""
    basis, shipped = _read()
    prior = shipped if basis == _basis(embeddings) else None
    means = classes.classes.means
    found = resemblances(means, scatter(classes.classes.deviations(), means, prior))
    return np.where(classes.correlations > 0, found, np.minimum(found, classes.correlations))


def write_covariances(embeddings: Embeddings, covariances: Scatter) -> None:
    """Ship these as the prior for collections that are embedded in the same way."""
    arrays = {name: matrix.astype(np.float32) for name, matrix in covariances._asdict().items()}
    files.write(PATH, "covariances", {"basis": _basis(embeddings)}, arrays)


def _basis(embeddings: Embeddings) -> str:
    return files.key_of(embeddings.pipeline.arrays["axes"][::64])


@cache
def _read() -> tuple[str, Scatter]:
    _, header, arrays = files.read(PATH, "covariances")
    return header["basis"], Scatter(**arrays)
