import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load, save
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score

from scmfa.errors import UserError
from scmfa.learning import blocks, learner
from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.learning.head import Head
from scmfa.learning.learner import Learner, fit_chain
from scmfa.learning.regression import dual, primal
from scmfa.learning.settings import Settings, checked_settings
from scmfa.learning.streamed import streamed as streamed_regression


def works(y, seed, signal=0.2, width=400):
    """Vectors whose class means, and a few strong nuisance directions, are the same for every seed."""
    world, rng = np.random.default_rng(99), np.random.default_rng(seed)
    nuisance = rng.normal(size=(len(y), 8)) @ world.normal(size=(8, width)) * 0.15
    means = signal * world.normal(size=(y.max() + 1, width))
    return (means[y] + nuisance + rng.normal(size=(len(y), width)) + 1).astype(np.float32)


def exact(x, y, groups, settings):
    fit = fit_chain(dual(x @ x.T, y, groups, settings, 0), y, groups, settings, 0)
    return fit._replace(coefficients=lambda block: x.T @ fit.coefficients(0))


def by_covariance(x, y, groups, settings):
    return fit_chain(primal(Blocks.of([x]), y, groups, settings, 0), y, groups, settings, 0)


def stream(x, y, groups, settings, data=None):
    sample = np.unique(groups, return_index=True)[1][:300]
    return streamed_regression(data or Blocks.of([x]), y, groups, settings, 0, sample, x[sample] @ x[sample].T)


def streamed(x, y, groups, settings):
    return fit_chain(stream(x, y, groups, replace(settings, block_size=32)), y, groups, settings, 0)


def embed(fit, x):
    return x @ fit.coefficients(0) + fit.offset


def accuracy(probabilities, y):
    return (probabilities.argmax(axis=1) == y).mean()


both_paths = pytest.mark.parametrize("path", [exact, by_covariance, streamed])
Y, Y_NEW = np.arange(500) % 10, np.arange(3000) % 10
X, X_NEW = works(Y, 0), works(Y_NEW, 1)
SETTINGS = Settings(ridge=0.5)


@pytest.fixture(scope="module")
def fit():
    return exact(X, Y, np.arange(len(Y)), SETTINGS)


def test_new_works_are_answered_as_the_held_out_ones_promise(fit):
    probabilities = fit.head.probabilities(embed(fit, X_NEW))
    score = accuracy(probabilities, Y_NEW)
    ridge = RidgeClassifier(SETTINGS.ridge * X.var(axis=0).sum()).fit(X, Y)
    assert score > ridge.score(X_NEW, Y_NEW) - 0.02
    assert abs(accuracy(fit.held_out_probabilities, Y) - score) < 0.05
    assert abs(probabilities.max(axis=1).mean() - score) < 0.04
    assert 0.87 < fit.head.plausible(probabilities)[np.arange(len(Y_NEW)), Y_NEW].mean() < 0.94


def test_novelty_is_a_rank_among_known_works_and_finds_strangers(fit):
    known = fit.head.novelty(embed(fit, X_NEW))
    strangers = fit.head.novelty(embed(fit, works(10 + np.arange(300) % 30, 2)))
    assert abs(known.mean() - 0.5) < 0.06
    assert roc_auc_score(np.repeat([0, 1], [len(known), len(strangers)]), np.concatenate([known, strangers])) > 0.7
    assert fit.head.novelty(1000 * embed(fit, X_NEW[:20])).min() > 0.99


def test_nearest_held_out_work_is_as_right_as_the_classifier_and_does_not_tie(fit):
    embedding = embed(fit, X_NEW[:1000])
    queries = fit.head.similarity_space(embedding)
    nearest = (queries @ fit.head.similarity_space(fit.held_out).T).argmax(axis=1)
    np.testing.assert_allclose(np.linalg.norm(queries, axis=1), 1, atol=1e-5)
    assert (Y[nearest] == Y_NEW[:1000]).mean() > accuracy(fit.head.probabilities(embedding), Y_NEW[:1000]) - 0.03
    assert len(set(nearest)) > 150


def test_a_stored_head_answers_the_same(fit):
    stored = Head(load(save(fit.head.arrays)))
    np.testing.assert_array_equal(stored.probabilities(fit.held_out), fit.head.probabilities(fit.held_out))


def test_the_head_imports_no_heavy_library():
    check = "import sys, scmfa.learning.head; assert not {'sklearn', 'scipy.linalg', 'scipy.sparse'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(("path", "width"), [(exact, 3), (exact, 400), (by_covariance, 3), (streamed, 400)])
def test_labels_do_not_leak_through_copies_or_shortcuts(path, width):
    groups = np.repeat(np.arange(200), 2)
    y = (np.arange(200) % 5)[groups]
    noise = np.random.default_rng(0).normal(size=(4, 200, width)).astype(np.float32)
    probabilities = [path(x[groups], y, groups, Settings(ridge=1e-3)).held_out_probabilities for x in noise]
    # Chance is 0.2, and the weights that are fitted on these same answers add a little.
    assert np.mean([accuracy(each, y) for each in probabilities]) < 0.3
    assert np.max(probabilities, axis=2).mean() < 0.3


@both_paths
def test_a_wrong_label_is_not_echoed(path):
    y = np.arange(120) % 4
    x = works(y, 0, signal=0.5)
    wrong = np.where(np.arange(120) < 4, (y + 1) % 4, y)
    assert accuracy(path(x, wrong, np.arange(120), Settings()).held_out_probabilities[:4], y[:4]) == 1


def test_subclasses_that_no_plane_separates_need_the_dictionary_and_the_regular_features():
    def ring(seed):
        mode = np.arange(400) % 4
        x = np.random.default_rng(seed).normal(size=(400, 3))
        x[:, :2] += 4 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])[mode]
        return x, mode % 2

    (x, y), (new, y_new) = ring(0), ring(1)

    def score(**changes):
        fit = exact(x, y, np.arange(400), Settings(**changes))
        return accuracy(fit.head.probabilities(embed(fit, new)), y_new)

    assert score() > 0.85
    assert max(score(atoms_per_class=0), score(features="irregular")) < 0.65


@both_paths
@pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (1, 3), (1, 1, 1), (3, 3, 3), (30, 1, 2, 8)])
def test_tiny_and_uneven_collections_are_learned(path, sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    fit = path(works(y, 0, signal=3), y, np.arange(len(y)), Settings())
    assert accuracy(fit.head.probabilities(embed(fit, works(y, 1, signal=3))), y) == 1


@both_paths
@given(seed=st.integers(0, 1000), size=st.integers(2, 25), width=st.sampled_from([1, 3, 50]), kinds=st.integers(1, 25))
def test_any_collection_gives_finite_answers(path, seed, size, width, kinds):
    """Few kinds of vector make copies under two labels, down to a collection of one picture."""
    rng = np.random.default_rng(seed)
    y = np.unique(np.concatenate([[0, 1], rng.integers(0, 5, size - 2)]), return_inverse=True)[1]
    groups = rng.integers(0, kinds, size)
    x = rng.normal(size=(kinds, width)).astype(np.float32)[groups]
    fit = path(x, y, groups if seed % 2 else np.arange(size), Settings())
    embedding = embed(fit, x)
    for probabilities in fit.held_out_probabilities, fit.head.probabilities(embedding):
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
        assert fit.head.plausible(probabilities).any(axis=1).all()
    assert np.isfinite(fit.head.similarity_space(embedding)).all()
    assert (abs(fit.head.novelty(embedding) - 0.5) <= 0.5).all()


@both_paths
def test_more_classes_than_dimensions_are_all_kept(path):
    y = np.repeat(np.arange(60), [40] * 3 + [4] * 57)
    fit = path(works(y, 0, signal=1), y, np.arange(len(y)), Settings(irregular_dimensions=24, regular_dimensions=2))
    assert fit.held_out.shape[1] <= 26
    assert accuracy(fit.head.probabilities(embed(fit, works(np.arange(60), 1, signal=1))), np.arange(60)) > 0.9


def test_streaming_converges_to_ridge_regression_with_and_without_each_fold():
    x, y, settings = X[:90] - X[:90].mean(axis=0), Y[:90], Settings(ridge=0.1, epochs=60, block_size=45)
    codes, base, _, folds, solve, _ = stream(x, y, np.arange(90), settings)
    weights, intercept = solve(np.eye(base.shape[1], 9))
    oracle = Ridge(settings.ridge * x.var(axis=0).sum())
    np.testing.assert_allclose(x @ weights(0) + intercept, oracle.fit(x, codes[y]).predict(x), atol=0.02)
    for fold in range(3):
        oracle.fit(x[folds != fold], codes[y[folds != fold]])
        np.testing.assert_allclose(base[folds == fold, :9], oracle.predict(x[folds == fold]), atol=0.02)


def test_streaming_reads_small_batches_a_few_times():
    sizes, settings = [], replace(SETTINGS, block_size=64)
    data = replace(Blocks.of([X]), read=lambda block, rows: sizes.append(len(rows)) or Blocks.of([X]).read(block, rows))
    stream(X, Y, np.arange(len(Y)), settings, data)
    assert max(sizes[1:]) <= 64 and sum(sizes[1:]) == (settings.epochs + 1) * len(Y)


@pytest.mark.parametrize("ridge", [0.5, "auto"])
def test_both_closed_forms_give_one_regression(ridge):
    x, groups, settings = X[:, :60].astype(float), np.arange(500) // 20 * 10 + Y, Settings(ridge=ridge)
    first, second = dual(x @ x.T, Y, groups, settings, 0), primal(Blocks.of([x]), Y, groups, settings, 0)
    np.testing.assert_allclose(first.base[:, :9], second.base[:, :9], atol=1e-8)
    (duals, shift), (weights, offset) = (each.solve(np.eye(each.base.shape[1], 9)) for each in (first, second))
    np.testing.assert_allclose(x @ x.T @ duals(0) + shift, x @ weights(0) + offset, atol=1e-8)


@pytest.mark.parametrize("reduce", [None, 100])
@pytest.mark.parametrize("largest", [5000, 450, 150], ids=["dual", "primal", "streamed"])
def test_no_accuracy_or_setting_is_lost_at_a_threshold_of_size(largest, reduce, fit, monkeypatch):
    monkeypatch.setattr(learner, "LARGEST_SQUARE", largest)
    monkeypatch.setattr(blocks, "COLUMNS_AT_ONCE", 70)
    groups = [FeatureGroup([0], 1, reduce), FeatureGroup([0, 1], 0.2), FeatureGroup([1]), FeatureGroup([2], 0.1)]
    data, settings = Blocks.of(np.split(X, [200, 390], axis=1)), replace(SETTINGS, deflation=0.5, block_size=64)
    found, weights = Learner(data, groups, np.arange(500), settings, 0).fit(Y)
    embedding = X_NEW @ np.vstack([found.coefficients(block) for block in range(3)]) + found.offset
    assert embedding.shape[1] > 9 and weights.sum() == pytest.approx(1)  # it has regular features
    assert accuracy(found.head.logits(embedding), Y_NEW) > accuracy(fit.head.logits(embed(fit, X_NEW)), Y_NEW) - 0.04
    np.testing.assert_allclose(embedding.mean(axis=0), found.held_out.mean(axis=0), atol=0.3)


@pytest.mark.parametrize("largest", [5000, 100], ids=["dual", "primal"])
def test_reducing_a_group_is_principal_component_analysis(largest, monkeypatch):
    monkeypatch.setattr(learner, "LARGEST_SQUARE", largest)
    x, y, settings = X[:200].astype(float), Y[:200], Settings(ridge=0.5)
    regression, _ = Learner(Blocks.of([x]), [FeatureGroup([0], 1, 20)], np.arange(200), settings, 0).regress(y)
    weights, offset = regression.solve(np.eye(regression.base.shape[1], 9))
    pca = PCA(20, svd_solver="full").fit(x)
    unit = (x if largest > len(x) else pca.transform(x)).var(axis=0).sum()
    oracle = Ridge(0.5 * unit).fit(pca.transform(x), regression.codes[y])
    np.testing.assert_allclose(X_NEW @ weights(0) + offset, oracle.predict(pca.transform(X_NEW)), atol=1e-3)


@pytest.mark.parametrize("reduce", [150, 270])
def test_held_out_works_fare_as_new_ones_when_most_components_are_kept(reduce):
    y, new = np.arange(300) % 10, np.arange(1000) % 10
    x, x_new = (works(each, seed, signal=0.08, width=4000) for seed, each in enumerate((y, new)))
    found, _ = Learner(Blocks.of([x]), [FeatureGroup([0], 1, reduce)], np.arange(300), Settings(ridge=0.03), 0).fit(y)
    on_new = accuracy(found.head.logits(embed(found, x_new)), new)
    assert 0.4 < on_new < 0.95
    assert accuracy(found.held_out_probabilities, y) == pytest.approx(on_new, abs=0.08)


def test_the_chosen_ridge_does_as_well_as_the_best():
    y = np.arange(900) % 10
    x = works(y, 0, signal=0.12)
    best = max(
        RidgeClassifier(alpha).fit(x, y).score(new := works(Y_NEW, 1, 0.12), Y_NEW) for alpha in np.logspace(0, 6, 7)
    )
    fit = by_covariance(x, y, np.arange(900), Settings())
    assert accuracy(fit.head.logits(embed(fit, new)), Y_NEW) > best - 0.01


@pytest.mark.parametrize(
    "mistake", [{"ridge": 0}, {"ridge": np.nan}, {"balance": 2}, {"epochs": 0}, {"features": "all"}]
)
def test_a_bad_setting_is_named(mistake):
    with pytest.raises(UserError, match=next(iter(mistake))):
        checked_settings(mistake)
