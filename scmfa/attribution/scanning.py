"""A collection, scanned as a workspace's models read their images."""

from collections.abc import Sequence

from scmfa.attribution.model import Model
from scmfa.attribution.tasks import trained_models
from scmfa.dataset.collection import Collection
from scmfa.embedding.dataset import Dataset, scan
from scmfa.storage.workspace import Workspace


def leading_models(workspace: Workspace) -> list[Model]:
    """Every trained model. The first, whose view of the works the maps take, is the painters' and else of labels."""
    return sorted(trained_models(workspace, dates=True), key=lambda model: (model.task != "artist", model.is_date))


def scan_for(workspace: Workspace, collection: Collection, models: Sequence[Model]) -> Dataset:
    """At the size and with the crop of the first model or, with none, of the default preset."""
    if models:
        return scan(workspace, collection, models[0].pipeline.size, models[0].pipeline.crop)
    from scmfa.config import Config  # pydantic is slow to import

    config = Config.preset()
    return scan(workspace, collection, config.size, config.crop)
