"""A small network that reads an outline's rings: is there a canvas here, and at which ring does each side begin?

It treats the four sides alike, so it does not know which way is up. benchmarks/fit_finder.py fits it.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

PATH = Path(__file__).with_name("judge.safetensors")
STRIDES = (1, 3, 8, 1)  # between the rings that each coarse layer compares
POOLED = 4  # rings that the coarse layers take as one


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    return {name: array.astype(np.float32) for name, array in safetensors.numpy.load(PATH.read_bytes()).items()}


def judge(cues: Any, weights: Mapping[str, Any], xp: Any = np) -> tuple[Any, Any]:
    """From cues (n, 4, rings, cues), the logits that there is a canvas (n,) and that it begins at a ring (n, 4, rings).

    `xp` is numpy, or torch for fitting.
    """

    def linear(name: str, values: Any) -> Any:
        return values @ weights[name]

    def layer(name: str, values: Any) -> Any:
        return linear(name, values) + weights[f"{name}.bias"]

    def with_neighbours(values: Any, stride: int) -> Any:
        padding = xp.zeros_like(values[:, :, :stride])
        padded = xp.concatenate([padding, values, padding], axis=2)
        return xp.concatenate([padded[:, :, : -2 * stride], values, padded[:, :, 2 * stride :]], axis=3)

    fine = layer("fine", with_neighbours(cues, 1)).clip(min=0)
    count, sides, rings, width = fine.shape
    coarse = layer("down", fine.reshape(count, sides, rings // POOLED, POOLED * width)).clip(min=0)
    for number, stride in enumerate(STRIDES):
        round_the_ring = linear(f"ring{number}", coarse.mean(axis=1, keepdims=True))
        whole_side = linear(f"side{number}", coarse.mean(axis=2, keepdims=True))
        coarse = coarse + (layer(f"near{number}", with_neighbours(coarse, stride)) + round_the_ring + whole_side).clip(
            min=0
        )
    fine = (layer("up", coarse).reshape(fine.shape) + linear("skip", with_neighbours(fine, 1))).clip(min=0)
    by_side = layer("verdict", xp.concatenate([xp.amax(coarse, axis=2), coarse.mean(axis=2)], axis=2)).clip(min=0)
    present = layer("present", xp.concatenate([xp.amax(by_side, axis=1), by_side.mean(axis=1)], axis=1))
    return present[:, 0], linear("begins", fine)[..., 0]
