"""Sparse codes by coordinate descent, for Equation 14 and for new samples alike.

For samples U (n, d), atoms D (r, d) and a positive semi-definite coupling Q (n, n), the codes S (n, r) minimise

    |U - S D|^2 + lambda |S|_1 + tr(S' Q S)

Without Q this is the lasso, and each row is solved by itself.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np

from scmfa.errors import UserError
from scmfa.features.jit import jit

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOLERANCE = 1e-4
MAX_SWEEPS = 20_000
# A call of the kernel cannot be interrupted, so one that runs to convergence gets this many rows at most.
_ROWS_PER_CALL = 512


def lasso(
    samples: np.ndarray,
    atoms: np.ndarray,
    sparsity: float,
    tolerance: float = TOLERANCE,
    *,
    engine: Literal["native", "reference"] = "native",
) -> np.ndarray:
    """Codes (n, r). A row stops once no coordinate would move by more than `tolerance`.

    The "reference" engine is the LARS solver of SPAMS, which is exact and so has no use for `tolerance`.
    """
    if engine == "reference":
        return _spams_lasso(samples, atoms, sparsity)
    codes = np.zeros((len(samples), len(atoms)))
    gram, pull = _products(samples, atoms)
    no_edges = np.zeros(_ROWS_PER_CALL + 1, np.int64), np.zeros(0, np.int64), np.zeros(0)
    for start in range(0, len(codes), _ROWS_PER_CALL):
        rows = slice(start, start + _ROWS_PER_CALL)
        _descend(codes[rows], pull[rows], gram, *no_edges, sparsity / 2, tolerance, MAX_SWEEPS)
    return codes


def coupled_lasso(
    samples: np.ndarray,
    atoms: np.ndarray,
    sparsity: float,
    coupling: "csr_array",
    start: np.ndarray,
    tolerance: float = TOLERANCE,
    max_sweeps: int = MAX_SWEEPS,
) -> np.ndarray:
    """Codes (n, r) under the coupling Q, from the codes `start`. No sweep raises the objective."""
    codes = np.array(start, np.float64, order="C")
    gram, pull = _products(samples - codes @ atoms, atoms)
    edges = coupling.indptr.astype(np.int64), coupling.indices.astype(np.int64), coupling.data.astype(np.float64)
    for _ in range(max_sweeps):
        if _descend(codes, pull, gram, *edges, sparsity / 2, tolerance, 1) <= tolerance:
            break
    return codes


def _spams_lasso(samples: np.ndarray, atoms: np.ndarray, sparsity: float) -> np.ndarray:
    try:
        import spams
    except ImportError as error:
        raise UserError(
            'engine = "reference" needs SPAMS, from the extra `reference`. Run: pip install spams-bin'
        ) from error
    # SPAMS keeps samples and atoms in columns, and halves the squared error. Only its Cholesky variant survives
    # a repeated atom.
    signals, dictionary = (np.asfortranarray(rows.T, np.float64) for rows in (samples, atoms))
    return spams.lasso(signals, D=dictionary, lambda1=sparsity / 2, cholesky=True, numThreads=1).T.toarray()


def _products(residuals: np.ndarray, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """D D' (r, r), and each residual's product with each atom (n, r)."""
    atoms = atoms.astype(np.float64)
    return atoms @ atoms.T, residuals @ atoms.T


@jit()
def _descend(
    codes: np.ndarray,
    pull: np.ndarray,
    gram: np.ndarray,
    starts: np.ndarray,
    neighbors: np.ndarray,
    weights: np.ndarray,
    threshold: float,
    tolerance: float,
    sweeps: int,
) -> float:
    """Sweep each row in turn, keeping `pull` in step with `codes`. Returns the largest move of the last sweeps."""
    size = len(gram)
    push = np.empty(size)
    largest = 0.0
    for i in range(len(codes)):
        own = 0.0
        for k in range(size):
            push[k] = 0.0
        for edge in range(starts[i], starts[i + 1]):
            j, weight = neighbors[edge], weights[edge]
            if j == i:
                own = weight
            else:
                for k in range(size):
                    push[k] += weight * codes[j, k]
        moved = 0.0
        for _ in range(sweeps):
            moved = 0.0
            for k in range(size):
                slope = pull[i, k] + gram[k, k] * codes[i, k] - push[k]
                excess = abs(slope) - threshold
                curvature = gram[k, k] + own
                # Only an atom of length zero has no curvature, and it has no use either.
                best = np.copysign(excess, slope) / curvature if excess > 0 and curvature > 0 else 0.0
                step = best - codes[i, k]
                if step != 0:
                    codes[i, k] = best
                    moved = max(moved, abs(step))
                    for other in range(size):
                        pull[i, other] -= step * gram[k, other]
            if moved <= tolerance:
                break
        largest = max(largest, moved)
    return largest
