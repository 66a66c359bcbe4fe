"""A result of `predict` in plain sentences, which the terminal, the app and the claim's page all show."""

from collections.abc import Sequence
from typing import Any, TypedDict

from scmfa.attribution.claim_scores import FEWEST_GENUINE, FEWEST_OTHERS
from scmfa.attribution.claims import RARE
from scmfa.attribution.dating import date_in_words
from scmfa.attribution.verdicts import warning

Result = dict[str, Any]
_POOR = "The picture is blurred, grey or otherwise unlike the collection's, so the answer is more cautious."
_UPRIGHT = 0.005  # of the image, within which a crop's edges count as level


class Words(TypedDict):
    headline: str
    notes: list[str]
    warnings: list[str]
    claim: list[str]


def in_words(result: Result) -> Words:
    """The answer, what it was made from, the reasons to doubt it, and the claim's finding followed by its grounds."""
    return {
        "headline": _headline(result),
        "notes": about_the_picture([result]) + answer_notes(result),
        "warnings": warnings_of(result),
        "claim": _claim(result) if "claim" in result else [],
    }


def warnings_of(result: Result) -> list[str]:
    found = warning(result["task"], result["verdict"], result["novelty"]), result.get("date_warning")
    return list(filter(None, found))


def about_the_picture(results: Sequence[Result]) -> list[str]:
    """What the results about one image share: the part that was used, the work that it shows, and its quality."""
    notes = []
    for result in results:
        if corners := result.get("crop"):
            notes.append(f"Only part of the image was used (crop {crop_as_typed(corners)}).")
        if work := result.get("same_work"):
            notes.append(
                f"This shows a work in the collection{', mirrored' * work.get('mirrored', False)}: {work_name(work)}."
            )
        if result.get("poor_picture"):
            notes.append(_POOR)
    return list(dict.fromkeys(notes))


def answer_notes(result: Result) -> list[str]:
    """What the catalogue says of the work that the picture shows, and whether the model learned from that."""
    notes, noun = [], _noun(result)
    if work := result.get("same_work"):
        label = work["label"] or (work.get("attribution") if result["task"] == "artist" else None)
        given = f"its {noun} as {label.removesuffix('.')}" if label else f"it no {noun}"
        notes.append(f"The catalogue gives {given}.")
    if result["held_out"]:
        notes.append("The model learned from this work, so this is its answer with the work held out.")
    return notes


def work_name(work: Result) -> str:
    return work.get("caption") or work["file"]


def crop_as_typed(corners: list[list[float]]) -> str:
    """As `--crop` takes it: left, top, right and bottom, or else the four corners."""
    (left, top), (right, also_top), (also_right, bottom), (also_left, also_bottom) = corners
    skew = top - also_top, right - also_right, bottom - also_bottom, left - also_left
    numbers = [left, top, right, bottom] if max(map(abs, skew)) < _UPRIGHT else [n for each in corners for n in each]
    return ",".join(f"{round(number, 3):g}" for number in numbers)


def percent(share: float) -> str:
    """No evidence of this kind makes anything certain or impossible."""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def _noun(result: Result) -> str:
    """A column of dates may have any header, such as "Dated"."""
    return "date" if "estimate" in result else "painter" if result["task"] == "artist" else result["task"]


def _headline(result: Result) -> str:
    if "estimate" in result:
        return f"Closest to works of {date_in_words(result)}"
    label = result["label"] if result["task"] == "artist" else f"the {result['task']} {result['label']}"
    # The probability is among the known labels, which says nothing once the work is probably of none of them.
    return f"Closest to {label}" + f" ({percent(result['probability'])})" * (result["verdict"] == "known")


def _claim(result: Result) -> list[str]:
    claim, is_painter = result["claim"], result["task"] == "artist"
    label, rival, noun = claim["label"], claim["rival"], _noun(result)
    own = f"by {label}" if is_painter else f"of the {noun} {label}"
    others = "by other painters" if is_painter else f"of another {noun}"
    others += f", each judged by a model that never learned its {noun}" if claim["left_out"] else ""
    finding = {
        "consistent": f"The picture is consistent with the accepted works {own}.",
        "doubtful": f"The picture is unlike the accepted works {own}.",
        "inconclusive": f"The evidence on {label} is inconclusive: {_why_inconclusive(result)}.",
        "too few works": f"There are too few works to tell whether this is {own}.",
    }[claim["finding"]]
    if claim["too_few"]:
        have = f"{claim['genuine_works']:,} {own} and {claim['other_works']:,} others"
        needed = (
            f"{FEWEST_GENUINE} and {FEWEST_OTHERS}, of three or more {'painters' if is_painter else 'labels'} in all"
        )
        grounds = [f"The works to compare it with are {have}. It takes {needed}."]
    else:
        grounds = [
            f"Of {claim['genuine_works']:,} accepted works {own}, each judged by a model that never saw it, "
            f"{_share(claim['genuine_below'])} score lower than this picture.",
            f"Of {claim['other_works']:,} works {others}, {_share(claim['others_above'])} score as high.",
        ]
    fit = "better" if rival["probability"] > claim["probability"] else "less well"
    odds = f"{percent(rival['probability'])} against {percent(claim['probability'])}"
    sentences = [finding, *grounds, f"The closest rival, {rival['label']}, fits {fit} ({odds})."]
    if about_date := claim.get("date_warning"):
        sentences.append(about_date)
    return sentences


def _why_inconclusive(result: Result) -> str:
    claim = result["claim"]
    if result["verdict"] == "foreign":
        return "the picture is not like the collection at all"
    if claim["genuine_below"] <= RARE:
        return "most other works score lower, but nearly all the accepted ones score higher"
    if claim["others_above"] > RARE:
        return "the score is usual for the accepted works, but others reach it too"
    if claim.get("date_warning"):
        return "the score fits, but the date does not"
    if result["verdict"] == "novel":
        return "the score fits, but the picture is unlike most known works"
    return f"the score fits, but {claim['rival']['label']} fits much better"


def _share(share: float) -> str:
    return "none" if share == 0 else "all" if share == 1 else percent(share)
