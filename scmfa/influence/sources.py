"""Ranking each painter's likeliest sources, and their nearest, with the pairs of works behind each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scmfa.influence.chronology import Chronology
from scmfa.influence.correlation import PAIRS_OF_WORKS, ClassMeans


class Relation(NamedTuple):
    """Another class, its score from 0 to 1, and pairs of works. In each pair of a source, its own work comes first."""

    other: int
    score: float
    works: list[tuple[int, int]]


def ranked(scores: np.ndarray, count: int) -> list[list[int]]:
    """For each row of (C, C), up to `count` other columns whose score is positive, the highest first."""
    lists = []
    for own, row in enumerate(scores):
        positive = np.flatnonzero(row > 0)
        positive = positive[positive != own]
        lists.append(positive[np.argsort(-row[positive], kind="stable")[:count]].tolist())
    return lists


def relations(
    classes: ClassMeans, scores: np.ndarray, count: int, chronology: Chronology | None = None
) -> list[list[Relation]]:
    """The `ranked` classes with their works: the class's own first or, with `chronology`, the other's."""

    def works(own: int, other: int) -> list[tuple[int, int]]:
        if chronology is None:
            return classes.closest_works(own, other, PAIRS_OF_WORKS)
        return classes.closest_works(other, own, PAIRS_OF_WORKS, (chronology.earliest, chronology.latest))

    return [
        [Relation(other, float(scores[own, other]), works(own, other)) for other in others]
        for own, others in enumerate(ranked(scores, count))
    ]


def followers(sources: Sequence[Sequence[Relation]]) -> list[list[Relation]]:
    """For each class, those that have it among their `sources`, the highest score first."""
    found: list[list[Relation]] = [[] for _ in sources]
    for follower, own in enumerate(sources):
        for source in own:
            found[source.other].append(source._replace(other=follower))
    return [sorted(own, key=lambda relation: -relation.score) for own in found]


def descent(sources: Sequence[Sequence[Relation]], order: Sequence[int]) -> dict[int, Relation]:
    """For the classes in `order`, each one's likeliest source among those before it. So the arrows form trees."""
    places = {label: place for place, label in enumerate(order)}
    found = {
        label: next((source for source in sources[label] if places.get(source.other, place) < place), None)
        for label, place in places.items()
    }
    return {label: source for label, source in found.items() if source}
