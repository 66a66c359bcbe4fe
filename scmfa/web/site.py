"""The report: a site that opens from disk. It is written again only when something that it shows has changed."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from scmfa.attribution.scanning import leading_models, scan_for
from scmfa.dataset.collection import Collection
from scmfa.dataset.filters import Filter, selected
from scmfa.errors import UserError
from scmfa.storage.files import key_of
from scmfa.storage.outputs import Outputs
from scmfa.storage.workspace import Workspace
from scmfa.web.catalogue import catalogue_data
from scmfa.web.columns import shown_columns
from scmfa.web.stored import code_key, results_key

log = logging.getLogger("scmfa")
_WARNINGS = "warnings of report"


@dataclass(frozen=True)
class Report:
    """`page` is the file to open, and its folder is the whole site. `sent` and `left_out` divide the columns."""

    page: Path
    images: int
    skipped: list[dict[str, str]]
    sent: list[str]
    left_out: list[str]


def write_report(
    workspace: Workspace,
    collection: Collection,
    *,
    show: str | Sequence[str] = (),
    where: Filter | None = None,
    where_not: Filter | None = None,
) -> Report:
    """Write the workspace's report folder, with whatever its models and evaluations say of the collection.

    Parameters
    ----------
    workspace, collection
        As for `train`.
    show : str or sequence of str
        Columns to send besides the painter, title, date, medium, accession number and trained tasks.
    where, where_not : dict, optional
        As for `recommend`. Only the works that pass are sent, and then no evaluation is.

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
    collection = workspace.named(collection)
    sent = shown_columns(collection, sorted(header["task"] for header in workspace.model_headers()), show)
    left_out = [name for name in collection.labels if name not in sent]
    chosen = set(compress(collection.names, selected(collection, where, where_not)))
    # The other columns go before anything is computed, so that no view can draw on them.
    collection = replace(collection, labels={name: collection.labels[name] for name in sent})

    def write(folder: Path, outputs: Outputs) -> None:
        from scmfa.web.contents import write_contents  # slow to import, and a report that is current needs none of it

        for name in ("index.html", "data.js"):  # under another name, they would leave old captions on new pictures
            outputs.require_free(workspace.path / "report" / name)
        replay.clear()
        with _warnings() as given:
            write_contents(folder, dataset, rows)
        workspace.remember(**{_WARNINGS: given})

    with workspace.writing():
        dataset = scan_for(workspace, collection, leading_models(workspace))
        workspace.note(collection)
        if not (rows := [row for row, name in enumerate(dataset.collection.names) if name in chosen]):
            raise UserError("No work passes --where, so there is nothing to report. Loosen it.")
        shown = catalogue_data(dataset.collection), collection.options, rows
        request = key_of(shown, results_key(workspace, collection), code_key())
        replay = workspace.state().get(_WARNINGS, [])
        folder = workspace.write_result("report", dataset.provenance() | {"request": request}, write)
    for text in replay:  # what was amiss with the report that stays is still amiss
        log.warning("%s", text)
    return Report(folder / "index.html", len(rows), dataset.skipped(), sent, left_out)


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """The warnings that are logged meanwhile."""
    given: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        given.extend([record.getMessage()] * (record.levelno == logging.WARNING))
        return True

    log.addFilter(note)
    try:
        yield given
    finally:
        log.removeFilter(note)
