"""The vocabulary that comes with the package: the `default` preset's mixtures, PCA and label-free statistics.

They are fitted on Painting-91's training works by benchmarks/vocabulary.py, and hold nothing of any one picture.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.encoders.fusion import quantise
from scmfa.workflow import store

PATH = Path(__file__).parents[1] / "vocabulary.safetensors"


@cache
def read() -> tuple[dict[str, Any], store.Arrays]:
    """A stored `Space`, with the covariance of paintings' profiles in place of a collection's strangeness."""
    header, arrays = store.read(PATH, "vocabulary")
    arrays["fusion/axes"] = (arrays["fusion/axes"] * arrays.pop("fusion/steps")).astype(np.float16)
    return header, {name: array.astype(np.float32) if "/mean/" in name else array for name, array in arrays.items()}


def write(header: dict[str, Any], arrays: store.Arrays, profiles: np.ndarray) -> None:
    kept = {name: array for name, array in arrays.items() if "strangeness" not in name}
    kept |= {name: array.astype(np.float16) for name, array in kept.items() if "/mean/" in name}
    kept["fusion/axes"], kept["fusion/steps"] = quantise(arrays["fusion/axes"].astype(np.float32))
    store.write(PATH, "vocabulary", header, kept | {"profiles": np.cov(profiles.T).astype(np.float32)})
