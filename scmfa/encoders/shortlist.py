"""Which components of a mixture may matter to each descriptor, from a matrix product of bytes.

A diagonal Gaussian's log density is linear in u and u². With both sides rounded to bytes, a processor takes four times
as many of these products at once as in float32. Each descriptor and each component has its own scale, so the rounding
error of a score is known in size, and a component is listed unless that error is too small to bring it near the best.
"""

import math

import numpy as np

from scmfa.features.buffers import aligned, padded
from scmfa.features.simd import (
    at_least,
    count_bits,
    kernel,
    load,
    lowest_bit,
    maximum,
    no_unrolling,
    peak,
    store,
    total,
    zeros,
)
from scmfa.features.simd_bytes import add_products, byte_pairs, floats

_f = np.float32
_ROWS = 6  # Descriptors scored together: 6 x 32 sums fill twelve AVX2 registers.
_BATCH = 4 * _ROWS
# The lengths to which descriptors and components are scaled. Their product bounds a score, which must fit in int16.
_DESCRIPTOR_LENGTH, _COMPONENT_LENGTH = 127, 240


class Shortlist:
    """Lists the pairs of descriptor and component whose score, plus its margin, may be within ``depth`` of the best.

    With u = (x - centre) * scale for ``standard`` = (centre, scale), a score is ``constants`` less half of
    Σ precisions (u - means)² over the leading dimensions, which are as many as ``means`` (K, lead) has, plus
    ``slopes`` times the tail energy, which is Σ u² over the others. ``margins`` grow with that energy.
    """

    def __init__(
        self, standard: np.ndarray, shares: np.ndarray, means: np.ndarray, precisions: np.ndarray,
        constants: np.ndarray, slopes: np.ndarray, margins: np.ndarray,
    ) -> None:  # fmt: skip
        count, used = means.shape
        lead, self.size = -(-used // 8) * 8, -(-count // 64) * 64
        # 1. A slope on the whole energy stays in float32, which leaves less to be rounded.
        slopes = slopes if slopes.any() else -precisions.mean(axis=1) / 2
        terms = np.stack([means * precisions, -precisions / 2 - slopes[:, None]], axis=2)
        constants = constants - (means * means * precisions).sum(axis=1) / 2
        # 2. Rounding errs least where each term is as large a part of a descriptor as of a component.
        moments = 1 / precisions + means**2
        typical = np.stack([moments, 3 * moments**2 - 2 * means**4], axis=2)
        gains = (_mean_shares(terms**2, shares) / _mean_shares(typical, shares)) ** 0.25
        terms /= gains
        # 3. Round. Two neighbouring terms, each times 255, must also fit in int16.
        steps = np.maximum(np.linalg.norm(terms, axis=(1, 2)) / _COMPONENT_LENGTH, np.abs(terms).sum(2).max(1) / 127)
        codes = np.rint(terms / (steps[:, None, None] + 1e-300))
        # 4. Allow for 1.5 deviations of the error, and up to 5 where it is so many nats as to hide the best.
        deviations = np.sqrt(((codes**2).sum(axis=(1, 2)) + _DESCRIPTOR_LENGTH**2) / 12)
        nats = deviations * steps * np.sqrt((typical * gains**2).sum(axis=(1, 2))) / _DESCRIPTOR_LENGTH
        errors = np.ceil(deviations * np.clip(4 * nats, 1.5, 5))

        table = np.stack([steps, constants, slopes, 2 * errors * steps, margins])
        table[:, np.abs(table).max(axis=0) > 1e15] = np.nan  # What could overflow is always listed.
        self._table = padded(table, self.size)
        self._table[1, count:] = -np.inf
        self._standard, self._gains = standard, padded(gains.T, lead)
        # A panel holds 32 components. Its first row starts the sums, less the bytes' offset and the error.
        rows = np.zeros((self.size, 1 + lead), np.int16)
        rows[:count, 0] = (-128 * codes.sum(axis=(1, 2)) - errors).astype(np.int64)
        rows[:count, 1 : 1 + used] = codes.astype(np.int8, order="C").view(np.int16)[..., 0]
        self._panels = aligned(self.size // 32, 1 + lead, 32, dtype=np.int16)
        self._panels[:] = rows.reshape(-1, 32, 1 + lead).transpose(0, 2, 1)

    def pairs(self, x: np.ndarray, depth: np.float32) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The uint32 descriptor and component of each pair, and each descriptor's `_round` sizes."""
        lead = self._gains.shape[1]
        codes, sizes = aligned(len(x) + _ROWS, lead, dtype=np.int32), np.empty((len(x), 4), _f)
        _round(x, self._standard, self._gains, sizes, codes)
        shift = (self.size // 64 - 1).bit_length()
        words, sums = np.zeros((len(x), 1 << shift), np.int64), aligned(_BATCH, self.size, dtype=np.int16)
        count = _mark(codes, sizes, self._panels, self._table, depth, sums, aligned(self.size), words)
        rows, columns = np.empty((2, count), np.uint32)
        _unpack(words.ravel(), shift, rows, columns)
        return rows, columns, sizes


def _mean_shares(squares: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each term's share of a component's (K, lead, 2) squares, averaged over the components."""
    return np.tensordot(shares / (squares.sum(axis=(1, 2)) + 1e-100), squares, 1) + 1e-8


@kernel
def _round(x: np.ndarray, standard: np.ndarray, gains: np.ndarray, sizes: np.ndarray, codes: np.ndarray) -> None:
    """Each descriptor's bytes. Its sizes are its tail energy, its margins' stretch, its energy and its bytes' step."""
    no_unrolling()
    width, lead = x.shape[1], gains.shape[1]
    for n in range(len(x)):
        energy = tail = squares = zeros(8)
        for d in range(0, width, 8):
            u = (load(x, n * width + d, 8) - load(standard, d, 8)) * load(standard, width + d, 8)
            if d < lead:
                first, second = u * load(gains, d, 8), u * u * load(gains, lead + d, 8)
                energy += u * u
                squares += first * first + second * second
            else:
                tail += u * u
        # The first score's error grows with the energy that it leaves out, which is 1 a dimension on average.
        sizes[n, 0], sizes[n, 1] = total(tail), max(total(tail) / _f(max(width - lead, 1)), _f(1))
        sizes[n, 2], sizes[n, 3] = total(energy + tail), math.sqrt(total(squares) + _f(1e-30)) / _f(_DESCRIPTOR_LENGTH)
    for n in range(len(x)):
        scale = _f(1) / sizes[n, 3]
        for d in range(0, lead, 8):
            u = (load(x, n * width + d, 8) - load(standard, d, 8)) * load(standard, width + d, 8)
            scaled = u * scale
            store(codes, n * lead + d, byte_pairs(scaled * load(gains, d, 8), scaled * u * load(gains, lead + d, 8)))


@kernel
def _mark(
    codes: np.ndarray, sizes: np.ndarray, panels: np.ndarray, table: np.ndarray, depth: np.float32, sums: np.ndarray,
    highs: np.ndarray, words: np.ndarray,
) -> int:  # fmt: skip
    """Set a bit for each component whose highest possible score is near the best of the lowest, and count the bits."""
    no_unrolling()
    lead, size, count = codes.shape[1], len(highs), 0
    for start in range(0, len(sizes), _BATCH):
        batch = min(_BATCH, len(sizes) - start)
        for p in range(len(panels)):
            for n in range(0, batch, _ROWS):
                at, rows = p * (lead + 1) * 32, codes[start + n :]
                s0 = s1 = s2 = s3 = s4 = s5 = load(panels, at, 32)
                for t in range(lead):
                    column = load(panels, at + 32 + t * 32, 32)
                    s0 = add_products(s0, column, rows[0, t])
                    s1 = add_products(s1, column, rows[1, t])
                    s2 = add_products(s2, column, rows[2, t])
                    s3 = add_products(s3, column, rows[3, t])
                    s4 = add_products(s4, column, rows[4, t])
                    s5 = add_products(s5, column, rows[5, t])
                at = n * size + p * 32
                store(sums, at, s0)
                store(sums, at + size, s1)
                store(sums, at + 2 * size, s2)
                store(sums, at + 3 * size, s3)
                store(sums, at + 4 * size, s4)
                store(sums, at + 5 * size, s5)
        for n in range(batch):
            row, top = np.uintp(start + n), zeros(32) - _f(3e38)
            stretch, energy, step = sizes[row, 1], sizes[row, 2], sizes[row, 3]
            for k in range(0, size, 32):
                low = load(table, size + k, 32) + load(table, 2 * size + k, 32) * energy
                low += floats(load(sums, n * size + k, 32)) * load(table, k, 32) * step
                top = maximum(low, top)
                store(highs, k, low + load(table, 3 * size + k, 32) * step + load(table, 4 * size + k, 32) * stretch)
            bound = peak(top) - depth
            for w in range(size >> 6):
                words[row, w] = bits = at_least(load(highs, 64 * w, 64), bound)
                count += count_bits(bits)
    return count


@kernel
def _unpack(words: np.ndarray, shift: int, rows: np.ndarray, columns: np.ndarray) -> None:
    """List the set bits, one from each of 64 words in turn, since a loop over one word's ends unpredictably."""
    no_unrolling()
    count = np.uintp(0)
    for start in range(0, len(words), 64):
        live = 0
        for w in range(min(64, len(words) - start)):
            live |= (words[np.uintp(start + w)] != 0) << w
        while live:
            turn, live = live, 0
            while turn:
                w = lowest_bit(turn)
                at = np.uint32(start + w)
                bits = words[at]
                rows[count], columns[count] = at >> shift, (at & (1 << shift) - 1) * 64 + lowest_bit(bits)
                words[at] = bits = bits & (bits - 1)
                live |= (bits != 0) << w
                turn &= turn - 1
                count += np.uintp(1)
