"""The stages as scikit-learn estimators over arrays. docs/learning.md explains the parameters."""

from dataclasses import fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from scmfa.errors import UserError
from scmfa.learning.dictionary import class_atoms, learn_dictionary
from scmfa.learning.fit import base_targets, fit_kernel
from scmfa.learning.graphs import intrinsic_graph, penalty_graph
from scmfa.learning.lasso import lasso
from scmfa.learning.mfa import discriminants, marginal_directions, principal_coordinates, scatter
from scmfa.learning.ridge import Ridge, held_out_values
from scmfa.learning.settings import Features, Settings

_KERNELS = ("linear", "rbf", "precomputed")
_FLOATS = [np.float64, np.float32]


class _Supervised(BaseEstimator):
    def _prepare(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, Settings]:
        """Checked samples, classes and groups numbered from 0, and the parameters that are settings."""
        X, y = validate_data(self, X, y, dtype=_FLOATS, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("y holds only 1 class: give samples of at least two.")
        groups = np.arange(len(y)) if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1]
        check_consistent_length(y, groups)
        shared = self.get_params().keys() & {field.name for field in fields(Settings)}
        return X, y, groups, Settings(**{name: getattr(self, name) for name in shared})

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

    def _keep(self, X: np.ndarray, coefficients: np.ndarray, offset: np.ndarray) -> None:
        self.coefficients_ = X.T @ coefficients if self.kernel == "linear" else coefficients
        self.offset_ = offset
        self._n_features_out = len(offset)

    def _embed(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        inputs = rbf_kernel(X, self.X_fit_, gamma=self.gamma_) if self.kernel == "rbf" else X
        return inputs @ self.coefficients_ + self.offset_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


class _KernelTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _KernelEmbedding):
    def transform(self, X: Any) -> np.ndarray:
        """Features (m, d) of samples (m, D), or of their kernel rows (m, n) against the training samples."""
        return self._embed(X)


class MarginalFisherAnalysis(_KernelTransformer):
    """The baseline of Equation 5: PCA to `principal_components` dimensions, then the marginal Fisher criterion.

    `n_components` defaults to one less than the number of classes. `shrinkage` adds that multiple of its mean
    eigenvalue to the intrinsic scatter; the paper has none.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        principal_components: int = 256,
        intrinsic_neighbors: int = Settings.intrinsic_neighbors,
        penalty_pairs: int = Settings.penalty_pairs,
        shrinkage: float = 1e-3,
        kernel: str = "linear",
        gamma: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.principal_components = principal_components
        self.intrinsic_neighbors = intrinsic_neighbors
        self.penalty_pairs = penalty_pairs
        self.shrinkage = shrinkage
        self.kernel = kernel
        self.gamma = gamma

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on samples (n, D) and labels (n,). Samples with the same value in `groups` are views of one work."""
        X, y, groups, settings = self._prepare(X, y, groups)
        count = y.max() if self.n_components is None else self.n_components
        if count < 1 or self.shrinkage <= 0:
            raise UserError(f"n_components={count} and shrinkage={self.shrinkage} must both be positive.")
        gram = self._gram(X)
        # Beyond n - C dimensions the intrinsic scatter is singular.
        principal = principal_coordinates(gram, min(settings.principal_components, max(len(y) - len(self.classes_), 1)))
        if not principal.size:
            raise UserError("All samples are equal: give samples that differ.")
        reduced = principal @ principal.T
        compactness = scatter(principal, intrinsic_graph(reduced, y, groups, settings.intrinsic_neighbors))
        separability = scatter(principal, penalty_graph(reduced, y, settings.penalty_pairs))
        directions = marginal_directions(compactness, separability, self.shrinkage)[:, :count]
        coefficients = (principal - principal.mean(axis=0)) / (principal**2).sum(axis=0) @ directions
        self._keep(X, coefficients, -gram.mean(axis=0) @ coefficients)
        return self


class CompleteKernelMFA(_KernelTransformer):
    """Irregular and regular discriminant features (section 4.2), in that order.

    `transform` collapses the training samples towards one point a class, which new samples never reach. Fit a later
    stage on `held_out_` (n, d), their leave-group-out features, as `SCMFAClassifier` does.
    """

    def __init__(
        self,
        features: Features = Settings.features,
        *,
        ridge: float = Settings.ridge,
        intrinsic_neighbors: int = Settings.intrinsic_neighbors,
        penalty_pairs: int = Settings.penalty_pairs,
        principal_components: int = Settings.principal_components,
        regular_dimensions: int = Settings.regular_dimensions,
        irregular_dimensions: int = Settings.irregular_dimensions,
        kernel: str = "linear",
        gamma: float | None = None,
    ) -> None:
        self.features = features
        self.ridge = ridge
        self.intrinsic_neighbors = intrinsic_neighbors
        self.penalty_pairs = penalty_pairs
        self.principal_components = principal_components
        self.regular_dimensions = regular_dimensions
        self.irregular_dimensions = irregular_dimensions
        self.kernel = kernel
        self.gamma = gamma

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on samples (n, D) and labels (n,). Samples with the same value in `groups` are left out together."""
        X, y, groups, settings = self._prepare(X, y, groups)
        gram = self._gram(X)
        codes, targets = base_targets(gram, y, groups, settings)
        ridge = Ridge(gram, settings.ridge)
        base = held_out_values(ridge.precision, targets, groups)
        mapping = discriminants(base, codes, y, groups, settings).mapping
        self.held_out_ = base @ mapping
        self._keep(X, *ridge.solve(targets @ mapping))
        return self


class DiscriminativeDictionary(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Supervised):
    """The dictionary of Equation 14, as `components_` (r, d), with the `objective_` after each iteration.

    `sparsity` is in the units of the samples, and its default suits rows of about unit length.
    """

    def __init__(
        self,
        atoms_per_class: int = Settings.atoms_per_class,
        *,
        sparsity: float = Settings.sparsity,
        discrimination: float = Settings.discrimination,
        balance: float = Settings.balance,
        anchor: float = 0.0,
        intrinsic_neighbors: int = Settings.intrinsic_neighbors,
        penalty_pairs: int = Settings.penalty_pairs,
        dictionary_iterations: int = 20,
    ) -> None:
        self.atoms_per_class = atoms_per_class
        self.sparsity = sparsity
        self.discrimination = discrimination
        self.balance = balance
        self.anchor = anchor
        self.intrinsic_neighbors = intrinsic_neighbors
        self.penalty_pairs = penalty_pairs
        self.dictionary_iterations = dictionary_iterations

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
        return lasso(self._checked(X), self.components_, self.sparsity)


class SCMFAClassifier(ClassifierMixin, _KernelEmbedding):
    """Complete kernel MFA, the discriminative dictionary and a calibrated classifier.

    With `atoms_per_class=0` there is no dictionary. `head_` also gives conformal sets and novelty, and
    `held_out_probabilities_` (n, C) are the cross-fitted answers for the training samples.
    """

    def __init__(
        self,
        features: Features = Settings.features,
        *,
        ridge: float = Settings.ridge,
        intrinsic_neighbors: int = Settings.intrinsic_neighbors,
        penalty_pairs: int = Settings.penalty_pairs,
        principal_components: int = Settings.principal_components,
        regular_dimensions: int = Settings.regular_dimensions,
        atoms_per_class: int = Settings.atoms_per_class,
        sparsity: float = Settings.sparsity,
        discrimination: float = Settings.discrimination,
        balance: float = Settings.balance,
        kernel: str = "linear",
        gamma: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.features = features
        self.ridge = ridge
        self.intrinsic_neighbors = intrinsic_neighbors
        self.penalty_pairs = penalty_pairs
        self.principal_components = principal_components
        self.regular_dimensions = regular_dimensions
        self.atoms_per_class = atoms_per_class
        self.sparsity = sparsity
        self.discrimination = discrimination
        self.balance = balance
        self.kernel = kernel
        self.gamma = gamma
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on samples (n, D) and labels (n,). Samples with the same value in `groups` are left out together."""
        X, y, groups, settings = self._prepare(X, y, groups)
        fit = fit_kernel(self._gram(X), y, groups, settings, check_random_state(self.random_state).randint(2**31 - 1))
        self.head_, self.held_out_probabilities_ = fit.head, fit.held_out_probabilities
        self._keep(X, fit.coefficients, fit.offset)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities (m, C), in the order of `classes_`."""
        embedding = self._embed(X)
        return self.head_.probabilities(embedding)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label (m,) of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
