"""The report: a static site that opens from disk. The pages in static/ are fixed, and read everything from data.js."""

import json
import re
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.collection.collection import Collection
from scmfa.collection.splits import number_labels
from scmfa.influence.graph import Resemblance
from scmfa.influence.similar import similar_works
from scmfa.influence.styles import style_plane
from scmfa.report.folder import replacing
from scmfa.report.influence_plots import styles_figure
from scmfa.report.pictures import write_pictures
from scmfa.report.plots import save_figure
from scmfa.workflow.audit import doubtful, duplicates
from scmfa.workflow.evaluate import Evaluation, stored_evaluation
from scmfa.workflow.folder_tasks import named
from scmfa.workflow.influence import CLUSTERS, THRESHOLD, Survey
from scmfa.workflow.model import Model
from scmfa.workflow.tasks import USUAL_TASKS
from scmfa.workflow.works import Works
from scmfa.workflow.workspace import Workspace

_SIMILAR = 8
_CANDIDATES = 3
_TYPICAL_WORKS = 3
_PAIRS_OF_WORKS = 3
_MOST_EDGES = 1000
_ABSOLUTE_PATH = re.compile(r"/[^/]+/|[A-Za-z]:[\\/]|\\\\|file:|~/")
_SPLITS = {"painting91": "official split", "given": "given split", "cv": "cross-validated", "by-artist": "by artist"}


@dataclass(frozen=True)
class Report:
    """`page` is the file to open. Its folder is the whole site."""

    page: Path
    images: int
    skipped: list[dict[str, str]]


def write_report(workspace: Workspace, collection: Collection) -> Report:
    """Write the workspace's report folder, with whatever its models and evaluations say of the collection."""
    target, titles = workspace.path / "report", {"painting91": "Painting-91", "table": collection.path.stem}
    with workspace.writing(), replacing(target) as folder:
        survey = Survey.take(workspace, named(workspace, collection))
        works = survey.works
        palettes, wall = write_pictures(folder, works.sources, survey.appearance, workspace.runner)
        stored = ((model, stored_evaluation(workspace, model.task)) for model in survey.models)
        evaluations = [each for model, each in stored if each and each.model == model.id]
        data = {
            "title": titles.get(collection.kind, collection.path.name),
            "files": _files(works.collection),
            "columns": _columns(survey),
            "palettes": palettes,
            "wall": wall,
            "evaluations": [shown for each in evaluations if (shown := _evaluation(each, works))],
            **_answers_and_audit(workspace, survey),
        }
        with workspace.runner.blas(1):
            data["similar"] = similar_works(survey.appearance, works.groups, _SIMILAR)
            data |= _influence(survey, folder, **workspace.state().get("influence", {}))
        # Browsers parse a JSON string faster than the same data as a script, and ASCII survives any declared charset.
        text = json.dumps(json.dumps(data, separators=(",", ":"), allow_nan=False))
        (folder / "data.js").write_text(f"const REPORT = JSON.parse({text});\n", encoding="ascii")
        for page in resources.files("scmfa.report").joinpath("static").iterdir():
            (folder / page.name).write_bytes(page.read_bytes())
    return Report(target / "index.html", len(works), works.skipped())


def _files(collection: Collection) -> list[str]:
    """The works' names. Where images share no folder but the root, a name spells out a whole path, and is cut."""
    whole = (
        len(path.parts) == name.count("/") + 2 for path, name in zip(collection.paths, collection.names, strict=True)
    )
    return [name.rpartition("/")[2] if cut else name for name, cut in zip(collection.names, whole, strict=True)]


def _columns(survey: Survey) -> list[dict[str, Any]]:
    """The label columns, the one that captions works first. A column of paths on the user's machine is left out."""
    labels = survey.works.collection.labels
    tasks = [*USUAL_TASKS, *(model.task for model in survey.models)]
    columns = []
    for column in dict.fromkeys(name for name in (*tasks, *labels) if name in labels):
        names, codes = number_labels(labels[column])
        if names and (column in tasks or not any(map(_ABSOLUTE_PATH.match, names))):
            columns.append({"name": column, "names": names, "codes": codes.tolist()})
    return columns


def _answers_and_audit(workspace: Workspace, survey: Survey) -> dict[str, Any]:
    number = {name: work for work, name in enumerate(survey.works.collection.names)}
    answers, doubts = [], []
    for model in survey.models:
        works, rows = survey.works, np.arange(len(survey.works))
        found = model.answers(workspace, works, rows)
        answers.append(_answers(model, found.probabilities, found.held_out))
        doubts += doubtful(works, model, rows, found.probabilities)
    audit = {
        "duplicates": [[number[name] for name in names] for names in duplicates(survey.works)],
        "doubtful": [{"work": number[doubt.pop("file")], **doubt} for doubt in doubts],
    }
    return {"answers": answers, "audit": audit}


def _answers(model: Model, probabilities: np.ndarray, held_out: np.ndarray) -> dict[str, Any]:
    candidates = np.argsort(-probabilities, axis=1, kind="stable")[:, :_CANDIDATES]
    return {
        "task": model.task,
        "classes": model.classes,
        "candidates": candidates.tolist(),
        "percents": np.rint(100 * np.take_along_axis(probabilities, candidates, axis=1)).astype(int).tolist(),
        "held_out": held_out.astype(int).tolist(),
    }


def _evaluation(stored: Evaluation, works: Works) -> dict[str, Any] | None:
    """The evaluation with its works found again, renamed or not. None if it is of another collection."""
    by_digest = {digest: work for work, digest in enumerate(works.digests)}
    by_file = {file: work for work, file in enumerate(zip(works.collection.names, works.digests, strict=True))}
    found = np.array([by_file.get(f, by_digest.get(f[1], -1)) for f in zip(stored.names, stored.digests, strict=True)])
    present, scores = found >= 0, stored.scores
    if present.mean() <= 0.5:
        return None
    low, high = scores["interval"]
    figures = [(scores["accuracy"], f"correct, of {scores['n_test']:,} works (95% interval: {low:.1%} to {high:.1%})")]
    if len(stored.classes) > 5:
        figures.append((scores["top5"], "among the first five"))
    for key, meaning in (("without_duplicates", "without duplicates"), ("unseen_painters", "on unseen painters")):
        if key in scores:
            figures.append((scores[key]["accuracy"], meaning))
    return {
        "task": stored.task,
        "split": f"{_SPLITS[scores['split']]}, {scores['preset']}",
        "scores": figures,
        "classes": stored.classes,
        "works": found[present].tolist(),
        "truth": np.array(stored.truth)[present].tolist(),
        "predicted": np.array(stored.predicted)[present].tolist(),
    }


def _influence(
    survey: Survey, folder: Path, threshold: float = THRESHOLD, clusters: int = CLUSTERS, task: str | None = None
) -> dict[str, Any]:
    """The graph and the styles, with the options that `influence` was last given."""
    column = task if task in survey.works.collection.labels else survey.graph_column()
    data: dict[str, Any] = {}
    if classes := survey.resemblance(column):
        data["influence"] = _graph(classes, threshold) | {"column": column}
    if styles := survey.resemblance("style"):
        plane, nodes = style_plane(styles.names, styles.classes.means, clusters), _nodes(styles)
        save_figure(styles_figure(plane), folder / "styles.png")
        data["styles"] = [[nodes[styles.names.index(name)] for name in names] for names in plane.clusters]
    return data


def _graph(classes: Resemblance, threshold: float) -> dict[str, Any]:
    """Every edge that the slider can reach. Its steps are hundredths, and an edge has its stability at each."""
    strengths = classes.ranked_pairs()[1]
    highest = int(np.floor(100 * strengths[0]))
    crowded = int(np.ceil(100 * strengths[_MOST_EDGES])) if len(strengths) > _MOST_EDGES else 0
    lowest = min(max(crowded, 0), highest)
    edges = [
        {
            "source": link.source,
            "target": link.target,
            "dated": link.dated,
            "correlation": link.correlation,
            "works": link.works,
            "stability": np.rint(100 * link.stability(np.arange(lowest, 101) / 100)).astype(int).tolist(),
        }
        for link in classes.links(min(lowest / 100, strengths[0]), _PAIRS_OF_WORKS)[:_MOST_EDGES]
    ]
    if threshold > strengths[0]:  # The view never opens empty, but with a link for every other class.
        threshold = np.floor(100 * strengths[(len(classes.names) - 1) // 2]) / 100
    start = int(np.clip(round(100 * threshold), lowest, highest))
    return {"nodes": _nodes(classes), "order": classes.seriation(), "edges": edges, "lowest": lowest, "start": start}


def _nodes(classes: Resemblance) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "size": int(classes.sizes[label]),
            "year": round(year) if np.isfinite(year) else None,
            "works": classes.classes.typical_works(label, _TYPICAL_WORKS),
        }
        for label, (name, year) in enumerate(zip(classes.names, classes.years.tolist(), strict=True))
    ]
