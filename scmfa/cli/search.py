"""The `index`, `recommend` and `search` commands, and what `evaluate --retrieval` prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from scmfa.cli import options as o
from scmfa.cli.terminal import print_json, print_skipped, print_table, say, warn
from scmfa.errors import UserError

if TYPE_CHECKING:
    from scmfa.cli.works import Works
    from scmfa.config import Config
    from scmfa.dataset.collection import Collection
    from scmfa.search.evaluate import RetrievalEvaluation
    from scmfa.search.indexing import Indexing
    from scmfa.search.recommend import Recommendation
    from scmfa.storage.workspace import Workspace

By = Annotated[str | None, Option("--by", help="The search: embedding (the default), keypoints, layout or text.")]
ColorWeight = Annotated[
    float | None, Option("--color-weight", help="For keypoints: from 0 (brushwork only) to 1 (colour only).")
]
Like = Annotated[
    list[str] | None, Option(metavar="IMAGE", help="A liked work; may repeat. Together they are one query.")
]
Dislike = Annotated[list[str] | None, Option(metavar="IMAGE", help="A disliked work; may repeat.")]
Top = Annotated[int, Option(min=1, help="How many works to list.")]
Montage = Annotated[
    Path | None, Option(metavar="FILE", help="Draw the results and their palettes in a .png or .jpg file.")
]
_GALLERIES = {"test": "Test works among test works", "training": "Test works among training works", "all": "All works"}


def index(
    workspace: "Workspace",
    collection: "Collection",
    config: "Config | None",
    by: By = None,
    task: o.Tasks = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite an index of another collection.")] = False,
    json: o.Json = False,
) -> None:
    """Make a collection searchable, or bring its index up to date."""
    from scmfa.search.indexing import update_index

    indexing = update_index(workspace, collection, by or "embedding", task, config, replace=replace)
    if unlisted := collection.reading.unlisted:
        warn(f"{len(unlisted):,} images in the folder have no row, and are not indexed. To list them, run: scmfa check")
    if json:
        print_json(indexing.summary())
    else:
        print_indexing(indexing)
    print_skipped(indexing.dataset.skipped())


def recommend(
    workspace: "Workspace",
    images: Annotated[
        list[str] | None,
        Argument(metavar="[IMAGE]...", help="Image files, folders of them, or accession numbers. Each is one query."),
    ] = None,
    like: Like = None,
    dislike: Dislike = None,
    by: By = None,
    top: Top = 10,
    color_weight: ColorWeight = None,
    where: o.Where = None,
    other: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Leave out the query's own label: --other artist is anyone but this painter."),
    ] = None,
    per_painter: Annotated[
        int | None, Option(min=1, metavar="N", help="The most works by one painter. Default: a third of --top.")
    ] = None,
    look: Annotated[bool, Option("--look", help="Go by appearance alone, and not by the trained models.")] = False,
    region: Annotated[
        str | None,
        Option(metavar="LEFT,TOP,RIGHT,BOTTOM", help="Search for this part of the image, as shares from 0 to 1."),
    ] = None,
    crop: o.CropOption = None,
    montage: Montage = None,
    output: o.Output = None,
    json: o.Json = False,
) -> None:
    """Find the indexed works most like an image, or like a taste."""
    from scmfa.cli.tables import check_output
    from scmfa.cli.works import Works
    from scmfa.search.recommend import open_index, recommend

    check_output(output)
    box, works = _region(region), Works(workspace)
    opened = open_index(workspace, by or ("keypoints" if color_weight is not None else None))
    choices = o.filters(where) | {"other": other or [], "top": top, "color_weight": color_weight}
    choices |= {"per_painter": per_painter, "look": look}
    queries, liked, disliked = map(works.paths, (images, like, dislike))
    found = recommend(opened, workspace.runner, queries, liked, disliked, box, crop, **choices)
    _deliver(found, works, opened.catalogue.records.get("key_column"), montage, box, output, json, crop)


def search(
    workspace: "Workspace",
    texts: Annotated[list[str], Argument(metavar="TEXT...", help="What to look for, in quotes. Each is one query.")],
    data: Annotated[Path | None, Option(help="The folder or table. Default: the workspace's collection.")] = None,
    like: Like = None,
    dislike: Dislike = None,
    top: Top = 10,
    where: o.Where = None,
    montage: Montage = None,
    output: o.Output = None,
    json: o.Json = False,
) -> None:
    """Find works by a description, such as "women reading". The first search downloads a network."""
    from scmfa.cli.tables import check_output
    from scmfa.cli.works import Works
    from scmfa.search.words import search_text

    check_output(output)
    works = Works(workspace, collection := workspace.collection(data))
    liked, disliked = works.paths(like), works.paths(dislike)
    found = search_text(workspace, collection, texts, like=liked, dislike=disliked, top=top, **o.filters(where))
    _deliver(found, works, collection.key_column, montage, None, output, json)


def _deliver(
    found: list["Recommendation"],
    works: "Works",
    key_column: str | None,
    montage: Path | None,
    box: Any,
    output: Path | None,
    json: bool,
    crop: Any = None,
) -> None:
    from scmfa.cli.tables import match_rows, write_rows

    summaries = [each.summary() for each in found]
    if montage:
        from scmfa.search.montages import write_montages

        for summary, path in zip(summaries, write_montages(found, montage, box, crop or "none"), strict=True):
            summary["montage"] = str(path)
    if output:
        queries = [each.text or " + ".join(map(works.as_given, each.liked)) for each in found]
        write_rows(output, key_column, match_rows(queries, summaries))
    if json:
        return print_json(summaries)
    for each, summary in zip(found, summaries, strict=True):
        print_recommendation(each)
        say(*[f"  Montage: {summary['montage']}"] if montage else [])


def evaluate_search(
    workspace: "Workspace",
    collection: "Collection",
    tasks: list[str] | None,
    config: "Config | None",
    split: str | None,
    by: str | None,
    color_weight: float | None,
    json: bool,
) -> None:
    from scmfa.search.evaluate import evaluate_retrieval

    by = by or ("embedding" if color_weight is None else "keypoints")
    scored = evaluate_retrieval(workspace, collection, tasks, config, split=split, by=by, color_weight=color_weight)
    if json:
        print_json(scored.summary())
    else:
        print_retrieval(scored)
    print_skipped(scored.skipped)


def print_indexing(indexing: "Indexing") -> None:
    facts = indexing.summary()
    learned = f", learned from {' and '.join(facts['tasks'])}" if facts["tasks"] else ", with no labels"
    say(
        f"Indexed {facts['images']:,} works by {facts['by']}{learned}.",
        "  " + ", ".join(f"{count:,} {change}" for change, count in indexing.changes.items()) + ".",
    )


def print_recommendation(found: "Recommendation") -> None:
    unlike = f", and unlike {', '.join(map(str, found.disliked))}" if found.disliked else ""
    say(f"Like {', '.join([*[repr(found.text)] * bool(found.text), *map(str, found.liked)])}{unlike}:")
    print_table(
        (
            f"{match.score:.3f}",
            match.file,
            ", ".join(match.labels.values()) if match.caption == match.file else match.caption,
        )
        for match in found.results
    )
    if not found.results:
        say("  No other work is indexed, or none passes the filters.")


def print_retrieval(evaluation: "RetrievalEvaluation") -> None:
    setting = evaluation.setting
    colour = f", colour weight {setting['color_weight']:g}" if "color_weight" in setting else ""
    say(f"Search by {setting['by']} ({setting['split']} split, {setting['preset']} preset{colour})")
    keys = ("precision_at_1", "precision_at_4", "precision_at_5", "mean_average_precision")
    for gallery, criteria in evaluation.scores.items():
        say(f"  {_GALLERIES[gallery]}:")
        rows = [(name, *(f"{own[key]:.3f}" for key in keys), f"{own['n_test']:,}") for name, own in criteria.items()]
        print_table([("Same", "Precision at 1", "at 4", "at 5", "Mean average", "Queries"), *rows], indent=4)


def _region(text: str | None) -> tuple[float, float, float, float] | None:
    if text is None:
        return None
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError as error:
        raise UserError(f"--region takes four shares from 0 to 1, such as 0.25,0,0.75,0.5, not {text!r}.") from error
    return left, top, right, bottom
