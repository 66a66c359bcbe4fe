"""The stages as scikit-learn estimators over arrays. docs/learning.md explains the parameters."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from scmfa.errors import UserError
from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.learning.dictionary import class_atoms, learn_dictionary
from scmfa.learning.graphs import intrinsic_graph, penalty_graph
from scmfa.learning.lasso import lasso
from scmfa.learning.learner import Learner, fit_chain
from scmfa.learning.mfa import discriminants, marginal_directions, scatter
from scmfa.learning.regression import Coefficients, Regression, dual
from scmfa.learning.settings import Settings, checked_settings
from scmfa.pca import kernel_spectrum

_KERNELS = ("linear", "rbf", "precomputed")
_FLOATS = [np.float64, np.float32]


class _Supervised(BaseEstimator):
    """The estimators are dataclasses, so a constructor only stores its parameters."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def _prepare(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, Settings]:
        """Checked samples, classes and groups numbered from 0, and the parameters that are settings."""
        if y is not None and (labels := np.asarray(y)).dtype == object and None in labels.tolist():
            known = np.flatnonzero([label is not None for label in labels.tolist()])  # None marks an unlabelled work
            X, y = np.asarray(X)[known], labels[known].tolist()
            groups = None if groups is None else np.asarray(groups)[known]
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


class _KernelEmbedding(_Supervised):
    """An embedding `k(X, training samples) @ coefficients_ + offset_`; a linear kernel is folded into the first."""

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

    def _keep(self, coefficients: np.ndarray, offset: np.ndarray) -> None:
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
class _Chain(_KernelEmbedding, Settings):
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
        widths = [X.shape[1]] if self.block_widths is None else self.block_widths
        parts = [
            FeatureGroup(*group) for group in self.feature_groups or [FeatureGroup([b]) for b in range(len(widths))]
        ]
        if sum(widths) != X.shape[1] or {b for part in parts for b in part.blocks} != set(range(len(widths))):
            raise UserError(f"block_widths must sum to {X.shape[1]}, and feature_groups must name each of the blocks.")
        if self.kernel != "linear":
            if self.block_widths or self.feature_groups:
                raise UserError("block_widths and feature_groups need kernel='linear'.")
            return dual(self._gram(X), y, groups, settings, seed), seed
        data = Blocks.of(np.split(X, np.cumsum(widths)[:-1], axis=1))
        regression, self.feature_weights_ = Learner(data, parts, groups, settings, seed).regress(y)
        return regression, seed

    def _join(self, coefficients: Coefficients, offset: np.ndarray) -> None:
        self._keep(np.vstack([coefficients(block) for block in range(len(self.block_widths or [0]))]), offset)


class _KernelTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _KernelEmbedding):
    def transform(self, X: Any) -> np.ndarray:
        """Features (m, d) of samples (m, D), or of their kernel rows (m, n) against the training samples."""
        return self._embed(X)


@dataclass(eq=False, repr=False)
class MarginalFisherAnalysis(_KernelTransformer):
    """The baseline of Equation 5: PCA to `principal_components` dimensions, then the marginal Fisher criterion.

    `n_components` defaults to one less than the number of classes. `shrinkage` adds that multiple of its mean
    eigenvalue to the intrinsic scatter; the paper has none.
    """

    n_components: int | None = None
    _: KW_ONLY
    principal_components: int = 256
    intrinsic_neighbors: int = Settings.intrinsic_neighbors
    penalty_pairs: int = Settings.penalty_pairs
    shrinkage: float = 1e-3
    kernel: str = "linear"
    gamma: float | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on samples (n, D) and labels (n,). Samples with the same value in `groups` are views of one work."""
        X, y, groups, settings = self._prepare(X, y, groups)
        count = y.max() if self.n_components is None else self.n_components
        if count < 1 or self.shrinkage <= 0:
            raise UserError(f"n_components={count} and shrinkage={self.shrinkage} must both be positive.")
        gram = self._gram(X)
        # Beyond n - C dimensions the intrinsic scatter is singular.
        axes = kernel_spectrum(gram).leading(min(settings.principal_components, max(len(y) - len(self.classes_), 1)))
        principal = axes.vectors * np.sqrt(axes.values)
        if not principal.size:
            raise UserError("All samples are equal: give samples that differ.")
        reduced = principal @ principal.T
        compactness = scatter(principal, intrinsic_graph(reduced, y, groups, settings.intrinsic_neighbors))
        separability = scatter(principal, penalty_graph(reduced, y, settings.penalty_pairs))
        directions = marginal_directions(compactness, separability, self.shrinkage)[:, :count]
        coefficients = (principal - principal.mean(axis=0)) / (principal**2).sum(axis=0) @ directions
        self._keep(X.T @ coefficients if self.kernel == "linear" else coefficients, -gram.mean(axis=0) @ coefficients)
        return self


class CompleteKernelMFA(_KernelTransformer, _Chain):
    """Irregular and regular discriminant features (section 4.2), in that order.

    `transform` collapses the training samples towards one point a class, which new samples never reach. Fit a later
    stage on `held_out_` (n, d), their leave-group-out features, as `SCMFAClassifier` does.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on samples (n, D) and labels (n,). Samples with the same value in `groups` are left out together."""
        X, y, groups, settings = self._prepare(X, y, groups)
        regression, _ = self._regress(X, y, groups, settings)
        mapping = discriminants(regression.base, regression.codes, y, groups, settings).mapping
        self.held_out_ = regression.base @ mapping
        self._join(*regression.solve(mapping))
        return self


@dataclass(eq=False, repr=False)
class DiscriminativeDictionary(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Supervised):
    """The dictionary of Equation 14, as `components_` (r, d), with the `objective_` after each iteration.

    `sparsity` is in the units of the samples, and its default suits rows of about unit length.
    """

    atoms_per_class: int = Settings.atoms_per_class
    _: KW_ONLY
    sparsity: float = Settings.sparsity
    discrimination: float = Settings.discrimination
    balance: float = Settings.balance
    anchor: float = 0.0
    intrinsic_neighbors: int = Settings.intrinsic_neighbors
    penalty_pairs: int = Settings.penalty_pairs
    dictionary_iterations: int = 20
    engine: Literal["native", "reference"] = "native"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on samples U (n, d) and labels (n,). Samples with the same value in `groups` are views of one work."""
        X, y, groups, settings = self._prepare(X, y, groups)
        if not settings.atoms_per_class:
            raise UserError("atoms_per_class=0 leaves no dictionary: use at least 1.")
        start, owners = class_atoms(X, y, settings.atoms_per_class)
        self.components_, _, self.objective_ = learn_dictionary(X, y, groups, start, settings)
        self.atom_classes_ = self.classes_[owners]
        self._n_features_out = len(owners)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The lasso codes B (m, r) of samples (m, d)."""
        return lasso(self._checked(X), self.components_, self.sparsity, engine=self.engine)


class SCMFAClassifier(ClassifierMixin, _Chain):
    """Complete kernel MFA, the discriminative dictionary and a calibrated classifier.

    With `atoms_per_class=0` there is no dictionary. `head_` also gives conformal sets and novelty, and
    `held_out_probabilities_` (n, C) are the cross-fitted answers for the training samples.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on samples (n, D) and labels (n,). Samples with the same value in `groups` are left out together."""
        X, y, groups, settings = self._prepare(X, y, groups)
        regression, seed = self._regress(X, y, groups, settings)
        fit = fit_chain(regression, y, groups, settings, seed)
        self.head_, self.held_out_probabilities_ = fit.head, fit.held_out_probabilities
        self._join(fit.coefficients, fit.offset)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities (m, C), in the order of `classes_`."""
        embedding = self._embed(X)
        return self.head_.probabilities(embedding)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label (m,) of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
