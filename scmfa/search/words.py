"""Searching a collection in words."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from scmfa.dataset.collection import Collection
from scmfa.embedding.queries import encode_queries
from scmfa.errors import UserError
from scmfa.search.by_text import Text
from scmfa.search.catalogue import Match
from scmfa.search.index import Index, Query
from scmfa.search.indexing import update_index
from scmfa.search.recommend import Recommendation
from scmfa.storage.workspace import Workspace

_SPREAD_WORKS = 2000


def search_text(
    workspace: Workspace,
    collection: Collection,
    texts: str | Sequence[str],
    *,
    like: Sequence[str | Path] = (),
    dislike: Sequence[str | Path] = (),
    **choices: Any,
) -> list[Recommendation]:
    """Find the works that each text describes. The index by text is built, or brought up to date, first.

    Parameters
    ----------
    workspace : Workspace
        Where the index is kept.
    collection : Collection
        It needs no labels.
    texts : str or list of str
        In any language that the network knows.
    like, dislike : list of str or Path
        Images to draw the results towards, or away from. None of them is a result.
    **choices
        `top`, `where`, `where_not` and `other`, as for `ImageIndex.recommend`.

    Returns
    -------
    found : list of Recommendation
        One for each text. Its `results` are matches, the best first.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, search_text
    >>> tiles = Collection.load("paintings/paintings.csv").subset([0, 9, 18])
    >>> (found,) = search_text(Workspace("by-text"), tiles, "flat geometric shapes", top=1)
    >>> found.results[0].labels["style"]
    'Tiling'
    """
    texts = [texts] if isinstance(texts, str) else texts
    if not all(text.strip() for text in texts):
        raise UserError('A search takes some words, such as: scmfa search "women reading"')
    index = update_index(workspace, collection, "text", use=False).index
    liked, disliked = (dict(encode_queries(images, index.query, workspace.runner.map)) for images in (like, dislike))
    found = (search_in_words(index, text, liked.values(), disliked.values(), **choices) for text in texts)
    return [Recommendation(list(liked), list(disliked), *each) for each in zip(found, texts, strict=True)]


def search_in_words(
    index: Index, text: str, liked: Iterable[Query] = (), disliked: Iterable[Query] = (), **choices: Any
) -> list[Match]:
    """One search of an open index by text."""
    assert isinstance(index.method, Text)
    (row,), sample = index.method.encode_texts([text]), index.table.rows()[:: len(index) // _SPREAD_WORKS + 1]

    def matched(query: Query) -> Query:
        """Pictures are far more like each other than like any text, so their scores get the text's spread."""
        return Query(query.row * (sample @ row).std() / ((sample @ query.row).std() or 1), query.hash)

    return index.recommend([Query(row, None), *map(matched, liked)], dislike=list(map(matched, disliked)), **choices)
