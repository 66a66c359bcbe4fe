"""Whether an attribution can be relied on, and the warning that goes with it wherever it is shown."""

from typing import Any

import numpy as np

from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.learning.novelty import USUAL_THRESHOLD, class_similarity, is_close_view, novelty_of
from scmfa.learning.outliers import outlier_score

# A picture is foreign when it is an outlier of the collection, and few known works are both so outlying and so novel.
OUTLYING, JOINT_SHARE = 0.8, 0.02


def verdicts(model: Classifier, found: Predictions, profiles: np.ndarray) -> tuple[list[str], list[float]]:
    """For each answered picture, "known", "novel" or "foreign", and its novelty."""
    novelty, outlying = _novelty(model, found), outlier_score(model.outliers, profiles)
    foreign = (outlying > OUTLYING) & ((1 - outlying) * (1 - novelty) < JOINT_SHARE) & ~found.held_out
    novel = novelty > _threshold(model, found.doubt)
    return np.select([foreign, novel], ["foreign", "novel"], "known").tolist(), novelty.tolist()


def unknown_label_rates(model: Classifier, found: Predictions, truth: np.ndarray) -> dict[str, Any]:
    """How often the warning of an unknown label is right and wrong, if the model could leave labels out.

    It is wrong on those answered works whose class numbers `truth` (m,) are the model's.
    """
    if "strangers" not in model.novelty or not (known := truth < len(model.classes)).any():
        return {}
    caught = model.novelty["strangers"] > _threshold(model)
    alarms = (_novelty(model, found) > _threshold(model, found.doubt))[known]
    rates = {"caught": float(caught.mean()), "false_alarms": float(alarms.mean())}
    return {"unknown_labels": rates | {"n_unknown": len(caught), "n_known": len(alarms)}}


def warning(task: str, verdict: str, novelty: float) -> str | None:
    """A sentence, unless the verdict is "known"."""
    if verdict == "foreign":
        return "This is not like the collection at all, so do not rely on the answer."
    if verdict == "novel":
        what = "by none of the known painters" if task == "artist" else f"of no known {task}"
        return f"This is probably {what}: {min(novelty, 0.99):.0%} of known works look more familiar."
    return None


def _novelty(model: Classifier, found: Predictions) -> np.ndarray:
    novelty = model.head.novelty(found.embedding)
    if model.novelty:
        similarity = class_similarity(model.novelty, found.appearance)
        similarity[found.held_out] = model.known["similarity"][found.known[found.held_out]]
        novelty = novelty_of(model.novelty, novelty, similarity)
        novelty[is_close_view(model.known["appearance"], found.appearance) & ~found.held_out] = 0
    return novelty


def _threshold(model: Classifier, doubt: np.ndarray | float = 0.0) -> np.ndarray:
    """A poor picture of any work looks less familiar, so under full doubt half as many would raise the warning."""
    return 1 - (1 - model.novelty.get("threshold", np.array(USUAL_THRESHOLD))) * (1 - doubt / 2)
