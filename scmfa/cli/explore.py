"""The `influence` and `report` commands."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from scmfa.cli import options as o
from scmfa.cli.terminal import print_json, print_skipped, print_table, say

if TYPE_CHECKING:
    from scmfa.dataset.collection import Collection
    from scmfa.maps.influence import Influence
    from scmfa.storage.workspace import Workspace

_EDGES_LISTED = 10


def influence(
    workspace: "Workspace",
    collection: "Collection",
    threshold: Annotated[float, Option(help="The least correlation that links two painters.")] = 0.7,
    clusters: Annotated[int, Option(help="How many clusters the styles form.")] = 3,
    task: Annotated[str | None, Option(help="The label column to draw the graph of. Default: artist.")] = None,
    json: o.Json = False,
) -> None:
    """Find which painters and which styles look alike, and write plots, GraphML and CSV."""
    from scmfa.maps.files import write_influence
    from scmfa.maps.influence import analyze_influence

    found = analyze_influence(workspace, collection, threshold=threshold, clusters=clusters, task=task)
    folder = write_influence(workspace, found)
    if json:
        print_json(found.summary() | {"folder": str(folder)})
    else:
        print_influence(found)
        say(f"Plots and tables: {folder}")
    print_skipped(found.skipped)


def report(
    workspace: "Workspace",
    collection: "Collection",
    show: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="A column to send besides painter, title, date, medium, accession number and the trained tasks; "
            "may repeat.",
        ),
    ] = None,
    json: o.Json = False,
) -> None:
    """Write a site to explore the collection, which opens from disk and can be sent to a colleague."""
    from scmfa.web.site import write_report

    written = write_report(workspace, collection, show=show or ())
    if json:
        columns = {"sent": written.sent, "left_out": written.left_out}
        print_json({"report": str(written.page), "images": written.images, "skipped": written.skipped} | columns)
    else:
        say(f"The report covers {written.images:,} works. To share it, send its whole folder.")
        say(f"  It holds: {', '.join(['pictures', 'file names', *written.sent])}.")
        if written.left_out:
            say(f"  Left out: {', '.join(written.left_out)}. To add one, give --show COLUMN.")
        say(f"Open {written.page}")
    print_skipped(written.skipped)


def print_influence(found: "Influence") -> None:
    say(found.headline(), *(f"  {number}. {', '.join(names)}" for number, names in enumerate(found.clusters, 1)))
    if found.edges:
        say("The strongest links, with the share of bootstrap samples that keep each:")
        print_table(
            (f"{edge['correlation']:.2f}", f"{edge['stability']:4.0%}", f"{a} {'->' if edge['dated'] else '--'} {b}")
            for a, b, edge in found.edges[:_EDGES_LISTED]
        )
        say("Correlation is resemblance, and no proof of influence.")
    if found.styles:
        say("Clusters of styles:")
        say(*(f"  {number}. {', '.join(names)}" for number, names in enumerate(found.styles.clusters, 1)))
