"""The E-step that both mixture training and Fisher encoding spend their time in.

Scoring a descriptor against every component costs 2 d K multiplications, yet only a handful of components get any
posterior. So each descriptor is first scored on its leading dimensions and the energy of the rest, and only the
components within a margin of the best are scored exactly. How many dimensions lead follows from the mixture itself:
after PCA a few do, and where every dimension matters all of them do, which makes the first score exact.
"""

import math
from typing import NamedTuple

import numpy as np

from scmfa.features.histograms import aligned
from scmfa.features.simd import at_least, kernel, load, lowest_bit, maximum, peak, store, total, zeros

_f = np.float32
_ROWS = 6  # Descriptors scored together: 6 x 16 sums fill twelve AVX2 registers.
_BATCH = 4 * _ROWS
_CHUNK = 16_384  # Summing in chunks keeps float32's rounding small over millions of descriptors.


class Statistics(NamedTuple):
    """Sums over descriptors, with each component's posterior q and residual z = (x - mean) / deviation."""

    mass: np.ndarray  # (K,) Σ q
    first: np.ndarray  # (K, d) Σ q z
    second: np.ndarray  # (K, d) Σ q z²
    log_likelihood: float


class Posteriors:
    """A diagonal mixture, (K,), (K, d) and (K, d), laid out for the E-step. One instance serves many threads.

    Posteriors under ``cutoff`` times a descriptor's largest count as zero. ``noise`` is the error, in nats, that the
    first score may have, and the shortlist is widened by ``slack`` times each component's own error. With
    ``recheck``, a descriptor whose exact scores fall well short of its first ones gets a second, longer shortlist.
    """

    def __init__(
        self,
        weights: np.ndarray,
        means: np.ndarray,
        variances: np.ndarray,
        *,
        cutoff: float,
        noise: float,
        slack: float,
        recheck: bool = True,
    ) -> None:
        count, self._dimensions = means.shape
        width = -(-self._dimensions // 8) * 8
        weights, means, precisions = weights.astype(_f), means.astype(_f), 1 / variances.astype(_f)
        constants = np.log(np.maximum(weights, 1e-30)) + np.log(precisions / _f(math.tau)).sum(axis=1) / 2
        self._constants, self._depth, self._recheck = constants, -math.log(cutoff), recheck
        self._exact = _padded(np.stack([means, np.sqrt(precisions)], axis=1), width)

        # The first score sees u = (x - centre) * scale, in which the average component has unit variance.
        shares = weights / weights.sum()
        centre, spread = shares @ means, shares @ variances.astype(_f)
        self._standard = _padded(np.stack([centre, spread**-0.5]), width)
        means, precisions = (means - centre) * spread**-0.5, precisions * spread
        offsets = means * means * precisions
        for lead in range(min(16, width), width + 1, 8):
            # Beyond the lead, a component is taken as centred and round. `errors` is the variance that this leaves.
            tail = precisions[:, lead:]
            breadth = (1 / tail + means[:, lead:] ** 2).sum(axis=1) / max(tail.shape[1], 1) + _f(1e-30)
            misfit = 1 / (tail * breadth[:, None])
            errors = (offsets[:, lead:] + (misfit - 1) ** 2 / 2).sum(axis=1)
            if shares @ errors <= noise**2:
                break
        # On its own descriptors a component's first score falls short by this divergence, give or take that deviation.
        divergences = -np.log(misfit).sum(axis=1) / 2
        self._margins = _padded(slack * (divergences + np.sqrt(errors)), -(-count // 64) * 64)
        terms = np.zeros((2 * lead + 2, len(self._margins)), _f)
        used = min(lead, self._dimensions)
        terms[:used, :count] = (means * precisions)[:, :lead].T
        terms[lead : lead + used, :count] = -precisions[:, :lead].T / 2
        terms[-2, :count] = -0.5 / breadth if tail.size else 0
        terms[-1, :count] = constants - offsets[:, :lead].sum(axis=1) / 2 - divergences
        terms[-1, count:] = -np.inf
        self._panels = _padded(terms.reshape(len(terms), -1, 16).transpose(1, 0, 2), 16)

    def statistics(self, descriptors: np.ndarray) -> Statistics:
        """The sums over (n, d) descriptors."""
        count, _, width = self._exact.shape
        features, scores = aligned(_BATCH, self._panels.shape[1] + 6), aligned(_BATCH, len(self._panels) * 16)
        listed, exact = np.empty(scores.shape[1], np.uintp), np.empty(scores.shape[1], _f)
        mass, sums, likelihood = np.zeros(count), np.zeros(self._exact.shape, _f), 0.0
        partial = aligned(*sums.shape)
        for start in range(0, len(descriptors), _CHUNK):
            chunk = descriptors[start : start + _CHUNK]
            chunk = np.require(chunk, _f, ["C", "W"]) if width == self._dimensions else _padded(chunk, width)
            partial.fill(0)
            likelihood += _accumulate(
                chunk, self._standard, self._panels, self._exact, self._constants, self._margins, self._depth,
                self._recheck, features, scores, listed, exact, mass, partial,
            )  # fmt: skip
            sums += partial
        return Statistics(mass.astype(_f), sums[:, 0, : self._dimensions], sums[:, 1, : self._dimensions], likelihood)


def _padded(array: np.ndarray, width: int) -> np.ndarray:
    out = aligned(*array.shape[:-1], width)
    out[..., : array.shape[-1]], out[..., array.shape[-1] :] = array, 0
    return out


@kernel
def _score_roughly(x: np.ndarray, standard: np.ndarray, panels: np.ndarray, f: np.ndarray, scores: np.ndarray) -> None:
    """``scores = [u, u², tail energy, 1] @ terms`` for one batch, whose last row is repeated to fill it."""
    width, terms, pitch = x.shape[1], panels.shape[1], scores.shape[1]
    lead = terms // 2 - 1
    for n in range(_BATCH):
        row, energy = x[min(n, len(x) - 1)], zeros(8)
        for d in range(0, width, 8):
            u = (load(row, d, 8) - load(standard, d, 8)) * load(standard, width + d, 8)
            if d < lead:
                store(f[n], d, u)
                store(f[n], lead + d, u * u)
            else:
                energy += u * u
        f[n, 2 * lead], f[n, 2 * lead + 1] = total(energy), 1
    for p in range(len(panels)):
        for n in range(0, _BATCH, _ROWS):
            s0 = s1 = s2 = s3 = s4 = s5 = zeros(16)
            rows = f[n:]
            for t in range(terms):
                column = load(panels, (p * terms + t) * 16, 16)
                s0 += column * rows[0, t]
                s1 += column * rows[1, t]
                s2 += column * rows[2, t]
                s3 += column * rows[3, t]
                s4 += column * rows[4, t]
                s5 += column * rows[5, t]
            at = n * pitch + p * 16
            store(scores, at, s0)
            store(scores, at + pitch, s1)
            store(scores, at + 2 * pitch, s2)
            store(scores, at + 3 * pitch, s3)
            store(scores, at + 4 * pitch, s4)
            store(scores, at + 5 * pitch, s5)


@kernel
def _accumulate(
    x: np.ndarray, standard: np.ndarray, panels: np.ndarray, components: np.ndarray, constants: np.ndarray,
    margins: np.ndarray, depth: float, recheck: bool, features: np.ndarray, scores: np.ndarray, listed: np.ndarray,
    exact: np.ndarray, mass: np.ndarray, sums: np.ndarray,
) -> float:  # fmt: skip
    width, lead, likelihood = x.shape[1], panels.shape[1] // 2 - 1, 0.0
    for n in range(len(x)):
        if n % _BATCH == 0:
            _score_roughly(x[n:], standard, panels, features, scores)
        row, rough = x[n], scores[n % _BATCH]
        # The first score's error grows with the energy that it leaves out, which is 1 a dimension on average.
        stretch = max(features[n % _BATCH, 2 * lead] / _f(max(width - lead, 1)), _f(1))
        top = load(rough, 0, 32)
        for k in range(32, len(rough), 32):
            top = maximum(top, load(rough, k, 32))
        best = max(peak(top), _f(-3e38))
        for _ in range(2):
            # 1. List the components whose first score is near the best.
            bound, count = best, 0
            for k in range(0, len(rough), 64):
                bits = at_least(load(rough, k, 64) + load(margins, k, 64) * stretch, bound - _f(depth))
                while bits:
                    listed[count] = k + lowest_bit(bits)
                    bits &= bits - 1
                    count += 1
            # 2. Score those exactly. A first score that flattered them all may have hidden better ones, so list again.
            best = _f(-3e38)
            for c in range(count):
                at, squares = np.intp(listed[c]) * 2 * width, zeros(8)
                for d in range(0, width, 8):
                    z = (load(row, d, 8) - load(components, at + d, 8)) * load(components, at + width + d, 8)
                    squares += z * z
                exact[c] = constants[listed[c]] - _f(0.5) * total(squares)
                best = max(best, exact[c])
            if best > bound - _f(depth) or not recheck:
                break
        # 3. Keep those with a posterior, without a branch, since it would be mispredicted half the time.
        kept, evidence = 0, _f(0)
        for c in range(count):
            listed[kept], exact[kept] = listed[c], exact[c]
            kept += exact[c] - best >= -_f(depth)
        for c in range(kept):
            exact[c] = math.exp(exact[c] - best)
            evidence += exact[c]
        likelihood += float(best) + math.log(evidence)
        # 4. Add the descriptor to their sums.
        for c in range(kept):
            at, posterior = np.intp(listed[c]) * 2 * width, exact[c] / evidence
            mass[listed[c]] += posterior
            for d in range(0, width, 8):
                z = (load(row, d, 8) - load(components, at + d, 8)) * load(components, at + width + d, 8)
                store(sums, at + d, load(sums, at + d, 8) + z * posterior)
                store(sums, at + width + d, load(sums, at + width + d, 8) + z * posterior * z)
    return likelihood
