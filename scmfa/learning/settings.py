"""Every learning parameter: the [learning] table of a preset."""

from dataclasses import dataclass
from typing import Literal

from scmfa.errors import UserError

Features = Literal["complete", "regular", "irregular"]


@dataclass(frozen=True)
class Settings:
    """See docs/learning.md for each parameter's part in the method."""

    features: Features = "complete"
    ridge: float = 0.1
    intrinsic_neighbors: int = 5
    penalty_pairs: int = 100
    regular_dimensions: int = 24
    max_dimensions: int = 256
    atoms_per_class: int = 1
    sparsity: float = 0.2
    discrimination: float = 0.05
    balance: float = 0.8
    dictionary_iterations: int = 3
    coverage: float = 0.9
    block_size: int = 512
    epochs: int = 3

    def __post_init__(self) -> None:
        if self.ridge <= 0:
            raise UserError("ridge must be positive.")
