"""A claim that a work has a certain label: which label is meant, and what its measured shares amount to."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from scmfa.attribution.claim_scores import claim_scores
from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.dataset.words import Words
from scmfa.errors import UserError

log = logging.getLogger("scmfa")
RARE = 0.05  # a score is unusual for a kind of work if no more than this share of them reach it


class Claim(NamedTuple):
    task: str
    label: str


def resolve_claim(models: Sequence[Classifier], typed: str) -> Claim:
    """The label that a user means: a painter, or else another model's label."""
    from scmfa.dataset.spellings import find_name, same_names

    labelling = sorted((model for model in models if not model.is_date), key=lambda model: model.task != "artist")
    if not labelling:
        raise UserError("A claim names a painter or another label, and this model gives years. Choose another --task.")
    if not typed.strip():
        raise UserError(f"The claim is empty. Give a name, such as {labelling[0].classes[0]!r}.")
    words = Words()
    model = next((each for each in labelling if same_names([typed], each.classes, words)[typed]), labelling[0])
    try:
        label = find_name(typed, model.classes, words)
    except UserError as error:
        raise UserError(
            f"{error} A claim can only be tested for a label that the {model.task} model learned."
        ) from None
    if not same_names([typed], [label], words)[typed]:
        log.warning("Taking %r to mean %s.", typed, label)
    return Claim(model.task, label)


def judge_claim(
    model: Classifier, found: Predictions, label: str, results: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """For each picture, the claim's scores, its probability and its closest rival's, and the `finding`."""
    judged = []
    for scores, chances, result in zip(claim_scores(model, found, label), found.probabilities, results, strict=True):
        own, rival = (float(chances[model.class_number(each["label"])]) for each in (scores, scores["rival"]))
        scores = scores | {
            "left_out": "strangers" in model.novelty,
            "probability": own,
            "rival": scores["rival"] | {"probability": rival},
        }
        judged.append(scores | {"finding": finding(scores, label in result["plausible"], result["verdict"])})
    return judged


def weigh_date(result: dict[str, Any]) -> dict[str, Any]:
    """A result from `note_dates`, whose claim is not consistent if the date is against it."""
    claim = result.get("claim", {})
    if claim.get("date_warning") and claim["finding"] == "consistent":
        return result | {"claim": claim | {"finding": "inconclusive"}}
    return result


def finding(scores: dict[str, Any], plausible: bool, verdict: str) -> str:
    """A claim is consistent if the score is usual for the painter and unusual for others, and doubtful if the reverse.

    Among many painters a few pass that test by chance, so the answer itself must agree too.
    """
    if scores["too_few"]:
        return "too few works"
    like_own, like_others = scores["genuine_below"] > RARE, scores["others_above"] > RARE
    if verdict == "foreign" or like_own == like_others:
        return "inconclusive"
    if like_others:
        # One genuine work in n + 1 scores below n others, so with few works more of the strangers must outscore it.
        return "doubtful" if scores["others_above"] > 2 / (scores["genuine_works"] + 1) else "inconclusive"
    return "consistent" if plausible and verdict == "known" else "inconclusive"
