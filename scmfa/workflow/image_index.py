"""An index of images, and the queries that it answers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scmfa.dataset.copies import FINGERPRINT_SIZE, fingerprint
from scmfa.encoders.images import ImageLike, as_picture, listed_images
from scmfa.errors import UserError
from scmfa.retrieval.precision import average_precision
from scmfa.retrieval.ranking import taste_weights
from scmfa.workflow import store
from scmfa.workflow.catalogue import Catalogue, Filter, Match
from scmfa.workflow.index_check import checked
from scmfa.workflow.reading import unlabelled_in
from scmfa.workflow.search_embedding import Embedding
from scmfa.workflow.search_methods import Bagged, Keypoints, Layout, Method, Table, stacked
from scmfa.workflow.workspace import Workspace

if TYPE_CHECKING:
    from scmfa.encoders.bag import BagOfFeatures
    from scmfa.workflow.config import Config

WAYS = ("embedding", "keypoints", "layout")
Region = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the width and the height


@dataclass(frozen=True)
class Query:
    """An image as one index sees it."""

    row: np.ndarray
    fingerprint: np.ndarray


def index_path(workspace: Workspace, by: str) -> Path:
    if by not in WAYS:
        raise UserError(f"There is no search by {by!r}. Choose one of: {', '.join(WAYS)}.")
    return workspace.path / "indexes" / f"{by}.safetensors"


class ImageIndex:
    """`ImageIndex(bag)` is an empty index over a fitted `BagOfFeatures`; `build` and `open` give a workspace's.

    An image is a path, a Pillow image, or an array of shape (h, w, 3) or (h, w).
    """

    method: Method
    catalogue: Catalogue
    table: Table
    about: dict[str, Any]  # how a workspace's index was built
    _is_intact: Callable[[int], bool] | None = None  # whether the work with an id is still as it was indexed

    def __init__(self, bag: "BagOfFeatures") -> None:
        none, prints = np.zeros(0, np.int64), np.zeros((0, FINGERPRINT_SIZE), np.uint8)
        self.method, self.about = Bagged(bag), {}
        self.catalogue = Catalogue(none, [], [], [], prints, none, {}, np.zeros((0, 0), np.int32), 0)
        self.table = self.method.table(np.zeros((0, len(bag.vocabulary_)), np.uint16))

    @classmethod
    def of(cls, method: Method, catalogue: Catalogue, table: Table, about: dict[str, Any]) -> "ImageIndex":
        index = cls.__new__(cls)
        index.method, index.catalogue, index.table, index.about = method, catalogue, table, about
        return index

    @classmethod
    def build(
        cls,
        data: str | Path | None = None,
        workspace: Workspace | str | Path | None = None,
        *,
        by: str = "embedding",
        tasks: list[str] | None = None,
        config: "Config | None" = None,
        replace: bool = False,
    ) -> "ImageIndex":
        """Do what `scmfa index` does, and return the index."""
        from scmfa.workflow.indexing import update_index

        place = _workspace(workspace)
        collection = place.collection(data, unlabelled=unlabelled_in(config))
        return update_index(place, collection, by, tasks, config, replace=replace).index

    @classmethod
    def open(cls, workspace: Workspace | str | Path | None = None, by: str = "embedding") -> "ImageIndex":
        """The index that `scmfa index` left in a workspace, with the collection's current labels.

        It returns no work that has since been removed or replaced.
        """
        place = _workspace(workspace)
        if not index_path(place, by).is_file():
            raise UserError(f"{place.path} has no {by} index. Run: scmfa index DATA --by {by}")
        index = cls.load(index_path(place, by), workspace=place)
        index.catalogue, index._is_intact = checked(place, index.catalogue, index.about, by)
        return index

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        extractor: Callable[..., Any] | None = None,
        workspace: Workspace | str | Path | None = None,
    ) -> "ImageIndex":
        """A saved index. A bag's own `extractor` function, and the `workspace` of any models, are not in the file."""
        header, arrays = store.read(Path(path), "index")
        try:
            stored = header["method"], store.unnest("method", arrays)
            method: Method
            if header["by"] == "embedding":
                method = Embedding.from_stored(*stored, _workspace(workspace))
            elif header["by"] == "bag":
                if not (header["method"]["extractor"] or extractor):
                    raise UserError(f"{path} was built with an extractor function. Pass the same one as `extractor`.")
                method = Bagged.from_stored(*stored, extractor)
            else:
                method = (Keypoints if header["by"] == "keypoints" else Layout).from_stored(*stored)
            catalogue = Catalogue.from_stored(header["catalogue"], store.unnest("catalogue", arrays))
            return cls.of(method, catalogue, method.table_type(store.unnest("table", arrays)), header["about"])
        except UserError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise store.damaged(Path(path), "index") from error

    def save(self, path: str | Path) -> None:
        (method, fitted), (catalogue, listed) = self.method.stored(), self.catalogue.stored()
        header = {"by": self.method.by, "method": method, "catalogue": catalogue, "about": self.about}
        arrays = store.nest("method", fitted) | store.nest("catalogue", listed) | store.nest("table", self.table.arrays)
        store.write(Path(path), "index", header, arrays)

    def __len__(self) -> int:
        return len(self.catalogue)

    @property
    def ids(self) -> list[int]:
        return self.catalogue.ids.tolist()

    def add(self, images: Sequence[ImageLike], ids: Sequence[int] | None = None) -> list[int]:
        """Index more images under `ids`, or else under new ones. Returns the ids, which stay as others come and go."""
        images = listed_images(images)
        new = self.catalogue.next_id + np.arange(len(images)) if ids is None else np.array(ids, np.int64)
        if len(new) != len(images) or len(np.setdiff1d(new, self.catalogue.ids)) != len(new):
            raise UserError(f"{len(images)} images need as many different ids, none of them in the index already")
        queries = [self.query(image) for image in images]
        paths = [str(image) if isinstance(image, str | Path) else "" for image in images]
        self.table = self.method.table(stacked([self.table.rows(), np.stack([query.row for query in queries])]))
        self.catalogue = self.catalogue.extended(new, paths, np.stack([query.fingerprint for query in queries]))
        return new.tolist()

    def remove(self, ids: Iterable[int]) -> None:
        gone = list(ids)
        if len(unknown := np.setdiff1d(gone, self.catalogue.ids)):
            raise UserError(f"the index has no image with the id {unknown[0]}: `ids` lists those it has")
        kept = np.flatnonzero(~np.isin(self.catalogue.ids, gone))
        self.table, self.catalogue = self.method.table(self.table.rows()[kept]), self.catalogue.subset(kept)

    def query(self, image: ImageLike | Query, region: Region | None = None) -> Query:
        """Encode an image, or a region of it, once for any number of searches."""
        if isinstance(image, Query):
            return image
        read = cache(lambda size: as_picture(image, size).rgb)
        row = self.method.encode(read if region is None else lambda size: cropped(read(size), region))
        return Query(row, fingerprint(read(self.method.size)))

    def search(
        self, image: ImageLike | Query, *, top: int = 10, region: Region | None = None, **options: Any
    ) -> list[Match]:
        """The `top` images most like this one, itself included if it is indexed.

        The options are `color_weight` for keypoints, and `metric`, `word_frequency` and `match_threshold` for a bag or
        for layout.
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
        **options: Any,
    ) -> list[Match]:
        """The `top` works for someone who likes one image or several, never one of those images or a copy of it.

        A result has one of the labels of each column in `where`, none of those in `where_not`, and in each column in
        `other` a label that no liked work has. The options are those of `search`.
        """
        liked, disliked = ([self.query(image) for image in _listed(images)] for images in (like, dislike))
        if not liked:
            raise UserError("A recommendation starts from something liked. Give an image, or --like IMAGE.")
        copies = self.catalogue.copies([query.fingerprint for query in liked])
        allowed = ~(copies | self.catalogue.copies([query.fingerprint for query in disliked]))
        for column, labels in (where or {}).items():
            allowed &= self.catalogue.having(column, labels)
        for column, labels in (where_not or {}).items():
            allowed &= ~self.catalogue.having(column, labels)
        for column in [other] if isinstance(other, str) else other:
            allowed &= ~self.catalogue.sharing(column, copies)
        return self._rank(liked + disliked, len(liked), allowed, top, options)

    def average_precision(
        self, image: ImageLike | Query, expected: Iterable[int], *, top: int | None = None, **options: Any
    ) -> float:
        """How early a `search` for `image` brings the ids in `expected`: 1 if they come first, 0 if none comes."""
        wanted = set(expected)
        found = self.search(image, top=top or max(len(self), 1), **options)
        return average_precision(
            np.array([match.id in wanted for match in found]), min(len(wanted), top or len(wanted))
        )

    def _rank(
        self, queries: list[Query], liked: int, allowed: np.ndarray, top: int, options: dict[str, Any]
    ) -> list[Match]:
        if top < 1:
            raise UserError(f"top must be 1 or more, not {top}")
        weights = taste_weights(liked, len(queries) - liked)
        rows = np.stack([query.row for query in queries])
        settings, wanted = search_options(self.method, options), top
        while True:
            found, scores = self.table.search(rows, weights, allowed, wanted, **settings)
            matches = (self.catalogue.match(row, score) for row, score in zip(found, scores, strict=True))
            intact = list(islice((each for each in matches if not self._is_intact or self._is_intact(each.id)), top))
            if len(intact) == top or len(found) < wanted:
                return intact
            wanted *= 2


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


def _workspace(workspace: Workspace | str | Path | None) -> Workspace:
    return workspace if isinstance(workspace, Workspace) else Workspace(workspace)
