"""Groups of images that must stay together, and folds that keep them so."""

from collections.abc import Hashable, Sequence

import numpy as np


def number_labels(labels: Sequence[str | None]) -> tuple[list[str], np.ndarray]:
    """The sorted names, and each work's place among them (n,), or -1."""
    names = sorted({label for label in labels if label is not None})
    places: dict[str | None, int] = {name: place for place, name in enumerate(names)}
    return names, np.array([places.get(label, -1) for label in labels], np.int64)


def members(labels: np.ndarray) -> list[np.ndarray]:
    """The rows that carry each distinct label, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def join(roots: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Unite the groups of each pair (first[i], second[i]).

    `roots` (n,) and the result give every item the lowest index in its group; start from `arange(n)`.
    """
    from scipy.sparse import coo_array, csgraph  # slow to import, and `predict` needs only `members` from here

    ends = np.concatenate([np.arange(len(roots)), first]), np.concatenate([roots, second])
    graph = coo_array((np.ones(len(ends[0]), bool), ends), shape=(len(roots), len(roots)))
    components = csgraph.connected_components(graph, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]


def merge_groups(*groupings: np.ndarray | Sequence[Hashable] | None) -> np.ndarray:
    """Groups (n,), numbered from 0 in order of appearance, that join whatever any grouping joins.

    A grouping has one value for each item. A value of None joins nothing, and a grouping of None is passed over.
    """
    given = [grouping for grouping in groupings if grouping is not None]
    roots = items = np.arange(len(given[0]))
    for grouping in given:
        earliest: dict[Hashable, int] = {}
        partners = [i if value is None else earliest.setdefault(value, i) for i, value in enumerate(grouping)]
        roots = join(roots, items, np.array(partners, dtype=int))
    return np.unique(roots, return_inverse=True)[1]


def assign_folds(labels: np.ndarray, groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold in 0..n_folds-1 for each of n items, with every group whole and every label spread evenly.

    Groups are placed largest first, each in the fold that has least of its labels, and among those in the smallest.
    scikit-learn's `StratifiedGroupKFold` is far slower (benchmarks/kernel_speed.py), and refuses some small classes.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    contents: list[list[int]] = [[] for _ in sizes]
    for group, label in zip(groups.tolist(), labels.tolist(), strict=True):
        contents[group].append(label)
    counts = [[0] * n_folds for _ in range(labels.max(initial=-1) + 1)]
    totals = [0] * n_folds
    folds = np.zeros(len(sizes), dtype=int)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")].tolist():
        crowding = map(sum, zip(*(counts[label] for label in contents[group]), strict=True))
        folds[group] = fold = min(zip(crowding, totals, range(n_folds), strict=True))[2]
        totals[fold] += len(contents[group])
        for label in contents[group]:
            counts[label][fold] += 1
    return folds[groups]
