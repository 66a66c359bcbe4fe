"""The `predict` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from scmfa.cli import options as o
from scmfa.cli.terminal import print_json, print_table, say
from scmfa.errors import UserError

if TYPE_CHECKING:
    from scmfa.storage.workspace import Workspace

_PLAUSIBLE_LISTED = 8


def predict(
    workspace: "Workspace",
    images: Annotated[
        list[str] | None, Argument(metavar="[IMAGE]...", help="Image files, folders of them, or accession numbers.")
    ] = None,
    unlabelled: Annotated[
        bool, Option("--unlabelled", help="Answer for every anonymous or qualified work of the collection.")
    ] = False,
    task: o.Tasks = None,
    top: Annotated[int, Option(min=1, help="How many candidates to list.")] = 5,
    explain: Annotated[
        Path | None, Option(metavar="DIR", help="Write a heat map and the nearest known works for each image here.")
    ] = None,
    output: o.Output = None,
    json: o.Json = False,
) -> None:
    """Say who painted each image, or in which style, and how sure that is."""
    from scmfa.attribution.predict import predict
    from scmfa.attribution.staleness import warn_of_edited_labels
    from scmfa.attribution.tasks import trained_models
    from scmfa.cli import tables
    from scmfa.cli.works import Works

    if bool(images) == unlabelled:
        raise UserError("Give images or accession numbers, or else --unlabelled.")
    tables.check_output(output)
    models, works = trained_models(workspace, task), Works(workspace, workspace.collection() if unlabelled else None)
    if not models:
        raise UserError(f"{workspace.path} has no model. Run: scmfa train DATA --task artist")
    if unlabelled and works.collection:
        from scmfa.attribution.suggest import predict_unlabelled

        results = predict_unlabelled(workspace, works.collection, task, top=top)
    else:
        warn_of_edited_labels(workspace, models)
        results = predict(models, paths := works.paths(images), workspace.runner, top=top)
        if output or paths != list(map(Path, images or [])):
            results = [result | works.summary(result["file"]) for result in results]
    if explain:
        from scmfa.attribution.explanations import write_explanations

        results = write_explanations(workspace, models, results, explain)
    if output:
        key_column = works.collection.key_column if works.collection else None
        tables.write_rows(output, key_column, tables.prediction_rows(works.collection, results))
    if json:
        print_json(results)
    elif not results:
        say("Every work has a label.")
    else:
        print_predictions(results)


def print_predictions(results: list[dict[str, Any]]) -> None:
    from scmfa.attribution.verdicts import warning

    for result in results:
        task, plausible = result["task"], result["plausible"]
        name = result.get("caption", result["file"])
        if text := warning(task, result["verdict"], result["novelty"]):
            say(f"{name}: the closest known {task} is {result['label']}", f"  {text}")
        else:
            say(f"{name}: {task} is {result['label']} ({result['probability']:.0%})")
        if result["held_out"]:
            say("  The model learned from this picture, so this is its answer with the picture held out.")
        print_table(((f"{each['probability']:6.1%}", each["label"]) for each in result["candidates"]), indent=4)
        more = f", and {len(plausible) - _PLAUSIBLE_LISTED} more" if len(plausible) > _PLAUSIBLE_LISTED else ""
        say(f"  Plausible: {', '.join(plausible[:_PLAUSIBLE_LISTED])}{more}")
        if "explanation" in result:
            say("  Nearest known works:")
            print_table(((f"{w['score']:.2f}", w["label"], w["file"]) for w in result["nearest"]), indent=4)
            say(f"  Heat map: {result['explanation']}")
