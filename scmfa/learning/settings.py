"""Every learning parameter: the [learning] table of a preset."""

from dataclasses import dataclass
from math import inf
from typing import Literal, get_args

from scmfa.errors import UserError

Features = Literal["complete", "regular", "irregular"]


@dataclass(frozen=True)
class Settings:
    """docs/learning.md gives each parameter's part in the method. The paper's symbols are in the comments."""

    features: Features = "complete"
    ridge: float = 0.1
    deflation: float = 0.0
    intrinsic_neighbors: int = 5  # k1
    penalty_pairs: int = 100  # k2
    principal_components: int = 128
    regular_dimensions: int = 27
    irregular_dimensions: int = 256
    atoms_per_class: int = 4
    sparsity: float = 0.1  # lambda
    discrimination: float = 0.1  # alpha
    balance: float = 0.9  # beta
    anchor: float = 30.0
    dictionary_iterations: int = 2
    coverage: float = 0.9
    block_size: int = 512
    epochs: int = 3

    def __post_init__(self) -> None:
        if self.features not in get_args(Features):
            raise UserError(f"features={self.features!r} is unknown: use one of {', '.join(get_args(Features))}.")
        for name, value in vars(self).items():
            low, high = _RANGES.get(name, (1, inf))
            if name != "features" and not (low <= value <= high and value < inf):
                wanted = f"of at least {low}" if high == inf else f"from {low} to {high}"
                raise UserError(f"{name}={value} is out of range: use a finite value {wanted}.")


# Every other number is a count of at least one.
_RANGES = {
    "ridge": (1e-8, inf),
    "deflation": (0, 1),
    "atoms_per_class": (0, inf),
    "sparsity": (0, inf),
    "discrimination": (0, inf),
    "balance": (0, 1),
    "anchor": (0, inf),
    "coverage": (0.01, 1),
}
