"""The E-step that both mixture training and Fisher encoding spend their time in.

Scoring a descriptor against every component costs 2 d K multiplications, yet only a handful of components get any
posterior. So a `Shortlist` finds those, and only they are scored in float32. Every later step is one loop over all the
listed pairs of descriptor and component, since a loop over one descriptor's few would end on a mispredicted branch.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scmfa.encoders.shortlist import Shortlist
from scmfa.features.buffers import aligned, padded
from scmfa.features.simd import kernel, load, lowest_bit, no_unrolling, store, total, zeros

_f = np.float32
_PAIRS = 1 << 21  # Descriptors are taken in chunks that can list about this many pairs at most.
_FLUSH = 4  # Starting the sums afresh after this many chunks keeps float32's rounding small over millions.
LOWEST = -1e35  # A descriptor that scores less under every component, or NaN, is left out and counts as this.


class Statistics(NamedTuple):
    """Sums over descriptors, with each component's posterior q and residual z = (x - mean) / deviation."""

    mass: np.ndarray  # (bands, K) Σ q, over the strong posteriors and then over any faint ones
    moments: np.ndarray  # (bands, K, 2, width) Σ q z and Σ q z², likewise. Zeros pad d to a multiple of 8
    log_likelihood: float


class Posteriors:
    """A diagonal mixture, (K,), (K, d) and (K, d), laid out for the E-step. One instance serves many threads.

    Given ``noise``, components are first chosen on the leading dimensions and the energy of the rest. As many
    dimensions lead as keep that score's error under ``noise`` nats, and the choice is widened by ``slack`` times each
    component's own error. That is faster after PCA, and loses some components that have a posterior.
    """

    def __init__(
        self, weights: np.ndarray, means: np.ndarray, variances: np.ndarray, *, noise: float = 0, slack: float = 0
    ) -> None:
        weights, means, variances = (np.asarray(each, _f).astype(float) for each in (weights, means, variances))
        self._count, width = len(means), -(-means.shape[1] // 8) * 8
        constants = np.log(np.maximum(weights, 1e-30)) - np.log(variances * math.tau).sum(axis=1) / 2
        exact = padded(np.stack([means, variances**-0.5], axis=1), width)

        # The first score sees u = (x - centre) * scale, in which the average component has unit variance.
        shares = weights / weights.sum()
        standard = np.array([shares @ means, (shares @ variances) ** -0.5], _f)
        means, precisions = (means - standard[0]) * standard[1], 1 / variances / standard[1] / standard[1]
        for lead in range(min(16, width) if noise else width, width + 1, 8):
            # Beyond the lead, a component is taken as centred and round. `errors` is the variance that this leaves.
            tail, offsets = precisions[:, lead:], means[:, lead:] ** 2
            breadth = (1 / tail + offsets).sum(axis=1) / max(tail.shape[1], 1)
            misfit = 1 / (tail * breadth[:, None])
            errors = (offsets * tail + (misfit - 1) ** 2 / 2).sum(axis=1)
            if shares @ errors <= noise**2:
                break
        # On its own descriptors a component's first score falls short by this divergence, give or take that deviation.
        divergences = -np.log(misfit).sum(axis=1) / 2
        slopes = -0.5 / breadth if tail.size else np.zeros_like(breadth)
        # A Fisher vector magnifies a light component, so without `noise` it is listed as if of average weight.
        lightness = -np.log(np.clip(shares * self._count, 1e-4, 1))
        rough = constants - divergences, slopes, slack * (divergences + np.sqrt(errors)) if noise else lightness
        self._shortlist = Shortlist(padded(standard, width), shares, means[:, :lead], precisions[:, :lead], *rough)
        self._exact = aligned(self._shortlist.size, 2, width)
        self._exact[: self._count], self._exact[self._count :] = exact, 0
        self.lead = lead
        self._stages = [(0, lead, self._table(*rough))]
        if lead < width:
            self._stages.append((lead, width, self._table(constants, 0 * slopes, 0 * slopes)))

    def _table(self, *columns: np.ndarray) -> np.ndarray:
        table = np.full((self._shortlist.size, 3), (-np.inf, 0, 0), _f)
        table[: self._count] = np.transpose(columns)
        return table

    def effort(self, descriptors: np.ndarray, cutoff: float) -> float:
        """About how many pairs `statistics` would score, from a few of the descriptors."""
        sample = padded(descriptors[:: len(descriptors) // 24 + 1], self._exact.shape[2])
        return len(self._shortlist.pairs(sample, _f(-math.log(cutoff)))[0]) * len(descriptors) / max(len(sample), 1)

    def statistics(self, parts: Iterable[np.ndarray], cutoff: float, faint: float = 0) -> Statistics:
        """The sums over some (n, d) arrays of descriptors.

        Posteriors under ``cutoff`` times a descriptor's largest count as zero. Given ``faint``, those under that many
        times the largest are summed apart, which shows how much the cutoff matters.
        """
        width, depth, likelihood = self._exact.shape[2], _f(-math.log(cutoff)), 0.0
        mass = np.zeros((2 if faint else 1, self._count))
        moments, earlier = aligned(*mass.shape, 2, width), 0.0
        moments.fill(0)
        step = _PAIRS // max(self._shortlist.size, 256) + 1
        chunks = (part[start : start + step] for part in parts for start in range(0, len(part), step))
        for number, chunk in enumerate(chunks, 1):
            x = np.require(chunk, _f, ["C", "W"]) if chunk.shape[1] == width else padded(chunk, width)
            rows, columns, sizes = self._shortlist.pairs(x, depth)
            (squares, scores), count = np.zeros((2, len(rows)), _f), len(rows)
            for stage in self._stages:
                best = np.full(len(x), LOWEST, _f)
                count = _narrow(x, self._exact, *stage, sizes, depth, rows[:count], columns, squares, scores, best)
            evidence = np.zeros(len(x), _f)
            _accumulate(x, self._exact, rows, columns, np.exp(scores[:count]), _f(faint), evidence, mass, moments)
            likelihood += (best + np.log(np.maximum(evidence, 1))).sum(dtype=float)
            if number % _FLUSH == 0:
                earlier += moments.astype(float)
                moments.fill(0)
        if np.ndim(earlier):
            moments += earlier
        return Statistics(mass, moments, likelihood)


@kernel
def _narrow(
    x: np.ndarray, components: np.ndarray, first: int, last: int, table: np.ndarray, sizes: np.ndarray,
    depth: np.float32, rows: np.ndarray, columns: np.ndarray, squares: np.ndarray, scores: np.ndarray, best: np.ndarray,
) -> int:  # fmt: skip
    """Add z² from ``first`` to ``last``, keep the pairs near their descriptor's best, and score them relative to it."""
    no_unrolling()
    width = x.shape[1]
    for p in range(len(rows)):
        row, at, partial = rows[p] * width, columns[p] * 2 * width, zeros(8)
        for d in range(first, last, 8):
            z = (load(x, row + d, 8) - load(components, at + d, 8)) * load(components, at + width + d, 8)
            partial += z * z
        squares[p] += total(partial)
    for p in range(len(rows)):
        n, k = rows[p], columns[p]
        score = table[k, 0] + table[k, 1] * sizes[n, 0] - _f(0.5) * squares[p]
        scores[p], best[n] = score, max(best[n], score)
    kept = np.uintp(0)
    for start in range(0, len(rows), 64):
        bits = 0
        for j in range(min(64, len(rows) - start)):
            q = np.uintp(start + j)
            n, score = rows[q], scores[q] - best[rows[q]]
            scores[q] = score
            bits |= (score + table[columns[q], 2] * sizes[n, 1] >= -depth) << j
        while bits:
            q = np.uintp(start + lowest_bit(bits))
            rows[kept], columns[kept], squares[kept], scores[kept] = rows[q], columns[q], squares[q], scores[q]
            kept += np.uintp(1)
            bits &= bits - 1
    return int(kept)


@kernel
def _accumulate(
    x: np.ndarray, components: np.ndarray, rows: np.ndarray, columns: np.ndarray, odds: np.ndarray, faint: float,
    evidence: np.ndarray, mass: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    no_unrolling()
    width, band_size = x.shape[1], sums[0].size
    for p in range(len(odds)):
        evidence[rows[p]] += odds[p]
    for p in range(len(odds)):
        band, posterior = np.uint32(odds[p] < faint), odds[p] / evidence[rows[p]]
        mass[band, columns[p]] += posterior
        row, at = rows[p] * width, columns[p] * 2 * width
        to = at + band * band_size
        for d in range(0, width, 8):
            z = (load(x, row + d, 8) - load(components, at + d, 8)) * load(components, at + width + d, 8)
            store(sums, to + d, load(sums, to + d, 8) + z * posterior)
            store(sums, to + width + d, load(sums, to + width + d, 8) + z * posterior * z)
