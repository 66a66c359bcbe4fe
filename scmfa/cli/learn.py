"""The `train` and `evaluate` commands."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from scmfa.cli import options as o
from scmfa.cli import search
from scmfa.cli.terminal import print_json, print_skipped, print_table, say

if TYPE_CHECKING:
    from scmfa.workflow.evaluate import Evaluation
    from scmfa.workflow.train import Training
    from scmfa.workflow.workspace import Workspace

_CLASSES_LISTED = 15


def train(
    data: o.Data = None,
    task: o.Tasks = None,
    preset: o.Preset = None,
    config: o.ConfigFile = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite a model of another collection.")] = False,
    images: o.Images = None,
    file_column: o.FileColumn = None,
    artist_column: o.ArtistColumn = None,
    workspace: o.WorkspacePath = None,
    json: o.Json = False,
    jobs: o.Jobs = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
) -> None:
    """Learn to tell a collection's labels apart."""
    from scmfa.workflow.train import train

    place, chosen = o.open_workspace(workspace, jobs, device, scheduler), o.open_config(preset, config)
    collection = o.open_collection(place, data, images, file_column, artist_column, chosen)
    training = train(place, collection, task, chosen, replace=replace)
    if json:
        print_json(training.summary())
    else:
        print_training(place, training)
    print_skipped(training.works.skipped())


def evaluate(
    data: o.Data = None,
    split: Annotated[
        str | None, Option(help="painting91, given, cv or by-artist. Default: given if there is one, or else cv.")
    ] = None,
    task: o.Tasks = None,
    retrieval: Annotated[bool, Option("--retrieval", help="Score the search instead of the attributions.")] = False,
    by: search.By = None,
    color_weight: search.ColorWeight = None,
    preset: o.Preset = None,
    config: o.ConfigFile = None,
    images: o.Images = None,
    file_column: o.FileColumn = None,
    artist_column: o.ArtistColumn = None,
    workspace: o.WorkspacePath = None,
    json: o.Json = False,
    jobs: o.Jobs = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
) -> None:
    """Measure accuracy on works that the model did not learn from."""
    from scmfa.workflow.evaluate import evaluate

    place, chosen = o.open_workspace(workspace, jobs, device, scheduler), o.open_config(preset, config)
    collection = o.open_collection(place, data, images, file_column, artist_column, chosen)
    if retrieval or by or color_weight is not None:
        return search.evaluate_search(place, collection, task, chosen, split, by, color_weight, json)
    with place.writing():
        evaluations = evaluate(place, collection, task, chosen, split=split)
        plots = [plot_evaluation(place, evaluation) for evaluation in evaluations]
    if json:
        print_json({each.task: each.scores | {"plot": plot} for each, plot in zip(evaluations, plots, strict=True)})
    else:
        for evaluation, plot in zip(evaluations, plots, strict=True):
            print_evaluation(evaluation)
            say(f"  Confusion matrix: {plot}", "")
    print_skipped(evaluations[0].skipped)


def plot_evaluation(workspace: "Workspace", evaluation: "Evaluation") -> str:
    from scmfa.report.plots import plot_confusion
    from scmfa.workflow.evaluate import evaluation_path
    from scmfa.workflow.outputs import Outputs

    path = evaluation_path(workspace, evaluation.task).with_suffix(".png")
    title = f"{evaluation.task}: {evaluation.scores['accuracy']:.1%} of {len(evaluation.truth):,} works"
    plot = partial(plot_confusion, evaluation.confusion, evaluation.classes, title=title)
    return str(Outputs(workspace.path).write(path, plot))


def print_training(workspace: "Workspace", training: "Training") -> None:
    for task, facts in training.summary()["tasks"].items():
        unlabelled = f" ({facts['unlabelled']:,} more have no label)" if facts["unlabelled"] else ""
        copies = facts["images"] - facts["cross_validation"]["n_test"]
        say(
            f"{task}: learned {facts['classes']:,} labels from {facts['images']:,} works{unlabelled}.",
            *[f"  {copies:,} of them are copies of others, and count once."] * bool(copies),
            f"  Cross-validated accuracy: {_rate(facts['cross_validation'])}",
            f"  Model: {workspace.model_path(task)}",
        )
    reasons = {"test": "marked test", "neither_part": "with a split that is neither train nor test"}
    if counts := [f"{count:,} {reasons[key]}" for key, count in training.summary()["left_out"].items() if count]:
        say(f"Works left out of training: {', '.join(counts)}.")


def print_evaluation(evaluation: "Evaluation") -> None:
    scores = evaluation.scores
    say(f"{evaluation.task} ({scores['split']} split, {scores['preset']} preset)")
    rows = [("Accuracy", _rate(scores))]
    for key, name in (("without_duplicates", "Without duplicates"), ("unseen_painters", "On unseen painters")):
        if key in scores:
            rows.append((name, _rate(scores[key])))
    rows += [("Top 5", f"{scores['top5']:.1%}"), ("Calibration error", f"{scores['calibration_error']:.3f}")]
    if "coverage" in scores:
        size = f"{scores['plausible_size']:.1f} labels on average"
        rows.append(("Plausible set", f"holds the label for {scores['coverage']:.1%}, with {size}"))
    print_table(rows)
    ranked = sorted(scores["per_class"].items(), key=lambda item: item[1]["accuracy"])
    say("  By label:" if len(ranked) <= _CLASSES_LISTED else "  The hardest labels (--json has them all):")
    listed = ranked[:_CLASSES_LISTED]
    print_table(((label, f"{rate['accuracy']:4.0%} of {rate['n_test']}") for label, rate in listed), indent=4)


def _rate(rate: dict[str, Any]) -> str:
    from scmfa.workflow.scores import precision_of

    return f"{rate['accuracy']:.1%} {precision_of(rate)}"
