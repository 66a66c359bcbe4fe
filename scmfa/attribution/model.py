"""A classifier as its users meet it: a file that can be saved, sent and asked about images."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from scmfa.attribution.classifier import Classifier
from scmfa.attribution.predict import Image, predict
from scmfa.canvas.crop import Crop
from scmfa.embedding.pipeline import FeaturePipeline
from scmfa.learning.date_head import DateHead
from scmfa.learning.head import Head
from scmfa.parallel.runner import Runner
from scmfa.storage import files, migrations

_PARTS = ("pipeline", "projection", "head", "novelty", "outliers", "known")


class Model(Classifier):
    """A trained model for one task.

    It comes from `train` or `Model.load`, and needs neither a workspace nor its training images.

    Attributes
    ----------
    task : str
        The label column.
    classes : list of str
        The labels that it knows.
    is_date : bool
        Whether it was trained on a column of dates, and answers with an `estimate` and an `interval` of years.
    names : list of str
        The file names of its training works.
    config : Config
        What it was trained with.

    Examples
    --------
    >>> from scmfa import Collection, Model, Workspace, train
    >>> (model,) = train(Workspace(), Collection.load("paintings/paintings.csv"), ["artist"]).models
    >>> model.save("artist.safetensors")
    >>> (answer,) = Model.load("artist.safetensors").predict("paintings/images/copy.jpg")
    >>> answer["label"] in answer["plausible"], answer["held_out"]
    (True, True)
    """

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """Open a model of this release or an earlier one.

        Parameters
        ----------
        path : str or Path
            A safetensors file.

        Returns
        -------
        model : Model
            Checked against the file's checksum.
        """
        with files.checking(Path(path), "model"):
            header, arrays = migrations.upgraded(*files.read(Path(path), "model"))
            parts: dict[str, Any] = {part: files.unnest(part, arrays) for part in _PARTS}
            parts["pipeline"] = FeaturePipeline.from_stored(header.pop("pipeline"), parts["pipeline"])
            parts |= {name: files.from_text_array(parts["known"].pop(name)) for name in ("names", "digests")}
            head = (DateHead if header["about"].get("kind") == "date" else Head)(parts["head"])
            return cls(**{**header, **parts, "head": head})

    def save(self, path: str | Path) -> None:
        """Write the model as one safetensors file.

        Parameters
        ----------
        path : str or Path
            A file that is there is replaced.
        """
        pipeline, fitted = self.pipeline.stored()
        known = self.known | {"names": files.text_array(self.names), "digests": files.text_array(self.digests)}
        parts = zip(
            _PARTS, (fitted, self.projection, self.head.arrays, self.novelty, self.outliers, known), strict=True
        )
        header = {"task": self.task, "classes": self.classes, "pipeline": pipeline, "about": self.about}
        files.write(Path(path), "model", header, {k: v for part in parts for k, v in files.nest(*part).items()})

    @cached_property
    def config(self) -> Any:
        """The `Config` that it was trained with."""
        from scmfa.config import Config  # pydantic is slow to import, and prediction does not need it

        return Config.from_table(self.about["config"], f"The {self.task} model's config")

    def predict(
        self,
        images: Image | Sequence[Image],
        *,
        top: int = 5,
        crop: Crop | None = None,
        claim: str | None = None,
        **running: Any,
    ) -> list[dict[str, Any]]:
        """Attribute images.

        Parameters
        ----------
        images, top, crop, claim
            As for `attribute`.
        **running
            As for `Workspace`.

        Returns
        -------
        results : list of dict
            What `scmfa predict --json` prints: one for each image. With no images to compare, `same_work` names only
            a training work of which the picture is a copy or a mirror image.
        """
        return predict([self], images, Runner(**running), top=top, crop=crop, claim=claim)
