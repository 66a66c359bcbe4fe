"""An index as its users meet it: built, opened or loaded."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scmfa.dataset.copies import HASH_SIZE
from scmfa.errors import UserError
from scmfa.search.catalogue import Catalogue
from scmfa.search.index import Index
from scmfa.search.index_check import checked, indexed_collection
from scmfa.search.methods import Bagged
from scmfa.search.stored import StoredIndex, index_path
from scmfa.storage.provenance import is_current, of_models
from scmfa.storage.workspace import Workspace

if TYPE_CHECKING:
    from scmfa.config import Config
    from scmfa.encoders.bag import BagOfFeatures

log = logging.getLogger("scmfa")


class ImageIndex(Index):
    """`ImageIndex(bag)` is an empty index over a fitted `BagOfFeatures`; `build` and `open` give a workspace's.

    An image is a path, a Pillow image, an array (h, w, 3) or (h, w), or what `query` made of one.

    Parameters
    ----------
    bag : BagOfFeatures
        Fitted. The index keeps its own copy.

    Attributes
    ----------
    ids : list of int
        One for each indexed image.

    Examples
    --------
    >>> from scmfa import BagOfFeatures, Collection, ImageIndex
    >>> index = ImageIndex.build("paintings/paintings.csv")
    >>> len(index.recommend("paintings/images/copy.jpg", top=3, other=["artist"]))
    3
    >>> paths = Collection.load("paintings/paintings.csv").paths[:4]
    >>> index = ImageIndex(BagOfFeatures("layout", branches=20).fit(paths))
    >>> index.add(paths)
    [0, 1, 2, 3]
    >>> index.search(paths[2], top=1)[0].id
    2
    """

    def __init__(self, bag: "BagOfFeatures") -> None:
        none, method = np.zeros(0, np.int64), Bagged(bag)
        catalogue = Catalogue(
            none, [], [], [], np.zeros((0, HASH_SIZE), np.uint8), none, {}, np.zeros((0, 0), np.int32), 0
        )
        super().__init__(method, catalogue, method.table(np.zeros((0, len(bag.vocabulary_)), np.uint16)), {})

    @classmethod
    def of(cls, index: Index) -> "ImageIndex":
        vars(public := cls.__new__(cls)).update(vars(index))
        return public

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
        """Do what `scmfa index` does, and return the index.

        Parameters
        ----------
        data : str or Path, optional
            As for `Workspace.collection`.
        workspace : Workspace, str or Path, optional
            Where the index is stored.
        by : str
            "embedding", "keypoints" or "layout".
        tasks : list of str, optional
            The models to search with or, for keypoints, the columns whose labels divide the vocabulary.
        config : Config, optional
            By default the one that the index was last built with, or else the `default` preset.
        replace : bool
            Overwrite an index of another collection.

        Returns
        -------
        index : ImageIndex
            Of every readable work.
        """
        opened = _workspace(workspace)
        collection = opened.collection(data, **config.reading if config else {})
        return cls.of(_indexing().update_index(opened, collection, by, tasks, config, replace=replace).index)

    @classmethod
    def open(cls, workspace: Workspace | str | Path | None = None, by: str = "embedding") -> "ImageIndex":
        """The index that `scmfa index` left in a workspace, with the collection's current labels.

        Parameters
        ----------
        workspace, by
            As for `build`.

        Returns
        -------
        index : ImageIndex
            It returns no work that has since been removed or replaced. After a training it is brought up to date first.
        """
        opened = _workspace(workspace)
        if not (path := index_path(opened, by)).is_file():
            raise UserError(f"{opened.path} has no {by} index. Run: scmfa index DATA --by {by}")
        stored = opened.opened(path, StoredIndex.read)
        about = stored.header["about"]
        if _models_changed(opened, stored) and (found := indexed_collection(opened, stored.catalogue, about)):
            log.info("The models have changed. Bringing the index up to date.")
            with suppress(OSError):  # a workspace that cannot be written answers as far as it can
                return cls.of(_indexing().update_index(opened, found[0], use=False).index)
        catalogue, is_intact = checked(opened, stored.catalogue, about, by)
        return cls.of(Index(stored.method(opened), catalogue, stored.table, about, is_intact))

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        extractor: Callable[..., Any] | None = None,
        workspace: Workspace | str | Path | None = None,
    ) -> "ImageIndex":
        """Read an index that `save` wrote.

        Parameters
        ----------
        path : str or Path
            The file.
        extractor : callable, optional
            The bag's own function, if it had one. A file holds no code.
        workspace : Workspace, str or Path, optional
            Where its models are, if it has any.

        Returns
        -------
        index : ImageIndex
            As it was saved.
        """
        stored = StoredIndex.read(Path(path))
        method = stored.method(_workspace(workspace), extractor)
        return cls.of(Index(method, stored.catalogue, stored.table, stored.header["about"]))


def _models_changed(workspace: Workspace, stored: StoredIndex) -> bool:
    recorded, headers = stored.header["about"].get("provenance", {}), workspace.model_headers()
    if "models" in recorded:
        return not is_current(recorded, of_models(headers, dates=False))
    return not {header["about"]["id"] for header in headers}.issuperset(
        stored.header["method"].get("models", {}).values()
    )


def _indexing() -> Any:
    from scmfa.search import indexing  # slow to import, and a query does not need it

    return indexing


def _workspace(workspace: Workspace | str | Path | None) -> Workspace:
    return workspace if isinstance(workspace, Workspace) else Workspace(workspace)
