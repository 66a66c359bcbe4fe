"""Learning dates from exact years and spans.

1. Time is cut into periods, and a work's target is the share of its span that falls in each.
2. The learner's ridge regression scores the periods, with each work held out, and again with its painter held out.
3. Those scores tilt the collection's own spread of dates, by the few weights under which the spans are likeliest.
4. The estimate is the median. The interval's tails are cut where held-out dates fall inside at the rate asked for.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from scmfa.dataset.splits import assign_folds
from scmfa.learning.date_head import DateHead, bumps, cumulative, date_evidence
from scmfa.learning.head import softmax
from scmfa.learning.learner import Fit, Learner
from scmfa.learning.ridge import TYPICAL_RIDGE

PERIODS = 32
NARROW = 25  # years. A longer span says too little of a work's year to judge an estimate by
_EVEN_SHARE = 0.8  # of the edges are spaced evenly in time, and the others evenly among the works
_PRIOR_WORKS = 1.0  # are spread over all time, so that no year is impossible
_PRIOR_WEIGHT, _PRIOR_SPREAD = 0.3, 0.7  # of each kind of evidence, once it has unit spread
_PAINTERS_TO_EXPECT_OTHERS = 25  # with so many, a new work is as likely to be by another painter as by one of them
_POINTS = (np.arange(5) + 0.5) / 5  # that stand for a span
_LEAST_TAIL = 1e-3
_FOLDS = 10
_WEIGHED_ROWS = 6000  # are enough for a few weights


class DateFit(NamedTuple):
    """`dates` (n, 3) are the estimate and interval of each work, from a regression and a head that never saw it."""

    fit: Fit
    weights: np.ndarray  # of the feature groups
    dates: np.ndarray
    unseen_dates: np.ndarray | None  # the same without its painter, if painters are known and there are several


class _HeldOut(NamedTuple):
    """What the works outside its group say of each work, and how much each work counts."""

    evidence: np.ndarray  # (kinds, n, periods)
    log_prior: np.ndarray  # (n, periods)
    spans: np.ndarray  # (n, 2)
    counts: np.ndarray  # (n,)

    def subset(self, rows: np.ndarray | slice) -> "_HeldOut":
        return _HeldOut(self.evidence[:, rows], self.log_prior[rows], self.spans[rows], self.counts[rows])

    def probabilities(self, weights: np.ndarray) -> np.ndarray:
        return softmax(self.log_prior + np.tensordot(weights, self.evidence, 1))


def learn_dates(
    learner: Learner, spans: np.ndarray, edges: np.ndarray, painters: np.ndarray, named: np.ndarray | None = None
) -> DateFit:
    """From the first and last year (n, 2) of each of the learner's works, and its painter's number (n,).

    `named` (n, periods) are the works' scores for the periods' names. The more painters there are, the more the head
    is calibrated for a work by yet another one.
    """
    distinct, y = np.unique(spans, axis=0, return_inverse=True)
    shares, y, settings = period_shares(distinct, edges), y.ravel(), learner.settings
    targets, periods, count = shares[y], len(edges) - 1, painters.max() + 1
    ridge = TYPICAL_RIDGE if settings.ridge == "auto" else settings.ridge
    settings = replace(settings, ridge=ridge, principal_components=1)
    learner = replace(learner, settings=settings, codes=shares - targets.mean(axis=0))
    named = np.zeros((len(y), 0)) if named is None else named
    named = named - (name_means := named.mean(axis=0))

    # 2. Held-out scores. The rows of `held` are the works by themselves and then, if that differs, by painter.
    groupings = [learner.groups, *[painters] * int(1 < count < len(np.unique(learner.groups)))]
    regression, block_weights = learner.regress(y)
    scores = [regression.base, *(replace(learner, groups=own).regress(y)[0].base for own in groupings[1:])]
    pairs = [_without_own(own[:, :periods], targets, groups) for own, groups in zip(scores, groupings, strict=True)]
    embedding, others = map(np.vstack, zip(*pairs, strict=True))
    times, strangers = len(groupings), count**3 / (count**3 + _PAINTERS_TO_EXPECT_OTHERS**3)
    kinds = date_evidence(embedding, log_prior := _log_prior(others, edges), edges)
    evidence = np.stack([*kinds, *[np.tile(named, (times, 1))] * bool(named.size)])
    counts = np.repeat([1 - strangers, strangers] if times > 1 else [1.0], len(y))
    held = _HeldOut(evidence, log_prior, np.tile(spans, (times, 1)), counts)

    # 3 and 4. The head, and again without each fold of painters, to score it fairly.
    def fit_head(works: _HeldOut) -> tuple[DateHead, np.ndarray]:
        weights = _weights(works.subset(slice(None, None, 1 + len(works.counts) // _WEIGHED_ROWS)), edges)
        tail = _tail(works.subset(judged(works.spans)), weights, edges, settings.coverage)
        arrays = {
            "edges": edges,
            "log_prior": _log_prior(targets.sum(axis=0), edges),
            "weights": weights[: len(kinds)],
        }
        return DateHead(arrays | {"tail": np.array([tail]), "coverage": np.array([settings.coverage])}), weights

    head, weights = fit_head(held)
    apart = painters if count >= _PAINTERS_TO_EXPECT_OTHERS else learner.groups
    folds, dates = np.tile(assign_folds(0 * y, apart, _FOLDS, learner.seed), times), np.empty((times * len(y), 3), int)
    for fold in np.unique(folds):
        own, own_weights = fit_head(held.subset(folds != fold))
        dates[folds == fold] = own.dates(held.subset(folds == fold).probabilities(own_weights))

    name_weight, first = float(weights[len(kinds) :].sum()), np.arange(len(y))
    held_out = np.hstack([embedding[first], name_weight * named]), held.subset(first).probabilities(weights)
    solved = regression.solve(np.eye(regression.base.shape[1], periods))
    fit = Fit(*solved, head, *held_out, name_weight, name_means)
    return DateFit(fit, block_weights, dates[first], dates[-len(y) :] if count > 1 else None)


def period_edges(spans: np.ndarray) -> np.ndarray:
    """The first year of each period and the year after the last (periods + 1,), for spans (n, 2).

    Periods are shorter where works are many, and reach past both ends by about the gap that one more work would leave.
    """
    points = _points(spans).ravel()
    margin = max(2, np.ptp(points) * (0.02 + 2 / len(spans)))
    years = np.arange(np.floor(spans.min() - margin), np.ceil(spans.max() + 1 + margin) + 1)
    rank = np.searchsorted(np.sort(points), years) / len(points)
    place = _EVEN_SHARE * np.linspace(0, 1, len(years)) + (1 - _EVEN_SHARE) * rank
    return np.unique(np.rint(np.interp(np.linspace(0, 1, PERIODS + 1), place, years))).astype(np.int64)


def period_shares(spans: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The share (n, periods) of each span's years that falls in each period."""
    return np.diff(np.clip((edges - spans[:, :1]) / (spans[:, 1:] + 1 - spans[:, :1]), 0, 1))


def judged(spans: np.ndarray) -> np.ndarray:
    """Which spans (n,) are narrow enough to judge an estimate by. At least half are."""
    lengths = spans[:, 1] - spans[:, 0]
    return lengths <= max(NARROW, np.median(lengths))


def _without_own(scores: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each work's embedding (n, periods) from its leave-group-out scores, and the works of other groups by period."""
    own = np.zeros((groups.max() + 1, targets.shape[1]))
    np.add.at(own, groups, targets)
    others = (targets.sum(axis=0) - own[groups]).clip(0)
    # The regression's intercept moves away from the works that are left out, which says nothing against their dates.
    return scores + targets.mean(axis=0) - others / others.sum(axis=1, keepdims=True), others


def _points(spans: np.ndarray) -> np.ndarray:
    return spans[:, :1] + _POINTS * (spans[:, 1:] + 1 - spans[:, :1])


def _log_prior(counts: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """From the works in each period (..., periods). Fewer works are smoothed more, as in a kernel density estimate."""
    width = max(1.5, len(edges) * counts.sum(axis=-1).mean() ** -0.5 / 2)
    return np.log(counts @ bumps(len(edges) - 1, width) + _PRIOR_WORKS * np.diff(edges) / np.ptp(edges))


def _weights(works: _HeldOut, edges: np.ndarray) -> np.ndarray:
    """The posterior mode (kinds,). A span's likelihood is the probability of any of its years."""
    spread = np.maximum(works.evidence.std(axis=2).mean(axis=1), 1e-6)
    evidence, counts = works.evidence / spread[:, None, None], works.counts
    overlaps = period_shares(works.spans, edges) / np.diff(edges)

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = works.probabilities(scaled / spread)
        inside = (probabilities + 1e-12) * overlaps
        likelihood, away = inside.sum(axis=1), (scaled - _PRIOR_WEIGHT) / _PRIOR_SPREAD
        slope = counts[:, None] * (probabilities - inside / likelihood[:, None])
        return away @ away / 2 - counts @ np.log(likelihood), np.tensordot(evidence, slope, 2) + away / _PRIOR_SPREAD

    start, bounds = np.full(len(evidence), _PRIOR_WEIGHT), [(0, None)] * len(evidence)
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x / spread


def _tail(works: _HeldOut, weights: np.ndarray, edges: np.ndarray, coverage: float) -> float:
    """The conformal quantile of how far into a tail the held-out dates lie."""
    pairs, counts = zip(_points(works.spans), cumulative(works.probabilities(weights)), strict=True), works.counts
    levels = np.array([np.interp(years, edges, row) for years, row in pairs])
    depths, shares = np.minimum(levels, 1 - levels).ravel(), np.repeat(counts / len(_POINTS), len(_POINTS))
    order = np.argsort(depths)
    # Of n + 1 works the new one is as likely to rank anywhere, so the k-th depth is passed at the rate k / (n + 1).
    misses = (np.cumsum(shares[order]) + 0.5) / (counts.sum() + 1)
    return max(float(np.interp(1 - coverage, np.r_[0, misses], np.r_[0, depths[order]])), _LEAST_TAIL)
