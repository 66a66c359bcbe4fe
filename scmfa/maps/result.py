"""What an influence analysis found, by the names of painters and files."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.spellings import find_name
from scmfa.dataset.text import listed
from scmfa.dataset.words import Words
from scmfa.errors import UserError
from scmfa.influence.chronology import Chronology
from scmfa.influence.graph import Link, Resemblance, clusters_of
from scmfa.influence.sources import Relation, descent, followers
from scmfa.influence.styles import StylePlane

LIKELIEST = 5  # sources that are shown for a painter, and that make the painter their follower
NO_PROOF = "Resemblance is no proof of influence."
_MOST_DRAWN = 150


@dataclass(frozen=True)
class Relations:
    """By class number: the graph's `links`, and each class's `sources` and `nearest`, the highest score first."""

    resemblance: Resemblance
    chronology: Chronology
    links: list[Link]
    sources: list[list[Relation]]
    nearest: list[list[Relation]]

    @property
    def dated(self) -> bool:
        return bool(self.chronology.dated.sum() > 1)

    @cached_property
    def followers(self) -> list[list[Relation]]:
        return followers([own[:LIKELIEST] for own in self.sources])

    def timeline(self) -> tuple[list[int], dict[int, Relation]]:
        """The dated classes by their first years, or the 150 with most works, and the arrow into each."""
        dated = np.flatnonzero(self.chronology.dated)
        drawn = np.sort(dated[np.argsort(-self.resemblance.sizes[dated], kind="stable")[:_MOST_DRAWN]])
        order = drawn[np.argsort(self.chronology.first[drawn], kind="stable")].tolist()
        return order, descent(self.sources, order)

    def notes(self) -> list[str]:
        """What is missing from the dates, in sentences."""
        undated = [name for name, known in zip(self.resemblance.names, self.chronology.dates, strict=True) if not known]
        if not self.dated:
            which = "There are no dates" if not self.chronology.dated.any() else "Only one of them has dates"
            return [f"{which}, so this is resemblance alone, with no direction."]
        return [f"With no dates, and so no sources or followers: {listed(undated)}."] if undated else []


@dataclass(frozen=True)
class Influence:
    """`graph` links the classes of `column`, usually painters. It is empty where a collection has styles alone."""

    column: str | None
    graph: nx.Graph
    relations: Relations | None
    styles: StylePlane | None
    collection: Collection = field(repr=False)
    skipped: list[dict[str, str]]
    provenance: dict[str, str]

    @property
    def resemblance(self) -> Resemblance | None:
        return self.relations.resemblance if self.relations else None

    @property
    def dated(self) -> bool:
        """Whether influence has a direction, for which two painters need dates."""
        return bool(self.relations and self.relations.dated)

    @property
    def influences(self) -> dict[str, list[dict[str, Any]]]:
        """Each painter's likeliest sources first, with `name`, `score` and `works`. With no dates, their `nearest`."""
        return self._by_name(self.relations.sources) if self.relations and self.dated else self.nearest

    @property
    def nearest(self) -> dict[str, list[dict[str, Any]]]:
        """The painters that each one resembles, whatever their dates, the most alike first."""
        return self._by_name(self.relations.nearest) if self.relations else {}

    def painter(self, name: str) -> dict[str, Any]:
        """The `name`, `dates`, `sources`, `followers` and `nearest` of one painter, however the name is spelt."""
        if not (found := self.relations):
            raise UserError(f"The collection has styles alone, so it has no painter {name!r}.")
        names = found.resemblance.names
        label = names.index(find_name(name, names, Words(self.collection.options.get("words"))))
        lists = {"sources": found.sources, "followers": found.followers, "nearest": found.nearest}
        named = {kind: self._named(each[label], names) for kind, each in lists.items()}
        return {"name": names[label], "dates": found.chronology.dates[label]} | named

    @property
    def clusters(self) -> list[list[str]]:
        return clusters_of(self.graph)

    @property
    def edges(self) -> list[tuple[str, str, dict[str, Any]]]:
        """The graph's edges, the strongest first."""
        return sorted(self.graph.edges(data=True), key=lambda edge: -edge[2]["correlation"])

    @cached_property
    def strongest(self) -> tuple[str, str, float] | None:
        """The pair with the highest correlation, and that, whether or not it passes the threshold."""
        if self.resemblance is None:
            return None
        pairs, strengths = self.resemblance.ranked_pairs()
        return self.resemblance.names[pairs[0, 0]], self.resemblance.names[pairs[0, 1]], float(strengths[0])

    def headline(self) -> str:
        """The graph in a sentence."""
        if self.graph.number_of_edges():
            labels = "labels" if self.column == "label" else f"{self.column} labels"
            linked = f"{sum(map(len, self.clusters))} of {len(self.graph)} {labels} are linked"
            return f"At a correlation of {self.graph.graph['threshold']:g}, {linked}, in these clusters:"
        if self.strongest is None:
            return "The collection has styles alone, so there is no graph of painters."
        first, second, best = self.strongest
        which = f"The strongest correlation is {best:.3f}: {first} and {second}" if best > 0 else "No two are alike"
        return f"No pair reaches {self.graph.graph['threshold']:g}. {which}."

    def summary(self) -> dict[str, Any]:
        """What `scmfa influence --json` prints."""
        edges = self.edges
        artists = {
            "column": self.column,
            "dated": self.dated,
            "notes": self.relations.notes() if self.relations else [],
            "influences": self.influences,
            "nearest": self.nearest,
            "edges": [[a, b, edge["correlation"]] for a, b, edge in edges],
            "evidence": [{"source": a, "target": b} | edge for a, b, edge in edges],
            "clusters": self.clusters,
            "strongest": self.strongest,
        }
        styles = {"clusters": self.styles.clusters if self.styles else []}
        return {"artists": artists, "styles": styles, "skipped": self.skipped}

    def _by_name(self, lists: list[list[Relation]]) -> dict[str, list[dict[str, Any]]]:
        names = list(self.graph)
        return {name: self._named(own, names) for name, own in zip(names, lists, strict=True)}

    def _named(self, relations: list[Relation], names: list[str]) -> list[dict[str, Any]]:
        files = self.collection.names
        return [
            {"name": names[other], "score": score, "works": [[files[a], files[b]] for a, b in works]}
            for other, score, works in relations
        ]
