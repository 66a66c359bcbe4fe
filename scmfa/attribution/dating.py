"""A date model's answers, its scores, and both in words."""

from typing import Any

import numpy as np

from scmfa.attribution.classifier import Classifier
from scmfa.attribution.scores import roughness
from scmfa.dataset.dates import span_in_words
from scmfa.learning.date_head import DateHead


def head_of(model: Classifier) -> DateHead:
    assert isinstance(model.head, DateHead)
    return model.head


def date_answers(model: Classifier, probabilities: np.ndarray) -> list[dict[str, Any]]:
    """For each row (m, periods), the likeliest year, and an interval that holds the date at the rate `coverage`."""
    coverage = model.head.arrays["coverage"].item()
    dates = head_of(model).dates(probabilities).tolist()
    return [{"estimate": year, "interval": interval, "coverage": coverage} for year, *interval in dates]


def date_in_words(answer: dict[str, Any]) -> str:
    """Such as "about 1655 (90% likely 1630 to 1680)"."""
    year, interval = span_in_words((answer["estimate"],) * 2), span_in_words(answer["interval"])
    return f"about {year} ({answer['coverage']:.0%} likely {interval})"


def date_scores(dates: np.ndarray, spans: np.ndarray, guess: float) -> dict[str, Any]:
    """Estimates with their intervals (n, 3) against spans (n, 2), beside always answering `guess`.

    An error is measured from a span's middle, and an interval covers a span by the share of its years that it holds.
    """
    middles, lengths = spans.mean(axis=1), np.ptp(spans, axis=1) + 1
    errors = np.abs(dates[:, 0] - middles)
    inside = (np.minimum(dates[:, 2], spans[:, 1]) - np.maximum(dates[:, 1], spans[:, 0]) + 1).clip(0)
    return {
        "mean_error": float(errors.mean()),
        "median_error": float(np.median(errors)),
        "guess_error": float(np.abs(guess - middles).mean()),
        "coverage": float(np.mean(inside / lengths)),
        "interval_width": float(np.median(dates[:, 2] - dates[:, 1] + 1)),
        "n_test": len(dates),
    }


def scores_in_words(scores: dict[str, Any]) -> list[tuple[str, str]]:
    """A name and a phrase for each of a date model's scores."""

    def error(own: dict[str, Any]) -> str:
        return f"{own['mean_error']:.0f} years on average, over {own['n_test']:,} works{roughness(own)}"

    rows = [
        ("Error", error(scores)),
        ("Half the works", f"are dated within {scores['median_error']:.0f} years"),
        ("One guess for all", f"would be out by {scores['guess_error']:.0f} years"),
        (
            "The interval",
            f"holds the date for {scores['coverage']:.0%}, and is typically {scores['interval_width']:.0f} years long",
        ),
    ]
    for key, name in (("without_duplicates", "Without duplicates"), ("unseen_painters", "On unseen painters")):
        if own := scores.get(key):
            rows.append((name, f"{error(own)}; the interval holds the date for {own['coverage']:.0%}"))
    return rows
