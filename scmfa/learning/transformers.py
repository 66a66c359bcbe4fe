"""The stages of the method as scikit-learn transformers over arrays. docs/learning.md explains them."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from scmfa.errors import UserError
from scmfa.learning.dictionary import class_atoms, learn_dictionary
from scmfa.learning.estimator_base import Chain, KernelEmbedding, Supervised
from scmfa.learning.graphs import intrinsic_graph, penalty_graph
from scmfa.learning.lasso import lasso
from scmfa.learning.mfa import discriminants, marginal_directions, scatter
from scmfa.learning.settings import Settings
from scmfa.pca import kernel_spectrum


class _KernelTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEmbedding):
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


class CompleteKernelMFA(_KernelTransformer, Chain):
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
class DiscriminativeDictionary(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Supervised):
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
