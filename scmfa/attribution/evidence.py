"""What can be shown in support of an answer: the picture as it was read, its regions, and the works that it is near."""

from pathlib import Path

import numpy as np

from scmfa.attribution.answers import Result
from scmfa.attribution.explain import Occlusions
from scmfa.attribution.known_works import KnownWorks
from scmfa.attribution.model import Model
from scmfa.attribution.tasks import trained_models
from scmfa.canvas.reader import Painting
from scmfa.dataset.record import Record
from scmfa.embedding.queries import UPLOAD
from scmfa.storage.workspace import Workspace

SHOWN_SIZE = 700


class Evidence:
    """For the results about one image, which is read and encoded once for them all."""

    def __init__(self, works: KnownWorks, image: str | Path | bytes) -> None:
        self.works, self._image = works, image
        self._paintings: dict[str, Painting] = {}
        self._occlusions: dict[tuple[str, int], Occlusions] = {}

    def model(self, result: Result) -> Model:
        return trained_models(self.works.workspace, [result["task"]])[0]

    def painting(self, result: Result) -> Painting:
        return self._paintings.setdefault(str(result["crop"]), Painting(self._image, result["crop"] or "none", UPLOAD))

    def support(self, result: Result) -> np.ndarray:
        """(rows, columns) over the crop: how much each region speaks for the claim or, with none, for the answer."""
        model = self.model(result)
        if (key := (str(result["crop"]), model.pipeline.size)) not in self._occlusions:
            self._occlusions[key] = Occlusions(self.painting(result).pixels(key[1]), self.works.workspace.runner)
        return self._occlusions[key].support(model, result.get("claim", result)["label"])

    def works_of(self, result: Result, nearest: list[Result]) -> list[tuple[Record, np.ndarray | None]]:
        """The record and picture of each training work. A model that came without its images has their names alone."""
        model = self.model(result)
        rows = (self.works.row(model.digests[model.names.index(near["file"])], near["file"]) for near in nearest)
        return [self.work(row, near["file"], model) for row, near in zip(rows, nearest, strict=True)]

    def work(self, row: int | None, name: str, model: Model) -> tuple[Record, np.ndarray | None]:
        if row is None or self.works.collection is None:
            return Record(name, name), None
        return self.works.collection.records[row], self.works.picture(row, model.pipeline.size, model.pipeline.crop)


def support(workspace: Workspace, image: str | Path | bytes, result: Result) -> list[list[float]]:
    """The heat map of one of `attribute`'s results about `image`, as rows of numbers over its crop."""
    return Evidence(KnownWorks(workspace), image).support(result).tolist()
