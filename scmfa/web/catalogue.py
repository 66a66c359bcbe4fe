"""What the front end shows of a collection before anything is computed. It opens no image, and imports little."""

from typing import Any

from scmfa.dataset.collection import Collection
from scmfa.dataset.splits import number_labels

_PARTS = ("qualifier", "title", "date", "medium", "accession")


def catalogue_data(collection: Collection) -> dict[str, Any]:
    """Lists with an entry for each image. A column holds its distinct `names` once, and their `codes`, or -1."""
    records, parts = collection.records, {collection.key_of(part): part for part in _PARTS}
    titles = {"painting91": "Painting-91", "table": collection.path.stem}
    numbered = {name: number_labels(cells) for name, cells in collection.labels.items()}
    columns = [
        {
            "name": name,
            "header": collection.reading.columns.get(name, name),
            "part": parts.get(name),
            "names": names,
            "codes": codes.tolist(),
        }
        for name, (names, codes) in numbered.items()
        if names
    ]
    return {
        "title": titles.get(collection.kind, collection.path.name),
        "files": collection.names,
        "titles": [record.title for record in records],
        "painters": [record.attribution if record.doubt else record.painter for record in records],
        "dates": [record.date for record in records],
        "years": [record.years for record in records],
        "accessions": [record.accession for record in records],
        "views": number_labels(collection.same_work)[1].tolist() if collection.same_work else None,
        "columns": columns,
    }
