"""The `predict` command."""

from itertools import groupby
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
    where: o.Where = None,
    task: o.Tasks = None,
    crop: o.CropOption = None,
    claim: Annotated[
        str | None, Option(metavar="LABEL", help="Test whether the work can be by this painter, or have this label.")
    ] = None,
    date: Annotated[
        str | None, Option(metavar="YEARS", help="The work's date, such as 'c. 1650'. It may rule painters out.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many candidates to list.")] = 5,
    explain: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Write a heat map and the nearest known works here or, for a claim, a page to print."
        ),
    ] = None,
    output: o.Output = None,
    json: o.Json = False,
) -> None:
    """Say which painter or style each image is closest to and how sure that is, or test a claim."""
    from scmfa.attribution.ask import answering_models, attribute
    from scmfa.cli import tables
    from scmfa.cli.works import Works

    if bool(images) == unlabelled:
        raise UserError("Give images or accession numbers, or else --unlabelled.")
    if unlabelled and (crop or date):
        raise UserError("--unlabelled takes each work as the collection has it. Leave out --crop and --date.")
    if where and not unlabelled:
        raise UserError("--where chooses among the collection's works. Give it with --unlabelled.")
    tables.check_output(output)
    answering_models(workspace, task)  # refuses before a large table is read
    works = Works(workspace, workspace.collection() if unlabelled else None)
    if unlabelled and works.collection:
        from scmfa.attribution.suggest import predict_unlabelled

        results = predict_unlabelled(workspace, works.collection, task, top=top, claim=claim, **o.filters(where))
    else:
        paths = works.paths(images)
        collection = works.collection if output or paths != list(map(Path, images or [])) else None
        results = attribute(workspace, paths, task, top=top, crop=crop, claim=claim, date=date, collection=collection)
        if collection:
            results = [result | works.summary(result["file"]) for result in results]
    if explain:
        from scmfa.attribution.explanations import write_explanations

        results = write_explanations(workspace, results, explain)
    if output:
        key_column = works.collection.key_column if works.collection else None
        tables.write_rows(output, key_column, tables.prediction_rows(works.collection, results))
    if json:
        print_json(results)
    elif not results:
        say("Every such work has a label." if where else "Every work has a label.")
    else:
        print_predictions(results)


def print_predictions(results: list[dict[str, Any]]) -> None:
    """Each image's name, and under it what holds for the picture and then each model's answer, the claim last."""
    from scmfa.attribution.wording import about_the_picture, in_words

    for _, own in groupby(results, lambda result: result["file"]):
        answers = list(own)
        say(answers[0].get("caption", answers[0]["file"]), *(f"  {note}" for note in about_the_picture(answers)))
        for result in answers:
            _print_answer(result)
        for result in (each for each in answers if "claim" in each):
            finding, *grounds = in_words(result)["claim"]
            say(f"  The claim: {finding}", *(f"    {sentence}" for sentence in grounds))
            if "explanation" in result:
                say(f"    A page to print: {result['explanation']}")


def _print_answer(result: dict[str, Any]) -> None:
    from scmfa.attribution.wording import answer_notes, in_words
    from scmfa.dataset.text import listed

    words = in_words(result)
    say(f"  {words['headline']}", *(f"    {sentence}" for sentence in words["warnings"] + answer_notes(result)))
    if "candidates" in result:
        print_table(((f"{each['probability']:6.1%}", each["label"]) for each in result["candidates"]), indent=4)
        say(f"    Plausible: {listed(result['plausible'], _PLAUSIBLE_LISTED)}")
    if "explanation" in result and "claim" not in result:
        say("    Nearest known works:")
        print_table(((f"{w['score']:.2f}", w["label"], w["file"]) for w in result["nearest"]), indent=6)
        say(f"    Heat map: {result['explanation']}")
