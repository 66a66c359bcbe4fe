import numpy as np
import pytest
from scipy import linalg
from sklearn.datasets import load_wine, make_circles
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from scmfa import CompleteKernelMFA, DiscriminativeDictionary, MarginalFisherAnalysis, SCMFAClassifier, UserError
from scmfa.learning.graphs import intrinsic_graph, laplacian, penalty_graph

RNG = np.random.default_rng(0)
Y = np.arange(48) % 4
X = RNG.normal(size=(4, 100))[Y] + RNG.normal(size=(48, 100)) + 3


def scatters(x):
    graphs = intrinsic_graph(x @ x.T, Y, np.arange(len(Y)), 5), penalty_graph(x @ x.T, Y, 100)
    return [x.T @ laplacian(graph) @ x for graph in graphs]


@pytest.mark.parametrize(
    "estimator",
    [
        MarginalFisherAnalysis(),
        CompleteKernelMFA(),
        CompleteKernelMFA(kernel="rbf"),
        CompleteKernelMFA(kernel="precomputed"),
        DiscriminativeDictionary(),
        SCMFAClassifier(),
    ],
    ids=repr,
)
def test_scikit_learn_conventions(estimator):
    check_estimator(estimator, on_skip=None)


def test_mfa_solves_equation_5_after_pca():
    pca = PCA(36, svd_solver="full").fit(X)
    compactness, separability = scatters(pca.transform(X))
    expected = linalg.eigh(separability, compactness)[1][:, :-4:-1]
    new = RNG.normal(size=(5, 100))
    found = MarginalFisherAnalysis(principal_components=36, shrinkage=1e-12).fit(X, Y).transform(new)
    np.testing.assert_allclose(abs(found), abs(pca.transform(new) @ expected), atol=1e-6)


def test_irregular_features_span_the_null_space_of_the_intrinsic_scatter():
    span = linalg.orth((X - X.mean(axis=0)).T)
    null_space = span @ linalg.null_space(span.T @ scatters(X)[0] @ span, rcond=1e-10)
    found = CompleteKernelMFA("irregular", ridge=1e-8).fit(X, Y).coefficients_
    assert found.shape == null_space.shape == (100, 3)
    assert linalg.subspace_angles(found, null_space).max() < 1e-5


def test_regular_features_come_in_order_of_the_marginal_fisher_criterion():
    features = CompleteKernelMFA("regular").fit(X, Y).held_out_
    compactness, separability = scatters(features)
    ratios = separability.diagonal() / compactness.diagonal()
    assert ratios[:3].min() > 3 * ratios[3:].max()


def test_complete_features_join_both_kinds_without_repeating():
    complete = CompleteKernelMFA(regular_dimensions=6).fit(X, Y).held_out_
    np.testing.assert_allclose(complete[:, :3], CompleteKernelMFA("irregular").fit(X, Y).held_out_, atol=1e-9)
    assert complete.shape[1] > 3
    np.testing.assert_allclose(complete[:, :3].T @ complete[:, 3:], 0, atol=1e-8)


@pytest.mark.parametrize(("kernel", "gram"), [("linear", X @ X.T), ("rbf", rbf_kernel(X, gamma=0.003))])
def test_a_precomputed_kernel_gives_the_same_answers(kernel, gram):
    direct = SCMFAClassifier(kernel=kernel, gamma=0.003).fit(X[:40], Y[:40]).predict_proba(X[40:])
    given = SCMFAClassifier(kernel="precomputed").fit(gram[:40, :40], Y[:40]).predict_proba(gram[40:, :40])
    np.testing.assert_allclose(direct, given, atol=1e-5)


def test_grid_search_finds_the_kernel_for_circles():
    x, y = make_circles(150, noise=0.08, factor=0.4, random_state=0)
    pipeline = make_pipeline(StandardScaler(), SCMFAClassifier("irregular"))
    search = GridSearchCV(pipeline, {"scmfaclassifier__kernel": ["linear", "rbf"]}, cv=3).fit(x, y)
    assert search.best_params_ == {"scmfaclassifier__kernel": "rbf"}
    assert search.best_score_ > 0.95


@pytest.mark.parametrize(
    "stages",
    [
        (MarginalFisherAnalysis(), LogisticRegression()),
        (CompleteKernelMFA(), DiscriminativeDictionary(), LogisticRegression()),
        (SCMFAClassifier(),),
    ],
)
def test_pipelines_learn_with_more_samples_than_dimensions(stages):
    assert cross_val_score(make_pipeline(StandardScaler(), *stages), *load_wine(return_X_y=True), cv=3).mean() > 0.9


@pytest.mark.parametrize(
    ("estimator", "y", "cause"),
    [
        (SCMFAClassifier(kernel="cubic"), Y, "kernel='cubic'"),
        (SCMFAClassifier(kernel="precomputed"), Y, "square"),
        (SCMFAClassifier(), 0 * Y, "1 class"),
        (MarginalFisherAnalysis(0), Y, "n_components=0"),
        (DiscriminativeDictionary(0), Y, "atoms_per_class=0"),
    ],
)
def test_mistakes_are_named(estimator, y, cause):
    with pytest.raises(UserError, match=cause):
        estimator.fit(X, y)


def test_an_unlabelled_sample_counts_for_nothing():
    labels = [None if row % 5 == 0 else f"class {label}" for row, label in enumerate(Y)]
    known = [row for row, label in enumerate(labels) if label]
    with_none, without = SCMFAClassifier().fit(X, labels), SCMFAClassifier().fit(X[known], Y[known])
    np.testing.assert_allclose(with_none.predict_proba(X), without.predict_proba(X))
    assert with_none.score(X, labels) == 1
