"""Whether an attribution can be relied on, and the warning that goes with it wherever it is shown."""

import numpy as np

from scmfa.learning.strangeness import strangeness
from scmfa.workflow import store
from scmfa.workflow.model import Answers, Model

NOVEL = 0.95  # one in twenty of the known works look this unfamiliar, when held out
# A picture is foreign when it is strange to the collection, and few known works are both so strange and so novel.
STRANGE, JOINT_SHARE = 0.8, 0.02


def verdicts(model: Model, answers: Answers, profiles: np.ndarray) -> tuple[list[str], list[float]]:
    """For each answered picture, "known", "novel" or "foreign", and its novelty."""
    novelty = model.novelty(answers)
    strange = strangeness(store.unnest("strangeness", model.space.arrays), profiles)
    foreign = (strange > STRANGE) & ((1 - strange) * (1 - novelty) < JOINT_SHARE) & ~answers.held_out
    return np.select([foreign, novelty > NOVEL], ["foreign", "novel"], "known").tolist(), novelty.tolist()


def warning(task: str, verdict: str, novelty: float) -> str | None:
    """A sentence, unless the verdict is "known"."""
    if verdict == "foreign":
        return "This is not like the collection at all, so do not rely on the answer."
    if verdict == "novel":
        what = "by none of the known painters" if task == "artist" else f"of no known {task}"
        return f"This is probably {what}: {min(novelty, 0.99):.0%} of known works look more familiar."
    return None
