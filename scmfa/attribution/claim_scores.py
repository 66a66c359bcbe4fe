"""The statistics of a claim: how a picture's score for one label compares with genuine works' and with strangers'."""

from typing import Any

import numpy as np

from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.errors import UserError
from scmfa.learning.quality import temperature_under

FEWEST_GENUINE, FEWEST_OTHERS = 5, 10


def claim_scores(model: Classifier, found: Predictions, label: str) -> list[dict[str, Any]]:
    """For each answered picture, its score for `label`, and the shares of two kinds of work that it is measured by.

    `genuine_below` is the share of the label's own works that score lower when held out. `others_above` is that of
    other works that score as high when their whole label is left out of training. Each work counts once, and a
    training work is not compared with itself.
    """
    if (number := model.class_number(label)) is None:
        raise UserError(f"The {model.task} model has no label {label!r}. Name one that it learned.")
    works = np.unique(model.known["groups"], return_index=True)[1]
    groups, labels = model.known["groups"][works], model.known["labels"][works]
    held_out = _logs(model.known["probabilities"][works])
    # An earlier model, or one of two labels, has only answers for which the others' labels stayed in training.
    strangers = model.known["strangers"][works].astype(np.float64) if "strangers" in model.known else held_out
    genuine, others = _scores(held_out)[:, number], _scores(strangers)[:, number]

    results = []
    # A poor picture's flatter answer says that it is unsure, and nothing against the claim.
    for scores, own in zip(
        _scores(_logs(found.probabilities) * temperature_under(found.doubt)), found.known, strict=True
    ):
        apart = groups != (model.known["groups"][own] if own >= 0 else -1)
        below = genuine[apart & (labels == number)] < scores[number]
        above = others[apart & (labels != number)] >= scores[number]
        rival = next(each for each in np.argsort(-scores, kind="stable") if each != number)
        results.append(
            {
                "label": model.classes[number],
                "score": float(scores[number]),
                "genuine_below": float(below.mean()) if len(below) else 0.5,
                "others_above": float(above.mean()) if len(above) else 0.5,
                "genuine_works": len(below),
                "other_works": len(above),
                "rival": {"label": model.classes[rival], "score": float(scores[rival])},
                "too_few": len(below) + (own >= 0) < FEWEST_GENUINE or len(above) < FEWEST_OTHERS or len(scores) < 3,
            }
        )
    return results


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.astype(np.float64).clip(min=1e-38))


def _scores(logits: np.ndarray) -> np.ndarray:
    """Logits (m, C) less the mean of the finite ones. Unlike a probability, that hardly depends on any one rival."""
    return logits - logits.mean(axis=1, keepdims=True, where=np.isfinite(logits))
