"""The influence graph: classes whose mean vectors correlate, linked and clustered (section 5.5)."""

from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from scmfa.dataset.splits import number_labels
from scmfa.influence.correlation import PAIRS_OF_WORKS, ClassMeans

_OPTIMALLY_ORDERED = 500  # classes. Turning each branch of their tree the best way takes cubic time


class Link(NamedTuple):
    """Two classes that resemble each other. If `dated`, `source` is the earlier.

    `stability` is the share of bootstrap samples in which the link reaches the threshold.
    """

    source: int
    target: int
    dated: bool
    correlation: float
    works: list[tuple[int, int]]
    stability: float | None = None


class Resemblance:
    """The classes of one label column: `names` (C,), `sizes` (C,), median `years` (C,) or NaN, `correlations` (C, C).

    `codes` (n,) are the works' classes, or -1.

    vectors (n, d); labels (n,), None where a work has none; groups int (n,), equal for copies; dates (n,) as
    years or None; `prior` as in `ClassMeans`.
    """

    def __init__(
        self,
        vectors: np.ndarray,
        labels: Sequence[str | None],
        groups: np.ndarray,
        dates: Sequence[int | None] = (),
        prior: float = 0,
    ) -> None:
        self.names, self.codes = number_labels(labels)
        self.sizes = np.bincount(self.codes[self.codes >= 0])
        self.years = _median_years(dates, self.codes, len(self.names))
        self.classes = ClassMeans(vectors, self.codes, groups, prior)
        self.correlations = self.classes.correlations()

    def ranked_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of classes (P, 2) and its correlation (P,), the strongest first."""
        pairs = np.column_stack(np.triu_indices(len(self.names), 1))
        strengths = self.correlations[pairs[:, 0], pairs[:, 1]].astype(np.float64)
        order = np.argsort(-strengths, kind="stable")
        return pairs[order], strengths[order]

    def most_correlated(self, name: str) -> str:
        """The other class with the highest correlation, which may be negative."""
        label = self.names.index(name)
        return next(self.names[other] for other in np.argsort(-self.correlations[label]) if other != label)

    def link(self, a: int, b: int, stability: float | None = None) -> Link:
        """Two classes, with the pairs of works that show their resemblance."""
        if self.years[b] < self.years[a]:
            a, b = b, a
        dated, works = bool(self.years[a] < self.years[b]), self.classes.closest_works(a, b, PAIRS_OF_WORKS)
        return Link(a, b, dated, float(self.correlations[min(a, b), max(a, b)]), works, stability)

    def links(self, threshold: float) -> list[Link]:
        """The pairs that reach the threshold, the strongest first."""
        pairs, strengths = self.ranked_pairs()
        pairs = pairs[strengths >= threshold]
        shares = (self.classes.resampled(pairs) >= threshold).mean(axis=1)
        return [self.link(a, b, share) for (a, b), share in zip(pairs.tolist(), shares.tolist(), strict=True)]

    def graph(self, threshold: float, links: Sequence[Link], files: Sequence[str]) -> nx.Graph:
        """Every class as a node and every link as an edge: a DiGraph if any work is dated. `files` names the works."""
        graph = (nx.DiGraph if np.isfinite(self.years).any() else nx.Graph)(threshold=float(threshold))
        for name, size, year in zip(self.names, self.sizes.tolist(), self.years.tolist(), strict=True):
            graph.add_node(name, works=size, **({"year": round(year)} if np.isfinite(year) else {}))
        for link in links:
            source_work, target_work = (files[work] for work in link.works[0]) if link.works else ("", "")
            graph.add_edge(
                self.names[link.source],
                self.names[link.target],
                correlation=link.correlation,
                stability=link.stability,
                dated=link.dated,
                source_work=source_work,
                target_work=target_work,
            )
        for number, members in enumerate(clusters_of(graph), 1):
            nx.set_node_attributes(graph, dict.fromkeys(members, number), "cluster")
        return graph

    def seriation(self) -> list[int]:
        """The classes in an order that keeps alike ones together."""
        distances = squareform(1 - self.correlations.astype(np.float64), checks=False)
        tree = hierarchy.linkage(distances, "average", optimal_ordering=len(self.names) <= _OPTIMALLY_ORDERED)
        return hierarchy.leaves_list(tree).tolist()


def clusters_of(graph: nx.Graph) -> list[list[str]]:
    """The connected groups of two or more, the largest first."""
    groups = (sorted(group) for group in nx.connected_components(graph.to_undirected(as_view=True)))
    return sorted((group for group in groups if len(group) > 1), key=lambda group: (-len(group), group))


def _median_years(dates: Sequence[int | None], codes: np.ndarray, count: int) -> np.ndarray:
    years: list[list[int]] = [[] for _ in range(count)]
    for date, code in zip(dates, codes, strict=False):
        if code >= 0 and date is not None:
            years[code].append(date)
    return np.array([np.median(known) if known else np.nan for known in years])
