"""Which of a collection's columns go into a report. It is sent to other people, so a column has to be chosen."""

from collections.abc import Sequence

from scmfa.attribution.tasks import USUAL_TASKS
from scmfa.dataset.collection import Collection

_PUBLIC_PARTS = ("qualifier", "title", "date", "medium", "accession")  # what a museum prints beside a painting


def shown_columns(collection: Collection, tasks: Sequence[str], show: str | Sequence[str]) -> list[str]:
    """The public columns, the trained `tasks` and those in `show`. The one that captions works comes first."""
    columns, asked = (
        list(collection.labels),
        [collection.column(name) for name in ([show] if isinstance(show, str) else show)],
    )
    # The names of label folders are in the file names already.
    public = columns if collection.kind == "folders" else ["artist", *map(collection.key_of, _PUBLIC_PARTS)]
    chosen = {*public, *tasks, *asked}.intersection(columns)
    return [name for name in dict.fromkeys([*USUAL_TASKS, *tasks, *columns]) if name in chosen]
