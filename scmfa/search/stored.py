"""Reading an index from its file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from scmfa.errors import UserError
from scmfa.search.by_embedding import Embedding
from scmfa.search.by_text import Text
from scmfa.search.catalogue import Catalogue
from scmfa.search.methods import Bagged, Keypoints, Layout, Table
from scmfa.storage import files, migrations
from scmfa.storage.workspace import Workspace

WAYS = ("embedding", "keypoints", "layout", "text")
_METHODS: dict[str, Any] = {method.by: method for method in (Embedding, Keypoints, Layout, Text, Bagged)}


def index_path(workspace: Workspace, by: str) -> Path:
    if by not in WAYS:
        raise UserError(f"There is no search by {by!r}. Choose one of: {', '.join(WAYS)}.")
    return workspace.path / "indexes" / f"{by}.safetensors"


class StoredIndex(NamedTuple):
    """An index file, with its method still to be built, since that may need the workspace's models."""

    path: Path
    header: dict[str, Any]
    fitted: files.Arrays
    catalogue: Catalogue
    table: Table

    @classmethod
    def read(cls, path: Path) -> "StoredIndex":
        with files.checking(path, "index"):
            header, arrays = migrations.upgraded(*files.read(path, "index"))
            catalogue = Catalogue.from_stored(header["catalogue"], files.unnest("catalogue", arrays))
            table = _METHODS[header["by"]].table_type(files.unnest("table", arrays))
            return cls(path, header, files.unnest("method", arrays), catalogue, table)

    def method(self, workspace: Workspace, extractor: Callable[..., Any] | None = None) -> Any:
        by, stored = self.header["by"], self.header["method"]
        with files.checking(self.path, "index"):
            if by == "bag" and not (stored["extractor"] or extractor):
                raise UserError(f"{self.path} was built with an extractor function. Pass the same one as `extractor`.")
            needs: Any = {"embedding": [workspace], "text": [workspace], "bag": [extractor]}.get(by, [])
            return _METHODS[by].from_stored(stored, self.fitted, *needs)
