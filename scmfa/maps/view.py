"""The influence analysis as the report and the app show it. A work is its row, and a painter its place in `nodes`."""

from typing import Any

import numpy as np

from scmfa.dataset.filters import selected
from scmfa.errors import UserError
from scmfa.influence.graph import Resemblance
from scmfa.influence.sources import Relation
from scmfa.maps.choices import last_choices
from scmfa.maps.embeddings import Embeddings
from scmfa.maps.influence import cached, influence_of, lifetimes_of
from scmfa.maps.result import LIKELIEST, NO_PROOF, Influence, Relations
from scmfa.storage.files import key_of

_TYPICAL_WORKS = 3
_SLIDER_EDGES = 600
_ILLUSTRATED_EDGES = 1000


def influence_view(embeddings: Embeddings) -> dict[str, Any]:
    """`influence` and `styles`, where the collection has them, with the options that the command was last given."""
    dataset = embeddings.dataset
    workspace, collection = dataset.workspace, dataset.collection
    choices = last_choices(workspace, collection)
    filters = choices.pop("where", None), choices.pop("where_not", None)
    try:
        among = selected(collection, *filters)
    except UserError:  # its column or label is gone, or is not among those to be shared
        among = selected(collection)
    lives = lifetimes_of(collection, choices.get("task"), choices.pop("lifetimes", None), required=False)
    found = influence_of(embeddings, lives, among, **choices)

    def compute() -> dict[str, Any]:
        data: dict[str, Any] = {}
        if found.relations:
            data["influence"] = _painters(found, found.relations, among)
        if (plane := found.styles) and (styles := embeddings.resemblance("style", among)):
            nodes = [node | {"place": place} for node, place in zip(_nodes(styles), plane.points.tolist(), strict=True)]
            data["styles"] = [[nodes[plane.names.index(name)] for name in names] for names in plane.clusters]
        return data

    with workspace.runner.blas(1):
        return cached(dataset, "view", key_of(found.provenance, dataset.groups), compute)


def _painters(found: Influence, relations: Relations, among: np.ndarray) -> dict[str, Any]:
    classes, time, links = relations.resemblance, relations.chronology, relations.links

    def shown(label: int, own: list[Relation]) -> list[dict[str, Any]]:
        return [
            {"node": other, "score": score, "correlation": float(classes.correlations[label, other]), "works": works}
            for other, score, works in own[:LIKELIEST]
        ]

    nodes = _nodes(classes)
    for label, node in enumerate(nodes):
        active = [round(time.first[label]), round(time.last[label])] if time.dates[label] else None
        node |= {"year": sum(active) // 2 if active else None, "active": active, "dates": time.dates[label]}
        for kind in "sources", "followers", "nearest":
            node[kind] = shown(label, getattr(relations, kind)[label])

    pairs, strengths = classes.ranked_pairs()
    below = slice(len(links), _SLIDER_EDGES)
    order, numbers = classes.seriation(), {name: label for label, name in enumerate(classes.names)}
    places, (drawn, arrows) = np.argsort(order), relations.timeline()
    notes = [f"This covers the {among.sum():,} works that were last chosen for it."] * (not among.all())
    return {
        "column": found.column,
        "nodes": nodes,
        "dated": relations.dated,
        "notes": notes + relations.notes() + [found.headline()] * (not links) + [NO_PROOF],
        "threshold": found.graph.graph["threshold"],
        "edges": [link._asdict() | ({} if n < _ILLUSTRATED_EDGES else {"works": []}) for n, link in enumerate(links)],
        "weaker": [classes.link(a, b)._asdict() for a, b in pairs[below][strengths[below] > 0].tolist()],
        "order": order,
        "clusters": [sorted(map(numbers.__getitem__, names), key=places.__getitem__) for names in found.clusters],
        "timeline": {"nodes": drawn, "arrows": [[source.other, label] for label, source in arrows.items()]}
        if relations.dated
        else None,
    }


def _nodes(classes: Resemblance) -> list[dict[str, Any]]:
    return [
        {"name": name, "size": size, "works": classes.classes.typical_works(label, _TYPICAL_WORKS)}
        for label, (name, size) in enumerate(zip(classes.names, classes.sizes.tolist(), strict=True))
    ]
