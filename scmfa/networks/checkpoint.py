"""Finding a network's files, checking them, and reading its tensors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.errors import UserError
from scmfa.networks import hub
from scmfa.networks.architecture import SUPPORTED, read_architectures
from scmfa.networks.cache import file_digest, noted_folder


class Checkpoint:
    """A network's files: the folder `name`, its last part under SCMFA_WEIGHTS, or else its download.

    Parameters
    ----------
    name, revision, digest : str
        As `Network`'s `weights`, `revision` and `digest`.

    Attributes
    ----------
    revision, digest : str
        The same, filled in. A folder has a revision only if it is a copy of a pinned network.
    towers : dict of str to Architecture
        "image", and "text" if there is one.
    """

    def __init__(self, name: str, revision: str = "", digest: str = "") -> None:
        self.name, self._folder = name, _local_folder(name)
        self.revision = revision if self._folder else revision or hub.default_revision(name)
        # The config comes first, so that an unsupported network is refused before its weights are downloaded.
        self.towers = read_architectures(self.file("config.json"), name)
        self.path = self.file("model.safetensors")
        with self._opened():
            self.digest = file_digest(self.path)
        pinned_revision, pinned_digest = hub.PINS.get(name, ("", ""))
        if not self._folder and self.revision == pinned_revision and self.digest != pinned_digest:
            raise self._damaged()
        if digest and digest != self.digest:
            raise UserError(
                f"The weights in {self.path.parent} are not those that the model was trained with. Restore or retrain."
            )
        if self.digest == pinned_digest:
            self.revision = self.revision or pinned_revision

    def file(self, file: str) -> Path:
        """The path of one of the network's files, which is downloaded if need be."""
        if not self._folder:
            return hub.hub_file(self.name, self.revision, file)
        if not (self._folder / file).is_file():
            raise UserError(f"{self._folder} has no {file}. Copy it there from the network's publisher.")
        return self._folder / file

    def tensor(self, key: str, rows: np.ndarray | None = None) -> np.ndarray:
        """A tensor as float32, or only its `rows` (n,), which are read through a memory map."""
        with self._opened() as file:
            # A vision tower saved alone has no prefix, and DINOv2 under a classifier has one.
            found = {key, key.removeprefix("vision_model."), f"dinov2.{key}"}.intersection(file.keys())
            if not found:
                raise UserError(f"{self.path} has no tensor {key}, so it does not match its config. {SUPPORTED}")
            stored = file.get_slice(key := found.pop())
            if stored.get_dtype() == "BF16":
                import ml_dtypes  # noqa: F401 (it teaches numpy this type)
            if rows is None:
                return file.get_tensor(key).astype(np.float32, copy=False)
            if rows.max() >= stored.get_shape()[0]:
                raise UserError(f"The tokenizer of {self.name} is another network's. Copy it from the publisher.")
            return np.concatenate([stored[row : row + 1] for row in rows.tolist()]).astype(np.float32)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(self.path, "numpy") as file:
                yield file
        except (OSError, SafetensorError) as error:
            raise self._damaged() from error

    def _damaged(self) -> UserError:
        return UserError(f"{self.path} is cut short or damaged. Delete {self.path.resolve()}, and download it again.")


def missing_bytes(name: str) -> int:
    """How much of a pinned network's weights is still to be downloaded. It makes no request."""
    return 0 if name not in hub.PINS or _local_folder(name) else hub.missing_bytes(name)


def _local_folder(name: str) -> Path | None:
    """None stands for a network that may be downloaded."""
    library, downloadable = os.environ.get("SCMFA_WEIGHTS"), hub.HUB_NAME.fullmatch(name)
    needed = ("config.json", "model.safetensors") if downloadable else ("config.json",)
    for folder in [Path(name), *([Path(library, Path(name).name)] if library else []), *noted_folder(name)]:
        with suppress(OSError, RuntimeError):  # a folder that may not be read, or an unknown user's home
            if all((folder.expanduser() / file).is_file() for file in needed):
                return folder.expanduser()
    if not downloadable:
        raise UserError(
            f"{name!r} is neither a folder of weights nor a facebook/dinov2 or google/siglip model, and only those "
            f"two kinds of network can run. If it is one, put its config.json and model.safetensors in a folder "
            f"{Path(name).name}, and set SCMFA_WEIGHTS to its parent."
        )
    return None
