"""A frozen pretrained network, DINOv2 or SigLIP, that turns pictures and texts into vectors."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from scmfa.errors import UserError
from scmfa.networks.checkpoint import Checkpoint
from scmfa.networks.inputs import embedded_texts, resized
from scmfa.networks.runtime import Session, gpu_number

_loading = threading.Lock()


@dataclass(frozen=True)
class Network:
    """A pretrained network, with every setting that changes its output.

    Its methods may be called from many threads. Each call uses one core, and releases the GIL. On the CPU, an input
    gives the same bits whatever else is run with it. A `device` is "cpu", "cuda" or "cuda:N"; "mps" runs on the CPU.

    Parameters
    ----------
    weights : str
        A folder with config.json and model.safetensors, the name of one under SCMFA_WEIGHTS, or a `facebook/dinov2`
        or `google/siglip` model on Hugging Face, which is downloaded once.
    revision : str
        The commit to download. By default, the one that scmfa pins, or else the newest at the first download.
    digest : str
        The SHA-256 of model.safetensors. If given, other weights are refused.
    precision : {"int8", "float32"}
        The number format of the layers' matrix products.
    resample : {"bilinear", "bicubic"}
        How a picture is resized. SigLIP 2 was trained with the first, and DINOv2 with the second.
    merge : int
        How many similar tokens each of the upper two thirds of SigLIP's image layers merges. With 10, the large
        network takes a fifth less time.

    Examples
    --------
    >>> network = Network("google/siglip2-base-patch16-224").pinned()
    >>> pooled, by_layer = network.image(np.zeros((200, 300, 3), np.uint8))
    >>> by_layer.shape, (network.texts(["night", "noon"]) @ pooled).shape
    ((12, 1536), (2,))
    """

    weights: str
    revision: str = ""
    digest: str = ""
    precision: str = "int8"
    resample: str = "bilinear"
    merge: int = 0

    def __post_init__(self) -> None:
        for name, pattern, wanted in (
            ("weights", ".+", "a network's name or folder"),
            ("revision", "([0-9a-f]{40})?", "a commit's 40 hexadecimal digits"),
            ("digest", "([0-9a-f]{64})?", "a SHA-256's 64 hexadecimal digits"),
            ("precision", "int8|float32", "int8 or float32"),
            ("resample", "bilinear|bicubic", "bilinear or bicubic"),
        ):
            if not isinstance(value := getattr(self, name), str) or not re.fullmatch(pattern, value):
                raise UserError(f"{name} must be {wanted}, not {value!r}.")
        if type(self.merge) is not int or self.merge < 0:
            raise UserError(f"merge must be a whole number of tokens, 0 or more, not {self.merge!r}.")

    def pinned(self) -> "Network":
        """This network with `revision` and `digest` filled in. Only the first call downloads or hashes anything."""
        checkpoint = Checkpoint(self.weights, self.revision, self.digest)
        return replace(self, revision=checkpoint.revision, digest=checkpoint.digest)

    def reads_text(self) -> bool:
        """Whether it has a text tower."""
        return "text" in Checkpoint(self.weights, self.revision, self.digest).towers

    def image(self, rgb: np.ndarray, device: str = "cpu") -> tuple[np.ndarray, np.ndarray]:
        """The vectors of one picture.

        Parameters
        ----------
        rgb : ndarray of uint8, shape (h, w, 3)
        device : str

        Returns
        -------
        pooled : ndarray of float32, shape (width,)
            The network's own output, not scaled to unit length.
        by_layer : ndarray of float32, shape (layers, 2 * width), or (layers, 3 * width) for DINOv2
            Of each layer's normalised tokens: DINOv2's class token, then the patches' mean, then their deviation.
        """
        return self.images([rgb], device)[0]

    def images(self, pictures: Sequence[np.ndarray], device: str = "cpu") -> list[tuple[np.ndarray, np.ndarray]]:
        """What `image` gives for each of `pictures`. A GPU takes them in batches, from one thread at a time."""
        with _loading:
            session = _session(self, "image", device)
        inputs = [resized(rgb, session.checkpoint.towers["image"], self.resample) for rgb in pictures]
        return [(pooled, by_layer) for pooled, by_layer in session.run(inputs)]

    def texts(self, texts: Sequence[str], device: str = "cpu") -> np.ndarray:
        """The vectors of texts, from SigLIP 2's text tower.

        Parameters
        ----------
        texts : sequence of str
            Case is ignored, and so is whatever follows the 63rd token.
        device : str

        Returns
        -------
        ndarray of float32, shape (n, width)
            Rows of unit length, to compare with pictures' pooled outputs.
        """
        if isinstance(texts, str):
            raise UserError("texts is one string. Give a list of them.")
        with _loading:
            session = _session(replace(self, resample="bilinear", merge=0), "text", device)
        if not len(texts):
            return np.zeros((0, len(session.checkpoint.tensor("text_model.head.bias"))), np.float32)
        outputs = session.run(embedded_texts(session.checkpoint, texts))
        return np.stack([vector / np.linalg.norm(vector) for (vector,) in outputs])


def portable_name(weights: str) -> str:
    """A folder's name in place of its path. On this machine that name still finds it."""
    return Path(weights).name if Path(weights).is_absolute() or weights.startswith("~") else weights


@cache
def _session(network: Network, tower: str, device: str) -> Session:
    gpu = gpu_number(device)  # before any download
    checkpoint = Checkpoint(network.weights, network.revision, network.digest)
    if tower not in checkpoint.towers:
        raise UserError(f"{network.weights} cannot read text. Use a SigLIP 2 model with both of its towers.")
    if network.merge and checkpoint.towers[tower].kind != "siglip":
        raise UserError(f"Only SigLIP's tokens can be merged. Set merge to 0 for {network.weights}.")
    return Session(checkpoint, tower, network.precision, network.merge, gpu)
