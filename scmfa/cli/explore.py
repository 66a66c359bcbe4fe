"""The `influence` and `report` commands."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from scmfa.cli import options as o
from scmfa.cli.terminal import print_json, print_skipped, print_table, say

if TYPE_CHECKING:
    from scmfa.dataset.collection import Collection
    from scmfa.maps.result import Influence
    from scmfa.storage.workspace import Workspace

_EDGES_LISTED = 10
_PAINTERS_LISTED = 20


def influence(
    workspace: "Workspace",
    collection: "Collection",
    lifetimes: Annotated[
        str | None,
        Option(
            metavar="TABLE",
            help="A CSV or xlsx table of painters with their years of birth and death, or none. "
            "Default: the last one given, or else the works' dates.",
        ),
    ] = None,
    painter: Annotated[str | None, Option(metavar="NAME", help="Print one painter's sources and followers.")] = None,
    threshold: Annotated[float, Option(help="The least correlation that links two painters in the graph.")] = 0.7,
    clusters: Annotated[int, Option(help="How many clusters the styles form.")] = 3,
    task: Annotated[str | None, Option(help="The label column to compare. Default: artist.")] = None,
    where: o.Where = None,
    json: o.Json = False,
) -> None:
    """Find who may have influenced whom, and which painters and styles look alike."""
    from scmfa.maps.files import write_influence
    from scmfa.maps.influence import analyze_influence

    found = analyze_influence(
        workspace,
        collection,
        threshold=threshold,
        clusters=clusters,
        task=task,
        lifetimes=lifetimes,
        **o.filters(where),
    )
    one = None if painter is None else found.painter(painter)
    folder = write_influence(workspace, found)
    if json:
        print_json(found.summary() | ({"painter": one} if one else {}) | {"folder": str(folder)})
    elif one:
        print_painter(found, one)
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
    where: o.Where = None,
    json: o.Json = False,
) -> None:
    """Write a site to explore the collection, which opens from disk and can be sent to a colleague."""
    from scmfa.web.site import write_report

    written = write_report(workspace, collection, show=show or (), **o.filters(where))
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
    from scmfa.maps.result import NO_PROOF

    say(found.headline(), *(f"  {number}. {', '.join(names)}" for number, names in enumerate(found.clusters, 1)))
    if edges := found.edges[:_EDGES_LISTED]:
        say("The strongest links, with the share of resamplings of the works that keep each:")
        print_table(
            (f"{edge['correlation']:.2f}", f"{edge['stability']:4.0%}", f"{a} {'->' if edge['dated'] else '--'} {b}")
            for a, b, edge in edges
        )
    if found.styles:
        say("Clusters of styles:")
        say(*(f"  {number}. {', '.join(names)}" for number, names in enumerate(found.styles.clusters, 1)))
    if not found.relations:
        return
    least_unlike = found.relations.resemblance.most_correlated
    if not (found.dated and edges):
        heading = "The nearest to each, by what tells them apart (1 is the same):"
        _print_ranking(heading, found.nearest, lambda name: f"like none, and least unlike {least_unlike(name)}")
    if found.dated:
        dated = {name for name, dates in zip(found.graph, found.relations.chronology.dates, strict=True) if dates}
        sources = {name: own for name, own in found.influences.items() if name in dated}
        _print_ranking("The likeliest sources of each, scored from 0 to 1:", sources, lambda _: "none")
    say(*found.relations.notes())
    if not found.dated:
        say("For a direction, add a column of dates or give --lifetimes TABLE.")
    say(f"{NO_PROOF} To see the works behind it, give --painter NAME.")


def print_painter(found: "Influence", painter: dict[str, Any]) -> None:
    from scmfa.maps.result import LIKELIEST, NO_PROOF

    records = dict(zip(found.collection.names, found.collection.records, strict=True))

    def caption(file: str) -> str:
        record = records[file]
        return f"{file} ({record.date})" if record.date and record.caption() == file else record.caption()

    say(painter["name"] + (f" ({painter['dates']})" if painter["dates"] else ""))
    lists = {"Likeliest sources": painter["sources"][:LIKELIEST], "Followers": painter["followers"]}
    if not (is_dated := found.dated and painter["dates"]):
        say(*found.relations.notes() if found.relations else ())
    if not any(lists.values()):
        lists = (lists if is_dated else {}) | {"Nearest": painter["nearest"]}
    for heading, others in lists.items():
        say(f"{heading}:" if others else f"{heading}: none in this collection.")
        for other in others:
            say(f"  {other['score']:.2f}  {other['name']}")
            arrow = "--" if heading == "Nearest" else "->"
            say(*(f"          {caption(a)} {arrow} {caption(b)}" for a, b in other["works"]))
    say(NO_PROOF)


def _print_ranking(heading: str, ranking: dict[str, list[dict[str, Any]]], empty: Callable[[str], str]) -> None:
    """Those with the highest scores first."""
    names = sorted(ranking, key=lambda name: -max((each["score"] for each in ranking[name]), default=0))
    say(heading)
    print_table(
        (name, ", ".join(f"{each['name']} {each['score']:.2f}" for each in ranking[name][:3]) or empty(name))
        for name in names[:_PAINTERS_LISTED]
    )
    if len(names) > _PAINTERS_LISTED:
        say(f"  The other {len(names) - _PAINTERS_LISTED:,} are in the tables.")
