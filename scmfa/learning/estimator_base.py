"""What the scikit-learn estimators share: checking their input, the kernel, and the regression of `train`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from scmfa.errors import UserError
from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.learning.learner import Learner
from scmfa.learning.regression import Coefficients, Regression, dual
from scmfa.learning.settings import Settings, checked_settings

_KERNELS = ("linear", "rbf", "precomputed")
_FLOATS = [np.float64, np.float32]


def labelled_rows(X: Any, y: Any, per_row: Any) -> tuple[Any, Any, Any]:
    """Without the rows whose label is None."""
    if (labels := np.asarray(y)).dtype != object or None not in labels.tolist():
        return X, y, per_row
    check_consistent_length(X, y, per_row)
    known = np.flatnonzero([label is not None for label in labels.tolist()])
    return np.asarray(X)[known], labels[known].tolist(), None if per_row is None else np.asarray(per_row)[known]


class Supervised(BaseEstimator):
    """The estimators are dataclasses, so a constructor only stores its parameters."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def _prepare(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, Settings]:
        """Checked samples, classes and groups numbered from 0, and the parameters that are settings."""
        if y is not None and getattr(self, "kernel", "") != "precomputed":
            X, y, groups = labelled_rows(X, y, groups)
        X, y = validate_data(self, X, y, dtype=_FLOATS, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("y holds only 1 class: give samples of at least two.")
        groups = np.arange(len(y)) if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1]
        check_consistent_length(y, groups)
        return X, y, groups, checked_settings(self.get_params())

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=_FLOATS, reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class KernelEmbedding(Supervised):
    """An embedding `k(X, training samples) @ coefficients_ + offset_`; a linear kernel is merged into the first."""

    kernel: str
    gamma: float | None

    def _gram(self, X: np.ndarray) -> np.ndarray:
        if self.kernel not in _KERNELS:
            raise UserError(f"kernel={self.kernel!r} is unknown: use one of {', '.join(_KERNELS)}.")
        if self.kernel == "precomputed":
            if X.shape[0] != X.shape[1]:
                raise UserError(f"kernel='precomputed' needs a square Gram matrix, but X is {X.shape}.")
            return X
        if self.kernel == "linear":
            return linear_kernel(X)
        self.X_fit_ = X.copy()
        self.gamma_ = 1 / (float(X.var(axis=0).sum()) or 1.0) if self.gamma is None else self.gamma
        return rbf_kernel(X, gamma=self.gamma_)

    def _store(self, coefficients: np.ndarray, offset: np.ndarray) -> None:
        self.coefficients_, self.offset_, self._n_features_out = coefficients, offset, len(offset)

    def _embed(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        inputs = rbf_kernel(X, self.X_fit_, gamma=self.gamma_) if self.kernel == "rbf" else X
        return inputs @ self.coefficients_ + self.offset_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class Chain(KernelEmbedding, Settings):
    """The parameters and the regression of `scmfa train`."""

    block_widths: Sequence[int] | None = None
    feature_groups: Sequence[FeatureGroup] | None = None
    kernel: str = "linear"
    gamma: float | None = None
    random_state: Any = 0

    def _regress(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings) -> tuple[Regression, int]:
        """The regression, and the seed that it had."""
        seed = self.random_state
        seed = seed if isinstance(seed, int) else check_random_state(seed).randint(2**31 - 1)
        widths = [X.shape[1]] if self.block_widths is None else list(self.block_widths)
        parts = [
            FeatureGroup(*group) for group in self.feature_groups or [FeatureGroup([b]) for b in range(len(widths))]
        ]
        if sum(widths) != X.shape[1] or {b for part in parts for b in part.blocks} != set(range(len(widths))):
            raise UserError(f"block_widths must sum to {X.shape[1]}, and feature_groups must name each of the blocks.")
        if min(part.weight for part in parts) <= 0:
            raise UserError("The weights of feature_groups must be positive.")
        if self.kernel != "linear":
            if self.block_widths is not None or self.feature_groups:
                raise UserError("block_widths and feature_groups need kernel='linear'.")
            return dual(self._gram(X), y, groups, settings, seed), seed
        data = Blocks.of(np.split(X, np.cumsum(widths)[:-1], axis=1))
        regression, self.feature_weights_ = Learner(data, parts, groups, settings, seed).regress(y)
        return regression, seed

    def _join(self, coefficients: Coefficients, offset: np.ndarray) -> None:
        self._store(
            np.vstack(
                [coefficients(block) for block in range(1 if self.block_widths is None else len(self.block_widths))]
            ),
            offset,
        )
