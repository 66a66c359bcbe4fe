"""The stages as scikit-learn estimators over arrays. docs/learning.md explains the method."""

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


def _labelled(X: Any, y: Any, per_row: Any) -> tuple[Any, Any, Any]:
    """Without the rows whose label is None."""
    if (labels := np.asarray(y)).dtype != object or None not in labels.tolist():
        return X, y, per_row
    check_consistent_length(X, y, per_row)
    known = np.flatnonzero([label is not None for label in labels.tolist()])
    return np.asarray(X)[known], labels[known].tolist(), None if per_row is None else np.asarray(per_row)[known]


class _Supervised(BaseEstimator):
    """The estimators are dataclasses, so a constructor only stores its parameters."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def _prepare(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, Settings]:
        """Checked samples, classes and groups numbered from 0, and the parameters that are settings."""
        if y is not None and getattr(self, "kernel", "") != "precomputed":
            X, y, groups = _labelled(X, y, groups)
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


class _KernelTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _KernelEmbedding):
    def transform(self, X: Any) -> np.ndarray:
        """Embed samples.

        Parameters
        ----------
        X : array-like (m, D)
            The samples or, with ``kernel="precomputed"``, their kernel rows (m, n) against the training samples.

        Returns
        -------
        features : ndarray (m, d)
            The discriminant features.
        """
        return self._embed(X)


@dataclass(eq=False, repr=False)
class MarginalFisherAnalysis(_KernelTransformer):
    """The baseline of Equation 5: PCA to `principal_components` dimensions, then the marginal Fisher criterion.

    Parameters
    ----------
    n_components : int, optional
        The features to keep. By default one less than the number of classes.
    principal_components : int
        The dimensions after PCA, up to the number of samples less that of classes.
    shrinkage : float
        This multiple of its mean eigenvalue is added to the intrinsic scatter. The paper has none.
    intrinsic_neighbors, penalty_pairs, kernel, gamma
        As for `SCMFAClassifier`.

    Attributes
    ----------
    classes_, coefficients_, offset_
        As for `SCMFAClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from scmfa import MarginalFisherAnalysis
    >>> MarginalFisherAnalysis().fit_transform(*load_iris(return_X_y=True)).shape
    (150, 2)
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
        """Find the discriminant directions.

        Parameters
        ----------
        X, y, groups
            As for `SCMFAClassifier.fit`.
        """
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
        self._store(X.T @ coefficients if self.kernel == "linear" else coefficients, -gram.mean(axis=0) @ coefficients)
        return self


class CompleteKernelMFA(_KernelTransformer, _Chain):
    """Irregular and regular discriminant features (section 4.2), in that order.

    `transform` collapses the training samples towards one point a class, which new samples never reach. Fit a later
    stage on `held_out_`, as `SCMFAClassifier` does.

    Parameters
    ----------
    **parameters
        Those of `SCMFAClassifier`. The ones for the dictionary and for calibration have no effect here.

    Attributes
    ----------
    held_out_ : ndarray (n, d)
        The features of each labelled training sample, from the fit without its group.
    classes_, feature_weights_, coefficients_, offset_
        As for `SCMFAClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from scmfa import CompleteKernelMFA
    >>> X, y = load_iris(return_X_y=True)
    >>> mfa = CompleteKernelMFA("irregular", kernel="rbf").fit(X, y)
    >>> mfa.held_out_.shape, mfa.transform(X[:5]).shape
    ((150, 2), (5, 2))
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Find the irregular and regular features.

        Parameters
        ----------
        X, y, groups
            As for `SCMFAClassifier.fit`.
        """
        X, y, groups, settings = self._prepare(X, y, groups)
        regression, _ = self._regress(X, y, groups, settings)
        mapping = discriminants(regression.base, regression.codes, y, groups, settings).mapping
        self.held_out_ = regression.base @ mapping
        self._join(*regression.solve(mapping))
        return self


@dataclass(eq=False, repr=False)
class DiscriminativeDictionary(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Supervised):
    """The dictionary of Equation 14, which turns samples into sparse codes.

    Parameters
    ----------
    sparsity : float
        Lambda, in the units of the samples. Its default suits rows of about unit length.
    anchor : float
        How firmly atoms keep to their start. At 0 they are free, as in the paper.
    atoms_per_class, discrimination, balance, intrinsic_neighbors, penalty_pairs, dictionary_iterations, engine
        As for `SCMFAClassifier`.

    Attributes
    ----------
    components_ : ndarray (r, d)
        The atoms.
    atom_classes_ : ndarray (r,)
        The class that each atom started in.
    objective_ : ndarray (dictionary_iterations,)
        The objective after each iteration.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.preprocessing import normalize
    >>> from scmfa import DiscriminativeDictionary
    >>> X, y = load_iris(return_X_y=True)
    >>> DiscriminativeDictionary(atoms_per_class=2).fit_transform(normalize(X - X.mean(axis=0)), y).shape
    (150, 6)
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
        """Learn the atoms.

        Parameters
        ----------
        X, y, groups
            As for `SCMFAClassifier.fit`.
        """
        X, y, groups, settings = self._prepare(X, y, groups)
        if not settings.atoms_per_class:
            raise UserError("atoms_per_class=0 leaves no dictionary: use at least 1.")
        start, owners = class_atoms(X, y, settings.atoms_per_class)
        self.components_, _, self.objective_ = learn_dictionary(X, y, groups, start, settings)
        self.atom_classes_ = self.classes_[owners]
        self._n_features_out = len(owners)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Code samples by the lasso over all atoms.

        Parameters
        ----------
        X : array-like (m, d)
            The samples.

        Returns
        -------
        codes : ndarray (m, r)
            The paper's B.
        """
        return lasso(self._checked(X), self.components_, self.sparsity, engine=self.engine)


class SCMFAClassifier(ClassifierMixin, _Chain):
    """Complete kernel MFA, the discriminative dictionary and a calibrated classifier.

    This is the learner that `train` fits. The parameters from `features` to `engine` are also the keys of a config's
    `[learning]` table.

    Parameters
    ----------
    features : str
        "complete", or "regular" or "irregular" alone.
    ridge : float or "auto"
        As a share of the kernel's variance. "auto" takes the one of least held-out log loss.
    deflation : float
        The share of the kernel's noise floor, its 5% quantile of eigenvalues, to take off each eigenvalue before the
        ridge is added.
    intrinsic_neighbors : int
        The paper's k1: neighbours of the same class.
    penalty_pairs : int
        The paper's k2: closest pairs across each class's margin.
    principal_components : int
        The size of the range space, up to a quarter of the works.
    regular_dimensions : int
        Regular features kept. With ``features="regular"`` they also take the irregular ones' places.
    irregular_dimensions : int
        The most irregular features. There are never more than the classes less one.
    atoms_per_class : int
        Up to one for every five works. 0 leaves the dictionary out.
    sparsity, discrimination, balance : float
        Lambda, alpha and beta of Equation 14.
    anchor : float
        How firmly atoms keep to their start.
    dictionary_iterations : int
        Alternations between codes and atoms.
    coverage : float
        How often the plausible set holds the true label.
    block_size, epochs : int
        The rows in a batch, and the passes over them all, where the regression is streamed.
    engine : str
        "native", or "reference" to code samples with SPAMS.
    block_widths : sequence of int, optional
        Divides the columns of X into consecutive blocks. By default they are one block. It needs the linear kernel.
    feature_groups : sequence of tuple, optional
        Each is ``(blocks, weight, reduce)``: the numbers of the blocks that share one learned weight, the weight that
        it starts from (1), and the principal components to keep (all). By default each block is a group.
    kernel : str
        "linear", "rbf" or "precomputed".
    gamma : float, optional
        Of the "rbf" kernel. By default one over the total variance of X.
    random_state : int, RandomState or None
        Seeds the folds and the sampling.

    Attributes
    ----------
    classes_ : ndarray (C,)
        The sorted labels.
    held_out_probabilities_ : ndarray (n, C)
        The cross-fitted answers for the labelled training samples.
    feature_weights_ : ndarray (groups,)
        The learned weight of each feature group, with the linear kernel.
    coefficients_, offset_ : ndarray (D, d) and (d,)
        The embedding is ``X @ coefficients_ + offset_``. With another kernel, its rows take the place of X.
    head_ : Head
        The dictionary and calibration. `plausible(probabilities)` gives conformal sets, and `novelty(embedding)` the
        share of held-out samples that fit their class better.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from scmfa import SCMFAClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> classifier = SCMFAClassifier(kernel="rbf").fit(X[::2], y[::2])
    >>> classifier.score(X[1::2], y[1::2]) > 0.9
    True
    >>> classifier.head_.plausible(classifier.predict_proba(X[:5])).shape
    (5, 3)
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit every stage.

        Parameters
        ----------
        X : array-like (n, D)
            The samples or, with ``kernel="precomputed"``, their Gram matrix (n, n).
        y : array-like (n,)
            The labels. None marks an unlabelled sample, which is left out.
        groups : array-like (n,), optional
            Equal for copies and views of one work, which are held out together and are never each other's neighbours.
        """
        X, y, groups, settings = self._prepare(X, y, groups)
        regression, seed = self._regress(X, y, groups, settings)
        fit = fit_chain(regression, y, groups, settings, seed)
        self.head_, self.held_out_probabilities_ = fit.head, fit.held_out_probabilities
        self._join(fit.coefficients, fit.offset)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities.

        Parameters
        ----------
        X : array-like (m, D)
            The samples or, with ``kernel="precomputed"``, their kernel rows (m, n) against the training samples.

        Returns
        -------
        probabilities : ndarray (m, C)
            In the order of `classes_`.
        """
        embedding = self._embed(X)
        return self.head_.probabilities(embedding)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each sample.

        Parameters
        ----------
        X : array-like (m, D)
            The samples or, with ``kernel="precomputed"``, their kernel rows (m, n) against the training samples.

        Returns
        -------
        labels : ndarray (m,)
            From `classes_`.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the samples that have a label."""
        return super().score(*_labelled(X, y, sample_weight))
