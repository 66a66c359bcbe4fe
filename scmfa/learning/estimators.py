"""The whole method as a scikit-learn classifier over arrays. docs/learning.md explains it."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from scmfa.learning.estimator_base import Chain, labelled_rows
from scmfa.learning.learner import fit_chain


class SCMFAClassifier(ClassifierMixin, Chain):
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
        return super().score(*labelled_rows(X, y, sample_weight))
