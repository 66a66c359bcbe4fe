"""Fitted blocks, and their vectors for a collection, each computed once and kept in the cache."""

import logging
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
import safetensors.numpy

from scmfa.encoders.block import Block, pooled_sample
from scmfa.encoders.fisher import Fisher
from scmfa.encoders.fusion import quantise
from scmfa.errors import UserError
from scmfa.features.picture import Picture
from scmfa.workflow import store
from scmfa.workflow.cache import Shelf
from scmfa.workflow.compiling import announce_compilation
from scmfa.workflow.works import VERSION, Source, Works
from scmfa.workflow.workspace import Workspace

announce_compilation()
log = logging.getLogger("scmfa")
SAMPLE_IMAGES = 400  # that an encoder is fitted on
_HELD_PIXELS = 100_000_000
_DISK_PAGE = 4096
_WORTH_SAYING = 5e8


@dataclass
class Features:
    """Blocks with their fitted state. An entry is one block's vector for one image, as the cache holds it."""

    size: int
    blocks: list[Block]
    states: list[store.Arrays]
    device: str = "cpu"

    @classmethod
    def fit(
        cls,
        workspace: Workspace,
        works: Works,
        blocks: Sequence[Block],
        seed: int,
        rows: np.ndarray,
        classes: np.ndarray | None = None,
        size: int | None = None,
        given: Sequence[store.Arrays | None] = (),
    ) -> "Features":
        """Fit each block on a sample of the training part, and see that `rows` are encoded.

        The fit uses no labels, unless `classes` (n,) are given: they go to the first block alone. `size` is by
        default the scan's. A block with a state in `given` is not fitted.
        """
        sampled, given = works.sample(works.training, SAMPLE_IMAGES), given or [None] * len(blocks)
        distinct = len(np.unique(works.groups[works.training]))
        blocks = [block if state else block.for_works(distinct) for block, state in zip(blocks, given, strict=True)]
        sample = [works.sources[row] for row in sampled]
        taught = {} if classes is None else {0: np.unique(classes[sampled], return_inverse=True)[1]}
        size, digests = size or sample[0].size, [source.digest for source in sample]
        shelf = workspace.cache.shelf(f"encoders-{store.key_of(VERSION, size, seed, digests)}")
        names = [store.key_of(asdict(block), taught.get(number)) for number, block in enumerate(blocks)]
        stored = [_unpack(shelf.get(name)) if b.sample_size else {} for name, b in zip(names, blocks, strict=True)]
        states = [state or other for state, other in zip(given, stored, strict=True)]
        missing = [number for number, state in enumerate(states) if state is None]
        count = len({works.digests[row] for row in rows})
        _check_disk(workspace, [blocks[number] for number in missing], [count] * len(missing))
        # Decoding once serves every block, as far as memory allows.
        held = sample[: _HELD_PIXELS // size**2] if missing else []
        pictures = list(workspace.runner.map(lambda source: source.pixels(size), held, "Sampling images"))

        def picture(place: int) -> Picture:
            return Picture(pictures[place] if place < len(held) else sample[place].pixels(size))

        def fit_block(number: int) -> store.Arrays:
            samples, owners = pooled_sample(blocks[number], picture, range(len(sample)), seed, taught.get(number))
            state = blocks[number].fit(samples, seed, owners)
            shelf.put(names[number], store.pack(state))
            return state

        fitted = dict(zip(missing, workspace.runner.map(fit_block, missing, "Fitting encoders"), strict=True))
        complete = [fitted[number] if state is None else state for number, state in enumerate(states)]
        features = cls(size, list(blocks), complete, workspace.runner.device)
        features.ensure(workspace, works, rows)
        return features

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: store.Arrays) -> "Features":
        blocks = [Block(**(block | {"channels": tuple(block["channels"])})) for block in header["blocks"]]
        return cls(header["size"], blocks, [store.unnest(str(number), arrays) for number in range(len(blocks))])

    def stored(self) -> tuple[dict[str, Any], store.Arrays]:
        arrays = {f"{n}/{name}": array for n, state in enumerate(self.states) for name, array in state.items()}
        return {"size": self.size, "blocks": [asdict(block) for block in self.blocks]}, arrays

    @cached_property
    def shelf_names(self) -> list[str]:
        """One for each block, changing with anything that could change its vectors."""
        pairs = zip(self.blocks, self.states, strict=True)
        return [f"vectors-{store.key_of(VERSION, self.size, asdict(block), state)}" for block, state in pairs]

    def encode(self, pixels: np.ndarray, numbers: Sequence[int] | None = None) -> list[bytes]:
        """The entries of one picture, for every block or for those in `numbers`."""
        picture = Picture(pixels)
        wanted = range(len(self.blocks)) if numbers is None else numbers
        return [self._entry(number, self._encoders[number](picture)) for number in wanted]

    def matrix(self, number: int, entries: np.ndarray, columns: slice = slice(None)) -> np.ndarray:
        """float32 (n, D): the vectors in one block's `stacked_entries`, or some of their columns."""
        kind = np.int8 if _is_compact(self.blocks[number]) else np.float32
        vectors = entries[:, 4:].view(kind)[:, columns].astype(np.float32)
        vectors *= entries[:, :4].view(np.float32)
        return vectors

    def ensure(self, workspace: Workspace, works: Works, rows: np.ndarray) -> None:
        """Encode whatever the cache lacks of these works."""
        shelves = [workspace.cache.shelf(name) for name in self.shelf_names]
        present = [shelf.names() for shelf in shelves]
        sources = {works.digests[row]: works.sources[row] for row in rows}.values()
        lacking = [(source, [n for n, names in enumerate(present) if source.digest not in names]) for source in sources]
        jobs = [job for job in lacking if job[1]]
        counts = [sum(source.digest not in names for source, _ in jobs) for names in present]
        if (needed := _check_disk(workspace, self.blocks, counts)) > _WORTH_SAYING:
            log.info("Encoding %s images, which takes %.1f GB of disk.", f"{len(jobs):,}", needed / 1e9)
        job = partial(_encode_source, self.on(workspace.runner.device))
        for (source, numbers), entries in zip(jobs, workspace.runner.spread(job, jobs, "Encoding"), strict=True):
            for number, entry in zip(numbers, entries, strict=True):
                shelves[number].put(source.digest, entry)

    def entries(self, workspace: Workspace, works: Works, number: int, rows: np.ndarray) -> np.ndarray:
        """One block's `stacked_entries` from the cache. A damaged one is computed again."""
        shelf = workspace.cache.shelf(self.shelf_names[number])
        found = (shelf.get(works.digests[row]) or self._restore(shelf, number, works.sources[row]) for row in rows)
        return stacked_entries(found, len(rows))

    def on(self, device: str) -> "Features":
        return self if device == self.device else replace(self, device=device)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_encoders"}

    @cached_property
    def _encoders(self) -> list[Callable[[Picture], np.ndarray]]:
        # The device is no part of a block, since it belongs to the machine and not to the model or the cache.
        placed = [
            replace(block, options=block.options | {"device": self.device}) if block.descriptor == "backbone" else block
            for block in self.blocks
        ]
        return [block.encoder_for(state) for block, state in zip(placed, self.states, strict=True)]

    def _entry(self, number: int, vector: np.ndarray) -> bytes:
        codes, step = quantise(vector) if _is_compact(self.blocks[number]) else (vector, np.ones(1, np.float32))
        return step.tobytes() + codes.tobytes()

    def _restore(self, shelf: Shelf, number: int, source: Source) -> bytes:
        (entry,) = self.encode(source.pixels(self.size), [number])
        shelf.put(source.digest, entry)
        return entry


def stacked_entries(entries: Iterable[bytes | memoryview], count: int) -> np.ndarray:
    """uint8 (count, length): one block's entries, which are never all in memory twice."""
    rows = (np.frombuffer(entry, np.uint8) for entry in entries)
    first = next(rows)
    return np.fromiter(chain([first], rows), np.dtype((np.uint8, len(first))), count)


def encode_with_each(features: Sequence[Features], read: Callable[[int], np.ndarray]) -> list[list[bytes]]:
    """One picture's entries for each of several models' features, computed once where they are the same."""
    distinct = {tuple(each.shelf_names): each for each in features}
    encoded = {names: each.encode(read(each.size)) for names, each in distinct.items()}
    return [encoded[tuple(each.shelf_names)] for each in features]


def _check_disk(workspace: Workspace, blocks: Sequence[Block], counts: Sequence[int]) -> int:
    """The bytes that so many Fisher vectors of each block take, the bulk of a cache. Refuses if they cannot fit."""
    encoders = [(Fisher(**block.encoding), n) for block, n in zip(blocks, counts, strict=True) if _is_compact(block)]
    needed = sum(count * (2 * encoder.components * encoder.dimensions + _DISK_PAGE) for encoder, count in encoders)
    if needed and needed > (free := shutil.disk_usage(workspace.path).free):
        raise UserError(
            f"The features need {needed / 1e9:.2f} GB in {workspace.path}, and {free / 1e9:.2f} GB is free. "
            "Free some space, or put --workspace on a larger disk."
        )
    return needed


def _is_compact(block: Block) -> bool:
    """After its square root a Fisher vector has so little range that a byte a number loses nothing measurable."""
    return block.encoder == "fisher"


def _encode_source(features: Features, job: tuple[Source, list[int]]) -> list[bytes]:
    return features.encode(job[0].pixels(features.size), job[1])


def _unpack(content: memoryview | None) -> store.Arrays | None:
    return None if content is None else safetensors.numpy.load(bytes(content))
