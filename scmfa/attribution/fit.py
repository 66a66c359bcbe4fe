"""Fitting one task's model on a dataset."""

import logging
from collections import Counter
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from scmfa.attribution.model import Model
from scmfa.attribution.scores import rate
from scmfa.attribution.staleness import descriptors_key, of_named_training, of_training
from scmfa.config import Config
from scmfa.dataset.splits import members, merge_groups, number_labels
from scmfa.dataset.text import label_noun
from scmfa.embedding import shipped
from scmfa.embedding.dataset import Dataset
from scmfa.embedding.degradations import RobustVectors
from scmfa.embedding.fitting import STATISTICS_WORKS, fit_pipeline
from scmfa.embedding.names import names_of
from scmfa.embedding.vectors import HEAVY_THREADS, Vectors
from scmfa.encoders.fusion import quantise
from scmfa.errors import UserError
from scmfa.learning.learner import Fit, Learner
from scmfa.learning.names import Names
from scmfa.learning.novelty import fit_novelty, fit_warning
from scmfa.learning.outliers import fit_picture_outliers
from scmfa.storage import files, provenance
from scmfa.storage.reading import portable

log = logging.getLogger("scmfa")


def fit_model(dataset: Dataset, task: str, config: Config) -> Model:
    rows = dataset.labelled(task, dataset.training)
    pictures = distinct_pictures(dataset, task, rows)[0]
    _warn_of_shared_pictures(dataset, task, rows)
    classes, y = classes_of(dataset, task, pictures)
    if lone := [name for name, count in zip(classes, np.bincount(y), strict=True) if count == 1]:
        examples = ", ".join(lone[:3]) + ", ..." * (len(lone) > 3)
        log.warning("%d %ss have one work only (%s), so they cannot be checked.", len(lone), label_noun(task), examples)
    vectors = fit_pipeline(dataset, config)
    with dataset.workspace.runner.blas(1):
        learner, named = learner_on(vectors, pictures, config, task), names_for(vectors, config, task, classes)
        fit, weights = learner.fit(y, named.scores(vectors.blocks(pictures)) if named else None)
    facts = {"cross_validation": rate(fit.held_out_probabilities.argmax(axis=1) == y), "weights": weights.tolist()}
    return assembled(vectors, task, config, rows, classes, y, fit, named, facts)


def assembled(
    vectors: Vectors,
    task: str,
    config: Config,
    rows: np.ndarray,
    classes: list[str],
    y: np.ndarray,
    fit: Fit,
    named: Names | None,
    facts: dict[str, Any],
) -> Model:
    """The model of a fit to the `distinct_pictures` among `rows`, whose classes are y. `facts` go into its `about`."""
    dataset = vectors.dataset
    (pictures, place), runner, listed = distinct_pictures(dataset, task, rows), dataset.workspace.runner, dataset.listed
    appearance, profiles = (
        vectors.appearance(rows),
        dataset.profiles(dataset.sample(dataset.training, STATISTICS_WORKS)),
    )
    with runner.blas(1):
        novelty, alike = fit_novelty(appearance[np.searchsorted(rows, pictures)], y, dataset.groups[pictures])
        outliers = fit_picture_outliers(profiles, shipped.profile_covariance())

    projection = _projection(vectors, pictures, fit, named)
    known = {
        "labels": y.astype(np.int32)[place],
        "groups": dataset.groups[rows].astype(np.int32),
        "hashes": dataset.hashes[rows],
        "embedding": fit.held_out.astype(np.float32)[place],
        "probabilities": fit.held_out_probabilities.astype(np.float32)[place],
        "similarity": alike.max(axis=1)[place],
        "appearance": appearance,
    }
    if fit.known and fit.strangers:
        novelty |= fit_warning(novelty, fit.head, fit.known, fit.strangers, alike, y)
        known["own_similarity"] = alike[np.arange(len(y)), y][place]
        known["strangers"] = fit.strangers.logits.astype(np.float16)[place]
    about = {
        "id": files.key_of(task, classes, vectors.pipeline.id, projection, fit.head.arrays),
        "config": config.portable(),
        "descriptors": descriptors_key(row.descriptor for row in config.blocks),
        **facts,
        "origin": provenance.origin(listed.path),
        "provenance": provenance.of_source(listed.path, listed.options, listed.times)
        | of_named_training(listed, task)
        | of_training(dataset, task),
        "reading": portable(listed.options),
    }
    names, digests = ([column[row] for row in rows] for column in (dataset.collection.names, dataset.digests))
    return Model(task, classes, vectors.pipeline, projection, fit.head, novelty, outliers, known, names, digests, about)


def _projection(vectors: Vectors, pictures: np.ndarray, fit: Fit, named: Names | None) -> files.Arrays:
    """The arrays that `Classifier.measure` reads."""
    with (runner := vectors.dataset.workspace.runner).blas(1):
        watch = RobustVectors(vectors, pictures).watch()
    sample = vectors.blocks(vectors.dataset.sample(pictures, STATISTICS_WORKS))

    def merged(block: int) -> files.Arrays:
        codes, steps = quantise(coefficients := fit.coefficients(block))
        arrays = {f"codes/{block}": codes, f"steps/{block}": steps}
        if f"{block}/codes" in watch:
            mean = sample.transposed_times(block, np.full((len(sample), 1), 1 / len(sample)))
            arrays[f"watch/{block}/neutral"] = (mean.T @ coefficients).astype(np.float32)
        return arrays

    projection = {"offset": fit.offset.astype(np.float32)} | files.nest("watch", watch)
    for arrays in runner.map(merged, range(len(sample.widths)), "Merging projections", at_once=HEAVY_THREADS):
        projection |= arrays
    if named:
        projection[f"names/{named.block}"] = np.ascontiguousarray(fit.name_weight * named.vectors.T)
        projection["names/offset"] = -fit.name_weight * fit.name_means
    return projection


def learner_on(vectors: Vectors, rows: np.ndarray, config: Config, purpose: str) -> Learner:
    """The cache keeps one set of kernels for each `purpose`, such as a task."""
    groups, robust = np.unique(vectors.dataset.groups[rows], return_inverse=True)[1], RobustVectors(vectors, rows)
    grams = partial(robust.grams, purpose)
    painters = painters_of(vectors.dataset)[rows] if config.new_painters and purpose != "artist" else None
    return Learner(
        robust.blocks(), vectors.pipeline.groups, groups, config.settings, config.seed, grams, painters=painters
    )


def painters_of(dataset: Dataset) -> np.ndarray:
    """(n,) numbers that are equal for the works of one painter, and for views of one anonymous work."""
    return merge_groups(dataset.groups, dataset.collection.labels.get("artist"))


def names_for(vectors: Vectors, config: Config, task: str, classes: list[str]) -> Names | None:
    return names_of(vectors, task, classes) if config.names else None


def classes_of(dataset: Dataset, task: str, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The sorted labels of these labelled rows, and each row's number among them."""
    classes, y = number_labels([dataset.collection.labels[task][row] for row in rows])
    noun = label_noun(task)
    if len(classes) < 2:
        found = f"only {classes[0]!r}" if classes else "none"
        raise UserError(f"Telling {noun}s apart takes at least two, and the works have {found}. Add another.")
    if len(classes) == len(y):
        raise UserError(f"No two works share a {noun}, so there is nothing to learn. Choose another --task.")
    return classes, y


def distinct_pictures(dataset: Dataset, task: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One of the sorted, labelled `rows` for each picture, and the place among those of every row's picture.

    A picture that is filed under several labels counts for the one with the most files, or else the shortest name.
    """
    labels = [str(dataset.collection.labels[task][row]) for row in rows]
    counts = Counter(labels)
    order = np.array(sorted(range(len(rows)), key=lambda i: (-counts[labels[i]], len(labels[i]), labels[i])), np.intp)
    _, first, picture = np.unique(dataset.copies[rows[order]], return_index=True, return_inverse=True)
    return np.unique(rows[order[first[picture[np.argsort(order)]]]], return_inverse=True)


def _warn_of_shared_pictures(dataset: Dataset, task: str, rows: np.ndarray) -> None:
    classes, y = classes_of(dataset, task, rows)
    labels = (np.unique(y[same]).tolist() for same in members(dataset.copies[rows]) if len(same) > 1)
    if pairs := Counter(pair for own in labels for pair in combinations(own, 2)):
        listed = "; ".join(f"{classes[a]} and {classes[b]} share {n:,}" for (a, b), n in pairs.most_common(3))
        remedy = "Each counts once, for the label with more files. To list them, run: scmfa audit"
        log.warning("Different labels hold the same pictures (%s%s). %s", listed, "; ..." * (len(pairs) > 3), remedy)
