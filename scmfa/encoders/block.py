"""A block: one descriptor on some channels, through one encoder. A preset is a list of them."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np
from PIL import Image

from scmfa.encoders import reference
from scmfa.encoders.base import Encoder, State, View
from scmfa.errors import UserError
from scmfa.features.picture import Picture, canonical_channel
from scmfa.features.registry import Descriptor, find_descriptor

ENCODERS = {
    "fisher": "scmfa.encoders.fisher:Fisher",
    "mean": "scmfa.encoders.mean:Mean",
    "words": "scmfa.encoders.vocabulary:Words",
}


@dataclass(frozen=True)
class Block:
    """The recipe for one vector of a picture.

    The descriptor runs with ``options`` on each of ``channels``, and the results are joined side by side. With no
    channels it gets the `Picture`. The encoder is built from ``encoding``. With ``mirror`` it pools the descriptors
    of the picture and of its mirror image. One option is the block's own: ``shrink`` divides each channel's size
    first, so that the descriptor sees shapes instead of texture.
    """

    descriptor: str | Descriptor
    channels: tuple[str, ...] = ()
    encoder: str = "fisher"
    options: dict[str, Any] = field(default_factory=dict)
    encoding: dict[str, Any] = field(default_factory=dict)
    mirror: bool = False
    engine: Literal["native", "reference"] = "native"

    def check(self) -> None:
        """Raise `UserError` for an unknown descriptor, channel, encoder or keyword, or for a missing extra."""
        if self.engine not in ("native", "reference"):
            raise UserError(f"unknown engine {self.engine!r}: choose native or reference")
        if self.engine == "reference":
            reference.check_installed()
        subject, *keywords = inspect.signature(find_descriptor(self.descriptor)).parameters.values()
        options = dict(self.options)
        shrink = options.pop("shrink", 1) if self.channels else 1
        if not (isinstance(shrink, int | float) and 1 <= shrink < np.inf):
            raise UserError(f"shrink must be a number, 1 or more, not {shrink!r}")
        _check_keywords(options, keywords, f"the descriptor {self.descriptor}")
        if subject.name == "channel" and not self.channels:
            raise UserError(f'the descriptor {self.descriptor} needs channels: give some, such as ["ycbcr.y"]')
        if subject.name == "picture" and self.channels:
            raise UserError(f"the descriptor {self.descriptor} reads the whole picture: remove its channels")
        for name in self.channels:
            canonical_channel(name)
        self._encoder()

    @property
    def sample_size(self) -> int:
        """How many descriptors `fit` wants in all, or 0 if there is nothing to fit."""
        return self._encoder().sample_size

    def for_works(self, count: int) -> "Block":
        """The block with at most one component of a mixture for each of the `count` works that it is fitted on.

        With more, each component models one picture, and a new picture looks like none of them.
        """
        if self.encoder != "fisher" or getattr(self._encoder(), "components", 0) <= count:
            return self
        return replace(self, encoding=self.encoding | {"components": count})

    def sample(self, picture: Picture, count: int, seed: int) -> np.ndarray:
        """At most ``count`` float32 rows of one picture for `fit`."""
        rng = np.random.default_rng(seed)
        return self._encoder().sample(self.view(picture, self.mirror and rng.random() < 0.5), count, rng)

    def fit(self, samples: np.ndarray, seed: int, classes: np.ndarray | None = None, jobs: int = 1) -> State:
        """The encoder's state, from the joined results of `sample`. Only words are fitted on several threads."""
        if not len(samples):
            # Pictures too small for any descriptor still get a vector of the right length: zeros.
            samples, classes = np.zeros((1, samples.shape[1]), np.float32), None
        threads = {"jobs": jobs} if self.encoder == "words" else {}
        return self._encoder().fit(samples, seed, classes, **threads)

    def encoder_for(self, state: State) -> Callable[[Picture], np.ndarray]:
        """A thread-safe function from a picture to its float32 (D,) vector."""
        encode = self._encoder().encoder_for(state)
        sides = (False, True) if self.mirror else (False,)
        return lambda picture: encode([self.view(picture, mirrored) for mirrored in sides])

    def view(self, picture: Picture, mirrored: bool = False) -> View:
        """The descriptors of a picture or of its mirror image."""
        describe, options = self._describer(), dict(self.options)
        shrink, inset = options.pop("shrink", 1), 0
        if self.channels:
            planes = [_shrunk(picture.channel(name), shrink) for name in self.channels]
            if mirrored:
                # The mirror image's grid starts half a step in, so that it also samples the picture more densely.
                inset = min(int(options.get("step", 0)) // 2, min(planes[0].shape) - 1)
                planes = [plane[:, ::-1][inset:, inset:].copy() for plane in planes]
            parts = [describe(plane, **options) for plane in planes]
        else:
            parts = [describe(picture.mirrored if mirrored else picture, **options)]
        positions, descriptors, *strengths = parts[0]
        if len(parts) > 1:
            if any(not np.array_equal(part[0], positions) for part in parts[1:]):
                raise UserError(
                    f"{self.descriptor} finds other points in each channel: give each channel its own block"
                )
            descriptors = np.hstack([part[1] for part in parts])
        shares = np.asarray(positions, np.float32) + (inset + 0.5)
        for axis, length in enumerate(np.array(picture.rgb.shape[1::-1], np.float32) / shrink):
            shares[:, axis] /= length  # numpy is slow to broadcast over rows of two
        shares -= 0.5
        return View(shares, np.asarray(descriptors, np.float32), *strengths)

    def _describer(self) -> Descriptor:
        native = find_descriptor(self.descriptor)
        return reference.DESCRIPTORS.get(str(self.descriptor), native) if self.engine == "reference" else native

    def _encoder(self) -> Encoder:
        if self.encoder not in ENCODERS:
            raise UserError(f"unknown encoder {self.encoder!r}: choose from {', '.join(ENCODERS)}")
        replaced = self.engine == "reference" and self.encoder == "fisher"
        kind = reference.ReferenceFisher if replaced else resolve_name(ENCODERS[self.encoder])
        _check_keywords(self.encoding, _parameters(kind), f"the encoder {self.encoder}")
        return kind(**self.encoding)


def pooled_sample(
    block: Block,
    picture: Callable[[int], Picture],
    numbers: Sequence[int],
    seed: int,
    classes: np.ndarray | None = None,
    run: Callable[..., Iterable[np.ndarray]] = map,
) -> tuple[np.ndarray, np.ndarray | None]:
    """What `block.fit` takes: an equal share of rows from each numbered picture and, given theirs, each row's class."""
    share = -(-block.sample_size // len(numbers))
    samples = list(run(lambda number: block.sample(picture(number), share, seed + number), numbers))
    owners = None if classes is None else classes[numbers].repeat([len(each) for each in samples])
    return np.concatenate([each for each in samples if len(each)] or samples[:1]), owners


def _shrunk(channel: np.ndarray, factor: float) -> np.ndarray:
    if factor == 1:
        return channel
    height, width = (max(round(length / factor), 1) for length in channel.shape)
    return np.array(Image.fromarray(channel).resize((width, height), Image.Resampling.BILINEAR))


@cache
def _parameters(kind: type) -> list[inspect.Parameter]:
    return list(inspect.signature(kind).parameters.values())


def _check_keywords(given: dict[str, Any], parameters: list[inspect.Parameter], owner: str) -> None:
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    defaults = {parameter.name: parameter.default for parameter in parameters}
    for name, value in given.items():
        if name not in defaults:
            raise UserError(f"{owner} has no option {name!r}: it takes {', '.join(defaults) or 'none'}")
        if isinstance(defaults[name], int | float) and not isinstance(value, int | float | np.number | None):
            raise UserError(f"{owner} needs a value like {defaults[name]!r} for {name}, not {value!r}")
    for name, default in defaults.items():
        if default is inspect.Parameter.empty and name not in given:
            raise UserError(f"{owner} needs the option {name!r}: add it")
