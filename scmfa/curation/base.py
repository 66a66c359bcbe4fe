"""A collection in a workspace, whose works a curator names."""

from scmfa.dataset.collection import Collection
from scmfa.storage.locating import Locator
from scmfa.storage.workspace import Workspace


class Curated:
    def __init__(self, workspace: Workspace, collection: Collection) -> None:
        self._workspace, self._collection = workspace, workspace.named(collection)
        self._locator = Locator(workspace.database, self._collection)

    @property
    def collection(self) -> Collection:
        self._collection = self._workspace.corrected(self._collection)
        return self._collection
