"""The vocabulary that comes with the package: the `default` preset's mixtures, PCA and label-free statistics.

They are fitted on Painting-91's training works by benchmarks/vocabulary.py, and hold nothing of any one picture.
"""

from functools import cache
from pathlib import Path

import numpy as np

from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.encoders.fusion import quantise
from scmfa.storage import files

PATH = Path(__file__).parents[1] / "vocabulary.safetensors"


def pipeline() -> FeaturePipeline:
    return _read()[0]


def profile_covariance() -> np.ndarray:
    return _read()[1]


def write(fitted: FeaturePipeline, covariance: np.ndarray) -> None:
    header, arrays = fitted.stored()
    arrays |= {name: array.astype(np.float16) for name, array in arrays.items() if name.startswith("mean/")}
    arrays["axes"], arrays["steps"] = quantise(arrays["axes"].astype(np.float32))
    files.write(PATH, "vocabulary", header, arrays | {"profiles": covariance.astype(np.float32)})


@cache
def _read() -> tuple[FeaturePipeline, np.ndarray]:
    _, header, arrays = files.read(PATH, "vocabulary")
    arrays |= {name: array.astype(np.float32) for name, array in arrays.items() if name.startswith("mean/")}
    arrays["axes"], covariance = (arrays["axes"] * arrays.pop("steps")).astype(np.float16), arrays.pop("profiles")
    return FeaturePipeline.from_stored(header, arrays), covariance
