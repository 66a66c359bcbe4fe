"""An index of images, and the queries that it answers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.canvas.crop import Crop
from scmfa.canvas.reader import Painting
from scmfa.dataset.copies import perceptual_hash
from scmfa.dataset.filters import Filter
from scmfa.encoders.images import ImageLike, listed_images
from scmfa.errors import UserError
from scmfa.retrieval.precision import average_precision
from scmfa.retrieval.ranking import taste_weights
from scmfa.search.by_embedding import Embedding
from scmfa.search.catalogue import Catalogue, Match
from scmfa.search.methods import Method, Table, stacked_runs
from scmfa.search.variety import varied
from scmfa.storage import files

Region = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the width and the height


@dataclass(frozen=True)
class Query:
    """An image or a text as one index sees it."""

    row: np.ndarray
    hash: np.ndarray | None  # a text has none


@dataclass(repr=False, eq=False)
class Index:
    """An image is a path, a Pillow image, or an array of shape (h, w, 3) or (h, w)."""

    method: Method
    catalogue: Catalogue
    table: Table
    about: dict[str, Any]  # how a workspace's index was built
    is_intact: Callable[[int], bool] | None = None  # whether the work with an id is still as it was indexed

    def save(self, path: str | Path) -> None:
        """Write the index as one safetensors file.

        Parameters
        ----------
        path : str or Path
            A file that is there is replaced.
        """
        (method, fitted), (catalogue, listed) = self.method.stored(), self.catalogue.stored()
        header = {"by": self.method.by, "method": method, "catalogue": catalogue, "about": self.about}
        arrays = files.nest("method", fitted) | files.nest("catalogue", listed) | files.nest("table", self.table.arrays)
        files.write(Path(path), "index", header, arrays)

    def __len__(self) -> int:
        return len(self.catalogue)

    @property
    def ids(self) -> list[int]:
        return self.catalogue.ids.tolist()

    def add(self, images: Sequence[ImageLike], ids: Sequence[int] | None = None) -> list[int]:
        """Index more images.

        Parameters
        ----------
        images : sequence of images
            They get no labels.
        ids : sequence of int, optional
            By default new ones.

        Returns
        -------
        ids : list of int
            They stay as other images come and go.
        """
        images = listed_images(images)
        new = self.catalogue.next_id + np.arange(len(images)) if ids is None else np.array(ids, np.int64)
        if len(new) != len(images) or len(np.setdiff1d(new, self.catalogue.ids)) != len(new):
            raise UserError(f"{len(images)} images need as many different ids, none of them in the index already")
        queries = [self.query(image) for image in images]
        paths = [str(image) if isinstance(image, str | Path) else "" for image in images]
        self.table = self.method.table(stacked_runs([self.table.rows(), np.stack([query.row for query in queries])]))
        self.catalogue = self.catalogue.extended(new, paths, np.array([query.hash for query in queries]))
        return new.tolist()

    def remove(self, ids: Iterable[int]) -> None:
        """Take images out of the index.

        Parameters
        ----------
        ids : iterable of int
            Each must be in the index.
        """
        gone = list(ids)
        if len(unknown := np.setdiff1d(gone, self.catalogue.ids)):
            raise UserError(f"the index has no image with the id {unknown[0]}: `ids` lists those it has")
        kept = np.flatnonzero(~np.isin(self.catalogue.ids, gone))
        self.table, self.catalogue = self.method.table(self.table.rows()[kept]), self.catalogue.subset(kept)

    def query(self, image: ImageLike | Query, region: Region | None = None, crop: Crop | None = None) -> Query:
        """Encode an image, or a region of it, once for any number of searches.

        Parameters
        ----------
        image : image
            The query.
        region : tuple of float, optional
            Left, top, right and bottom, as shares of the width and the height: of the crop, if one is given.
        crop : str or sequence, optional
            As for `Painting`. By default the image is read as the indexed works were, or whole if there is a region.

        Returns
        -------
        query : Query
            It stands for the image in this index's other methods.
        """
        if isinstance(image, Query):
            return image
        usual = self.about.get("crop", "none") if region is None else "none"
        read = Painting(image, usual if crop is None else crop).pixels
        row = self.method.encode(read if region is None else lambda size: cropped(read(size), region))
        return Query(row, perceptual_hash(read(self.method.size)))

    def search(
        self, image: ImageLike | Query, *, top: int = 10, region: Region | None = None, **options: Any
    ) -> list[Match]:
        """The `top` images most like this one, itself included if it is indexed.

        Parameters
        ----------
        image, region
            As for `query`.
        top : int
            How many to return.
        **options
            `color_weight` for keypoints, and `metric`, `word_frequency` and `match_threshold` for a bag or for layout.

        Returns
        -------
        matches : list of Match
            The best first, each with its `id`, `file`, `path`, `score` and `labels`.
        """
        return self._rank([self.query(image, region)], 1, np.ones(len(self), bool), top, options)

    def recommend(
        self,
        like: ImageLike | Query | Sequence[ImageLike | Query],
        *,
        dislike: Sequence[ImageLike | Query] = (),
        top: int = 10,
        where: Filter | None = None,
        where_not: Filter | None = None,
        other: Sequence[str] = (),
        among: np.ndarray | None = None,
        per_painter: int | None = None,
        look: bool = False,
        **options: Any,
    ) -> list[Match]:
        """The `top` works for someone who likes one image or several, never one of those images or a copy of it.

        Parameters
        ----------
        like, dislike : image or sequence of images
            Together they are one query.
        where, where_not : dict, optional
            From a column to a label or several. A result has one of those in `where`, and none of those in `where_not`.
            Dates and numbers can be compared, as in ``{"date": [">=1600", "<1700"]}``.
        other : sequence of str
            Columns in which a result has a label that no liked work has.
        among : ndarray of bool, optional
            For each of `ids`, whether it may be a result.
        per_painter : int, optional
            The most works by one painter, while there are others to show. By default a third of `top` in a search by
            embedding, and otherwise no limit.
        look : bool
            Go by appearance alone, and not by what the trained models make of a work.
        top, **options
            As for `search`.

        Returns
        -------
        matches : list of Match
            As for `search`.
        """
        liked, disliked = ([self.query(image) for image in _listed(images)] for images in (like, dislike))
        if not liked:
            raise UserError("A recommendation starts from something liked. Give an image, or --like IMAGE.")
        copies = self.catalogue.copies([query.hash for query in liked])
        allowed = ~(copies | self.catalogue.copies([query.hash for query in disliked]))
        allowed &= True if among is None else among
        for column, labels in (where or {}).items():
            allowed &= self.catalogue.having(column, labels)
        for column, labels in (where_not or {}).items():
            allowed &= ~self.catalogue.having(column, labels)
        for column in [other] if isinstance(other, str) else other:
            allowed &= ~self.catalogue.sharing(column, copies)
        queries = liked + disliked
        if isinstance(self.method, Embedding):
            per_painter = -(-top // 3) if per_painter is None else per_painter
            queries = [Query(self.method.by_look(each.row), each.hash) if look else each for each in queries]
        return self._rank(queries, len(liked), allowed, top, options, per_painter)

    def average_precision(
        self, image: ImageLike | Query, expected: Iterable[int], *, top: int | None = None, **options: Any
    ) -> float:
        """How early a `search` for `image` brings the ids in `expected`: 1 if they come first, 0 if none comes.

        Parameters
        ----------
        image, **options
            As for `search`.
        expected : iterable of int
            The ids of the relevant images.
        top : int, optional
            How many results count. By default all.

        Returns
        -------
        precision : float
            The mean of the precisions at each expected image.
        """
        wanted = set(expected)
        found = self.search(image, top=top or max(len(self), 1), **options)
        return average_precision(
            np.array([match.id in wanted for match in found]), min(len(wanted), top or len(wanted))
        )

    def _rank(
        self,
        queries: list[Query],
        liked: int,
        allowed: np.ndarray,
        top: int,
        options: dict[str, Any],
        per_painter: int | None = None,
    ) -> list[Match]:
        if (wanted := top) < 1:
            raise UserError(f"top must be 1 or more, not {top}")
        weights, settings = taste_weights(liked, len(queries) - liked), search_options(self.method, options)
        rows = np.stack([query.row for query in queries])

        def best(allowed: np.ndarray, count: int) -> list[Match]:
            return list(map(self.catalogue.match, *self.table.search(rows, weights, allowed, count, **settings)))

        while True:
            found = varied(best, self.catalogue, allowed, wanted, per_painter)
            intact = list(islice((each for each in found if not self.is_intact or self.is_intact(each.id)), top))
            if len(intact) == top or len(found) < wanted:
                return intact
            wanted *= 2


def stored_query(index: Index, work: int) -> Query:
    """The work with this id as a query of an index by embedding or by text, with no encoding."""
    (row,) = np.flatnonzero(index.catalogue.ids == work)
    return Query(index.table.rows()[row], index.catalogue.hashes[row])


def search_options(method: Method, given: dict[str, Any]) -> dict[str, Any]:
    """The method's own options, with those given, but for None, in their place."""
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - method.options.keys():
        remedy = "Add --by keypoints" if name == "color_weight" else f"It takes: {', '.join(method.options) or 'none'}"
        raise UserError(f"A search by {method.by} has no option {name}. {remedy}.")
    return method.options | given


def cropped(pixels: np.ndarray, region: Region) -> np.ndarray:
    """A region is not enlarged, so that its brushwork stays at the scale of the indexed works."""
    if len(region) != 4 or not (0 <= region[0] < region[2] <= 1 and 0 <= region[1] < region[3] <= 1):
        raise UserError("A region is left, top, right and bottom, as shares from 0 to 1, such as 0.25,0,0.75,0.5.")
    left, top, right, bottom = np.multiply(region, pixels.shape[1::-1] * 2)
    return pixels[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))]


def _listed(images: Any) -> Sequence[ImageLike | Query]:
    return images if isinstance(images, list | tuple) else [images]
