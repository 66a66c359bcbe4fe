"""The warning that goes with an attribution, in the same words wherever it is shown."""

from typing import Any


def warning(result: dict[str, Any]) -> str | None:
    """A sentence for one of `predict`'s results, unless its verdict is "known"."""
    if result["verdict"] == "foreign":
        return "This is not like the collection at all, so do not rely on the answer."
    if result["verdict"] == "novel":
        what = "by none of the known painters" if result["task"] == "artist" else f"of no known {result['task']}"
        return f"This is probably {what}: {result['novelty']:.0%} of known works look more familiar."
    return None
