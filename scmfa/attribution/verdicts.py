"""Whether an attribution can be relied on, and the warning that goes with it wherever it is shown."""

import numpy as np

from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.learning.novelty import class_similarity, is_close_view, novelty_of
from scmfa.learning.outliers import outlier_score

NOVEL = 0.95  # one in twenty of the known works look this unfamiliar, when held out
# A picture is foreign when it is an outlier of the collection, and few known works are both so outlying and so novel.
OUTLYING, JOINT_SHARE = 0.8, 0.02


def verdicts(model: Classifier, found: Predictions, profiles: np.ndarray) -> tuple[list[str], list[float]]:
    """For each answered picture, "known", "novel" or "foreign", and its novelty."""
    novelty, outlying = model.head.novelty(found.embedding), outlier_score(model.outliers, profiles)
    if model.novelty:
        similarity = class_similarity(model.novelty, found.appearance)
        similarity[found.held_out] = model.known["similarity"][found.known[found.held_out]]
        novelty = novelty_of(model.novelty, novelty, similarity)
        novelty[is_close_view(model.known["appearance"], found.appearance) & ~found.held_out] = 0
    foreign = (outlying > OUTLYING) & ((1 - outlying) * (1 - novelty) < JOINT_SHARE) & ~found.held_out
    return np.select([foreign, novelty > NOVEL], ["foreign", "novel"], "known").tolist(), novelty.tolist()


def warning(task: str, verdict: str, novelty: float) -> str | None:
    """A sentence, unless the verdict is "known"."""
    if verdict == "foreign":
        return "This is not like the collection at all, so do not rely on the answer."
    if verdict == "novel":
        what = "by none of the known painters" if task == "artist" else f"of no known {task}"
        return f"This is probably {what}: {min(novelty, 0.99):.0%} of known works look more familiar."
    return None
