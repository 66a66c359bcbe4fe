"""The two neighbour graphs of marginal Fisher analysis, as sparse symmetric 0/1 matrices."""

import numpy as np
from scipy import sparse

from scmfa.dataset.splits import members

# A graph compares all pairs, so the chain builds it on a sample of this size at most.
GRAPH_LIMIT = 3000


def balanced_sample(y: np.ndarray, limit: int = GRAPH_LIMIT) -> np.ndarray:
    """At most `limit` sorted rows. The largest classes give way first, and each is thinned at random."""
    ranks = np.empty(len(y))
    for rows in members(y):
        ranks[rows] = np.random.default_rng(0).permutation(len(rows))
    return np.sort(np.argsort(ranks, kind="stable")[:limit])


def intrinsic_graph(gram: np.ndarray, y: np.ndarray, groups: np.ndarray, neighbors: int) -> sparse.csr_array:
    """A (n, n) of Equation 3: each sample joined to its k1 nearest of the same class, or to all in a smaller class.

    Views of one work (a group) are not joined, or they would be each other's only neighbours.
    """
    edges = []
    for rows in members(y):
        apart = groups[rows, None] != groups[rows]
        distances = np.where(apart, _squared_distances(gram, rows)[:, rows], np.inf)
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :neighbors]
        starts, ranks = np.take_along_axis(apart, nearest, axis=1).nonzero()
        edges.append((rows[starts], rows[nearest[starts, ranks]]))
    return _adjacency(edges, len(y))


def penalty_graph(gram: np.ndarray, y: np.ndarray, pairs: int) -> sparse.csr_array:
    """A^p (n, n) of Equation 4: for each class, the k2 closest pairs with one end inside it and one outside."""
    edges = []
    for rows in members(y):
        distances = _squared_distances(gram, rows)
        distances[:, rows] = np.inf
        count = min(pairs, len(rows) * (len(y) - len(rows)))
        inside, outside = np.divmod(np.argpartition(distances, count, axis=None)[:count], len(y))
        edges.append((rows[inside], outside))
    return _adjacency(edges, len(y))


def laplacian(graph: sparse.csr_array) -> sparse.csr_array:
    """D - A, so that t' (D - A) t sums (t_i - t_j)^2 over the edges."""
    return sparse.csr_array(sparse.diags_array(graph.sum(axis=1)) - graph)


def _squared_distances(gram: np.ndarray, rows: np.ndarray) -> np.ndarray:
    norms = gram.diagonal()
    return norms[rows, None] + norms - 2 * gram[rows]


def _adjacency(edges: list[tuple[np.ndarray, np.ndarray]], size: int) -> sparse.csr_array:
    starts, ends = np.concatenate(edges, axis=1)
    directed = sparse.csr_array((np.ones(len(starts)), (starts, ends)), shape=(size, size))
    return ((directed + directed.T) > 0).astype(np.float64)
