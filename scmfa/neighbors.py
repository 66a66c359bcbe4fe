"""Nearest neighbours, on faiss: exact, among many points at once, and by a scan of compressed vectors.

faiss is imported inside the functions, so that a command that searches nothing does not load it.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

EXACT_UP_TO = 8000
_QUICKER_THAN_IMPORT = 200_000  # differences, which numpy takes in a hundredth of the time that faiss takes to load
_PROBED_LISTS = 12
_BITS = 4  # for each pair of numbers in a compressed vector
_TRAINING_ROWS = 2000


@contextmanager
def serial_faiss() -> Iterator[Any]:
    """faiss, held to the calling thread, so that no result depends on the number of cores.

    On macOS it also crashes if it starts threads while scikit-learn's own copy of OpenMP is loaded.
    """
    import faiss

    # Recent releases use no matrix product for queries of under 128,000 numbers in all, which makes quantising one
    # picture several times slower. 20 is the earlier default. All threads share it, so it is not put back.
    faiss.cvar.distance_compute_blas_threshold = 20
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(before)


def nearest(points: np.ndarray, queries: np.ndarray, count: int, *, exact: bool = False) -> np.ndarray:
    """The rows (m, count) of points (n, d) nearest to each query (m, d), nearest first, and -1 where there are none.

    Unless `exact`, a query among more than EXACT_UP_TO points sees only those of the k-means cells nearest to it.
    """
    if count <= len(points) and len(queries) * points.size <= _QUICKER_THAN_IMPORT:
        return np.argsort(((queries[:, None] - points) ** 2).sum(axis=2), axis=1, kind="stable")[:, :count]
    with serial_faiss() as faiss:
        index = faiss.IndexFlatL2(points.shape[1])
        if len(points) > EXACT_UP_TO and not exact:
            index = faiss.IndexIVFFlat(index, points.shape[1], math.isqrt(len(points)))
            index.nprobe = _PROBED_LISTS
            index.train(points)
        index.add(points)
        return index.search(queries, count)[1]


def compress(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """The product quantisation (Jégou et al. 2011) of vectors (n, d): a `codebook` and each vector's `codes`."""
    pairs = -(-vectors.shape[1] // 2)
    vectors = _even(vectors)
    with serial_faiss() as faiss:
        quantizer = faiss.ProductQuantizer(2 * pairs, pairs, _BITS)
        quantizer.cp.niter = 10
        quantizer.train(vectors[np.random.default_rng(0).permutation(len(vectors))[:_TRAINING_ROWS]])
        codebook = faiss.vector_to_array(quantizer.centroids).reshape(pairs, 2**_BITS, 2)
        return {"codebook": codebook, "codes": quantizer.compute_codes(vectors)}


def scanner(codebook: np.ndarray, codes: np.ndarray, shape: tuple[int, ...]) -> Callable[[np.ndarray, int], np.ndarray]:
    """A search of compressed vectors whose `shape` was (n, d).

    Given a query (d,) and a count, it returns that many rows, of about the highest inner product.
    """
    pairs = -(-shape[1] // 2)
    # faiss checks none of these sizes, and would read outside the arrays.
    if codebook.shape != (pairs, 2**_BITS, 2) or codes.shape != (shape[0], -(-pairs * _BITS // 8)):
        raise ValueError("the codes and the vectors disagree")
    with serial_faiss() as faiss:
        stored = faiss.IndexPQ(2 * pairs, pairs, _BITS, faiss.METRIC_INNER_PRODUCT)
        faiss.copy_array_to_vector(codebook.ravel(), stored.pq.centroids)
        faiss.copy_array_to_vector(codes.ravel(), stored.codes)
        stored.is_trained, stored.ntotal = True, len(codes)
        index = faiss.IndexPQFastScan(stored)

    def scan(query: np.ndarray, count: int) -> np.ndarray:
        with serial_faiss():
            rows = index.search(_even(query[None]), int(count))[1]
        return rows[rows >= 0]

    return scan


def _even(rows: np.ndarray) -> np.ndarray:
    return np.pad(rows, ((0, 0), (0, 1))) if rows.shape[1] % 2 else rows
