"""Write docs/api.md from the docstrings of the package's exports. Run: python docs/make_api.py"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import scmfa

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

Everything here is importable from `scmfa`, and loads on first use. Warnings go to the logger `scmfa`. The estimators
also have scikit-learn's usual methods, and their `fit` returns the estimator.

The examples run in the folder that `scmfa demo` makes, and [the Python page](python.md) has longer ones.
`python docs/make_api.py` writes this page from the docstrings."""
# The methods that are meant for users. The others serve the package itself, and may change.
METHODS = {
    "FisherEncoder": "fit transform",
    "BagOfFeatures": "fit transform",
    "MarginalFisherAnalysis": "fit transform",
    "CompleteKernelMFA": "fit transform",
    "DiscriminativeDictionary": "fit transform",
    "SCMFAClassifier": "fit predict predict_proba",
    "PresetEncoder": "fit transform",
    "Collection": "load subset",
    "Model": "load save predict",
    "ImageIndex": "build open load save add remove query search recommend average_precision",
    "Config": "preset load",
    "Corrections": "correct withdraw dismiss undo entries export",
    "Shortlists": "all save add remove delete export",
    "Workspace": "collection model_path cache_usage clear_cache",
}


def documented() -> Iterator[tuple[str, Any]]:
    """Each export by name, followed by its methods."""
    for name in scmfa.__all__:
        yield name, (export := getattr(scmfa, name))
        yield from ((f"{name}.{method}", getattr(export, method)) for method in METHODS.get(name, "").split())


def sections(subject: Any) -> dict[str, str]:
    """A numpydoc docstring by heading. The text before the first is under ""."""
    parts = re.split(r"\n\n(\w+)\n-{3,}\n", inspect.getdoc(subject) or "")
    return dict(zip(["", *parts[1::2]], parts[::2], strict=True))


def entries(section: str) -> Iterator[tuple[list[str], str, str]]:
    """The names, type and description of each entry of a section such as Parameters."""
    for heading, description in re.findall(r"^(\S.*)((?:\n .*)+)", section, re.MULTILINE):
        names, _, kind = heading.partition(" : ")
        yield names.split(", "), kind, " ".join(description.split())


def parameters(subject: Any) -> list[inspect.Parameter]:
    found = inspect.signature(subject).parameters.values()
    return [each.replace(annotation=each.empty) for each in found if each.name != "self"]


def describe(name: str, subject: Any) -> Iterator[str]:
    parts = sections(subject)
    yield f"{'###' if '.' in name else '##'} {name}"
    if "Parameters" in parts or not inspect.isclass(subject):
        yield f"`{name}{inspect.Signature(parameters(subject))}`"
    yield parts.pop("")
    for heading, text in parts.items():
        if heading == "Examples":
            yield f"```pycon\n{text}\n```"
        else:
            rows = (f"| `{'`, `'.join(names)}` | {kind} | {meaning} |" for names, kind, meaning in entries(text))
            yield "\n".join([f"| {heading} | Type | Meaning |", "|---|---|---|", *rows])


def page() -> str:
    contents = ", ".join(f"[`{name}`](#{name.lower()})" for name in scmfa.__all__)
    return "\n\n".join([INTRODUCTION, contents, *(part for each in documented() for part in describe(*each))]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
