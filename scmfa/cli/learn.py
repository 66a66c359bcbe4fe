"""The `check`, `train`, `evaluate` and `embed` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from scmfa.cli import options as o
from scmfa.cli import search
from scmfa.cli.terminal import print_json, print_skipped, print_table, say, warn
from scmfa.errors import UserError

if TYPE_CHECKING:
    from scmfa.attribution.evaluate import Evaluation
    from scmfa.attribution.train import Training
    from scmfa.config import Config
    from scmfa.dataset.collection import Collection
    from scmfa.storage.workspace import Workspace

_CLASSES_LISTED = 15
_DEEP = "--preset deep is right more often, above all on photographs, for one download of 1.5 GB and slower training."
_RATES = {"without_duplicates": "Without duplicates", "without_names": "Without the labels' names"}


def check(workspace: "Workspace", collection: "Collection", config: "Config | None", json: o.Json = False) -> None:
    """Show how a collection is read, before any long job. No image is opened."""
    from scmfa.dataset.check import check

    account = check(collection if workspace.folder_task(collection) else collection.named("artist"))
    if json:
        print_json(account.summary())
    else:
        say(*account.lines())


def train(
    workspace: "Workspace",
    collection: "Collection",
    config: "Config | None",
    task: o.Tasks = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite a model of another collection.")] = False,
    json: o.Json = False,
) -> None:
    """Learn to tell a collection's labels apart, or to date its works (--task date)."""
    from scmfa.attribution.tasks import column_names
    from scmfa.attribution.train import train
    from scmfa.dataset.check import check

    is_painters = collection.kind == "folders" and column_names(task) == ["artist"]
    for line in check(collection.named("artist") if is_painters else collection).short_lines():
        (warn if json else say)(line)
    training = train(workspace, collection, task, config, replace=replace)
    if json:
        print_json(training.summary())
    else:
        print_training(workspace, training)
        if config is None and all(model.config.name == "default" for model in training.models):
            say(_DEEP)
    print_skipped(training.dataset.skipped())


def evaluate(
    workspace: "Workspace",
    collection: "Collection",
    config: "Config | None",
    split: Annotated[
        str | None, Option(help="painting91, given, cv or by-artist. Default: given if there is one, or else cv.")
    ] = None,
    task: o.Tasks = None,
    retrieval: Annotated[bool, Option("--retrieval", help="Score the search instead of the attributions.")] = False,
    by: search.By = None,
    color_weight: search.ColorWeight = None,
    json: o.Json = False,
) -> None:
    """Measure accuracy, or the error in years, on works that the model did not learn from."""
    from scmfa.attribution.evaluate import evaluate, plot_evaluation

    if retrieval or by or color_weight is not None:
        return search.evaluate_search(workspace, collection, task, config, split, by, color_weight, json)
    with workspace.writing():
        evaluations = evaluate(workspace, collection, task, config, split=split)
        plots = [str(plot_evaluation(workspace, evaluation)) for evaluation in evaluations]
    if json:
        print_json({each.task: each.scores | {"plot": plot} for each, plot in zip(evaluations, plots, strict=True)})
    else:
        for evaluation, plot in zip(evaluations, plots, strict=True):
            print_evaluation(evaluation)
            say(f"  {'Confusion matrix' if evaluation.classes else 'Plot'}: {plot}", "")
    print_skipped(evaluations[0].skipped)


def embed(
    workspace: "Workspace",
    collection: "Collection",
    config: "Config | None",
    output: Annotated[Path, Option(metavar="FILE.npz", help="Where the arrays go.")],
    task: o.Tasks = None,
    vectors: Annotated[bool, Option(help="Include the full feature vectors, 0.5 MB a work with default.")] = True,
    where: o.Where = None,
    json: o.Json = False,
) -> None:
    """Save a collection's vectors and learned embeddings, with their file names."""
    from scmfa.attribution.embed import write_embedding
    from scmfa.storage.outputs import Outputs

    if output.suffix != ".npz":
        raise UserError(f"--output is a .npz file, not {output}. Change its name.")
    (outputs := Outputs(output.parent)).require_free(output)
    shapes: dict[str, tuple[int, ...]] = {}

    def save(new: Path) -> None:
        shapes.update(write_embedding(new, workspace, collection, task, config, vectors=vectors, **o.filters(where)))

    with workspace.writing():  # first, since the output may lie in a workspace that is yet to be made
        path = outputs.write(output, save)
    if json:
        print_json({"output": str(path), "arrays": shapes})
    else:
        say(f"Wrote {path}:")
        print_table(shapes.items())


def print_training(workspace: "Workspace", training: "Training") -> None:
    from scmfa.attribution.dating import scores_in_words
    from scmfa.dataset.dates import span_in_words

    noun = "images" if any(training.dataset.collection.same_work or ()) else "works"
    for task, facts in training.summary()["tasks"].items():
        scores, lacking = facts["cross_validation"], "date" if "years" in facts else "label"
        source = f"{facts['images']:,} {noun}" + f" ({facts['unlabelled']:,} more have no {lacking})" * bool(
            facts["unlabelled"]
        )
        if "years" in facts:
            say(f"{task}: learned the years {span_in_words(facts['years'])} from {source}. With each work held out:")
            print_table(scores_in_words(scores))
        else:
            copies = facts["images"] - scores["n_test"]
            say(
                f"{task}: learned {facts['classes']:,} labels from {source}.",
                *[f"  {copies:,} of them are copies of others, and count once."] * bool(copies),
                f"  Cross-validated accuracy: {_rate(scores)}",
            )
        say(f"  Model: {workspace.model_path(task)}")
    reasons = {"test": "marked test", "neither_part": "with a split that is neither train nor test"}
    if counts := [f"{count:,} {reasons[key]}" for key, count in training.summary()["left_out"].items() if count]:
        say(f"Works left out of training: {', '.join(counts)}.")


def print_evaluation(evaluation: "Evaluation") -> None:
    from scmfa.attribution.dating import scores_in_words
    from scmfa.dataset.text import label_noun

    scores = evaluation.scores
    say(f"{evaluation.task} ({scores['split']} split, {scores['preset']} preset)")
    if "mean_error" in scores:
        return print_table(scores_in_words(scores))
    rows = [("Accuracy", _rate(scores)), *((name, _rate(scores[key])) for key, name in _RATES.items() if key in scores)]
    if unseen := scores.get("unseen_painters"):
        rows.append(("On unseen painters", _rate(unseen)))
        rows += [(f"  {name.lower()}", _rate(unseen[key])) for key, name in _RATES.items() if key in unseen]
    rows += [("Top 5", f"{scores['top5']:.1%}"), ("Calibration error", f"{scores['calibration_error']:.3f}")]
    if "coverage" in scores:
        size = f"{scores['plausible_size']:.1f} labels on average"
        rows.append(("Plausible set", f"holds the label for {scores['coverage']:.1%}, with {size}"))
    print_table(rows)
    if unknown := scores.get("unknown_labels"):
        one = label_noun(evaluation.task)
        say(
            f"  Unknown {one}s: with each left out of training in turn, the warning caught {unknown['caught']:.0%} of "
            f"their works. It was a false alarm on {unknown['false_alarms']:.0%} of the works of known {one}s."
        )
    ranked = sorted(scores["per_class"].items(), key=lambda item: item[1]["accuracy"])
    say("  By label:" if len(ranked) <= _CLASSES_LISTED else "  The hardest labels (--json has them all):")
    listed = ranked[:_CLASSES_LISTED]
    print_table(((label, f"{rate['accuracy']:4.0%} of {rate['n_test']}") for label, rate in listed), indent=4)


def _rate(rate: dict[str, Any]) -> str:
    from scmfa.attribution.scores import precision_of

    return f"{rate['accuracy']:.1%} {precision_of(rate)}"
