"""The `audit` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from scmfa.cli import options as o
from scmfa.cli.terminal import print_json, print_skipped, print_table, say

if TYPE_CHECKING:
    from scmfa.attribution.audit import Audit
    from scmfa.storage.workspace import Workspace


def audit(
    workspace: "Workspace",
    reading: dict[str, Any],
    work: Annotated[
        list[str] | None, Option(metavar="NUMBER", help="Only this work, by its accession number; may repeat.")
    ] = None,
    task: o.Tasks = None,
    where: o.Where = None,
    output: o.Output = None,
    json: o.Json = False,
) -> None:
    """List duplicates, doubted labels and doubted dates. DATA may be one work's accession number."""
    from scmfa.attribution.audit import audit
    from scmfa.cli import tables
    from scmfa.cli.works import Works

    tables.check_output(output)
    data = reading["data"]
    if data and not data.exists() and (own := Works(workspace).collection) and own.find(str(data)):
        work, reading = [*(work or []), str(data)], reading | {"data": None}
    collection = workspace.collection(**reading)
    found = audit(workspace, collection, task, works=work, **o.filters(where))
    if output:
        rows = tables.audit_rows(collection, found.duplicates, found.doubtful, found.misdated)
        tables.write_rows(output, collection.key_column, rows)
    if json:
        print_json(asdict(found))
    else:
        print_audit(found)
    print_skipped(found.skipped)


def print_audit(found: "Audit") -> None:
    say(f"Sets of files that show the same work: {len(found.duplicates):,}")
    say(*(f"  {' = '.join(group)}" for group in found.duplicates))
    if found.misdated:
        say(f"Doubted dates: {len(found.misdated):,}")
        print_table((each["caption"], each["reason"]) for each in found.misdated)
    if not found.tasks:
        say("No model is trained for these labels, so none was checked. Run scmfa train first.")
        return
    say(f"Doubted labels, each judged with the work held out of training: {len(found.doubtful):,}")
    print_table(
        (
            d["caption"],
            f"{d['task']}: {d['label']} ({d['label_probability']:.1%})",
            f"{d['suggested']}? ({d['probability']:.0%})",
        )
        for d in found.doubtful
    )
