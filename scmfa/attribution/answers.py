"""A model's predictions as the results that `predict` gives."""

from typing import Any

import numpy as np

from scmfa.attribution.claims import Claim, judge_claim
from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.attribution.dating import date_answers
from scmfa.attribution.verdicts import verdicts
from scmfa.encoders.fusion import unit_rows

Result = dict[str, Any]
NEAREST = 5
_POOR = 0.5  # the doubt past which the user is told why an answer is flatter


def describe(
    model: Classifier, found: Predictions, profiles: np.ndarray, top: int, claim: Claim | None = None
) -> list[Result]:
    """The attribution of each answered picture, with the `claim` if it is about this model's task."""
    answers = date_answers(model, found.probabilities) if model.is_date else _labels(model, found, top)
    verdict, novelty = verdicts(model, found, profiles)
    resemblance = unit_rows(found.appearance) @ unit_rows(model.known["appearance"]).T
    results = [
        {"task": model.task}
        | answer
        | {"novelty": novelty[row], "verdict": verdict[row], "held_out": bool(found.held_out[row])}
        | {"poor_picture": bool(found.doubt[row] > _POOR)}
        | {"nearest": _nearest(model, resemblance[row], found.known[row])}
        for row, answer in enumerate(answers)
    ]
    if claim and claim.task == model.task:
        for row, judged in enumerate(judge_claim(model, found, claim.label, results)):
            results[row]["claim"] = judged | {"nearest": _nearest(model, resemblance[row], found.known[row], claim)}
    return results


def _labels(model: Classifier, found: Predictions, top: int) -> list[Result]:
    answers = []
    for chances, plausible in zip(
        found.probabilities, model.head.plausible(found.probabilities, found.doubt), strict=True
    ):
        order = np.argsort(-chances, kind="stable")
        answers.append(
            {
                "label": model.classes[order[0]],
                "probability": float(chances[order[0]]),
                "candidates": [{"label": model.classes[c], "probability": float(chances[c])} for c in order[:top]],
                "plausible": [model.classes[c] for c in order if plausible[c]],
            }
        )
    return answers


def _nearest(model: Classifier, resemblance: np.ndarray, own: int, claim: Claim | None = None) -> list[Result]:
    """One image of each of the training works that look most alike, but for the picture's `own` work."""
    labels, groups, order = model.known["labels"], model.known["groups"], np.argsort(-resemblance)
    if claim:
        order = order[labels[order] == model.class_number(claim.label)]
    if own >= 0:
        order = order[groups[order] != groups[own]]
    return [
        {"file": model.names[work], "label": model.classes[labels[work]], "score": float(resemblance[work])}
        for work in order[np.sort(np.unique(groups[order], return_index=True)[1])][:NEAREST]
    ]
