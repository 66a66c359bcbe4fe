"""Which of a collection's columns go into a report. It is sent to other people, so a column has to be chosen."""

from collections.abc import Sequence

from scmfa.attribution.tasks import USUAL_TASKS, column_names
from scmfa.dataset.collection import Collection
from scmfa.dataset.table import ACCESSION_HEADERS, bare_header
from scmfa.errors import UserError

# What a museum prints beside a painting. Whole headers only, since "valuation date" is no date of a work.
_PUBLIC_HEADERS = (
    *("artist", "title", "objecttitle", "worktitle"),
    *("date", "year", "dated", "objectdate", "datecreated", "creationdate"),
    *("medium", "technique", "materials"),
    *ACCESSION_HEADERS,
)


def shown_columns(collection: Collection, tasks: Sequence[str], show: str | Sequence[str]) -> list[str]:
    """The public columns, the trained `tasks` and those in `show`. The one that captions works comes first."""
    columns, asked = list(collection.labels), column_names(show)
    for name in asked:
        if name not in columns:
            remedy = f"Give --show one of: {', '.join(columns)}" if columns else "Leave out --show"
            raise UserError(f"The collection has no column {name!r}. {remedy}.")
    # The names of label folders are in the file names already.
    public = [name for name in columns if bare_header(name) in _PUBLIC_HEADERS or collection.kind == "folders"]
    chosen = {*public, *tasks, *asked}.intersection(columns)
    return [name for name in dict.fromkeys([*USUAL_TASKS, *tasks, *columns]) if name in chosen]
