"""The report: a static site that opens from disk. The pages in static/ are fixed, and read everything from data.js."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.attribution import staleness
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.audit import doubtful, duplicates
from scmfa.attribution.classifier import Predictions
from scmfa.attribution.evaluate import Evaluation, stored_evaluation
from scmfa.attribution.model import Model
from scmfa.attribution.scores import precision_of
from scmfa.attribution.verdicts import verdicts, warning
from scmfa.dataset.collection import Collection
from scmfa.dataset.splits import number_labels
from scmfa.embedding.dataset import Dataset
from scmfa.influence.graph import Resemblance
from scmfa.influence.similar import similar_works
from scmfa.influence.styles import style_plane
from scmfa.maps.influence import CLUSTERS, THRESHOLD, Embeddings, compute_embeddings
from scmfa.plots.figures import save_figure
from scmfa.plots.influence import styles_figure
from scmfa.storage.files import key_of
from scmfa.storage.outputs import Outputs
from scmfa.storage.provenance import is_current
from scmfa.storage.workspace import Workspace
from scmfa.web.columns import shown_columns
from scmfa.web.pictures import write_pictures

log = logging.getLogger("scmfa")
_SIMILAR = 8
_CANDIDATES = 3
_TYPICAL_WORKS = 3
_PAIRS_OF_WORKS = 3
_MOST_EDGES = 1000
_DOUBT_KEYS = ("task", "label", "label_probability", "suggested", "probability")  # a work's key may be a path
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

    Parameters
    ----------
    workspace, collection
        As for `train`.
    show : str or sequence of str
        Columns to send besides the painter, title, date, medium, accession number and trained tasks.

    Returns
    -------
    report : Report
        `page` is the file to open, and its folder is the whole site. `sent` and `left_out` divide the columns.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, write_report
    >>> write_report(Workspace(), Collection.load("paintings/paintings.csv")).page.name
    'index.html'
    """
    titles = {"painting91": "Painting-91", "table": collection.path.stem}
    title, collection = titles.get(collection.kind, collection.path.name), workspace.named(collection)
    sent = shown_columns(collection, sorted(header["task"] for header in workspace.model_headers()), show)
    left_out = [name for name in collection.labels if name not in sent]
    # The other columns go before anything is computed, so that no view can draw on them.
    collection = replace(collection, labels={name: collection.labels[name] for name in sent})
    pages = {page.name: page.read_text("utf-8") for page in resources.files("scmfa.web").joinpath("static").iterdir()}

    def write(folder: Path, outputs: Outputs) -> None:
        for name in ("index.html", "data.js"):  # under another name, they would leave old captions on new pictures
            outputs.require_free(workspace.path / "report" / name)
        data = said | _answers_and_audit(embeddings, outdated)
        with workspace.runner.blas(1):
            data["similar"] = similar_works(embeddings.appearance, dataset.groups, _SIMILAR)
            data |= _influence(embeddings, folder, **options)
        data["palettes"], data["wall"] = write_pictures(
            folder, dataset.sources, embeddings.appearance, workspace.runner
        )
        # Browsers parse a JSON string faster than the same data as a script, and ASCII survives any declared charset.
        text = json.dumps(json.dumps(data, separators=(",", ":"), allow_nan=False))
        for name, content in (pages | {"data.js": f"const REPORT = JSON.parse({text});\n"}).items():
            (folder / name).write_text(content, "utf-8")

    with workspace.writing():
        embeddings, options = compute_embeddings(workspace, collection), workspace.state().get("influence", {})
        dataset, models = embeddings.dataset, embeddings.models
        outdated, stored = (
            staleness.outdated_models(models, dataset),
            ((m, stored_evaluation(workspace, m.task)) for m in models),
        )
        said: dict[str, Any] = {
            "title": title,
            "files": dataset.collection.names,
            "captions": [record.caption() for record in dataset.collection.records],
            "columns": _columns(dataset.collection),
            "evaluations": [_evaluation(each, model, dataset) for model, each in stored if each],
        }
        request = key_of(said, outdated, options, pages, embeddings.appearance, [model.id for model in models])
        folder = workspace.write_result("report", dataset.provenance() | {"request": request}, write)
    return Report(folder / "index.html", len(dataset), dataset.skipped(), sent, left_out)


def _columns(collection: Collection) -> list[dict[str, Any]]:
    numbered = {name: number_labels(cells) for name, cells in collection.labels.items()}
    return [
        {"name": name, "names": names, "codes": codes.tolist()} for name, (names, codes) in numbered.items() if names
    ]


def _answers_and_audit(embeddings: Embeddings, outdated: dict[str, str]) -> dict[str, Any]:
    dataset, rows, answers, doubts = embeddings.dataset, np.arange(len(embeddings.dataset)), [], []
    number = {name: work for work, name in enumerate(dataset.collection.names)}
    for model in embeddings.models:
        found = predict_rows(model, dataset, rows)
        warnings = {"warnings": _warnings(model, found, dataset.profiles(rows)), "outdated": outdated.get(model.task)}
        answers.append(_answers(model, found.probabilities, found.held_out) | warnings)
        doubts += doubtful(dataset, model, rows, found.probabilities)
    audit = {
        "duplicates": [[number[name] for name in names] for names in duplicates(dataset)],
        "doubtful": [{"work": number[doubt["file"]]} | {key: doubt[key] for key in _DOUBT_KEYS} for doubt in doubts],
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


def _warnings(model: Model, answers: Predictions, profiles: np.ndarray) -> dict[int, str]:
    """What `predict` would warn of, for the works that it would warn of."""
    texts = (warning(model.task, *each) for each in zip(*verdicts(model, answers, profiles), strict=True))
    return {work: text for work, text in enumerate(texts) if text}


def _evaluation(stored: Evaluation, model: Model, dataset: Dataset) -> dict[str, Any]:
    """The evaluation with its works found again, renamed or not. Of one that is not current, only a notice."""
    if not is_current(stored.provenance, staleness.of_evaluation(dataset, model.task, model.id)):
        retrain = staleness.is_outdated(model, dataset)
        notice = f"The last {model.task} scores are not of the stored model and these works and labels. Run: "
        log.warning(notice := notice + "scmfa train, then " * retrain + "scmfa evaluate")
        return {"task": model.task, "split": "out of date", "outdated": notice}
    by_digest = {digest: work for work, digest in enumerate(dataset.digests)}
    by_file = {file: work for work, file in enumerate(zip(dataset.collection.names, dataset.digests, strict=True))}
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
    embeddings: Embeddings,
    folder: Path,
    threshold: float = THRESHOLD,
    clusters: int = CLUSTERS,
    task: str | None = None,
) -> dict[str, Any]:
    """The graph and the styles, with the options that `influence` was last given."""
    column = task if task in embeddings.dataset.collection.labels else embeddings.graph_column()
    data: dict[str, Any] = {}
    if classes := embeddings.resemblance(column):
        data["influence"] = _graph(classes, threshold) | {"column": column}
    if styles := embeddings.resemblance("style"):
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
