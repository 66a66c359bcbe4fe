"""Whether an attribution can be relied on, and the warning that goes with it wherever it is shown."""

import numpy as np

from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.learning.novelty import USUAL_THRESHOLD, class_similarities, is_close_view, novelty_of
from scmfa.learning.outliers import picture_outlier_score

# A picture is foreign when it is an outlier of the collection, and few known works are both so outlying and so novel.
OUTLYING, JOINT_SHARE = 0.8, 0.02


def verdicts(model: Classifier, found: Predictions, profiles: np.ndarray) -> tuple[list[str], list[float]]:
    """For each answered picture, "known", "novel" or "foreign", and its novelty."""
    (unknown, novelty), outlying = novel(model, found), picture_outlier_score(model.outliers, profiles)
    foreign = (outlying > OUTLYING) & ((1 - outlying) * (1 - novelty) < JOINT_SHARE) & ~found.held_out
    return np.select([foreign, unknown], ["foreign", "novel"], "known").tolist(), novelty.tolist()


def novel(model: Classifier, found: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """Which answered pictures (m,) may have none of the known labels, and their novelty (m,)."""
    novelty = model.head.novelty(found.embedding)
    if model.novelty:
        similarity = class_similarities(model.novelty, found.appearance).max(axis=1)
        similarity[found.held_out] = model.known["similarity"][found.known[found.held_out]]
        novelty = novelty_of(model.novelty, novelty, similarity)
        new = np.flatnonzero(~found.held_out)
        novelty[new[is_close_view(model.known["appearance"], found.appearance[new])]] = 0
    # A poor picture of any work looks less familiar, so under full doubt it must be twice as rare to raise the warning.
    return 1 - novelty < (1 - model.novelty.get("threshold", USUAL_THRESHOLD)) * (1 - found.doubt / 2), novelty


def warning(task: str, verdict: str, novelty: float) -> str | None:
    """A sentence, unless the verdict is "known"."""
    if verdict == "foreign":
        return "This is not like the collection at all, so do not rely on the answer."
    if verdict == "novel":
        what = "by none of the known painters" if task == "artist" else f"of no known {task}"
        return f"This may be {what}: {min(novelty, 0.99):.0%} of known works look more familiar."
    return None
