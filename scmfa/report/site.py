"""The report: a static site that opens from disk. The pages in static/ are fixed, and read everything from data.js."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.splits import number_labels
from scmfa.features.profile import profile
from scmfa.influence.graph import Resemblance
from scmfa.influence.similar import similar_works
from scmfa.influence.styles import style_plane
from scmfa.report.columns import shown_columns
from scmfa.report.influence_plots import styles_figure
from scmfa.report.pictures import write_pictures
from scmfa.report.plots import save_figure
from scmfa.workflow import provenance
from scmfa.workflow.audit import doubtful, duplicates
from scmfa.workflow.evaluate import Evaluation, stored_evaluation
from scmfa.workflow.folder_tasks import named
from scmfa.workflow.influence import CLUSTERS, THRESHOLD, Survey
from scmfa.workflow.model import Answers, Model
from scmfa.workflow.outputs import Outputs
from scmfa.workflow.scores import precision_of
from scmfa.workflow.verdicts import verdicts, warning
from scmfa.workflow.works import Works
from scmfa.workflow.workspace import Workspace

log = logging.getLogger("scmfa")
_SIMILAR = 8
_CANDIDATES = 3
_TYPICAL_WORKS = 3
_PAIRS_OF_WORKS = 3
_MOST_EDGES = 1000
_SPLITS = {"painting91": "official split", "given": "given split", "cv": "cross-validated", "by-artist": "by artist"}


@dataclass(frozen=True)
class Report:
    """`page` is the file to open, and its folder is the whole site. `sent` and `left_out` divide the columns."""

    page: Path
    images: int
    skipped: list[dict[str, str]]
    sent: list[str]
    left_out: list[str]


def write_report(workspace: Workspace, collection: Collection, *, show: str | Sequence[str] = ()) -> Report:
    """Write the workspace's report folder, with whatever its models and evaluations say of the collection.

    Of the columns, it holds the painter, title, date, medium and accession number, the trained tasks, and `show`.
    """
    target, titles = workspace.path / "report", {"painting91": "Painting-91", "table": collection.path.stem}
    collection = named(workspace, collection)
    sent = shown_columns(collection, sorted(header["task"] for header in workspace.model_headers()), show)
    left_out = [name for name in collection.labels if name not in sent]
    # The other columns go before anything is computed, so that no view can draw on them.
    collection = replace(collection, labels={name: collection.labels[name] for name in sent})
    with workspace.writing(), (outputs := Outputs(workspace.path)).replacing(target) as folder:
        for name in ("index.html", "data.js"):  # under another name, they would leave old captions on new pictures
            outputs.require_free(target / name)
        survey = Survey.take(workspace, collection)
        works = survey.works
        palettes, wall = write_pictures(folder, works.sources, survey.appearance, workspace.runner)
        stored = ((model, stored_evaluation(workspace, model.task)) for model in survey.models)
        data = {
            "title": titles.get(collection.kind, collection.path.name),
            "files": works.collection.names,
            "columns": _columns(works.collection),
            "palettes": palettes,
            "wall": wall,
            "evaluations": [_evaluation(each, model, works) for model, each in stored if each],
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
    return Report(target / "index.html", len(works), works.skipped(), sent, left_out)


def _columns(collection: Collection) -> list[dict[str, Any]]:
    numbered = {name: number_labels(cells) for name, cells in collection.labels.items()}
    return [
        {"name": name, "names": names, "codes": codes.tolist()} for name, (names, codes) in numbered.items() if names
    ]


def _answers_and_audit(workspace: Workspace, survey: Survey) -> dict[str, Any]:
    works, rows, runner = survey.works, np.arange(len(survey.works)), workspace.runner
    number = {name: work for work, name in enumerate(works.collection.names)}
    outdated, answers, doubts = provenance.outdated_models(survey.models, works), [], []
    sources = works.sources if survey.models else []
    profiles = np.array(list(runner.map(lambda source: profile(source.pixels()), sources, "Profiling")))
    for model in survey.models:
        found = model.answers(workspace, works, rows)
        warnings = {"warnings": _warnings(model, found, profiles), "outdated": outdated.get(model.task)}
        answers.append(_answers(model, found.probabilities, found.held_out) | warnings)
        doubts += doubtful(works, model, rows, found.probabilities)
    audit = {
        "duplicates": [[number[name] for name in names] for names in duplicates(works)],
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


def _warnings(model: Model, answers: Answers, profiles: np.ndarray) -> dict[int, str]:
    """What `predict` would warn of, for the works that it would warn of."""
    texts = (warning(model.task, *each) for each in zip(*verdicts(model, answers, profiles), strict=True))
    return {work: text for work, text in enumerate(texts) if text}


def _evaluation(stored: Evaluation, model: Model, works: Works) -> dict[str, Any]:
    """The evaluation with its works found again, renamed or not. Of one that is not current, only a notice."""
    if not provenance.is_current(stored.provenance, provenance.of_evaluation(works, model.task, model.id)):
        retrain = provenance.is_outdated(model, works)
        notice = f"The last {model.task} scores are not of the stored model and these works and labels. Run: "
        log.warning(notice := notice + "scmfa train, then " * retrain + "scmfa evaluate")
        return {"task": model.task, "split": "out of date", "outdated": notice}
    by_digest = {digest: work for work, digest in enumerate(works.digests)}
    by_file = {file: work for work, file in enumerate(zip(works.collection.names, works.digests, strict=True))}
    found = [by_file.get(file, by_digest[file[1]]) for file in zip(stored.names, stored.digests, strict=True)]
    scores = stored.scores
    figures = [(scores["accuracy"], f"correct, {precision_of(scores)}")]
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
        "works": found,
        "truth": stored.truth,
        "predicted": stored.predicted,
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
