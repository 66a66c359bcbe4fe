"""The statistics of a claim: how a picture's score for one label compares with genuine works' and with strangers'."""

from typing import Any

import numpy as np

from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.errors import UserError
from scmfa.learning.novelty import class_similarities
from scmfa.learning.quality import temperature_under

FEWEST_GENUINE, FEWEST_OTHERS, FEWEST_LABELS = 5, 10, 3
# Among a few labels some logit is high for any picture, so there it also counts how much it looks like their works.
_LOOK_WEIGHT = 10.0


def claim_scores(model: Classifier, found: Predictions, label: str) -> list[dict[str, Any]]:
    """For each answered picture, its score for `label`, and the shares of two kinds of work that it is measured by.

    `genuine_below` is the share of the label's own works that score lower when held out. `others_above` is that of
    other works that score as high when their whole label is left out of training. Each work counts once, and a
    training work is not compared with itself.
    """
    if (number := model.class_number(label)) is None:
        raise UserError(f"The {model.task} model has no label {label!r}. Name one that it learned.")
    groups, works = np.unique(model.known["groups"], return_index=True)
    is_own = model.known["labels"][works] == number
    own, others = works[is_own], works[~is_own]
    genuine = _scores(model, _logs(model.known["probabilities"][own]), model.known["appearance"][own], own)
    strangers = _scores(model, _as_strangers(model, others), model.known["appearance"][others], others)
    # A poor picture's flatter answer says that it is unsure, and nothing against the claim.
    logits = _logs(found.probabilities) * temperature_under(found.doubt)

    results = []
    for scores, work in zip(_scores(model, logits, found.appearance, found.known), found.known, strict=True):
        apart = groups != (model.known["groups"][work] if work >= 0 else -1)
        below = genuine[apart[is_own], number] < scores[number]
        above = strangers[apart[~is_own], number] >= scores[number]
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
                "too_few": len(own) < FEWEST_GENUINE or len(others) < FEWEST_OTHERS or len(scores) < FEWEST_LABELS,
            }
        )
    return results


def _scores(model: Classifier, logits: np.ndarray, appearance: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Logits (m, C) less the mean of the finite ones, which unlike a probability hardly depends on any one rival.

    `known` (m,) is the training work that each row is, or -1.
    """
    scores = logits - logits.mean(axis=1, keepdims=True, where=np.isfinite(logits))
    if "own_similarity" in model.known:
        looks, seen = class_similarities(model.novelty, appearance), np.flatnonzero(known >= 0)
        looks[seen, model.known["labels"][known[seen]]] = model.known["own_similarity"][known[seen]]
        scores += _LOOK_WEIGHT * (1 - model.novelty["head_share"]) * looks
    return scores


def _as_strangers(model: Classifier, works: np.ndarray) -> np.ndarray:
    """Training works' logits without their own label. Where a model has none, it is struck from held-out answers."""
    if "strangers" in model.known:
        return model.known["strangers"][works].astype(np.float64)
    logits = _logs(model.known["probabilities"][works])
    if len(model.classes) >= FEWEST_LABELS:
        logits[np.arange(len(works)), model.known["labels"][works]] = -np.inf
    return logits


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.astype(np.float64).clip(min=1e-38))
