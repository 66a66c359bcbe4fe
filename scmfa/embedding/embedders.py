"""Embedders: frozen functions from images to vectors, each with its own working size and an id."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from scmfa.encoders.block import Block
from scmfa.encoders.fusion import quantise
from scmfa.errors import UserError
from scmfa.features.compiling import announce_compilation
from scmfa.features.picture import Picture
from scmfa.features.registry import own_code
from scmfa.networks.network import Network, portable_name
from scmfa.networks.runtime import GRAPH_VERSION
from scmfa.storage import files

announce_compilation()
VERSION = 2  # of the decoder, descriptors and encoders: part of every id, so raising it renews the cache
Reader = Callable[[int], np.ndarray]  # one image's pixels, uint8 (h, w, 3), at a given working size


class Batch:
    """Some images. Each is decoded once for each size, and goes once through each network."""

    def __init__(self, readers: Sequence[Reader], device: str = "cpu") -> None:
        self._readers, self._device = readers, device
        self._pictures: dict[int, list[Picture]] = {}
        self._outputs: dict[tuple[Network, int, bool], list[tuple[np.ndarray, np.ndarray]]] = {}

    def pictures(self, size: int) -> list[Picture]:
        if size not in self._pictures:
            self._pictures[size] = [Picture(read(size)) for read in self._readers]
        return self._pictures[size]

    def outputs(self, network: Network, size: int, mirrored: bool) -> list[tuple[np.ndarray, np.ndarray]]:
        if (key := (network, size, mirrored)) not in self._outputs:
            images = [(picture.mirrored if mirrored else picture).rgb for picture in self.pictures(size)]
            self._outputs[key] = network.images(images, self._device)
        return self._outputs[key]

    def entries(self, embedders: Sequence["Embedder"]) -> list[list[bytes]]:
        """For each image, each embedder's vector as the cache holds it: a float32 step, and then the numbers."""

        def entry(embedder: Embedder, vector: np.ndarray) -> bytes:
            codes, step = quantise(vector) if embedder.dtype is np.int8 else (vector, np.ones(1, np.float32))
            return step.tobytes() + codes.tobytes()

        distinct = {embedder.id: embedder for embedder in embedders}
        found = {name: [entry(each, vector) for vector in each.embed(self)] for name, each in distinct.items()}
        return [list(own) for own in zip(*(found[embedder.id] for embedder in embedders), strict=True)]


@dataclass(frozen=True)
class BlockEmbedder:
    """Local descriptors, pooled by a fitted encoder."""

    block: Block
    state: files.Arrays
    size: int

    @cached_property
    def id(self) -> str:
        return files.key_of(VERSION, self.size, asdict(self.block), self.state, *own_code(self.block.descriptor))

    @property
    def dtype(self) -> type:
        """After its square root a Fisher vector has so little range that a byte a number loses nothing measurable."""
        return np.int8 if self.block.encoder == "fisher" else np.float32

    def embed(self, batch: Batch) -> list[np.ndarray]:
        return [self._encode(picture) for picture in batch.pictures(self.size)]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_encode"}

    @cached_property
    def _encode(self) -> Callable[[Picture], np.ndarray]:
        return self.block.encoder_for(self.state)


@dataclass(frozen=True)
class NetworkEmbedder:
    """A network's pooled output or, with `layers` counted from 1, the statistics of their tokens."""

    network: Network
    layers: Sequence[int]
    mirror: bool
    size: int
    dtype = np.float32

    @cached_property
    def id(self) -> str:
        return files.key_of(VERSION, GRAPH_VERSION, asdict(self) | {"network": asdict(self.network) | {"weights": ""}})

    def embed(self, batch: Batch) -> list[np.ndarray]:
        sides = [batch.outputs(self.network, self.size, mirrored) for mirrored in (False, True)[: 1 + self.mirror]]
        return list(np.mean([[self._chosen(*output) for output in side] for side in sides], axis=0))

    def _chosen(self, pooled: np.ndarray, by_layer: np.ndarray) -> np.ndarray:
        if not all(layer in range(1, len(by_layer) + 1) for layer in self.layers):
            raise UserError(f"{self.network.weights} has the layers 1 to {len(by_layer)}, not {list(self.layers)}.")
        return by_layer[np.array(self.layers) - 1].ravel() if self.layers else pooled


Embedder = BlockEmbedder | NetworkEmbedder


def encode_for_each(lists: Sequence[Sequence[Embedder]], read: Reader, device: str) -> list[list[bytes]]:
    """One image's entries for each list of embedders. What the lists share is computed once."""
    entries = iter(Batch([read], device).entries(list(chain(*lists)))[0])
    return [[next(entries) for _ in embedders] for embedders in lists]


def stored_embedders(embedders: Sequence[Embedder]) -> tuple[list[dict[str, Any]], files.Arrays]:
    """A folder of weights is stored by its name alone, since models are sent to other people."""
    headers: list[dict[str, Any]] = []
    arrays: files.Arrays = {}
    for number, each in enumerate(embedders):
        if isinstance(each, BlockEmbedder):
            headers.append({"block": asdict(each.block), "size": each.size})
            arrays |= files.nest(f"embedders/{number}", each.state)
        else:
            headers.append(
                asdict(replace(each, network=replace(each.network, weights=portable_name(each.network.weights))))
            )
    return headers, arrays


def restored_embedders(headers: Sequence[dict[str, Any]], arrays: files.Arrays) -> list[Embedder]:
    def restored(number: int, header: dict[str, Any]) -> Embedder:
        if "network" in header:
            return NetworkEmbedder(Network(**header["network"]), header["layers"], header["mirror"], header["size"])
        block = Block(**header["block"] | {"channels": tuple(header["block"]["channels"])})
        return BlockEmbedder(block, files.unnest(f"embedders/{number}", arrays), header["size"])

    return [restored(*each) for each in enumerate(headers)]


def stacked(entries: Iterable[bytes | memoryview], count: int) -> np.ndarray:
    """uint8 (count, length): one embedder's entries, which are never all in memory twice."""
    rows = (np.frombuffer(entry, np.uint8) for entry in entries)
    first = next(rows)
    return np.fromiter(chain([first], rows), np.dtype((np.uint8, len(first))), count)


def unpacked(embedder: Embedder, entries: np.ndarray, columns: slice = slice(None)) -> np.ndarray:
    """float32 (n, D): the vectors in `stacked` entries, or some of their columns."""
    return entries[:, 4:].view(embedder.dtype)[:, columns] * entries[:, :4].view(np.float32)
